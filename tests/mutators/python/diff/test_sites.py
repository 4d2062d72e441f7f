import pytest

from tests.mutators.python.changes import AnalysedChange, function, in_function

HELPER = "def helper(x):\n    return x * 2 + 1\n"


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("x = ('a' 'b', 1_000)", 'x = "ab", 1000  # note'),
        ("def f(a):\n    return a", 'def f(a: int) -> int:\n    """>>> f(1)"""\n    return cast(int, (a))'),
        ("def f():\n    x = 1\n    return x", "def f():\n    y: int = 1\n    return y"),
        ("def f(a):\n    return a\nf(a=1)", "def f(b):\n    return b\nf(b=1)"),
        ("def _a(x):\n    return x\ny = _a(1)", "def _b(z):\n    return z\ny = _b(1)"),
        ("class C:\n    def f(self):\n        self._a = 1", "class C:\n    def f(self):\n        self._b = 1"),
        ("def f(): g()\ndef g(): f()", "def g(): f()\ndef f(): g()"),
        (HELPER + "x = 1", "x = 1"),
        ("import os.path\nx = os.path.join(a)", "from os.path import join\nx = join(a)"),
        ("try:\n    import a\nexcept ImportError:\n    pass", "try: import a\nexcept ImportError: pass"),
        (
            "if a:\n    def f(x): return x\nelse:\n    def f(y): return y",
            "if a:\n    def f(z): return z\nelse:\n    def f(y): return y",
        ),
        ("x: int\nx = 1", "x: float\nx = 1"),
        ("from typing import Mapping", "from collections.abc import Mapping"),
        ("T = Union[int, str]", "T = Union[int, str, bytes]"),
        ("f(a=1, b=2)\nx = not a in b", "f(b=2, a=1)\nx = a not in b"),
        ("if a:\n    f()\nelse:\n    if b:\n        g()", "if a: f()\nelif b: g()"),
        ("def f():\n    g()\n    return None", "def f():\n    g()"),
    ],
)
def test_what_does_not_alter_the_program_is_no_change(base, head):
    change = AnalysedChange(base + "\n", head + "\n")
    assert (change.sites, change.mutants, change.analysis.additions) == ((), (), ())


def test_a_definition_moved_to_another_file_is_no_change():
    head = {"m.py": "from util import helper\nx = helper(1)\n", "util.py": HELPER}
    change = AnalysedChange(HELPER + "x = helper(1)\n", head)
    assert (change.sites, change.mutants, change.analysis.additions) == ((), (), ())


def test_an_edit_in_a_moved_definition_is_a_site_in_its_new_file():
    change = AnalysedChange(HELPER, {"m.py": "", "util.py": HELPER.replace("+ 1", "+ 3")})
    assert [(site.lines.path, site.base_text) for site in change.sites] == [("util.py", "x * 2 + 1")]


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        ("g(x=a, y=b)", "g(x=a.strip(), y=int(b))", [("a.strip()", "a"), ("int(b)", "b")]),
        ("return old.make(raw=a)", "return convert(a)", [("convert(a)", "old.make(raw=a)")]),
        ("int(g(a))", "round(g(a.strip()))", [("round(g(a.strip()))", "int(g(a.strip()))"), ("a.strip()", "a")]),
        ("loads(a.read())", "load(a)", [("load(a)", "loads(a.read())")]),
        ("g(a)", "g(a, fast=True)", [("fast=True", "")]),
        ("g(a)", "g(a, 4)", [("g(a, 4)", "g(a)")]),
        ("g(a, b)", "g(b, a)", [("g(b, a)", "g(a, b)")]),
        ("return a and b", "return a and b and g()", [("g()", "")]),
        ("return a > 1", "return a >= 1", [("a >= 1", "a > 1")]),
        ("g()\nh()", "h()", [("", "g()")]),
        ("return {1: a}", "return {1: a, 2: b}", [("2: b", "")]),
        ("if a: g()\nelse: h()", "if a: g()\nelif b: k()\nelse: h()", [("elif b: k()", "")]),
        ("try: g()\nexcept A: h()", "try: g()\nexcept (A, B): h()", [("(A, B)", "A")]),
        ("g()\nh()", "with a:\n    g()\n    h()", [("with a:\n        g()\n        h()", "g()\n    h()")]),
        ("return cast(a, b)", "return cast(b, b)", [("cast(b, b)", "cast(a, b)")]),
    ],
)
def test_a_site_is_the_smallest_piece_that_means_something(base, head, expected):
    change = in_function(base, head)
    assert change.texts() == expected
    assert change.reverted() == function(base)


def test_reordered_statements_go_back_together():
    change = in_function("g()\nh()", "h()\ng()")
    assert change.group(0) == change.group(1) == [0, 1]
    assert change.reverted() == function("g()\nh()")


def test_a_constant_that_changes_places_with_a_call_is_a_change():
    base = "KEY = getenv('K')\nload()\n"
    assert AnalysedChange(base, "load()\nKEY = getenv('K')\n").reverted() == base


def test_an_import_that_binds_a_name_to_something_else_is_a_site():
    change = AnalysedChange("from json import loads\n", "from yaml import loads\nimport os\n")
    assert change.reverted(0) == "from json import loads\nimport os\n"


def test_a_deleted_special_method_is_a_site():
    base = "class C:\n    x = 1\n    def __len__(self):\n        return 0\n"
    assert AnalysedChange(base, "class C:\n    x = 1\n").reverted(0) == base


