import pytest

from mutators.model import Lines
from tests.mutators.python.tests.inline import PATH, new_tests, only_test, with_body


@pytest.mark.parametrize(
    "check",
    [
        "assert run()",
        "self.assertEqual(run(), 1)",
        "app.x.assert_called_once_with(1)",
        "np.testing.assert_allclose(run(), 1)",
        "pytest.raises(ValueError, run)",
    ],
)
def test_each_kind_of_assertion_is_a_check(check):
    assert [(found.text, found.lines, found.dead) for found in with_body(check).checks] == [
        (check, Lines(PATH, 8, 8), None)
    ]


def test_a_raises_block_and_each_statement_in_it_is_a_check():
    test = with_body("with pytest.raises(E):\n  run(1)\n  for x in run(2):\n    pass")
    assert [check.text for check in test.checks] == ["pytest.raises(E)", "run(1)", "for x in run(2):"]


def test_checks_are_found_in_helpers_of_the_file_the_base_class_and_test_support():
    support = {
        "tests/__init__.py": "",
        "tests/base.py": "from .util import same\nclass Base:\n  def valid(self, x):\n    same(x, 1)\n",
        "tests/util.py": "def same(x, y):\n  assert x == y\n",
    }
    test = only_test(
        """
        from tests.base import Base
        def positive(x):
            assert x > 0
        class TestIt(Base):
            def test_it(self):
                positive(run())
                self.valid(run())
        """,
        **support,
    )
    assert [check.lines for check in test.checks] == [Lines(PATH, 9, 9), Lines("tests/util.py", 2, 2)]
    assert not test.hidden_checks


def test_a_helper_need_not_take_each_branch_for_each_test():
    test = only_test("""
        def same(got, want):
            assert len(got) == len(want)
            for one, other in zip(got, want):
                assert one == other
        def test_it():
            same(run(), [])
    """)
    assert [check.if_unreached for check in test.checks] == [None, None]


def test_a_helper_that_only_loops_checks_nothing_on_an_empty_list():
    test = only_test("def valid(items):\n  for x in items:\n    assert x\ndef test_it():\n  valid(run())\n")
    assert [check.if_unreached for check in test.checks] == ["never runs: the loop is empty"]


@pytest.mark.parametrize(
    ("helper", "reason"),
    [
        ("def valid(x):\n  assert x\n  yield", "never runs: nothing drives the generator"),
        ("async def valid(x):\n  assert x", "never runs: nothing awaits the coroutine"),
        ("@contextlib.contextmanager\ndef valid(x):\n  yield\n  assert x", "never runs: nothing drives the generator"),
        ("def valid(x):\n  return x == 1", "is a comparison whose result is thrown away"),
    ],
)
def test_a_helper_whose_result_is_dropped_checks_nothing(helper, reason):
    assert [check.dead for check in only_test(f"{helper}\ndef test_it():\n  valid(run())\n").checks] == [reason]


def test_a_helper_may_compare_for_the_error_that_its_caller_expects():
    test = only_test("def order(x):\n  x < 1\ndef test_it():\n  with pytest.raises(TypeError):\n    order(run())\n")
    assert not any(check.dead for check in test.checks)


def test_a_helper_that_is_expected_to_raise_may_stop_early():
    helper = "def same(x):\n  got = run(x)\n  assert got == x\n"
    test = only_test(helper + "def test_it():\n  with pytest.raises(TypeError):\n    same(None)\n")
    assert [check.if_unreached for check in test.checks if check.text.startswith("assert")] == [None]


def test_an_inherited_helper_calls_the_methods_of_the_tests_own_class():
    base = {"tests/base.py": "class Base:\n  def both(self, x):\n    self.one(x)\n"}
    text = "from base import Base\nclass TestIt(Base):\n  def one(self, x):\n    assert x\n"
    test = only_test(text + "  def test_it(self):\n    self.both(run())\n", **base)
    assert ([check.lines for check in test.checks], test.hidden_checks) == ([Lines(PATH, 9, 9)], False)


@pytest.mark.parametrize(
    ("body", "conditional"),
    [
        ("assert run()", False),
        ("for x in [1, 2]:\n  with open('x'):\n    assert run(x)", False),
        ("for x in run():\n  assert x", True),
        ("if self.strict:\n  assert run()", True),
        ("if run():\n  return\nassert run()", True),
        ("def send(x):\n  assert x\nrun(send)", True),
        ("try:\n  run()\nexcept E as error:\n  assert error.code", True),
    ],
)
def test_a_check_that_a_passing_run_can_leave_out_is_conditional(body, conditional):
    assert [check.conditional for check in with_body(body).checks] == [conditional]


