import pytest

from mutators.excerpts import abridged, excerpt
from mutators.keys import name_in_key
from mutators.prose import quote
from tests.mutators.python.changes import new_function

ARGUMENTS = ", ".join(f"argument_{number}" for number in range(9))


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("if a:\n    # why\n    return 1", "if a: ↵ return 1"),
        ("if a {  // why\n\treturn 1\n}", "if a {  // why ↵ return 1 }"),
        ("if a {\n\tb()\n\treturn\n}", "if a { b() ↵ return }"),
        ("f(\n    a,\n    b=1,\n)", "f(a, b=1)"),
        ("(a\n and b)", "(a and b)"),
        ("# only this", "# only this"),
        (f"if a:\n    f({ARGUMENTS})", "if a: …"),
        (f"f({ARGUMENTS}, last=1)", "f(argument_0, argument_1, argument_2, … argument_7, argument_8, last=1)"),
    ],
)
def test_source_on_one_line_keeps_its_meaning(source, shown):
    assert excerpt(source) == f"`{shown}`"


def test_two_long_texts_are_shown_where_they_differ():
    sentence = abridged(f"{quote(f'f({ARGUMENTS}, 1, {ARGUMENTS})')} put back to {quote(f'f({ARGUMENTS}, 2)')}")
    assert sentence.startswith("`…argument_7, argument_8, 1, argument_0")
    assert sentence.endswith(" put back to `…argument_7, argument_8, 2)`")


def test_a_comment_does_not_swallow_a_changed_operator():
    actions = map(abridged, new_function("return (a  # why\n  + b)").actions("operator"))
    assert "`(a  # why ↵ + b)` changed to `(a  # why ↵ - b)`" in actions


def test_an_id_is_made_of_what_the_first_release_showed():
    action = f"the statement {quote('f(' + chr(10) + 'x' * 200 + ')')} removed"
    assert name_in_key(action) == f"the statement `f( {'x' * 96}…` removed"
