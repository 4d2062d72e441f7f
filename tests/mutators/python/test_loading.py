import pytest

from mutators.python.syntax.source import MOST_BYTES
from tests.mutators.python.changes import AnalysedChange

HUGE = "x = 1\n" + "#" * MOST_BYTES
TEMPLATE = "def {{ name }}():\n    return 1\n"
EDITED_TEMPLATE = TEMPLATE.replace("1", "2")


@pytest.mark.parametrize(
    ("base", "head", "unanalysed"),
    [
        ({}, {"m.py": TEMPLATE}, True),
        ({"m.py": HUGE}, {"m.py": "x = 2\n"}, True),
        ({"m.py": HUGE}, {"m.py": HUGE.replace("1", "2")}, True),
        ({"m.py": TEMPLATE, "user.py": "def f():\n    import m\n"}, {"m.py": EDITED_TEMPLATE}, True),
        ({"p/m.py": TEMPLATE, "p/__init__.py": "from .m import name\n"}, {"p/m.py": EDITED_TEMPLATE}, True),
        ({"m.py": TEMPLATE, "user.py": "open('m.py')\n"}, {"m.py": EDITED_TEMPLATE}, False),
        ({"m.py": TEMPLATE}, {"m.py": None}, False),
        ({"m.py": HUGE}, {"m.py": None}, False),
        ({"m.py": HUGE}, {"m.py": HUGE}, False),
    ],
)
def test_a_file_is_unanalysed_only_if_it_may_have_new_code_that_runs(base, head, unanalysed):
    assert bool(AnalysedChange(base, head).analysis.unanalysed) is unanalysed


def test_a_mended_syntax_error_gets_mutants_on_its_own_lines():
    text = "def old(a):\n    return a + 1\n\n\ndef mended(a):\n    if a > 1{}\n        return 2\n"
    analysis = AnalysedChange(text.format(""), text.format(":")).analysis
    assert (analysis.unanalysed, analysis.sites) == ((), ())
    assert [addition.name for addition in analysis.additions] == ["mended"]
    assert {mutant.function for mutant in analysis.mutants} == {"mended"}
    assert "does not parse at the merge base" in analysis.caveats[0]
