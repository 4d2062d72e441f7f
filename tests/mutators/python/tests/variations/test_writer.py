import re
from textwrap import dedent

import pytest

from mutators.edits import apply
from mutators.examples import Difference, Start, Target, Variation
from mutators.model import Lines
from mutators.python import example_writer
from mutators.python.tests.variations.patterns import matches
from reviewbot.runners.observing import Call, Value
from tests.support import sources

CODE = """
    LIMIT = 60 * 60
    SEPARATOR = ";"


    def fare(seconds, child=False):
        if seconds > LIMIT or child or SEPARATOR in str(seconds):
            return 0
    """
TARGET = Target(Lines("fares.py", 6, 6), "fare", "", "")
THREE = Value("number", "3", 3, literal=True)


class Varied:
    def __init__(self, test_file, calls=(), name="test_it", inner=()):
        self.sources = sources({}, {"fares.py": CODE, "test_fares.py": test_file})
        test = f"test_fares.py::{name}"
        self.writer = example_writer(self.sources, {test: test})
        self.variations = self.writer.variations(TARGET, [Start(Variation(test), calls, inner)], 200)

    def having(self, text):
        return [variation for variation in self.variations if text in variation.changes[0][1]]

    def fixed(self, text, value=THREE, path=("result",), taken=()):
        """Return the test file with a check of the last step of the first variation that holds a text."""
        variation = self.having(text)[0]
        place = re.findall(r"step\('(.*?)'", variation.changes[0][1])[-1]
        call = Call("", seen={path[0]: value}, place=place)
        check = self.writer.check(Difference(variation, call, False, 0, path, Value("none", "None"), True, (), "fare"))
        return apply(self.sources.head.read("test_fares.py"), self.writer.fix([check], taken).edits).decode()


@pytest.mark.parametrize(
    ("given", "expected"),
    [("5", "fare(3600)"), ("5", "fare(3601)"), ("'a b'", "fare('a; b')"), ("[1]", "fare([])"), ("5", "fare(77)")],
)
def test_values_come_from_the_edit_its_constants_and_sibling_tests(given, expected):
    assert Varied(f"def test_it():\n    assert fare({given}) == 1\ndef test_other():\n    fare(77)\n").having(expected)


@pytest.mark.parametrize("pattern", [r"\033\[[0-?]*[ -/]*[@-~]", r"^(?:ab|c\d){2}[^a-z]+\s?$"])
def test_a_pattern_gives_texts_that_it_matches(pattern):
    assert {bool(re.fullmatch(pattern, text)) for text in matches(pattern)} == {True}


def test_a_parameter_that_the_edit_reads_is_passed_first():
    annotation = {"annotation": Value("atom", "")}
    defaults = {"seconds": "", "child": "False"}
    parameters = [(name, "default", Value("atom", text, parts=annotation)) for name, text in defaults.items()]
    varied = Varied("def test_it():\n    assert fare(5) == 1\n", [Call("fare", parameters, place="callee")])
    assert varied.variations[0] in varied.having("fare(5, child=True)")


def test_the_piece_of_a_text_that_reaches_the_function_is_varied_in_place():
    inner = [Call("fare", [("seconds", "positional", Value("text", "'ab'", "ab", literal=True))])]
    assert Varied("def test_it():\n    assert read('x=ab!') == 1\n", inner=inner).having("read('x=AB!')")


def test_a_value_keeps_its_type_unless_the_edit_asks_about_another():
    varied = Varied('def test_it():\n    assert fare(5) == "a"\n')
    assert varied.having('fare("5")')
    assert not varied.having("fare(None)") + varied.having("fare(5.5)")


def test_a_new_test_keeps_the_decorators_blocks_and_steps_that_it_needs():
    test_file = """
        @frozen
        def test_it(clock):
            other = 1
            assert other == 1
            with clock:
                text = '''a
          b'''
                assert fare(5, text) == 1
        """
    new_test = """
        @frozen
        def test_fare_with_3600(clock):
            with clock:
                text = '''a
          b'''
                assert fare(3600, text) == 3
        """
    entering = [Call("", place="3.0", entered=["fare"])]
    assert Varied(test_file, entering).fixed("fare(3600, text)").endswith(dedent(new_test))


def test_of_a_condition_in_brackets_with_its_message_only_the_call_is_pinned():
    varied = Varied("def test_it():\n    assert (fare(5) == 1, 'free')\n")
    assert varied.fixed("fare(3600)").endswith("    assert fare(3600) == 3\n")


