"""Patches for `git apply`. Bytes that are not UTF-8 travel as lone surrogates."""

import io
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from mutators.edits import apply, by_path
from mutators.model import Edit, Edits, Tree
from reviewbot.change.git import GitError, fields, git

_CONTEXT = 3


def patch(tree: Tree, edits: Edits) -> str:
    pieces = []
    for path, own in by_path(edits).items():
        before = tree.read(path)
        pieces.append(diff(path, before, apply(before or b"", own)))
    return "".join(pieces)


def diff(path: str, before: bytes | None, after: bytes) -> str:
    if before == after:
        return ""
    old, new = io.BytesIO(before or b"").readlines(), io.BytesIO(after).readlines()
    source, target = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = f"diff --git {source} {target}\n"
    if before is None:
        header, source = header + "new file mode 100644\n", "/dev/null"
    body = b"".join(_hunks(old, new)).decode(errors="surrogateescape")
    return header + (f"--- {source}\n+++ {target}\n{body}" if body else "")


def edits_of(text: str, read: Callable[[str], bytes | None]) -> Edits | None:
    """A patch as edits of whole lines, or None if it does not fit the files that `read` gives."""
    given = text.encode(errors="surrogateescape")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        git(folder, "init", "-q", "--template=")
        try:
            paths = [entry.split("\t", 2)[2] for entry in fields(git(folder, "apply", "--numstat", "-z", stdin=given))]
            if any(os.path.isabs(path) or not {"..", ".git"}.isdisjoint(path.lower().split("/")) for path in paths):
                return None
            originals = {path: read(path) for path in paths}
            for path, original in originals.items():
                if original is not None:
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).write_bytes(original)
            git(folder, "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", stdin=given)
        except GitError:
            return None
        if not all((folder / path).is_file() and not (folder / path).is_symlink() for path in paths):
            return None
        return tuple(
            edit for path in paths for edit in _line_edits(path, originals[path] or b"", (folder / path).read_bytes())
        )


def _line_edits(path: str, before: bytes, after: bytes) -> Iterator[Edit]:
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    offsets = [0, *accumulate(map(len, old))]
    for old_start, old_end, new_start, new_end in _differences(old, new):
        yield Edit(path, offsets[old_start], offsets[old_end], b"".join(new[new_start:new_end]))


def _quoted(path: str) -> str:
    if path.isprintable() and set(path).isdisjoint(' "\\'):
        return path
    raw = path.encode(errors="surrogateescape")
    return (
        '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in raw) + '"'
    )


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    groups: list[list[tuple[int, int, int, int]]] = []
    for block in _differences(old, new):
        if groups and block[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(block)
        else:
            groups.append([block])
    for group in groups:
        lead, trail = min(_CONTEXT, group[0][0]), min(_CONTEXT, len(old) - group[-1][1])
        position, end = group[0][0] - lead, group[-1][1] + trail
        yield b"@@ -%s +%s @@\n" % (_range(position, end), _range(group[0][2] - lead, group[-1][3] + trail))
        for old_start, old_end, new_start, new_end in group:
            yield from _marked(b" ", old[position:old_start])
            yield from _marked(b"-", old[old_start:old_end])
            yield from _marked(b"+", new[new_start:new_end])
            position = old_end
        yield from _marked(b" ", old[position:end])


def _differences(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    """Only the middle is matched, since a review makes hundreds of small patches to large files."""
    shorter = min(len(old), len(new))
    lead = next((index for index in range(shorter) if old[index] != new[index]), shorter)
    trail = next((index for index in range(shorter - lead) if old[-1 - index] != new[-1 - index]), shorter - lead)
    matcher = SequenceMatcher(None, old[lead : len(old) - trail], new[lead : len(new) - trail])
    return [(a + lead, b + lead, c + lead, d + lead) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal"]


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _marked(sign: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
