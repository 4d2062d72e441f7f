"""A comment such as `# reviewbot: ignore` turns experiments and findings off."""

import re
from collections import Counter
from collections.abc import Iterator

from mutators.model import ChangedFile, Lines, Sources
from reviewbot.model.change import Suppressor

_COMMENT = re.compile(r"(?:#|//)\s*(?:reviewbot:\s*ignore\b|pragma:\s*no mutate\b)[\s:-]*(?P<reason>.*)")
_STRING = re.compile(r'"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\'|`[^`]*`')


def suppressors(sources: Sources) -> list[Suppressor]:
    return [comment for file in (*sources.production, *sources.tests) for comment in _in_file(file)]


def _in_file(file: ChangedFile) -> Iterator[Suppressor]:
    """Yield a file's suppression comments.

    One covers its line, or the next line when it stands alone, and the block which that line opens.
    """
    lines = _lines(file.head)
    unmatched_at_base = Counter(line.strip() for line in _lines(file.base) if _comment(line))
    for index, line in enumerate(lines):
        if not (found := _comment(line)):
            continue
        unmatched_at_base[line.strip()] -= 1
        opening = index
        while opening + 1 < len(lines) and lines[opening].lstrip().startswith(("#", "//", "@")):
            opening += 1
        covers = Lines(file.path, index + 1, _end_of_block(lines, opening) + 1)
        yield Suppressor(index + 1, covers, found["reason"].strip(), new=unmatched_at_base[line.strip()] < 0)


def _lines(content: bytes | None) -> list[str]:
    """Split a file into lines, or return none if it cannot hold a suppression comment."""
    if not content or (b"reviewbot" not in content and b"no mutate" not in content):
        return []
    return content.decode(errors="replace").split("\n")


def _comment(line: str) -> re.Match[str] | None:
    found = _COMMENT.search(line)
    if found and any(string.start() < found.start() < string.end() for string in _STRING.finditer(line)):
        return None
    return found


def _end_of_block(lines: list[str], opening: int) -> int:
    """Return the index of the last line that is indented under `opening`, or closes its brackets."""

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    last = opening
    for index in range(opening + 1, len(lines)):
        if not (text := lines[index].strip()):
            continue
        closes_bracket = text[0] in ")]" and last > opening
        if depth(lines[index]) <= depth(lines[opening]) and not closes_bracket:
            break
        last = index
    return last
