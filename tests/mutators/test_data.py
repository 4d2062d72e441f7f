import random

import pytest

from mutators.data import MOST_HUNKS, with_data_sites
from mutators.edits import apply
from mutators.model import Analysis, ChangedFile


def analysed(base, head):
    return with_data_sites(Analysis((), (), (), lambda sites: ()), [ChangedFile("a.html", "a.html", base, head)])


def test_each_run_of_changed_lines_goes_back_alone():
    head = b"A\n// b\nc\nd\nnew\n"
    analysis = analysed(b"a\n// b\ngone\nc\nd\n", head)
    assert [(site.lines.first, apply(head, analysis.revert([site]))) for site in analysis.sites] == [
        (1, b"a\n// b\nc\nd\nnew\n"),
        (3, b"A\n// b\ngone\nc\nd\nnew\n"),
        (5, b"A\n// b\nc\nd\n"),
    ]


def test_white_space_is_a_change_and_is_spelt_out():
    (site,) = analysed(b"a:\n  b: 1\n", b"a:\nb: 1\n").sites
    assert (site.base_text, site.head_text) == (r"'  b: 1\n'", r"'b: 1\n'")


@pytest.mark.parametrize(("hunks", "sites"), [(MOST_HUNKS, MOST_HUNKS), (MOST_HUNKS + 1, 1)])
def test_a_file_with_many_hunks_goes_back_whole(hunks, sites):
    base, head = (b"".join(b"row %d\n%s\n" % (row, value) for row in range(hunks)) for value in (b"old", b"new"))
    assert len(analysed(base, head).sites) == sites


def test_all_sites_together_give_the_old_bytes():
    draw = random.Random(1)
    for _ in range(300):
        base, head = (bytes(draw.choices(b"ab \r\n\n\xff", k=draw.randrange(30))) for _ in range(2))
        analysis = analysed(base, head)
        assert apply(head, analysis.revert(analysis.sites)) == base
