import pytest

from tests.mutators.python.tests.inline import only_test, with_body


def if_unreached(test):
    (check,) = (check for check in test.checks if "marked" in check.text)
    return check.if_unreached


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("for x in run():\n  assert marked", "the loop is empty"),
        ("pytest.importorskip('yaml')\nfor x in run():\n  assert marked", "the loop is empty"),
        ("with pytest.raises(E):\n  run()\n  assert marked", "the line before it raises"),
        ("with self.assertRaises(E):\n  run()\n  run(marked)", "the line before it raises"),
        ("try:\n  run()\n  assert marked\nexcept ValueError:\n  pass", "the line before it raises"),
        ("got = run(1)\nif got:\n  assert marked", "its condition is never met"),
        ("if not run(1):\n  return\nassert marked", "the test leaves before it"),
        ("with pytest.raises(E):\n  with open('x'):\n    run()\n    assert marked", "the line before it raises"),
        ("error = pytest.raises(E)\nwith error:\n  run()\n  assert marked", "the line before it raises"),
        ("try:\n  run()\nexcept ValueError as error:\n  assert 'marked' in str(error)", "nothing is raised"),
        ("return\nassert marked", "the test leaves before it"),
        ("def done(x):\n  assert marked\nrun(done)", "nothing calls `done`"),
        ("async def go():\n  assert marked\ngo()", "nothing awaits the coroutine"),
        ("def each():\n  assert marked\n  yield\neach()", "nothing drives the generator"),
    ],
)
def test_syntax_gives_the_reason_why_a_check_did_not_run(body, reason):
    assert if_unreached(with_body(body)) == f"never runs: {reason}"


@pytest.mark.parametrize(
    "body",
    [
        "if run():\n  pytest.fail('marked')",
        "for error in run():\n  self.fail(marked)",
        "if run():\n  raise AssertionError(marked)",
        "if run() != 1:\n  raise ValueError(marked)",
        "with pytest.raises(E):\n  run()\n  assert False, marked",
        "try:\n  run()\nexcept E:\n  assert marked",
        "try:\n  run()\nexcept E as error:\n  assert 'marked' not in str(error)",
        "try:\n  assert run()\nexcept E as error:\n  assert 'marked' in str(error)",
        "try:\n  run()\nexcept E:\n  pass\nelse:\n  assert marked",
        "try:\n  import yaml\n  assert marked\nexcept ImportError:\n  pass",
        "try:\n  import yaml\nexcept ImportError:\n  return\nassert marked",
        "if sys.version_info >= (3, 14):\n  assert marked",
        "windows = sys.platform == 'win32'\nif windows:\n  assert marked",
        "if app.HAS_SPEEDUPS:\n  assert marked",
        "if app.supports('ipv6'):\n  assert marked",
        "if hasattr(app, 'x'):\n  assert marked",
        "with self.subTest():\n  self.skipTest('not here')\n  assert marked",
        "run()\nassert marked",
        "sys.settrace(None)\nfor x in run():\n  assert marked",
        "if self.strict:\n  assert marked",
        "if sys.platform != 'darwin':\n  return\nassert marked",
        "if run(1):\n  assert other\nelse:\n  assert marked",
        "marked = run(1)\nif marked != 2:\n  self.assertEqual(marked, 2)",
        "for backend in app.available_backends():\n  assert marked",
        "with warnings.catch_warnings(record=True) as seen:\n  run()\nfor one in seen:\n  assert marked not in one",
        "def callback():\n  raise AssertionError(marked)\nrun(callback)",
        "def never_called(x):\n  assert marked\nrun(never_called)",
        "def child():\n  assert marked\nProcess(target=child).start()",
        "class Fake:\n  def close(self):\n    assert marked\nrun(Fake())",
        "match run():\n  case 1:\n    assert marked",
    ],
)
def test_a_check_may_be_left_out_by_design(body):
    assert if_unreached(with_body(body)) is None


def test_a_condition_on_an_optional_import_is_by_design():
    test = only_test("""
        try:
            import yaml
        except ImportError:
            yaml = None
        def test_it():
            if yaml:
                assert marked
    """)
    assert if_unreached(test) is None


def test_a_test_that_is_expected_to_fail_may_stop_early():
    assert if_unreached(only_test("@pytest.mark.xfail\ndef test_it():\n  assert run()\n  assert marked\n")) is None
