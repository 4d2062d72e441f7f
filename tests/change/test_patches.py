import random

import pytest

from mutators.edits import apply
from reviewbot.change.patches import diff, edits_of


@pytest.mark.parametrize("path", ["a.py", "back office/café.py", 'say "hi".py'])
def test_git_applies_every_patch_to_give_the_edited_bytes(path):
    chance = random.Random(path)

    def text(lines):
        return b"".join(lines)[: chance.choice([None, -1])]

    pieces = [b"same\n", b"same\n", b"\n", b"\xe9t\xe9\r\n", b"-- x\n", b"form\x0cfeed\n", b"lone\rreturn\n"]
    for _ in range(25):
        old = chance.choices(pieces, k=chance.randrange(1, 30))
        new = [piece for line in old for piece in chance.choices([[line], [], [line, b"new\n"]], [12, 1, 1])[0]]
        before, after = text(old), text([*new, b"end\n"])
        assert apply(before, edits_of(diff(path, before, after), {path: before}.get)) == after


def test_a_patch_can_create_a_file():
    assert apply(b"", edits_of(diff("new/a.py", None, b"x = 1\n"), {}.get)) == b"x = 1\n"


@pytest.mark.parametrize("path", ["../outside.py", ".git/hooks/pre-commit"])
def test_a_patch_that_leaves_the_tree_is_refused(path):
    assert edits_of(diff(path, None, b"x\n"), {}.get) is None


def test_an_added_function_starts_after_the_braces_of_the_one_before():
    before = b"package p\n\nfunc A() {\n\tif a {\n\t}\n}\n"
    added = b"\nfunc B() {\n\tif b {\n\t}\n}\n"
    after = before.replace(b"p\n", b'p\nimport "os"\n') + added
    last = edits_of(diff("a.go", before, after), lambda path: before)[-1]
    assert (last.start, last.text) == (len(before), added)
