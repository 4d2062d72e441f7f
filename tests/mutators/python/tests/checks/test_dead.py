import pytest

from tests.mutators.python.tests.inline import only_test, with_body


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("run() == 1", "thrown away"),
        ("run() == 1, 'message'", "thrown away"),
        ("'a' in run() and 'b' in run()", "thrown away"),
        ("isinstance(run(), int)", "thrown away"),
        ("all(x > 0 for x in run())", "thrown away"),
        ("with mock.patch('app.x'):\n  run() == 1", "thrown away"),
        ("assert (run() == 1, 'message')", "tuple"),
        ("assert [x == 1 for x in run()]", "list"),
        ("assert (x == 1 for x in run())", "generator"),
        ("self.assertTrue(x == 1 for x in run())", "generator"),
        ("assert 'text'", "string"),
        ("assert f'got {run()}'", "string"),
        ("assert lambda: run()", "function"),
        ("assert run() == 'x' or 'y'", "`'y'` as an alternative"),
        ("assert run() or True", "`True` as an alternative"),
        ("assert run(), 42", "`42` as its message"),
        ("assert len(run()), [1, 2]", "as its message"),
        ("expected = 3\nassert run(), expected", "as its message"),
        ("self.assertTrue(run(), 42)", "as its message"),
        ("span = run()\nself.assertTrue(span, span)", "as its message"),
        ("m = mock.Mock()\nm.send.called_once_with(1)", "a mock makes up"),
        ("m = mock.Mock()\nassert m.called_once()", "a mock makes up"),
        ("m = mock.Mock()\nassert m.called_once", "a mock makes up"),
        ("m = mock.Mock()\nm.asert_called_once()", "a mock makes up"),
        ("with mock.patch('app.x') as m:\n  m.not_called()", "a mock makes up"),
        ("assert app.x.called_with(1)", "a mock makes up"),
        ("app.x.assert_called_once", "does not call it"),
        ("assert app.x.assert_called", "does not call it"),
        ("self.assertRaises(ValueError)", "never entered"),
        ("self.assertRaisesRegex(ValueError, 'x')", "never entered"),
        ("pytest.raises(ValueError, match='x')", "never entered"),
        ("if run():\n  AssertionError('no')", "does not raise it"),
        ("map(self.assertTrue, run())", "nothing drives"),
        ("try:\n  assert run()\nexcept AssertionError:\n  pass", "swallowed by the `except` on line 10"),
        ("try:\n  assert run()\nexcept Exception as error:\n  logging.error(error)", "swallowed"),
        ("try:\n  run()\n  self.fail()\nexcept Exception:\n  pass", "swallowed"),
        ("try:\n  run()\n  pytest.fail('no')\nexcept:\n  pass", "swallowed"),
        ("for x in run():\n  try:\n    assert x\n  except Exception:\n    continue", "swallowed"),
        ("try:\n  assert run()\n  return True\nexcept Exception:\n  print('no')\n  return False", "swallowed"),
        ("with contextlib.suppress(AssertionError):\n  assert run()", "swallowed by the `suppress`"),
        ("got = run()\nif got != 1:\n  print('got', got)", "only prints"),
        ("if run() == 1:\n  print('ok')\nelse:\n  logging.error('no')", "only prints"),
        ("if not run():\n  print('FAILED')", "only prints"),
        ("return run() == 1", "is returned"),
        ("one, other = app.Chord(1), app.Chord(2)\nself.assertTrue(one, other)", "as its message"),
        ("assert len(run(1)), len(run(2))", "as its message"),
        ("assert run(1).size, run(2).size", "as its message"),
        ("count = 3\nassert run(), count", "as its message"),
        ("assert run(self.case.given), self.case.expected", "as its message"),
        ("try:\n  assert run()\nexcept Exception as error:\n  pytest.skip(str(error))", "turned into a skip"),
        ("try:\n  assert self.x\nexcept AssertionError:\n  raise unittest.SkipTest", "turned into a skip"),
        ("got = run()\nif got != 1:\n  pytest.xfail()\nself.assertEqual(got, 1)", "after a skip"),
        ("got = run()\nif 'a' in got:\n  assert 'a' in got", "with the same condition"),
        ("try:\n  assert run()\nfinally:\n  return", "dropped by the `finally`"),
        ("import threading\ndef work():\n  assert run()\nthreading.Thread(target=work).start()", "in a thread"),
        ("assert len(run()) >= 0", "any length"),
        ("self.assertGreater(len(run()), -1)", "any length"),
        ("assert '' in str(run())", "empty string"),
        ("assert run().startswith('')", "empty string"),
        ("assert run() is not []", "new object"),
        ("self.assertIsNotNone('a' in run())", "is `None`"),
        ("self.assertEqual(run().sort(), [1, 2].sort())", "in place"),
        ("want = [1]\nrun(want)\nassert want == want", "with itself"),
        ("got = run()\nassert got is None or got is not None", "always true"),
        ("got = run()\nassert got != 1 or got != 2", "always true"),
        ("assert {run() == 1}", "in braces"),
        ("assert all((x, 1) for x in run())", "tuple"),
        ("assert filter(None, run())", "iterator"),
        ("assert (run() / 'out').glob('*')", "iterator"),
        ("assert (run() / 'out').exists", "does not call it"),
        ("assert (run() == 1).all", "does not call it"),
        ("app.x.assert_has_calls([])", "no call at all"),
        ("app.x.assert_called_once_with = 1", "assigns to"),
        ("if run():\n  ValueError('no')", "does not raise it"),
        ("run().startswith('a')", "thrown away"),
        ("(run() == 1).all()", "thrown away"),
        ("pytest.approx(run(), 1)", "thrown away"),
    ],
)
def test_a_check_that_cannot_be_false_is_dead(body, reason):
    test = with_body(body)
    assert test.checks
    assert all(reason in (check.dead or "") and check.advice for check in test.checks)
    assert not test.hidden_checks


