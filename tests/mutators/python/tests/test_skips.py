import pytest

from mutators.python import switched_off
from tests.mutators.python.tests.inline import IMPORTS, PATH, new_tests
from tests.support import sources

TEST = "def test_a(): run()\n"
METHOD = "  def test_a(self): run()\n"
CLASS = "class TestA(unittest.TestCase):\n"
MARKS = "import pytest\nlater = pytest.mark.skip(reason='x')\nunix = pytest.mark.skipif(os.name == 'nt', reason='x')\n"
ROWS = "@pytest.mark.parametrize('x', [1, pytest.param(2, marks={})])\ndef test_a(x{}): run(x)\n"

OUTRIGHT = [
    "@pytest.mark.skip\n" + TEST,
    "@pytest.mark.skipif(True, reason='x')\n" + TEST,
    "@pytest.mark.skipif(condition=1 or sys.platform, reason='x')\n" + TEST,
    "@pytest.mark.skipif('not False')\n" + TEST,
    "@pytest.mark.skipif(reason='x')\n" + TEST,
    "OFF = True\n@unittest.skipIf(OFF, 'x')\n" + TEST,
    "@unittest.skipUnless(False, 'x')\n" + TEST,
    "from unittest import skip as off\n@off('x')\n" + TEST,
    "m = pytest.mark\n@m.skip()\n" + TEST,
    "from tests.marks import later\n@later\n" + TEST,
    "from . import marks\npytestmark = [pytest.mark.slow, marks.later]\n" + TEST,
    "pytestmark = pytest.mark.skip\n" + TEST,
    "pytest.skip('x', allow_module_level=True)\n" + TEST,
    "raise unittest.SkipTest\n" + TEST,
    "def setUpModule(): raise unittest.SkipTest('x')\n" + TEST,
    "def test_a():\n  x = run()\n  pytest.skip()\n",
    "def test_a():\n  from pytest import skip\n  if True: skip()\n",
    "@unittest.skip('x')\n" + CLASS + METHOD,
    CLASS + "  pytestmark = [pytest.mark.skip]\n" + METHOD,
    CLASS + "  def setUp(self): self.skipTest('x')\n" + METHOD,
    "@pytest.mark.skip\nclass Base: ...\nclass TestA(Base):\n" + METHOD,
    ROWS.format("pytest.mark.skip", ""),
]
CONDITIONAL = [
    TEST,
    "@pytest.mark.skipif(sys.platform == 'linux', reason='x')\n" + TEST,
    "@pytest.mark.skipif('sys.platform == \"linux\"')\n" + TEST,
    "@pytest.mark.skipif(False, reason='x')\n" + TEST,
    "from tests.marks import unix\n@unix\n" + TEST,
    "try:\n  import numpy\n  OFF = False\nexcept ImportError:\n  OFF = True\n@unittest.skipIf(OFF, 'x')\n" + TEST,
    "OFF = True\ndef probe():\n  global OFF\n  OFF = False\n@unittest.skipIf(OFF, 'x')\n" + TEST,
    "@unittest.skipUnless(app.FAST, 'x')\n" + TEST,
    "if sys.platform == 'linux':\n  pytestmark = pytest.mark.skip\n" + TEST,
    "pytestmark = pytest.mark.skip\nif sys.platform == 'win32':\n  pytestmark = []\n" + TEST,
    "pytest.importorskip('numpy')\n" + TEST,
    "try:\n  import numpy\nexcept ImportError:\n  pytest.skip(allow_module_level=True)\n" + TEST,
    "if sys.platform == 'linux':\n  @pytest.mark.skip\n  " + TEST + "else:\n  " + TEST,
    "def test_a():\n  if sys.platform == 'win32':\n    return run()\n  pytest.skip()\n",
    "def test_a():\n  run().skip()\n",
    "@pytest.fixture\ndef db(): pytest.skip()\ndef test_a(db): run()\n",
    CLASS + "  def setUp(self): self.skipTest('x')\n" + METHOD + "class TestB(TestA):\n  def setUp(self): ...\n",
    ROWS.format("pytest.mark.skipif(sys.platform, reason='x')", ""),
    ROWS.format("pytest.mark.skip", ", db"),
    "def test_a(:\n",
]


def is_switched_off(text, test=None):
    test = test or (f"{PATH}::TestA::test_a" if "class TestA" in text else f"{PATH}::test_a")
    files = {PATH: IMPORTS + text, "tests/marks.py": MARKS, "app.py": "FAST = False\n"}
    return switched_off(sources(files, {}), [test]) == {test}


@pytest.mark.parametrize("text", OUTRIGHT)
def test_a_skip_with_no_condition_switches_a_test_off(text):
    assert is_switched_off(text)


@pytest.mark.parametrize("text", CONDITIONAL)
def test_any_other_test_may_run_elsewhere(text):
    assert not is_switched_off(text)


def test_a_whole_file_is_switched_off_only_by_its_own_skip():
    assert is_switched_off("pytest.skip(allow_module_level=True)\n" + TEST, PATH)
    assert not is_switched_off("pytest.importorskip('numpy')\n@pytest.mark.skip\n" + TEST, PATH)


def test_a_doctest_is_switched_off_if_all_its_examples_are():
    text = "def f():\n  '>>> f()  # doctest: +SKIP'\ndef g():\n  '>>> g()'\n"
    files = {"m.py": text, "a.rst": ">>> f()  # doctest: +SKIP\n"}
    tests = ["m.py::m.f", "m.py::m.g", "a.rst::a.rst", "gone.py::test_a"]
    assert switched_off(sources(files, {}), tests) == {"m.py::m.f", "a.rst::a.rst"}


@pytest.mark.parametrize("text", [text for text in OUTRIGHT if "parametrize" not in text])
def test_a_skip_that_is_added_around_an_old_test_edits_it(text):
    base = CLASS + METHOD if "class TestA" in text else TEST
    assert [test.edited for test in new_tests(text, base=base, **{"tests/marks.py": MARKS})] == [True]


def test_other_marks_and_the_skips_of_other_tests_edit_nothing():
    added = "pytestmark = pytest.mark.slow\nlater = pytest.mark.skip\n@later\ndef test_b(): run(2)\n"
    assert [test.id for test in new_tests(TEST + added, base=TEST)] == [f"{PATH}::test_b"]
