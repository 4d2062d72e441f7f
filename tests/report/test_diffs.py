from reviewbot.report import diffs
from tests.report.samples import diff


def test_a_readable_patch_keeps_only_the_context_that_touches_the_change():
    old = "far\n\nnear\nold\nnext\n\nfar\n"
    assert diffs.readable(diff("a.py", old, old.replace("old", "new"))) == "@@ a.py:3 @@\n near\n-old\n+new\n next"


def test_each_hunk_knows_its_file_even_when_lines_look_like_headers():
    patch = diff("a.sql", "-- a\n", "++ b\n") + "--- a/gone.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
    assert diffs.hunks(patch) == [diffs.Hunk("a.sql", 1, 1, ["--- a", "+++ b"]), diffs.Hunk("gone.py", 1, 1, ["-x"])]


def test_a_form_feed_does_not_end_a_line():
    assert diffs.split_lines("a\fb\r\nc\n") == ["a\fb", "c"]


def test_text_that_is_no_patch_is_shown_as_it_is():
    assert diffs.readable("Binary files differ") == "Binary files differ"


def test_an_added_test_is_shown_without_its_neighbours():
    added = "def test_b():\n    assert b\n"
    old = "def test_a():\n    assert a\n"
    for new in (f"{added}\n\n{old}", f"{old}\n\n{added}"):
        assert diffs.readable(diff("a.py", old, new)).splitlines()[1:] == ["+def test_b():", "+    assert b"]
