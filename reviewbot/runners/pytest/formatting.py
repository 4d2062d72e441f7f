"""Runs the formatter and import sorter that a project configures, and keeps what they do to a fix's own lines."""

import io
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from mutators.edits import apply, by_path
from mutators.model import Edit, Edits
from reviewbot.runners.pytest.worker import Worker

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", ".pre-commit-config.yaml")


def formatted(edits: Edits, worker: Worker) -> Edits:
    copy, kept = worker.copy, list[Edit]()
    for path, own in by_path(edits).items():
        file = copy.root / path
        original = file.read_bytes() if file.exists() else b""
        written = text = apply(original, own)
        for command in _commands(copy.root, file, original):
            with copy.edited((Edit(path, 0, len(original), text),)):
                if worker.run_module([*command, "--quiet", str(file)]):
                    text = _within_new_lines(original, text, file.read_bytes())
        kept += own if text == written else _edits(path, original, text)
    return tuple(kept)


def _commands(root: Path, file: Path, original: bytes) -> Iterator[list[str]]:
    folders = [folder for folder in file.parents if folder.is_relative_to(root)]
    files = [folder / name for folder in folders for name in _SETTINGS]
    settings = "\n".join(path.read_text(errors="replace") for path in files if path.is_file())

    def has(tool: str, *own_files: str) -> bool:
        is_named = re.search(rf"^\[(tool[.:])?{tool}\b|id: {tool}\b", settings, re.MULTILINE)
        return bool(is_named) or any((folder / name).exists() for folder in folders for name in own_files)

    if has("isort", ".isort.cfg"):
        yield ["isort"]
    if has_ruff := has("ruff", "ruff.toml", ".ruff.toml"):
        yield ["ruff", "check", "--no-cache", "--fix-only", "--fixable", "I"]
    if has("black"):
        yield ["black"]
    elif has_ruff and (re.search(r"ruff.format", settings) or original.count(b'"') >= original.count(b"'")):
        yield ["ruff", "format", "--no-cache"]  # a project with single quotes may use ruff only as a linter


def _lines(text: bytes) -> list[bytes]:
    return io.BytesIO(text).readlines()


def _within_new_lines(original: bytes, written: bytes, output: bytes) -> bytes:
    """Take from a tool's output only the changes that touch lines which the original lacks."""
    ours, theirs = _lines(written), _lines(output)
    blocks = SequenceMatcher(None, _lines(original), ours, autojunk=False).get_matching_blocks()
    old = {line for block in blocks for line in range(block.b, block.b + block.size) if ours[line].strip()}
    blank = {line for line, text in enumerate(ours) if not text.strip()}
    lines = []
    for tag, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        around = set(range(max(0, start - 1), min(len(ours), end + 1))) - blank
        is_ours = tag != "equal" and old.isdisjoint(range(start, end)) and not around <= old
        is_moved_here = tag == "insert" and all(
            line in ours and line not in _lines(original) for line in theirs[first:last]
        )
        lines += theirs[first:last] if is_ours or is_moved_here else ours[start:end]
    return b"".join(lines)


def _edits(path: str, original: bytes, text: bytes) -> Iterator[Edit]:
    old, new = _lines(original), _lines(text)
    offsets = [0, *accumulate(map(len, old))]
    for tag, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            yield Edit(path, offsets[start], offsets[end], b"".join(new[first:last]))
