"""Edits become patches for `git apply` here, and back. Bytes that are not UTF-8 travel as lone surrogates."""

import io
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from mutators.edits import apply, by_path
from mutators.model import Edit, Edits, Tree
from reviewbot.change.git import GitError, fields, git

_CONTEXT = 3


class _ChangedLines(NamedTuple):
    """The lines `old[old_start:old_end]` are replaced by `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def patch(tree: Tree, edits: Edits) -> str:
    pieces = []
    for path, file_edits in by_path(edits).items():
        before = tree.read(path)
        pieces.append(diff(path, before, apply(before or b"", file_edits)))
    return "".join(pieces)


def diff(path: str, before: bytes | None, after: bytes) -> str:
    """Make the patch of one file. `before` is None for a new file."""
    if before == after:
        return ""
    old, new = io.BytesIO(before or b"").readlines(), io.BytesIO(after).readlines()
    source, target = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = f"diff --git {source} {target}\n"
    if before is None:
        header += "new file mode 100644\n"
        source = "/dev/null"
    body = b"".join(_hunks(old, new)).decode(errors="surrogateescape")
    return header + (f"--- {source}\n+++ {target}\n{body}" if body else "")


def edits_of(text: str, read: Callable[[str], bytes | None]) -> Edits | None:
    """Turn a patch into edits of whole lines. Return None if it does not fit the files that `read` gives."""
    patch_bytes = text.encode(errors="surrogateescape")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        git(folder, "init", "-q", "--template=")
        try:
            paths = [
                entry.split("\t", 2)[2] for entry in fields(git(folder, "apply", "--numstat", "-z", stdin=patch_bytes))
            ]
            if any(_leaves_the_tree(path) for path in paths):
                return None
            originals = {path: read(path) for path in paths}
            for path, original in originals.items():
                if original is not None:
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).write_bytes(original)
            git(folder, "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", stdin=patch_bytes)
        except GitError:
            return None
        if not all((folder / path).is_file() and not (folder / path).is_symlink() for path in paths):
            return None
        edits: list[Edit] = []
        for path in paths:
            edits += _line_edits(path, originals[path] or b"", (folder / path).read_bytes())
        return tuple(edits)


def _leaves_the_tree(path: str) -> bool:
    return os.path.isabs(path) or not {"..", ".git"}.isdisjoint(path.lower().split("/"))


def _line_edits(path: str, before: bytes, after: bytes) -> Iterator[Edit]:
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    offsets = [0, *accumulate(map(len, old))]
    for old_start, old_end, new_start, new_end in changed_lines(old, new):
        yield Edit(path, offsets[old_start], offsets[old_end], b"".join(new[new_start:new_end]))


def _quoted(path: str) -> str:
    """Write a path as git reads it in a patch's header: an unusual one is in quotes, with octal escapes."""
    if path.isprintable() and set(path).isdisjoint(' "\\'):
        return path
    escaped = ""
    for byte in path.encode(errors="surrogateescape"):
        is_plain = 32 <= byte < 127 and byte not in b'"\\'
        escaped += chr(byte) if is_plain else f"\\{byte:03o}"
    return f'"{escaped}"'


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    groups: list[list[_ChangedLines]] = []  # those whose context would touch share a hunk
    for changed in changed_lines(old, new):
        if groups and changed.old_start - groups[-1][-1].old_end <= 2 * _CONTEXT:
            groups[-1].append(changed)
        else:
            groups.append([changed])
    for group in groups:
        first, last = group[0], group[-1]
        leading, trailing = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        position, end = first.old_start - leading, last.old_end + trailing
        yield b"@@ -%s +%s @@\n" % (_range(position, end), _range(first.new_start - leading, last.new_end + trailing))
        for old_start, old_end, new_start, new_end in group:
            yield from _marked(b" ", old[position:old_start])
            yield from _marked(b"-", old[old_start:old_end])
            yield from _marked(b"+", new[new_start:new_end])
            position = old_end
        yield from _marked(b" ", old[position:end])


def changed_lines(old: list[bytes], new: list[bytes]) -> list[_ChangedLines]:
    # difflib is slow on large files, and a review makes hundreds of small patches, so it gets only the middle.
    shorter = min(len(old), len(new))
    prefix = suffix = 0
    while prefix < shorter and old[prefix] == new[prefix]:
        prefix += 1
    while prefix + suffix < shorter and old[-1 - suffix] == new[-1 - suffix]:
        suffix += 1
    matcher = SequenceMatcher(None, old[prefix : len(old) - suffix], new[prefix : len(new) - suffix])
    found = [
        _ChangedLines(prefix + old_start, prefix + old_end, prefix + new_start, prefix + new_end)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    ]
    limits = [*(changed.old_start - 1 for changed in found[1:]), len(old)]
    return [_slid_down(changed, old, new, limit) for changed, limit in zip(found, limits, strict=False)]


def _slid_down(changed: _ChangedLines, old: list[bytes], new: list[bytes], limit: int) -> _ChangedLines:
    """Keep a new function from starting with the last braces of the one before, which another fix may add to."""
    while changed.old_start == changed.old_end < limit and old[changed.old_start] == new[changed.new_start]:
        changed = _ChangedLines(*(number + 1 for number in changed))
    return changed


def _range(start: int, end: int) -> bytes:
    first_line = start + 1 if end > start else start  # an empty range names the line before it
    return b"%d,%d" % (first_line, end - start)


def _marked(sign: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
