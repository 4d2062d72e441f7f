import pytest

from mutators.python import read_tests
from tests.mutators.python.tests.inline import PATH, new_tests, only_test
from tests.support import sources

TEST = "def test_a():\n  assert run(1)\n"
METHOD = "  def test_a(self):\n    assert run(1)\n"


def reasons(text, **files):
    return [test.unrunnable for test in new_tests(text, **files) if test.unrunnable]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (TEST + TEST.replace("1", "2"), "shadowed by another of the same name on line 8"),
        (f"class TestA:\n{METHOD}class TestA:\n  pass\n", "another on line 9 shadows"),
        ("@pytest.mark.skipif(app.OLD)\n" + TEST + TEST, "shadowed"),
        ("__test__ = True\n@unittest.skipIf(app.OLD, '')\n" + TEST + TEST, "shadowed"),
        ("def rent():\n  assert app.rent()  # the rent\n", "is not named like"),
        ("class TestA:\n  def rent(self, days=2):\n    assert self.shop.rent(app.rent(days))\n", "is not named like"),
        ("@mock.patch('app.x')\ndef rejects(fake):\n  assert run()\n", "is not named like"),
        (f"class RunTests:  # RunTests\n{METHOD}", "nothing inherits from it"),
        ("class A(unittest.TestCase):\n  async def test_a(self): ...\nclass B(A): ...\n", "never awaits it"),
        ("def tset_a():\n  assert run()\n", "is not named like `test*`"),
        ("@pytest.mark.parametrize('x', [1])\ndef rejects(x, tmp_path):\n  assert run(x)\n", "is not named like"),
        ("class A(unittest.TestCase):\n  def should_run(self):\n    self.assertTrue(run())\n", "is not named like"),
        (f"class RunTests:\n{METHOD}", "nothing inherits from it"),
        (f"class TestA:\n  def __init__(self): ...\n{METHOD}", "has an `__init__`"),
        ("class A(unittest.TestCase):\n  async def test_a(self):\n    assert run()\n", "never awaits it"),
        ("class A(unittest.TestCase):\n  def test_a(self):\n    assert (yield)\n", "never drives"),
        (TEST + "  def test_b():\n    assert run(2)\n", "is indented into `test_a`"),
    ],
)
def test_nothing_can_run_it(text, reason):
    (found,) = reasons(text)
    assert reason in found


@pytest.mark.parametrize(
    "text",
    [
        "if sys.platform == 'win32':\n  def test_a(): assert 1\nelse:\n  def test_a(): assert 2\n",
        TEST + "test_first = test_a\n" + TEST,
        f"class TestA:\n{METHOD}class TestA(TestA):\n  pass\n",
        "def valid():\n  assert run()\ndef test_a():\n  valid()\n",
        "class TestA:\n  def valid(self):\n    assert run()\nclass TestB(TestA):\n  def test(self): self.valid()",
        "class TestA:\n  def valid(self):\n    assert run()\n  test_a = valid\n",
        "class TestA:\n  def valid(self):\n    assert run()\n  def test_a(self): use(self)\ndef use(x): x.valid()",
        "@pytest.mark.skip\n" + TEST + TEST,
        "def valid(thing):\n  assert thing\n",
        "def _test_later():\n  assert run()\n",
        "def setup_module():\n  assert run()\n",
        "@pytest.fixture\ndef ready():\n  assert run()\n",
        "class TestA:\n  def check_a(self):\n    assert run()\n  def test_a(self):\n    getattr(A, 'check_' + x)()\n",
        "class Fake:\n  def close(self):\n    assert run()\n",
        f"class Mixin:\n{METHOD}class TestA(Mixin):\n  pass\n",
        f"class Named(unittest.TestCase):\n{METHOD}",
        f"from django.test import TestCase\nclass Named(TestCase):\n{METHOD}",
        f"class Named:\n  __test__ = True\n{METHOD}",
        f"@pytest.mark.skip\nclass Named:\n{METHOD}",
        "class A(unittest.IsolatedAsyncioTestCase):\n  async def test_a(self):\n    assert run()\n",
        "class A(unittest.TestCase):\n  @app.sync\n  async def test_a(self):\n    assert run()\n",
        "async def test_a():\n  assert run()\n",
        TEST + "  def test_b():\n    assert run(2)\n  test_b()\n",
    ],
)
def test_something_may_run_it(text):
    assert reasons(text) == []


def test_a_class_may_be_inherited_in_another_file():
    heir = {"tests/test_heir.py": "from test_it import Shared\nclass TestHeir(Shared): ...\n"}
    assert reasons(f"class Shared:\n{METHOD}", **heir) == []


@pytest.mark.parametrize(
    ("other", "used"),
    [
        ("from test_it import valid as check", True),
        ("import test_it\ntest_it.valid()", True),
        ("from app import valid\nvalid()", False),
    ],
)
def test_a_use_in_another_file_counts_if_it_is_of_this_function(other, used):
    assert (reasons("def valid():\n  assert run()\n", **{"tests/test_other.py": other}) == []) == used


def test_an_old_test_that_a_new_one_shadows_is_reported():
    old, new = new_tests(TEST + TEST.replace("1", "2"), base=TEST)
    assert ("shadowed" in old.unrunnable, old.unrunnable_at_base, new.unrunnable) == (True, False, None)


@pytest.mark.parametrize(("others", "collected"), [({}, False), ({"Makefile": "pytest tests/tests_run.py"}, True)])
def test_a_misnamed_file_is_not_collected_unless_something_names_it(others, collected):
    (test,) = read_tests(sources({PATH: "", **others}, {"tests/tests_run.py": TEST}))
    assert (test.unrunnable is None) == collected


def test_a_test_that_could_not_run_at_the_merge_base_says_so():
    old = f"class RunTests:\n{METHOD}"
    assert only_test(old.replace("1", "2"), base=old).unrunnable_at_base
    assert not only_test(old, base=old.replace("RunTests", "TestRun").replace("1", "2")).unrunnable_at_base


@pytest.mark.parametrize(
    ("text", "reason"), [(TEST, "is in no `TestCase`"), (f"class TestA:\n{METHOD}", "is no `TestCase`")]
)
def test_django_collects_only_test_cases(text, reason):
    (found,) = reasons(text, **{"manage.py": ""})
    assert reason in found
    assert not reasons(text, **{"manage.py": "", "conftest.py": ""})
