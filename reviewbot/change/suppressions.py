"""Comments that turn experiments and findings off."""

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
    """A comment covers its line, or the next one when it stands alone, and the block that this line opens."""
    lines = _lines(file.head)
    old = Counter(line.strip() for line in _lines(file.base) if _comment(line))
    for index, line in enumerate(lines):
        if not (found := _comment(line)):
            continue
        old[line.strip()] -= 1
        first = index
        while first + 1 < len(lines) and lines[first].lstrip().startswith(("#", "//", "@")):
            first += 1
        covers = Lines(file.path, index + 1, _end_of_block(lines, first) + 1)
        yield Suppressor(index + 1, covers, found["reason"].strip(), new=old[line.strip()] < 0)


def _lines(content: bytes | None) -> list[str]:
    if not content or (b"reviewbot" not in content and b"no mutate" not in content):
        return []
    return content.decode(errors="replace").split("\n")


def _comment(line: str) -> re.Match[str] | None:
    found = _COMMENT.search(line)
    quoted = found and any(text.start() < found.start() < text.end() for text in _STRING.finditer(line))
    return None if quoted else found


def _end_of_block(lines: list[str], opening: int) -> int:
    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    last = opening
    for index in range(opening + 1, len(lines)):
        if not (text := lines[index].strip()):
            continue
        if depth(lines[index]) <= depth(lines[opening]) and not (text[0] in ")]" and last > opening):
            break
        last = index
    return last
