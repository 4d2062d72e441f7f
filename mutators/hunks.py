"""The mutators for any other language. With no syntax to go by, a site is a run of changed lines."""

import hashlib
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from difflib import SequenceMatcher
from itertools import accumulate

from mutators.align import shared_ends
from mutators.model import Analysis, Edit, Edits, Lines, Mutant, NewTest, OldTests, Site, Sources, Unanalysed
from mutators.prose import listing

MOST_LINES = 20_000  # between a file's first change and its last; matching them takes quadratic time at worst
# Space counts inside a string and between two words.
_TOKEN = re.compile(rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w\x80-\xff]+|\S""")
# Only a comment that starts its line is told from code, since it takes a parser to know a string from the rest.
_SLASHES = rb"//(?!/ *<)[^\r\n]*|/\*[\s\S]*?\*/"
_COMMENTS = {
    (".sh", ".rb", ".pl", ".pm", ".r", ".jl", ".ex", ".tcl"): rb"#(?![!{=]| *frozen_string_literal:)[^\r\n]*",
    (".pyx", ".pxd"): rb"#(?! *(cython|distutils):)[^\r\n]*",
    (".lua", ".hs"): rb"--(?!\[\[)[^\r\n]*",
    (".clj",): rb";[^\r\n]*",
    (".erl",): rb"%[^\r\n]*",
    (".f90",): rb"!(?!\$)[^\r\n]*",
}


class _Version:
    """One side of a changed file, with the tokens of its lines. Line numbers count from 0."""

    def __init__(self, path: str, source: bytes) -> None:
        comment = next((form for suffixes, form in _COMMENTS.items() if path.lower().endswith(suffixes)), _SLASHES)
        without_comments = re.sub(rb"(?m)^[ \t]*(?:%b)" % comment, _blank, source.replace(BOM_UTF8, b"   ", 1))
        self.lines = source.splitlines(keepends=True)
        self.tokens = [tuple(_TOKEN.findall(line)) for line in without_comments.splitlines()]
        self.with_code = [number for number, tokens in enumerate(self.tokens) if tokens]

    def code(self) -> list[tuple[bytes, ...]]:
        """Return the tokens of the lines that are neither blank nor comments."""
        return [self.tokens[number] for number in self.with_code]

    def around(self, first: int, end: int) -> range:
        """Return the lines of `code()[first:end]`, with the blank lines and comments on both sides."""
        start = self.with_code[first - 1] + 1 if first else 0
        return range(start, self.with_code[end] if end < len(self.with_code) else len(self.lines))

    def text(self, span: range) -> bytes:
        return b"".join(self.lines[span.start : span.stop])

    def words(self, span: range) -> list[bytes]:
        return [token for number in span for token in self.tokens[number]]


def analyse(sources: Sources) -> Analysis:
    found: dict[Site, Edit] = {}
    compared, whole, too_large = [], [], []
    for file in sources.production:
        if file.base is None or file.head is None:
            whole.append(file.path)
            continue
        base, head = _Version(file.path, file.base), _Version(file.path, file.head)
        if (hunks := _hunks(base, head)) is None:
            too_large.append(file.path)
        else:
            compared.append(file.path)
            found |= _sites(file.path, base, head, hunks)

    def revert(sites: Collection[Site]) -> Edits:
        return tuple(sorted(found[site] for site in sites))

    caveats = [
        (compared, "got only hunk-level reverts through `test-command`: no terms, no operators, no reading of tests."),
        (whole, "got no experiment: in this language a file that is added or deleted whole has no hunk to put back."),
    ]
    return Analysis(
        sites=tuple(found),
        additions=(),
        mutants=(),
        revert=revert,
        unanalysed=tuple(Unanalysed(path, f"its changes span more than {MOST_LINES:,} lines") for path in too_large),
        caveats=tuple(f"{listing(paths)} {words}" for paths, words in caveats if paths),
    )


def read_tests(sources: Sources) -> tuple[NewTest, ...]:
    return ()


def old_tests(sources: Sources) -> OldTests:
    return OldTests()


def sample(sources: Sources, ran: Mapping[str, Collection[int]]) -> tuple[Mutant, ...]:
    return ()


def switched_off(sources: Sources, tests: Collection[str]) -> frozenset[str]:
    return frozenset()


def may_reach(sources: Sources, tests: Collection[str], spans: Collection[Lines]) -> Mapping[str, frozenset[Lines]]:
    return dict.fromkeys(tests, frozenset(spans))


def _hunks(base: _Version, head: _Version) -> list[tuple[range, range]] | None:
    """Return the runs of lines that differ, at the base and at head, or None if there is too much to compare."""
    old, new = base.code(), head.code()
    start, end = shared_ends(old, new)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > MOST_LINES:
        return None
    hunks = []
    for verb, old_first, old_end, new_first, new_end in SequenceMatcher(None, old, new).get_opcodes():
        was, now = base.around(start + old_first, start + old_end), head.around(start + new_first, start + new_end)
        if verb != "equal" and base.words(was) != head.words(now):
            before, after = shared_ends(base.lines[was.start : was.stop], head.lines[now.start : now.stop])
            hunks.append((was[before : len(was) - after], now[before : len(now) - after]))
    return hunks


def _sites(path: str, base: _Version, head: _Version, hunks: list[tuple[range, range]]) -> Iterator[tuple[Site, Edit]]:
    offsets = [0, *accumulate(map(len, head.lines))]
    repeats: Counter[str] = Counter()
    for old, new in hunks:
        digest = hashlib.sha256(repr((base.words(old), head.words(new))).encode()).hexdigest()[:12]
        repeats[digest] += 1
        numbers = [number + 1 for number in new if head.tokens[number]]
        if not numbers:  # deleted code is shown at the line where it stood
            numbers = [max(1, min(new.start + 1, len(head.lines)))]
        lines = Lines(path, numbers[0], numbers[-1])
        restored = base.text(old)
        site = Site(
            key=f"{path}:{digest}:{repeats[digest]}",
            lines=lines,
            reach=lines,
            function="",
            head_text=_shown(head.text(new)),
            base_text=_shown(restored),
        )
        # Either version's last line may lack its end.
        if new.start and not head.lines[new.start - 1].endswith((b"\n", b"\r")):
            restored = b"\n" + restored
        if restored and new.stop < len(head.lines) and not restored.endswith((b"\n", b"\r")):
            restored += b"\n"
        yield site, Edit(path, offsets[new.start], offsets[new.stop], restored)


def _blank(comment: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\r\n]", b" ", comment[0])


def _shown(text: bytes) -> str:
    return text.decode(errors="replace").strip()
