import pytest

from tests.mutators.python.changes import AnalysedChange, function, in_function


def groups(change):
    return [change.group(index) for index in range(len(change.sites))]


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ("c = g()\nif c:\n    c = c.upper()\nh(c)", [[0, 1, 2], [1], [2]]),
        ("c = g()\nif a:\n    c = 0\nh(c)", [[0, 2], [1], [2]]),
        ("c = g()\nc += 1\nh(c)", [[0, 1, 2], [1], [2]]),
        ("if a:\n    c = 1\nelse:\n    c = 2\nif b:\n    c = 3\nh(c)", [[0, 2], [1], [2]]),
        ("try:\n    c = g()\nexcept E:\n    return\nif b:\n    c = 3\nh(c)", [[0, 2], [1], [2]]),
        ("if a:\n    c = 1\nif not a:\n    c = 2\nh(c)", [[0, 2], [1, 2], [2]]),
        ("for c in a:\n    g(c)\nfor c in b:\n    h(c)", [[0], [1]]),
        ("if c := g():\n    h(c)\nh(c, 1)", [[0, 1], [1]]),
    ],
)
def test_only_the_site_that_gives_a_name_its_first_value_needs_its_readers(added, expected):
    assert groups(in_function("k()", "k()\n" + added)) == expected


def test_a_name_that_old_code_binds_in_every_arm_links_nothing():
    old = "if a:\n    c = 1\nelse:\n    c = 2\n"
    assert groups(in_function(old, old + "c = g()\nh(c)")) == [[0], [1]]


def test_a_deleted_and_an_added_loop_share_nothing_but_a_name():
    assert groups(in_function("for c in a:\n    g(c)\nk()", "k()\nfor c in b:\n    h(c, 1, 2)")) == [[0], [1]]


def test_two_sites_that_ask_for_the_same_length_are_no_move():
    assert groups(in_function("g(len(a))\nh(b)", "g(0)\nh(b + len(a))")) == [[0], [1]]


def test_only_the_constructor_s_assignment_needs_the_readers_of_a_new_attribute():
    text = "class C:\n  def __init__(self):\n    g(){}\n  def reset(self):\n    h(){}\n  def f(self):\n    k(){}\n"
    head = text.format("\n    self.b = 0", "\n    self.b = 1", "\n    return self.b")
    assert groups(AnalysedChange(text.format("", "", ""), head)) == [[0, 2], [1], [2]]


def test_a_default_of_none_does_not_need_later_work_on_the_value():
    head = "def f(a=None):\n    if a is None:\n        a = []\n    a = sorted(a)\n    g(a)\n"
    assert groups(AnalysedChange("def f(a=[]):\n    g(a)\n", head)) == [[0, 1], [0, 1], [2]]


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("if a:\n    return 1\nelse:\n    return 2", "if full(a):\n    return 2\nelse:\n    return 1"),
        ("if a:\n    g(a, b)\nelse:\n    h(a, 0)", "if a is None:\n    h(a, 1)\nelse:\n    g(a, b, 2)"),
        ("if a:\n    g(1)\nelse:\n    g(2)", "if a:\n    g(2)\nelse:\n    g(1)"),
        ("if b: h()\nelif a: g(1)\nelse: g(2)", "if b: h()\nelif a < 0: g(2)\nelse: g(1)"),
        ("if a:\n    return g(a, b)\nh(b)\nreturn 2", "if a < 0:\n    h(b)\n    return 3\nreturn g(a, b, 1)"),
        ("if a:\n    g(a, b)", "if a < 0:\n    return\ng(a, b)"),
        ("if a:\n    return 1\nreturn 2", "if a < 0:\n    return 2\nelse:\n    return 1"),
        ("return g(a, b) if a else h(a, 0)", "return h(a, 1) if a is None else g(a, b, 2)"),
    ],
)
def test_a_flipped_condition_and_its_swapped_arms_are_one_site(base, head):
    change = in_function("k(1)\n" + base, "k(2)\n" + head)
    assert groups(change) == [[0], [1]]
    assert change.reverted(1) == function("k(2)\n" + base)


def test_a_new_guard_that_returns_what_the_rest_did_is_no_swap():
    change = in_function("if a:\n    return 1\nreturn 0", "if b:\n    return 0\nif a > 1:\n    return 1\nreturn 0")
    assert groups(change) == [[0], [1]]