def test_a_test_that_adds_a_key_is_named_for_it():
    varied = Varied("def test_it():\n    assert fare({'a': 1}) == 1\n")
    assert "def test_fare_with_other():" in varied.fixed("'other': True")


def test_a_changed_call_stays_although_its_result_is_not_used():
    varied = Varied("def test_it(trip):\n    leg = trip.add(5)\n    assert trip.fare() == 1\n")
    assert varied.fixed("add(3600)").endswith("    leg = trip.add(3600)\n    assert trip.fare() == 3\n")


def test_a_loop_over_a_table_becomes_one_row_of_it():
    varied = Varied("def test_it():\n    for n in [1, 2]:\n        assert fare(n)\n")
    assert varied.fixed("n = 3600").endswith("():\n    n = 3600\n    assert fare(n) == 3\n")


def test_a_call_that_unittest_expects_to_raise_is_varied():
    varied = Varied("class T:\n    def test_it(self):\n        self.assertRaises(E, fare, 1)\n", name="T::test_it")
    assert varied.fixed("fare(3600)").endswith("(self):\n        self.assertEqual(fare(3600), 3)\n")


def test_a_set_up_method_is_written_out_to_be_varied():
    test_file = "class T:\n  def setUp(self):\n    self.n = 1\n  def test_it(self):\n    assert fare(self.n)\n"
    fixed = Varied(test_file, name="T::test_it").fixed("self.n = 3600")
    assert fixed.endswith("(self):\n    self.n = 3600\n    assert fare(self.n) == 3\n")


@pytest.mark.parametrize(
    ("imports", "after"),
    [
        ("from fares import fare\n", "import pytest\n\nfrom fares import fare\n"),
        ("import os\n\nimport fares\n", "import os\n\nimport pytest\n\nimport fares\n"),
        ("import attrs\nimport yaml\n", "import attrs\nimport pytest\nimport yaml\n"),
    ],
)
def test_a_missing_import_goes_where_isort_would_put_it(imports, after):
    varied = Varied(f"{imports}\n\ndef test_it():\n    assert fare(5)\n")
    assert varied.fixed("fare(3600)", Value("raised", "raises KeyError", "builtins:KeyError")).startswith(after)


def test_a_name_that_another_fix_has_is_not_used_again():
    varied = Varied("def test_it():\n    assert fare(5)\n")
    assert "def test_fare_with_3600_2(" in varied.fixed("fare(3600)", taken=["test_fares.py::test_fare_with_3600"])


def test_a_long_value_is_pinned_by_the_part_that_differs():
    value = Value("map", "{…}", parts={"['mean']": THREE})
    fixed = Varied('def test_it():\n    assert fare(5, "")\n').fixed('fare(3600, "")', value, ("result", "['mean']"))
    assert 'assert fare(3600, "")["mean"] == 3\n' in fixed


def test_a_row_of_a_table_on_one_line_stays_on_that_line():
    test_file = '@parametrize("n, cost", [(1, 2)])\ndef test_it(n, cost):\n    assert fare(n) == cost\n'
    row = Call("", [("index of n", "keyword", Value("number", "0"))], place="row")
    assert Varied(test_file, [row]).fixed("n = 3600") == test_file.replace("(1, 2)", "(1, 2), (3600, 3)")


def test_a_string_changes_in_all_its_places_at_once_and_counts_as_one_change():
    varied = Varied("def test_it():\n    assert fare({'k': 1}, 'k') == 1\n")
    assert "def test_fare_with_empty_text():\n    assert fare({'': 1}, '') == 3" in varied.fixed("fare({'': 1}, '')")


def test_a_string_may_take_the_value_of_its_neighbour():
    assert Varied("def test_it():\n    assert fare(['a'], key='b') == 1\n").having("fare(['a'], key='a')")


@pytest.mark.parametrize(
    ("reads", "is_varied"), [("seconds.__code__.co_argcount", True), ("seconds(co_owner, signature)", False)]
)
def test_a_function_gets_other_signatures_only_from_code_that_inspects_it(monkeypatch, reads, is_varied):
    monkeypatch.setitem(globals(), "CODE", CODE.replace("seconds >", f"{reads} >"))
    varied = Varied("def test_it():\n    assert fare(lambda a, b: a) == 1\n")
    assert bool(varied.having("lambda a, *, b: a")) == is_varied
