import difflib
import random

from reviewbot.github.anchors import Anchor, anchor
from tests.report.samples import finding


def diff(old, new, path="a.py"):
    return "".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}"))


def numbered(count):
    return [f"line {number}\n" for number in range(1, count + 1)]


def place(head, fixed, base=(), line=1, path="a.py"):
    return anchor(finding(path="a.py", line=line, fix=diff(head, fixed, path)), diff(base, head))


def test_committing_a_suggestion_gives_exactly_the_fixed_file():
    chance = random.Random(4)
    for _ in range(500):
        head = [chance.choice(["a\n", "b\n", "\n", "-- c\n", "++ d\n"]) for _ in range(chance.randint(1, 30))]
        fixed = head.copy()
        for _ in range(chance.randint(1, 3)):
            start = chance.randint(0, len(fixed))
            fixed[start : start + chance.randint(0, 2)] = chance.choices(["new\n", "a\n"], k=chance.randint(0, 2))
        if fixed != head:
            found = place(head, fixed)
            assert 1 <= found.first <= found.last <= len(head)
            assert "".join([*head[: found.first - 1], found.suggestion, *head[found.last :]]) == "".join(fixed)


def test_a_suggestion_covers_only_the_lines_that_change():
    head = numbered(20)
    assert place(head, [*head[:9], "ten\n", *head[10:]]) == Anchor(10, 10, "ten\n")


def test_a_fix_whose_context_leaves_the_diff_is_still_a_suggestion():
    head = numbered(30)
    base = [*head[:9], *head[10:]]
    assert place(head, [*head[:12], "last shown\n", *head[13:]], base, line=10) == Anchor(13, 13, "last shown\n")


def test_a_fix_that_does_not_fit_one_range_of_the_diff_is_no_suggestion():
    head = numbered(60)
    fixed = ["import copy\n", *head[:49], "fifty\n", *head[50:]]
    plain = Anchor(50, 50)
    assert place(head, fixed, line=50) == plain  # too long
    assert place(head, [*head[:40], *head[41:]], base=[*head[:49], *head[50:]], line=50) == plain  # outside
    assert place(head, head[1:], line=50, path="b.py") == plain


def test_a_fix_for_other_text_or_with_carriage_returns_is_no_suggestion():
    assert anchor(finding(path="a.py", line=1, fix=diff(["x\n"], ["y\n"])), diff([], ["z\n"])) == Anchor(1, 1)
    assert place(["x\r\n"], ["y\r\n"]) == Anchor(1, 1)


def test_a_file_without_a_patch_or_without_lines_has_no_place_for_a_comment():
    assert anchor(finding(), "") is None
    assert place([], ["x\n"], base=["x\n"]) is None
