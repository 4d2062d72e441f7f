"""Unified diffs are parsed here, for display only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_RANGES = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


@dataclass(frozen=True)
class Hunk:
    path: str
    old_line: int  # of its first line; for an empty side, of the line that follows
    new_line: int
    lines: list[str]  # each with its sign

    def side(self, sign: str) -> list[str]:
        """Return the lines before the change (for "-") or after it (for "+")."""
        return [line[1:] for line in self.lines if line[0] in (" ", sign)]

    def changed_span(self) -> tuple[int, int]:
        """Return the indexes in `lines` of the first and the last that are not context."""
        changed = [index for index, line in enumerate(self.lines) if line[0] != " "] or [0]
        return changed[0], changed[-1]


def hunks(diff: str) -> list[Hunk]:
    found: list[Hunk] = []
    path, old_left, new_left = "", 0, 0
    for line in split_lines(diff):
        if (old_left > 0 or new_left > 0) and line[:1] in " +-":  # counted, since a removed line can look like a header
            found[-1].lines.append(line or " ")
            if not line.startswith("+"):
                old_left -= 1
            if not line.startswith("-"):
                new_left -= 1
        elif line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
            path = re.sub("^[ab]/", "", line[4:].strip('\t"'))
        elif ranges := _RANGES.match(line):
            old, old_left, new, new_left = (int(number or 1) for number in ranges.groups())
            found.append(Hunk(path, old if old_left else old + 1, new if new_left else new + 1, []))
    return found


def split_lines(text: str) -> list[str]:
    """Split text into lines as git counts them. `str.splitlines` would also break at a form feed."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def readable(patch: str) -> str:
    """Rewrite a patch for a reader: each hunk stands under its place, without git's headers."""
    return "\n".join(line for hunk in hunks(patch) for line in readable_hunk(hunk)) or patch


def readable_hunk(hunk: Hunk) -> list[str]:
    """Show a hunk with its context cut at the nearest blank lines, since what lies beyond is about something else."""
    first, last = hunk.changed_span()
    blanks = [index for index, line in enumerate(hunk.lines) if line.isspace()]
    start = max((index + 1 for index in blanks if index < first), default=0)
    end = min((index for index in blanks if index > last), default=None)
    if hunk.lines[first : last + 1] and all(line.startswith("+") for line in hunk.lines[first : last + 1]):
        # A whole test that is added brings its own blank lines, and needs no neighbour.
        text = [index for index in range(first, last + 1) if hunk.lines[index][1:].strip()] or [first, last]
        start = text[0] if text[0] > first else start
        end = text[-1] + 1 if text[-1] < last else end
    return [f"@@ {hunk.path}:{hunk.old_line + min(start, first)} @@", *hunk.lines[start:end]]


def common_prefix_length(old: Sequence[str], new: Sequence[str]) -> int:
    for index, (old_item, new_item) in enumerate(zip(old, new, strict=False)):
        if old_item != new_item:
            return index
    return min(len(old), len(new))
