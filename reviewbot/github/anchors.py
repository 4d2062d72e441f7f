"""An anchor is the lines that a comment stands on. One outside the diff makes GitHub refuse the whole review."""

from dataclasses import dataclass

from reviewbot.model.finding import Finding
from reviewbot.report.diffs import Hunk, common_prefix_length, hunks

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
    """Place a finding's comment within `patch`, GitHub's own diff of its file, and suggest the fix if it fits."""
    shown = [dict(enumerate(hunk.side("+"), hunk.new_line)) for hunk in hunks(patch)]
    fix = finding.fix or ""
    fix_hunks = hunks(fix)
    if fix_hunks and "\r" not in fix and all(hunk.path == finding.path for hunk in fix_hunks):
        for lines in shown:
            if suggested := _suggestion(fix_hunks, lines):
                return suggested
    if finding.line and any(finding.line in lines for lines in shown):
        return Anchor(finding.line, finding.line)
    return None


def _suggestion(fix: list[Hunk], lines: dict[int, str]) -> Anchor | None:
    """Express a fix as one replacement within `lines`, or return None if it does not apply there."""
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
    prefix = min(common_prefix_length(old, new), len(old) - 1)
    suffix = min(common_prefix_length(old[::-1], new[::-1]), len(old) - prefix - 1, len(new) - prefix)
    if old == new or len(old) - prefix - suffix > LONGEST_SUGGESTION:
        return None
    text = "".join(f"{line}\n" for line in new[prefix : len(new) - suffix])
    return Anchor(offset + prefix, offset + len(old) - suffix - 1, text)


def _without_context(hunk: Hunk) -> tuple[int, list[str], list[str]]:
    """Return the first line that a hunk changes, the lines that it takes out from there, and those that it puts in."""
    first, last = hunk.changed_span()
    core = Hunk(hunk.path, 0, 0, hunk.lines[first : last + 1])
    return hunk.old_line + first, core.side("-"), core.side("+")
