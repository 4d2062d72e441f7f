"""Reads unified diffs, for display only."""

import re
from dataclasses import dataclass

_RANGES = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")


@dataclass(frozen=True)
class Hunk:
    path: str
    old_line: int  # of its first line; for an empty side, of the line that follows
    new_line: int
    lines: list[str]  # each with its sign

    def side(self, sign: str) -> list[str]:
        """The text before ("-") or after ("+")."""
        return [line[1:] for line in self.lines if line[0] in (" ", sign)]


def hunks(diff: str) -> list[Hunk]:
    found: list[Hunk] = []
    path, old_left, new_left = "", 0, 0
    for line in split_lines(diff):
        if (old_left > 0 or new_left > 0) and line[:1] in " +-":  # counted, since a removed line can look like a header
            found[-1].lines.append(line or " ")
            old_left -= not line.startswith("+")
            new_left -= not line.startswith("-")
        elif line.startswith(("--- ", "+++ ")) and line[4:] != "/dev/null":
            path = re.sub("^[ab]/", "", line[4:].strip('\t"'))
        elif ranges := _RANGES.match(line):
            old, old_left, new, new_left = (int(number or 1) for number in ranges.groups())
            found.append(Hunk(path, old + (old_left == 0), new + (new_left == 0), []))
    return found


def split_lines(text: str) -> list[str]:
    """As git counts them: `str.splitlines` would also break at a form feed."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def readable(patch: str) -> str:
    """The patch for a reader: each hunk under its place, without git's headers."""
    return "\n".join(line for hunk in hunks(patch) for line in _readable(hunk)) or patch


def _readable(hunk: Hunk) -> list[str]:
    """Context beyond a blank line belongs to something else."""
    changed = [index for index, line in enumerate(hunk.lines) if line[0] != " "] or [0]
    blanks = [index for index, line in enumerate(hunk.lines) if line.isspace()]
    start = max((index + 1 for index in blanks if index < changed[0]), default=0)
    end = min((index for index in blanks if index > changed[-1]), default=None)
    return [f"@@ {hunk.path}:{hunk.old_line + start} @@", *hunk.lines[start:end]]
