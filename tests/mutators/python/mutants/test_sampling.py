import asyncio
from decimal import Decimal

import pytest

from mutators import edits
from mutators.python import sample
from mutators.python.mutants.sampling import MOST_IN_A_FUNCTION, MOST_IN_ALL
from tests.mutators.python.changes import function, new_function, run
from tests.support import sources


def sampled(text, ran=None):
    files = {"m.py": text}
    return sample(sources(files, files), {"m.py": ran or range(1, text.count("\n") + 1)})


def mutated(text, form, ran=None):
    """The function `f` under each mutant of this form."""
    mutants = [mutant for mutant in sampled(text, ran) if mutant.form == form]
    return [run(edits.apply(text.encode(), mutant.edits))["f"] for mutant in mutants]


def test_the_body_comes_first_then_values_then_the_terms_and_operators_that_ran():
    text = function("if a:\n    return a + 1\nb.total = a\nreturn a * 2")
    assert [mutant.action for mutant in sampled(text, [2, 3])] == [
        "the body of `f` emptied",
        "a wrong value returned for `a + 1`",
        "the branch `if a` removed",
        "`a + 1` changed to `a - 1`",
        "the condition `a` always true",
        "`a + 1` changed to `a + 2`",
        "the statement `return a + 1` removed",
    ]


@pytest.mark.parametrize(
    "value",
    [
        *(True, False, 0, 3, 0.0, 1e300, float("inf"), 1j, Decimal("0.5"), "", "a", b"", b"a", bytearray(b"a")),
        *([], [0], (), (1,), set(), {1}, frozenset(), {}, {0: 0}),
    ],
    ids=repr,
)
def test_a_wrong_value_has_the_right_type_even_where_built_ins_are_hidden(value):
    (wrong,) = mutated("def f(a, type=0, int=0, list=0):\n    return a\n", "value")
    assert type(wrong(value)) is type(value)
    assert wrong(value) != value


def test_any_other_value_becomes_none_and_none_does_not_stay():
    (wrong,) = mutated(function("return a"), "value")
    assert [wrong(value, 0) for value in (object(), int, float("nan"), None)] == [None, None, None, True]


@pytest.mark.parametrize(
    ("body", "ran", "results"),
    [
        ("return a, b", None, [(-1, 2), (1, -2)]),
        ("return {'a': [a], **{}}", None, [{}, {"a": [-1]}]),
        ("c = [x for x in (a, b)]\nreturn c", None, [[], [-1, -2]]),
        ("c = {}\nc[0] = a\nreturn c", [3], [{0: -1}]),
        ("if not a:\n    return b", [2], [True]),
        ("if a:\n    return\nreturn b", [2, 3], [True]),
    ],
)
def test_each_way_of_giving_a_value_is_made_wrong(body, ran, results):
    assert [wrong(1, 2) for wrong in mutated(function(body), "value", ran)] == results


def test_no_stored_value_is_left_out_of_a_long_constructor():
    text = function("\n".join(f"a[{number}] = b" for number in range(20)))
    made_wrong = set()
    for wrong in mutated(text, "value"):
        wrong(stored := {}, 1)
        made_wrong |= {number for number in stored if stored[number] != 1}
    assert made_wrong == set(range(20))


def test_a_generator_and_a_coroutine_keep_their_kind():
    generator = function('"Says."\nyield a')
    assert [list(edited(1, 2)) for form in ("body", "value") for edited in mutated(generator, form)] == [[], [-1]]
    (emptied,) = mutated("async def f(): return 1\n", "body")
    assert asyncio.run(emptied()) is None


@pytest.mark.parametrize(
    "text",
    [
        "def __repr__(self):\n    return 'a'\n",
        "def f(a):\n    log.info(a + 1)\n",
        "def f(a):\n    raise NotImplementedError\n",
        "A = 1 + 1\n",
        "def f(:\n",
    ],
)
def test_arid_empty_and_broken_code_gets_none(text):
    assert sampled(text) == ()


def test_a_decorator_did_not_run_just_because_its_wrapper_did():
    text = "def f(a):\n    def g():\n        return a()\n    return g\n"
    assert {mutant.function for mutant in sampled(text, [3])} == {"f.g"}
    assert {mutant.function for mutant in sampled(text, [2, 4])} == {"f"}


def test_an_edit_keeps_its_place_below_functions_that_did_not_run():
    text = "def g():\r\n    x = 'é'\r\n    return x  # è\r\nclass C:\r\n    def f(self):\r\n        return 'à', 1\r\n"
    mutants = sampled(text, [6])
    assert {mutant.function for mutant in mutants} == {"C.f"}
    assert edits.apply(text.encode(), mutants[-1].edits).decode() == text.replace(", 1", ", 2")


def test_a_key_depends_neither_on_the_other_lines_that_ran_nor_on_line_numbers():
    text = function("if a:\n    return b\nreturn b")
    keys = {mutant.edits: mutant.key for mutant in sampled(text)}
    assert len(set(keys.values())) == len(keys)
    last_only = sampled(text, [4])
    assert [mutant.key for mutant in last_only] == [keys[mutant.edits] for mutant in last_only]
    assert [mutant.key for mutant in sampled("\n" + text)] == list(keys.values())
    assert not {mutant.key for mutant in new_function("if a:\n    return b\nreturn b").mutants} & set(keys.values())


def test_a_sample_is_bounded_and_has_every_body():
    text = "".join(f"def f{number}(a):\n    return a + 1 + 2 + 3 + 4\n" for number in range(60))
    mutants = sampled(text)
    assert len(mutants) == MOST_IN_ALL
    assert sum(mutant.form == "body" for mutant in mutants) == 60
    assert len(sampled(text, [2])) == MOST_IN_A_FUNCTION