@pytest.mark.parametrize(
    "body",
    [
        "with pytest.raises(TypeError):\n  run() < 1",
        "with self.assertWarns(Warning):\n  run() == 1",
        "try:\n  run() < 1\nexcept TypeError:\n  pass\nelse:\n  self.fail()",
        "def compare():\n  run() < 1\nself.assertRaises(TypeError, compare)",
        "run() == None  # must not raise",
        "class Spy:\n  def __eq__(self, other): ...\nrun() == Spy()",
        "expect(run()) == 1",
        "run()\nassert True",
        "assert run() == 1, 42",
        "assert run(3), 3",
        "assert run().is_valid(), 1",
        "got = run()\nassert got, got.errors",
        "assert run(), 'a message'",
        "assert False, (3,)",
        "assert (run() == 1)",
        "assert [x for x in run() if x]",
        "assert [x for x in run()]",
        "assert [*run()]",
        "assert run() or app.other",
        "m = mock.Mock()\nassert m.called\nm.assert_called_once()\nm.call(1)\nm.recall()",
        "spy = app.Spy()\nassert spy.called_once",
        "self.assertRaises(ValueError, run)",
        "context = pytest.raises(ValueError)\nwith context:\n  run()",
        "try:\n  assert run()\nexcept AssertionError:\n  print('dump')\n  raise",
        "try:\n  assert run()\nexcept AssertionError:\n  raise\nexcept Exception:\n  pass",
        "try:\n  assert run()\nexcept ValueError:\n  pass",
        "try:\n  run()\n  pytest.fail('no')\nexcept Exception:\n  pass",
        "try:\n  assert run()\nexcept AssertionError:\n  pass\nelse:\n  self.fail()",
        "try:\n  app.assert_valid(1)\nexcept AssertionError:\n  return\nself.fail()",
        "errors = []\ntry:\n  assert run()\nexcept Exception as error:\n  errors.append(error)\nassert not errors",
        "for _ in 'ab':\n  try:\n    assert run()\n    break\n  except Exception:\n    pass\nelse:\n  self.fail()",
        "def holds():\n  try:\n    assert run()\n  except AssertionError:\n    return False\nassert holds() is None",
        "try:\n  with pytest.raises(AssertionError):\n    assert run()\nexcept Exception:\n  pass",
        "got = run()\nif got != 1:\n  print(got)\nassert got == 1",
        "for i in [1, 2]:\n  assert run(), i",
        "size = 3\ngot = run(size)\nassert got, size",
        "done, problems = run()\nassert done, problems",
        "reply = run()\nassert reply.get('done'), reply.get('error')",
        "try:\n  assert sys.flags.utf8_mode\nexcept AssertionError:\n  pytest.skip()\nassert run()",
        "try:\n  assert run()\nexcept OSError:\n  pytest.skip()",
        "try:\n  assert run()\nexcept Exception:\n  if app.OLD:\n    pytest.skip()\n  raise",
        "import threading\ndef work():\n  assert run()\n  self.done = 1\nthreading.Thread(target=work).start()",
        "assert len(run()) > 0",
        "assert '' in run()",
        "got = run()\nassert got == got",
        "assert run().sort() == run(1).sort()",
        "assert run() or not run()",
        "got = run()\nassert got != 1 or got != 1.0",
        "assert run().exists",
        "assert app.run",
        "with pytest.raises(E), run():\n  run()\n  raise E",
        "if sys.platform != 'linux':\n  print('slow here')",
        "for i in range(9):\n  if i % 3 != 0:\n    print(i)\n  assert run()",
    ],
)
def test_a_look_alike_is_not_dead(body):
    assert [check.text for check in with_body(body).checks if check.dead] == []


@pytest.mark.parametrize(
    ("body", "dead"),
    [
        ("assert 'a' and 'b' in run()", "'a'"),
        ("assert run(1) == 1, run(2) == 2", "run(2) == 2"),
        ("with pytest.raises(Exception):\n  run()\n  assert False", "pytest.raises(Exception)"),
    ],
)
def test_one_part_may_be_dead_beside_another_that_is_not(body, dead):
    assert [check.text for check in with_body(body).checks if check.dead] == [dead]


@pytest.mark.parametrize(
    ("condition", "dead"),
    [
        ("door.is_open", "names `is_open` and does not call it"),
        ("door.opens()", "is a coroutine, which is always true"),
        ("app.keys()", "is an iterator, which is true even when empty"),
        ("door.is_open()", None),
        ("door.is_shut", None),
        ("app.Door.is_open", None),
        ("app.FRONT.is_open()", None),
    ],
)
def test_production_code_tells_what_is_only_a_method_or_a_promise(condition, dead):
    methods = "  def is_open(self): ...\n  async def opens(self): ...\n  @property\n  def is_shut(self): ...\n"
    app = {"app.py": f"def keys(): yield\nclass Door:\n{methods}FRONT = Door()\n"}
    assert only_test(f"def test_it():\n  door = app.Door()\n  assert {condition}\n", **app).checks[0].dead == dead


def test_a_bare_comparison_is_fine_where_the_name_says_it_must_not_crash():
    assert with_body("run() == None", name="test_comparing_does_not_raise").checks == ()


def test_a_method_that_the_repository_defines_is_no_misspelling():
    spy = {"tests/spy.py": "class Spy:\n  def called_with(self, x): ...\n"}
    assert only_test("def test_it():\n  assert app.spy.called_with(1)\n", **spy).checks[0].dead is None


def test_a_test_that_only_asserts_true_cannot_fail():
    assert with_body("assert True").checks[0].dead == "is always true"
