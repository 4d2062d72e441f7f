import random

import pytest

from mutators.edits import apply
from mutators.hunks import MOST_LINES, analyse, read_tests
from tests.support import sources


def analysis_of(base, head, path="cart.js"):
    return analyse(sources({path: base}, {path: head}, suffix=""))


def test_each_hunk_is_a_site_that_goes_back_alone():
    head = b"a(9);\nb();\nd();\ne();\nf();\n"
    analysis = analysis_of(b"a(1);\nb();\nc();\nd();\ne();\n", head)
    assert [(site.lines.first, site.base_text, site.head_text) for site in analysis.sites] == [
        (1, "a(1);", "a(9);"),
        (3, "c();", ""),
        (5, "", "f();"),
    ]
    assert apply(head, analysis.revert(analysis.sites[1:2])) == b"a(9);\nb();\nc();\nd();\ne();\nf();\n"
    assert "only hunk-level reverts" in analysis.caveats[0]
    assert analysis.mutants == analysis.additions == read_tests(sources({}, {})) == ()


@pytest.mark.parametrize(
    ("path", "base", "head", "sites"),
    [
        ("a.js", b"f(a, b);\n", b"\xef\xbb\xbf  f(\r\n a,b\r\n);\r\n\r\n", 0),
        ("a.js", b"// old\nf();\n", b"/**\n * new\n */\nf();", 0),
        ("a.sh", b"# old\nf\n", b"# new\nf\n", 0),
        ("a.js", b"f('a b');\n", b"f('a  b');\n", 1),
        ("a.sh", b"echo a b\n", b"echo ab\n", 1),
        ("a.sh", b"#!/bin/sh\n", b"#!/bin/bash\n", 1),
        ("a.c", b"#define N 1\n", b"#define N 2\n", 1),
        ("a.c", b"*p = 1;\n", b"*p = 2;\n", 1),
        ("a.c", b"x = a\n * b\n;\n", b"x = a\n * c\n;\n", 1),
        ("a.c", b"/* why */ f(1);\n", b"/* why */ f(2);\n", 1),
        ("a.c", b"f();\ng();\nh();\n", b"f();\n/*\ng();\n*/\nh();\n", 1),
    ],
)
def test_layout_and_comments_are_no_change(path, base, head, sites):
    assert len(analysis_of(base, head, path).sites) == sites


def test_keys_differ_between_twins_and_survive_a_move():
    base, head = b"a(1);\nb();\na(1);\n", b"a(2);\nb();\na(2);\n"
    keys = [site.key for site in analysis_of(base, head).sites]
    assert len(set(keys)) == 2
    assert [site.key for site in analysis_of(b"z();\n" + base, b"z();\n" + head).sites] == keys


def test_files_that_get_no_experiment_are_named():
    huge = b"".join(b"%d\n" % number for number in range(MOST_LINES))
    change = sources({"big.js": b"a\n" + huge + b"b\n"}, {"big.js": b"c\n" + huge + b"d\n", "new.js": "f()"}, suffix="")
    analysis = analyse(change)
    assert not analysis.sites
    assert [caveat.split()[0] for caveat in analysis.caveats] == ["`new.js`"]
    assert [file.path for file in analysis.unanalysed] == ["big.js"]


def test_putting_every_site_back_gives_the_lines_of_the_base():
    chance = random.Random(1)
    for _ in range(500):
        base, head = (
            b"\n".join(chance.choices([b"a", b"b", b"c", b"\xe9"], k=chance.randrange(1, 8)))
            + chance.choice([b"", b"\n"])
            for _ in range(2)
        )
        analysis = analysis_of(base, head)
        assert apply(head, analysis.revert(analysis.sites)).splitlines() == base.splitlines()
