"""Where a finding's comment may stand. One comment outside the diff makes GitHub refuse the whole review."""

from dataclasses import dataclass
from itertools import takewhile
from operator import eq

from reviewbot.model.finding import Finding
from reviewbot.report.diffs import Hunk, hunks

LONGEST_SUGGESTION = 40  # lines replaced; a longer one hides the fix among unchanged lines


@dataclass(frozen=True)
class Anchor:
    first: int
    last: int
    suggestion: str | None = None  # replaces those lines

    def fields(self) -> dict[str, object]:
        start = {"start_line": self.first, "start_side": "RIGHT"} if self.first < self.last else {}
        return {**start, "line": self.last, "side": "RIGHT"}


def anchor(finding: Finding, patch: str) -> Anchor | None:
    """`patch` is GitHub's own diff of the finding's file."""
    shown = [dict(enumerate(_side(hunk, "+"), hunk.new_line)) for hunk in hunks(patch)]
    fix = finding.fix or ""
    fixed = hunks(fix)
    if fixed and "\r" not in fix and all(hunk.path == finding.path for hunk in fixed):
        for lines in shown:
            if suggested := _suggestion(fixed, lines):
                return suggested
    if finding.line and any(finding.line in lines for lines in shown):
        return Anchor(finding.line, finding.line)
    return None


def _suggestion(fix: list[Hunk], lines: dict[int, str]) -> Anchor | None:
    """The fix as one replacement within `lines`, if it applies there."""
    if not lines:
        return None
    old = list(lines.values())
    new, offset = old.copy(), min(lines)
    for line, removed, added in sorted(map(_without_context, fix), reverse=True):
        start = line - offset
        if not 0 <= start <= len(old) or new[start : start + len(removed)] != removed:
            return None
        new[start : start + len(removed)] = added
    # A comment needs a line to stand on, so an insertion takes a neighbour along.
    same_start = min(_shared(old, new), len(old) - 1)
    same_end = min(_shared(old[::-1], new[::-1]), len(old) - same_start - 1, len(new) - same_start)
    if old == new or len(old) - same_start - same_end > LONGEST_SUGGESTION:
        return None
    text = "".join(f"{line}\n" for line in new[same_start : len(new) - same_end])
    return Anchor(offset + same_start, offset + len(old) - same_end - 1, text)


def _without_context(hunk: Hunk) -> tuple[int, list[str], list[str]]:
    """The first line that a hunk changes, the lines that it takes out from there, and those that it puts in."""
    changed = [index for index, line in enumerate(hunk.lines) if line[0] != " "] or [0]
    core = Hunk(hunk.path, 0, 0, hunk.lines[changed[0] : changed[-1] + 1])
    return hunk.old_line + changed[0], _side(core, "-"), _side(core, "+")


def _shared(one: list[str], other: list[str]) -> int:
    """How many lines both begin with."""
    return len(list(takewhile(bool, map(eq, one, other))))


def _side(hunk: Hunk, sign: str) -> list[str]:
    return [line[1:] for line in hunk.lines if line[0] in (" ", sign)]
