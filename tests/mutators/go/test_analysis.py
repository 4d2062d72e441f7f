import pytest

from mutators.go import analyse
from mutators.go.analysis import MOST_BYTES, MOST_SITES
from tests.mutators.go.changes import change, file

SOUND = "func F() int {\n\tg(1)\n\treturn 1\n}\n"
BROKEN = "func B() int {\n\tx := := 1\n\treturn x\n}\n"
UNOPENED = "func B() int\n\tg(1)\n\th(1)\n}\n"
HUGE = file(SOUND) + "//" * MOST_BYTES
TEMPLATE = "package {{.Name}}\n\n" + SOUND
IGNORED = "//go:build ignore\n\n" + file(BROKEN)


@pytest.mark.parametrize(
    ("base", "head", "unanalysed"),
    [
        (SOUND, SOUND + BROKEN, True),
        (SOUND, SOUND.replace("g(1)", "g(1"), True),
        (SOUND, SOUND.replace("g(1)", "g(1) ?"), True),
        (SOUND, SOUND + "g(2)\n", True),
        (BROKEN, BROKEN.replace("return x", "return 2"), True),
        (UNOPENED, UNOPENED.replace("\th(1)\n", ""), True),
        (BROKEN + SOUND, BROKEN + SOUND.replace("1", "2"), False),
        (BROKEN, BROKEN.replace("\tx", "\t// why\n\tx"), False),
        (BROKEN, BROKEN.replace(":= :=", ":="), False),
        (SOUND, SOUND + "type T struct{}", False),
        ({"p.go": file(BROKEN)}, {"p.go": None}, False),
        ({"p.go": TEMPLATE}, {"p.go": TEMPLATE.replace("Name", "Title")}, False),
        ({"p.go": IGNORED}, {"p.go": IGNORED.replace("1", "2")}, False),
        ({"p.go": HUGE}, {"p.go": HUGE.replace("1", "2")}, True),
        ({"p.go": HUGE}, {"p.go": None}, False),
    ],
)
def test_a_file_is_unanalysed_only_if_changed_code_cannot_be_read(base, head, unanalysed):
    assert [found.path for found in analyse(change(base, head)).unanalysed] == (["p.go"] if unanalysed else [])


def test_a_file_with_too_many_sites_is_unanalysed():
    calls = "".join(f"g({number})\n" for number in range(MOST_SITES + 1))
    analysis = analyse(change("func F() {\n}\n", f"func F() {{\n{calls}}}\n"))
    assert (analysis.sites, analysis.unanalysed[0].reason) == ((), "it has more than 2,000 changed sites")
