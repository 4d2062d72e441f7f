"""Any other language: with no syntax to go by, a site is a run of changed lines."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from mutators.model import Analysis, ChangedFile, Edit, Edits, Lines, NewTest, Site, Sources
from mutators.prose import listing

MOST_LINES = 20_000  # between a file's first change and its last; matching them takes quadratic time at worst
# Space counts inside a string and between two words.
_TOKEN = re.compile(rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w\x80-\xff]+|\S""")
_SLASHES = rb"//(?!/ *<)|/\*(?:(?!\*/).)*(?:\*/\s*)?$|\*/\s*$|\*(?:\s(?!.*[;={]\s*$)|$)"
_COMMENT_LINES = {
    (
        ".sh",
        ".rb",
        ".pl",
        ".pm",
        ".r",
        ".jl",
        ".ex",
        ".tcl",
        ".pyx",
        ".pxd",
    ): rb"#(?!!|\s*(cython|distutils|frozen_\w+):)",
    (".lua", ".hs"): rb"--",
    (".clj",): rb";",
    (".erl",): rb"%",
    (".f90",): rb"!(?!\$)",
}


def analyse(sources: Sources) -> Analysis:
    found: dict[Site, Edit] = {}
    compared, whole, too_large = [], [], []
    for file in sources.production:
        if file.base is None or file.head is None:
            whole.append(file.path)
        elif (hunks := _hunks(file.base.splitlines(keepends=True), file.head.splitlines(keepends=True))) is None:
            too_large.append(file.path)
        else:
            compared.append(file.path)
            found |= _sites(file, hunks)

    def revert(sites: Collection[Site]) -> Edits:
        return tuple(sorted(found[site] for site in sites))

    caveats = [
        (compared, "got only hunk-level reverts through `test-command`: no terms, no operators, no reading of tests."),
        (whole, "got no experiment: in this language a file that is added or deleted whole has no hunk to put back."),
        (too_large, f"got no experiment: the changes there span more than {MOST_LINES:,} lines."),
    ]
    return Analysis(
        sites=tuple(found),
        additions=(),
        mutants=(),
        revert=revert,
        caveats=tuple(f"{listing(paths)} {words}" for paths, words in caveats if paths),
    )


def read_tests(sources: Sources) -> tuple[NewTest, ...]:
    return ()


def _hunks(base: list[bytes], head: list[bytes]) -> list[tuple[slice, slice]] | None:
    """The lines that differ, at the base and at head. Lines are matched without their indentation and line ends."""
    old, new = [line.strip() for line in base], [line.strip() for line in head]
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > MOST_LINES:
        return None
    return [
        (slice(start + old_first, start + old_end), slice(start + new_first, start + new_end))
        for verb, old_first, old_end, new_first, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if verb != "equal"
    ]


def _shared(one: list[bytes], other: list[bytes]) -> int:
    differing = (place for place, (mine, theirs) in enumerate(zip(one, other, strict=False)) if mine != theirs)
    return next(differing, min(len(one), len(other)))


def _sites(file: ChangedFile, hunks: list[tuple[slice, slice]]) -> Iterator[tuple[Site, Edit]]:
    base, head = (file.base or b"").splitlines(keepends=True), (file.head or b"").splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, head))]
    repeats: Counter[str] = Counter()
    for old, new in hunks:
        tokens = _tokens(file.path, base[old]), _tokens(file.path, head[new])
        if tokens[0] == tokens[1]:
            continue
        digest = hashlib.sha256(repr(tokens).encode()).hexdigest()[:12]
        repeats[digest] += 1
        first = max(1, min(new.start + 1, len(head)))
        lines = Lines(file.path, first, max(first, new.stop))
        site = Site(f"{file.path}:{digest}:{repeats[digest]}", lines, lines, "", _shown(head[new]), _shown(base[old]))
        restored = b"".join(base[old])
        if new.start and not head[new.start - 1].endswith((b"\n", b"\r")):
            restored = b"\n" + restored
        if restored and new.stop < len(head) and not restored.endswith((b"\n", b"\r")):
            restored += b"\n"
        yield site, Edit(file.path, offsets[new.start], offsets[new.stop], restored)


def _tokens(path: str, lines: list[bytes]) -> list[bytes]:
    """Without the lines that are plainly comments."""
    comment = next((start for suffixes, start in _COMMENT_LINES.items() if path.lower().endswith(suffixes)), _SLASHES)
    stripped = (line.removeprefix(b"\xef\xbb\xbf").strip() for line in lines)
    return [token for line in stripped if not re.match(comment, line) for token in _TOKEN.findall(line)]


def _shown(lines: list[bytes]) -> str:
    return b"".join(lines).decode(errors="replace").strip()