def test_a_new_local_goes_with_its_use_which_can_also_go_alone():
    change = in_function("g(a)\nh(b)", "c = a.strip()\ng(c)\nh(b + 1)")
    assert [change.group(index) for index in range(3)] == [[0, 1], [1], [2]]


def test_each_of_several_uses_of_a_new_local_can_go_alone():
    change = in_function("g(a)\nh(a)", "c = a.strip()\ng(c)\nh(c)")
    assert [change.group(index) for index in range(3)] == [[0, 1, 2], [1], [2]]


def test_updating_a_local_links_nothing():
    change = in_function("g(a)", "a = a.strip()\ng(a + 1)")
    assert [site.needs for site in change.sites] == [(), ()]


def test_an_attribute_goes_with_its_use_in_another_method():
    text = "class C:\n    def __init__(self):\n        self.a = 1\n{}    def f(self):\n        return {}\n"
    assert AnalysedChange(text.format("", "0"), text.format("        self.b = 2\n", "self.b")).group(0) == [0, 1]


def test_a_result_of_another_shape_goes_with_its_takers():
    text = "def g():\n    return {}\ndef f():\n    {} = g()\n    return x\n"
    assert AnalysedChange(text.format("1", "x"), text.format("1, 2", "x, y")).group(0) == [0, 1]


SIGNATURE = "def g(a):\n    return a\ndef f():\n    return g(1)\n"
NEW_SIGNATURE = "def g(a, b):\n    return a + b\ndef f():\n    return g(1, 2)\n"


def test_a_signature_goes_with_its_uses_and_callers():
    change = AnalysedChange(SIGNATURE, NEW_SIGNATURE)
    assert [change.group(index) for index in range(3)] == [[0, 1, 2], [1], [0, 1, 2]]
    assert change.reverted() == SIGNATURE


def test_a_signature_that_the_tests_call_stays_and_so_do_its_callers():
    change = AnalysedChange(SIGNATURE, {"m.py": NEW_SIGNATURE, "test_m.py": "def test(): assert g(1, 2)\n"})
    assert change.reverted() == NEW_SIGNATURE.replace("a + b", "a")


def test_a_new_optional_parameter_stays_and_its_use_is_the_site():
    assert AnalysedChange("def g(a):\n    return a\n", "def g(a, b=0):\n    return a + b\n").texts() == [("a + b", "a")]


def test_keys_are_distinct_and_survive_moved_lines():
    base, head = function("g(a)\ng(a)"), function("g(a + 1)\ng(a + 1)")
    one, other = (AnalysedChange(base, text) for text in (head, "\n\n" + head))
    keys = [found.key for found in (*one.sites, *one.mutants)]
    assert keys == [found.key for found in (*other.sites, *other.mutants)]
    assert len(set(keys)) == len(keys) > 2


@pytest.mark.parametrize(
    ("base", "head", "line", "reach"),
    [
        ("g(\n    a,\n)", "g(\n    a + 1,\n)", 3, (2, 4)),
        ("g()\nh()\nk()", "g()\nk()", 3, (3, 3)),
        ("g()\nh()", "g()", 2, (2, 2)),
        ("g()\nx = 1", "global x\ng()\nx = 1", 2, (2, 4)),
        ("if a:\n    g()\nelse:\n    h()", "if a:\n    g()", 3, (2, 3)),
        ("g()\nif a:\n    return", "g()\nif a:\n    yield\n    return", 4, (2, 5)),
    ],
)
def test_a_site_reaches_lines_that_run_whenever_it_matters(base, head, line, reach):
    (site,) = in_function(base, head).sites
    assert (site.lines.first, (site.reach.first, site.reach.last)) == (line, reach)


def test_a_default_of_none_goes_with_the_code_that_fills_it_in():
    change = AnalysedChange("def f(a=[]):\n    g(a)\n", "def f(a=None):\n    if a is None:\n        a = []\n    g(a)\n")
    assert change.group(0) == change.group(1) == [0, 1]


def test_deleting_a_function_that_another_module_still_calls_is_a_site():
    base = {"a.py": "def old():\n    pass\n\n\ndef unused():\n    pass\n\n\nX = 1\n", "b.py": "import a\n\na.old()\n"}
    assert [old.split("(")[0] for _, old in AnalysedChange(base, {"a.py": "X = 1\n"}).texts()] == ["def old"]


def test_a_models_retyped_field_is_no_site_but_a_caveat():
    change = AnalysedChange("class Item(BaseModel):\n    price: int\n", "class Item(BaseModel):\n    price: float\n")
    assert change.sites == ()
    assert "`Item.price`" in change.analysis.caveats[0]


@pytest.mark.parametrize(
    ("base", "head", "errors"),
    [
        ("g(a)", "if b:\n    raise errors.Empty('no')\ng(a)", ["Empty"]),
        ("if a: g()", "if a: g()\nelse: raise KeyError", ["KeyError"]),
        ("if a: g()\nelse: raise Old", "if a: g()\nelif b: raise New\nelse: raise Old", ["New"]),
        ("if a: g()\nelse: raise Old", "if a: g()\nelif b: h()\nelse: raise Old", [None]),
        ("if a: raise Old", "if a: raise New", [None]),
        ("g(a)", "if b:\n    return\ng(a)", [None]),
    ],
)
def test_an_added_guard_names_its_error(base, head, errors):
    assert [site.raises for site in in_function(base, head).sites] == errors
