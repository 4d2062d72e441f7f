from mutators.examples import Argument, Input
from mutators.model import Lines
from mutators.python import nearby_inputs, show_call
from tests.support import MemoryTree


def near(line, *arguments, above=""):
    tree = MemoryTree({"m.py": above + "\n" * 9 + line if above else line})
    row = 10 if above else 1
    inputs = nearby_inputs(
        [Input("m", "f", tuple(Argument(*fields) for fields in arguments))], tree, Lines("m.py", row, row), ""
    )
    return [show_call(given.function, given.arguments) for given in inputs]


def test_numbers_are_tried_on_and_around_the_constants_of_the_line():
    assert {"f(49)", "f(50)", "f(51)", "f(0)", "f(-1)"} <= set(near("if n >= 50:", ("n", "positional", "10")))


def test_a_constant_of_the_module_counts_where_it_is_named():
    assert "f(86400)" in near("if n > DAY:", ("n", "positional", "1"), above="DAY = 24 * 3600")


def test_a_flag_that_was_left_at_its_default_is_flipped():
    assert near("if strict:", ("strict", "default", "False")) == ["f()", "f(strict=True)"]


def test_none_is_tried_only_where_the_line_asks_for_it():
    assert "f(None)" in near("if name is None:", ("name", "positional", "'ada'"))
    assert "f(None)" not in near("if name:", ("name", "positional", "'ada'"))


def test_containers_are_emptied_and_their_items_varied():
    assert {"f([])", "f([{'size': 7}])", "f([{}])"} <= set(
        near("if size > 7:", ("rows", "positional", "[{'size': 1}]"))
    )


def test_the_simplest_input_comes_first():
    assert near("if text.endswith('/'):", ("text", "positional", "'path'"))[0] == "f('')"
