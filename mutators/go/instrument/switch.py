"""Many variants in one build, each behind a switch: `if guest.On[3] { variant } else { head }`.

A variant runs in its function's own frame, and `line` directives keep its line numbers. A blank-named copy of the
edited function, which the compiler checks and throws away, fails the build if the variant would not compile alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from mutators.go.instrument import GUEST, add_import, import_guest
from mutators.go.instrument.variants import UNIQUE, Swap, Variant
from mutators.go.syntax.source import Source
from mutators.model import Edit, Edits


@dataclass(frozen=True)
class Combined:
    """The edits that put many variants into one build."""

    edits: Edits
    owners: Mapping[tuple[str, int], frozenset[int]]  # the variants that brought each line of the rewritten files


@dataclass(frozen=True, order=True)
class _Insertion:
    offset: int
    order: tuple[int, ...]  # among those at one offset, so that the braces nest
    text: bytes
    owners: frozenset[int] = frozenset()  # of the lines that start and end within `text`


def combine(variants: Mapping[int, Variant], head: Callable[[str], Source | None], guest: str) -> Combined:
    """Put variants behind switches, by number. `guest` is the import path of the package that holds the switches."""
    edits: list[Edit] = []
    owners: dict[tuple[str, int], frozenset[int]] = {}
    paths = {swap.path for variant in variants.values() for swap in variant.swaps}
    paths |= {path for variant in variants.values() for path, _ in (*variant.imports, *variant.helpers)}
    for path in sorted(paths):
        source = head(path)
        assert source
        added_lines = 0
        texts: defaultdict[int, bytes] = defaultdict(bytes)
        for insertion in sorted(_insertions(source, variants, guest)):
            first, count = source.line_at(insertion.offset) + added_lines, insertion.text.count(b"\n")
            owners |= {(path, line): insertion.owners for line in range(first + 1, first + count)}
            added_lines += count
            texts[insertion.offset] += insertion.text
        edits += [Edit(path, offset, offset, text) for offset, text in texts.items()]
    return Combined(tuple(edits), owners)


def _insertions(source: Source, variants: Mapping[int, Variant], guest: str) -> Iterator[_Insertion]:
    # Variants may bring the same import or helper, which the file must get only once.
    imports: defaultdict[str, set[int]] = defaultdict(set)
    declarations: defaultdict[bytes, set[int]] = defaultdict(set)
    switched = False
    for number, variant in variants.items():
        for swap in variant.swaps:
            if swap.path == source.path:
                yield from _switch(source, swap, number)
                declarations[swap.blank_copy].add(number)
                switched = True
        for path, spec in variant.imports:
            if path == source.path:
                imports[spec].add(number)
        for path, text in variant.helpers:
            if path == source.path:
                declarations[text].add(number)
    if switched:
        edit = import_guest(source, guest)
        yield _Insertion(edit.start, (0,), edit.text)
    for order, (spec, numbers) in enumerate(imports.items(), 1):
        edit = add_import(source, f"(\n{spec}\n)")
        yield _Insertion(
            edit.start, (order,), edit.text + _line_directive(source.line_at(edit.start)), frozenset(numbers)
        )
    for order, (text, numbers) in enumerate(declarations.items()):
        yield _Insertion(len(source.data), (order,), b"\n%s\n" % text, frozenset(numbers))


def _switch(source: Source, swap: Swap, number: int) -> Iterator[_Insertion]:
    if_on = b"if %s.On[%d] {" % (GUEST.encode(), number)
    text = _line_directive(swap.line) + swap.text.replace(UNIQUE, UNIQUE[:-1] + b"%d" % number)

    def branch(offset: int, order: int, before: bytes, after: bytes) -> _Insertion:
        whole = b"%s%s\n%s\n%s%s" % (before, if_on, text, _line_directive(source.line_at(offset)), after)
        return _Insertion(offset, (order, number), whole, frozenset([number]))

    *earlier, (start, end) = swap.spans
    if swap.whole_body:
        yield branch(start + 1, 0, b"", b"};")
    elif start == end:
        # The recorder parses this text, and tree-sitter refuses the empty statement in `{;`.
        yield branch(start, 2, b"\n", b"};")
    else:
        yield branch(start, 3, b"", b"} else {")
        yield _Insertion(end, (1,), b"}")
    # Each statement has a switch of its own, because the runs of two variants may overlap without nesting.
    for start, end in earlier:
        yield _Insertion(start, (3, number), if_on + b"} else {")
        yield _Insertion(end, (1,), b"}")


def _line_directive(number: int) -> bytes:
    return b"/*line :%d:1*/" % number