@pytest.mark.parametrize(("body", "conditional"), [("", True), ("  valid(1)\n", False)])
def test_a_helpers_check_is_conditional_if_each_call_is(body, conditional):
    test = only_test("def valid(x):\n  assert x\ndef test_it():\n  if run():\n    valid(2)\n" + body)
    assert [check.conditional for check in test.checks] == [conditional]


@pytest.mark.parametrize(
    ("body", "errors"),
    [
        ("with pytest.raises((app.errors.Full, KeyError)):\n  run()", ("Full", "KeyError")),
        ("error = ValueError\nself.assertRaisesRegex(error, 'x', run)", ("ValueError",)),
        ("try:\n  run()\nexcept ValueError:\n  pass\nelse:\n  self.fail()", ("ValueError",)),
        ("try:\n  run()\nexcept ValueError:\n  self.fail()", ()),
    ],
)
def test_the_errors_that_a_test_demands_are_named(body, errors):
    assert with_body(body).expects_errors == errors


def test_an_heir_that_keeps_the_helper_is_no_excuse_for_it():
    test = only_test("""
        class TestIt:
            def valid(self, x):
                assert x
                yield
            def test_it(self):
                self.valid(run())
        class TestOther(TestIt):
            size = 2
    """)
    assert (test.checks[0].dead, test.hidden_checks) == ("never runs: nothing drives the generator", False)


def test_a_decorator_may_be_what_raises():
    test = with_body("with pytest.raises(E):\n  @run(1)\n  def decorated(): ...")
    assert test.checks[1].lines == Lines(PATH, 9, 10)


def test_helpers_that_call_each_other_are_read_once():
    test = only_test("def a(x):\n  assert x\n  b(x)\ndef b(x):\n  a(x)\ndef test_it():\n  a(1)\n  b(2)\n")
    assert [check.text for check in test.checks] == ["assert x"]


def test_a_helper_that_an_heir_may_replace_proves_nothing_by_not_running():
    (test,) = new_tests("""
        class Mixin:
            def valid(self, x):
                assert x
            def test_it(self):
                self.valid(run())
        class TestOther(Mixin):
            def valid(self, x):
                assert not x
    """)
    assert (test.checks[0].if_unreached, test.hidden_checks) == (None, True)


@pytest.mark.parametrize(
    "text",
    [
        "import schema\ndef test_it():\n  schema.conform(run())",
        "def test_it(file_regression):\n  file_regression.check(run())",
        "from other import Base\nclass TestIt(Base):\n  def test_it(self):\n    self.roundtrip(1)",
        "from plots import image_comparison\n@image_comparison('a')\ndef test_it():\n  run()",
        "@pytest.fixture\ndef tidy():\n  yield\n  assert not app.open\ndef test_it(tidy):\n  run()",
        "class Judge:\n  def see(self, x):\n    assert x\ndef test_it():\n  Judge().see(run())",
        "def valid(x):\n  assert x\ndef test_it():\n  run(valid)",
        "def test_it():\n  exec('assert run()')",
        "class TestIt:\n  def teardown_method(self):\n    assert app.x\n  def test_it(self):\n    run()",
    ],
)
def test_checks_may_hide_in_code_that_is_not_followed(text):
    assert only_test(text + "\n").hidden_checks


def test_production_code_the_standard_library_and_plain_fixtures_hide_nothing():
    test = only_test("""
        @pytest.fixture
        def store():
            return app.Store()
        slow = pytest.mark.slow
        @slow
        @pytest.mark.parametrize("x", [1])
        def test_it(x, store, tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            store.put(x)
            app.validate(x)
            logging.info(x)
    """)
    assert not test.hidden_checks


@pytest.mark.parametrize(
    ("body", "subject"),
    [
        ("with mock.patch('app.run', return_value=1):\n  assert app.run() == 1", "app.run"),
        ("with mock.patch('app.run') as fake:\n  fake(1)\n  fake.assert_called_once()", "app.run"),
        ("with mock.patch.object(app.Store, 'get'):\n  store = app.Store()\n  assert store.get()", "app.Store.get"),
        ("store = app.Store()\nstore.get = mock.Mock(return_value=1)\nassert store.get() == 1", "app.Store.get"),
        ("with mock.patch('app.run'):\n  assert run() == 1", None),
        ("with mock.patch('app.run', wraps=run):\n  assert app.run() == 1", None),
        ("with mock.patch('app.now'):\n  assert app.stamp() == app.now()", None),
        ("with mock.patch('app.run'):\n  app.run()\nassert app.run() == 1", None),
        ("with mock.patch('sys.exit'):\n  sys.exit()", None),
    ],
)
def test_a_test_that_calls_only_its_own_mock_is_known(body, subject):
    assert with_body(body).mocked_subject == subject
