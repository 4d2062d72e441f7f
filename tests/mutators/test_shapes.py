import pytest

from mutators.shapes import shape_of_edit


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("name", "name.strip()"), ("row[0].title", "row[0].title.strip()")),
        (("wanted or self.lobby", "self.lobby if wanted is None else wanted"), ("a or B", "B if a is None else a")),
        (('send("Create", false)', 'send("Create", dryRun)'), ('post("List", false)', 'post("List", isDry)')),
        (('Errorf("create: %v", err)', 'Errorf("create: %w", err)'), ('Errorf("no %v", e)', 'Errorf("no %w", e)')),
        (("s.cached.Get(key)", "s.direct.Get(key)"), ("r.cached.List()", "r.direct.List()")),
        (("f(a)", "f(a, force=force)"), ("g(b)", "g(b, force=must)")),
    ],
)
def test_one_edit_has_one_shape_whatever_the_names_around_it(one, other):
    assert shape_of_edit(*one) == shape_of_edit(*other) is not None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("name", "name.strip()"), ("name", "name.lower()")),
        (("n", "max(n, 0)"), ("n", "max(n, 1)")),
        (("f(a, b)", "f(a, size=b)"), ("f(a, b)", "f(a, limit=b)")),
        (("a > b", "a >= b"), ("a < b", "a <= b and c")),
        (("x == None", "x is None"), ("x == None", "not x")),
    ],
)
def test_other_edits_have_other_shapes(one, other):
    assert shape_of_edit(*one) != shape_of_edit(*other)


@pytest.mark.parametrize("edit", [("f(a)", "f(b)"), ("", "total = rest"), ("f(a)", "f(a, b)")])
def test_an_edit_of_variables_alone_has_no_shape(edit):
    assert shape_of_edit(*edit) is None
