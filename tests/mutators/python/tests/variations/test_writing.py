from textwrap import dedent

import pytest

from mutators.edits import apply
from mutators.examples import Argument, Example, Input
from mutators.python import write_test
from tests.support import MemoryTree


def call(*texts, module="shop.cart"):
    return Input(module, "total", tuple(Argument(f"a{at}", "positional", text) for at, text in enumerate(texts)))


def written(source, example, beside="test_old"):
    tree = MemoryTree({"test_x.py": source})
    return apply(tree.read("test_x.py"), write_test(example, f"test_x.py::{beside}", tree, "").edits)


def test_the_new_test_follows_its_model_and_uses_the_names_of_the_file():
    source = """
        import datetime as dt
        import shop

        def test_old() -> None:
            assert shop.total("") == "x"

        def test_last(): pass
        """
    assert written(source, Example(call("datetime.timedelta(days=31)"), "'a month'")).decode() == dedent("""\
        import datetime as dt
        import shop

        def test_old() -> None:
            assert shop.total("") == "x"


        def test_total_with_31_days() -> None:
            assert shop.total(dt.timedelta(days=31)) == "a month"

        def test_last(): pass
        """)


def test_line_ends_and_tabs_are_kept_and_missing_imports_added():
    source = b'"""Tests."""\r\nimport os\r\ndef test_old():\r\n\tpass'
    assert written(source, Example(call("-1"), "shop.errors:Refused", raises=True)) == (
        b'"""Tests."""\r\nimport os\r\nfrom shop.cart import total\r\nfrom shop.errors import Refused\r\n'
        b"import pytest\r\ndef test_old():\r\n\tpass\r\n\r\n\r\ndef test_total_with_minus_1():\r\n"
        b"\twith pytest.raises(Refused):\r\n\t\ttotal(-1)\r\n"
    )


def test_a_name_that_the_file_uses_for_something_else_is_not_imported_over():
    text = written("def total(): pass\ndef test_old(): pass\n", Example(call("1"), "None"))
    assert text.startswith(b"import shop.cart\n")
    assert b"assert shop.cart.total(1) is None" in text


def test_an_argument_that_the_call_changes_is_checked_afterwards():
    text = written("def test_old(): pass\n", Example(call("[]"), "[1]", argument="a0"))
    assert text.endswith(b"    a0 = []\n    total(a0)\n    assert a0 == [1]\n")


@pytest.mark.parametrize(
    ("one", "two"), [("'a'", "'A'"), ("'a'", "' a'"), ("1", "-1"), ("[1, 2]", "(1, 2)"), ("1", "'1'")]
)
def test_two_inputs_get_two_names(one, two):
    tree = MemoryTree({"test_x.py": "def test_old(): pass\n"})
    assert len({write_test(Example(call(text), "1"), "test_x.py::test_old", tree, "").id for text in (one, two)}) == 2
