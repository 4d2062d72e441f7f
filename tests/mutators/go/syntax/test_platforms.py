import platform

import pytest

from mutators.go import analyse
from tests.mutators.go.changes import change, file

HERE = platform.system().lower()


def is_tried(path, header="", body="{}"):
    base, head = ({path: header + file(f"func F() {{\n{body.format(call)}\n}}")} for call in ("g(1)", "g(2)"))
    [site] = analyse(change(base, head)).sites
    return not site.arid


@pytest.mark.parametrize(
    ("path", "tags", "tried"),
    [
        ("p_plan9.go", "", False),
        ("p_plan9_amd64.go", "", False),
        ("plan9.go", "", True),
        ("p_plan9_names.go", "", True),
        (f"p_{HERE}.go", "", True),
        ("p.go", "plan9 || (js && wasm)", False),
        ("p.go", f"extra && !{HERE}", False),
        ("p.go", "!go1.18", False),
        ("p.go", "plan9 || extra", True),
        ("p.go", "!plan9 && go1.18", True),
    ],
)
def test_a_file_for_another_platform_is_arid(path, tags, tried):
    assert is_tried(path, f"//go:build {tags}\n\n" if tags else "") == tried


@pytest.mark.parametrize(
    "body", ['if a && runtime.GOOS == "NAME" {{ {} }}', 'switch runtime.GOOS {{\ncase "NAME": {}\n}}']
)
def test_a_branch_for_another_platform_is_arid(body):
    assert not is_tried("p.go", body=body.replace("NAME", "plan9"))
    assert is_tried("p.go", body=body.replace("NAME", HERE))


def test_new_code_for_another_platform_need_not_be_run():
    analysis = analyse(change({}, {"p_plan9.go": file("func F() { g() }")}))
    assert (analysis.mutants, analysis.additions[0].body) == ((), None)


def test_a_changed_constraint_is_arid():
    base, head = ({"p.go": f"//go:build {tags}\n\npackage p\n"} for tags in (HERE, f"{HERE} || aix"))
    assert [bool(site.arid) for site in analyse(change(base, head)).sites] == [True]
