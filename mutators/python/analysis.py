"""From the two versions of a project's files to its sites, additions and mutants."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import libcst as cst

from mutators.model import Analysis, ChangedFile, Edits, Lines, Mutant, Site, Sources
from mutators.prose import code
from mutators.python import signatures
from mutators.python.additions import additions, body_span, was_in_use
from mutators.python.arid import Arid
from mutators.python.diff_statements import compare_blocks, compare_statements
from mutators.python.differences import Diff, Versions
from mutators.python.files import File, flat, module_name
from mutators.python.keys import Keys
from mutators.python.moves import Moves
from mutators.python.mutants import MOST_ENTRIES, Mutator
from mutators.python.placing import restore
from mutators.python.renames import Pair, in_head_names
from mutators.python.reverts import revert
from mutators.python.sites import sites
from mutators.python.source import Source, UnreadableError, parse
from mutators.python.syntax import Node, statements

MOST_SITES = 2_000  # in one file
MOST_MUTANTS = 10_000  # in one file


class _SkipError(Exception):
    def __init__(self, path: str, reason: str) -> None:
        self.path, self.reason = path, reason


def analyse(sources: Sources) -> Analysis:
    skipped: dict[str, str] = {}
    while True:
        try:
            return _analyse(sources, skipped)
        except _SkipError as skip:
            # Files refer to one another, so the rest is done again without this one. Their parses are cached.
            skipped[skip.path] = skip.reason


@contextmanager
def _reading(path: str, version: str = "it") -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise _SkipError(path, f"{version} {error}") from None
    except RecursionError:
        raise _SkipError(path, f"{version} is nested too deeply") from None


def _analyse(sources: Sources, skipped: dict[str, str]) -> Analysis:
    pairs = in_head_names(_load(sources, skipped))
    heads = [head for _, head in pairs if head.exists]
    diff = _diff(pairs)
    known_links = signatures.settle(diff, list(_tests(sources)) if diff.signatures else [])
    diff.differences.sort(key=lambda found: (found.head.path, found.new_span))
    arid, keys = Arid(sources.arid_calls), Keys()
    found = sites(diff.differences, known_links, arid, keys)
    by_key = {site.key: difference for site, difference in zip(found, diff.differences, strict=True)}
    caveats = [f"{code(path)} was not analysed: {reason}." for path, reason in skipped.items()]
    mutants = [mutant for file in heads for mutant in _mutants(Mutator(file, diff, arid, keys), caveats)]

    def put_back(chosen: Collection[Site]) -> Edits:
        return revert(diff, pairs, [by_key[site.key] for site in chosen])

    bodies = tuple(lines for file in heads for lines in _bodies(file, file.source.module))
    return Analysis(tuple(found), tuple(additions(sources, diff, heads)), tuple(mutants), put_back, bodies, (*caveats,))


def _load(sources: Sources, skipped: dict[str, str]) -> list[Pair]:
    paths = {*sources.head.paths(), *(file.base_path for file in sources.production)}

    def version(changed: ChangedFile, path: str, data: bytes | None, name: str) -> File:
        with _reading(changed.path, name):
            return File(path, module_name(path, sources.project, paths), parse(data or b""), data is not None)

    pairs = []
    for changed in sources.production:
        if changed.path not in skipped:
            head = version(changed, changed.path, changed.head, "it")
            pairs.append((version(changed, changed.base_path, changed.base, "at the merge base it"), head))
    return pairs


def _tests(sources: Sources) -> Iterator[Source]:
    for file in sources.tests:
        with suppress(UnreadableError):
            yield parse(file.head or b"")


def _diff(pairs: list[Pair]) -> Diff:
    diff = Diff(Moves(pairs))
    for base, head in pairs:
        with _reading(head.path):
            if not base.exists:
                diff.added += [(head, node) for node in statements(head.source.module)]
            elif head.exists:
                compare_blocks(Versions(base, head, diff), base.source.module, head.source.module)
    for old, new in diff.moves.moved:
        with _reading(new.file.path):
            compare_statements(Versions(old.file, new.file, diff), old.node, new.node)
    _add_missed_definitions(diff, [head for _, head in pairs])
    for path, count in Counter(found.head.path for found in diff.differences).items():
        if count > MOST_SITES:
            raise _SkipError(path, f"it has more than {MOST_SITES:,} changed sites")
    return diff


def _add_missed_definitions(diff: Diff, heads: list[File]) -> None:
    """Deleting a definition is a site if something used it without naming it."""
    sited = {node for found in diff.differences for node in found.old}
    for deleted in diff.deleted:
        if deleted.node not in sited and was_in_use(deleted, heads):
            versions = Versions(deleted.base, deleted.head, diff)
            deleted.base.source.place(deleted.node)
            parents = deleted.base.source.parent(deleted.node) or deleted.node, deleted.block
            splice = restore(versions, [deleted.node], deleted.block)
            diff.differences.append(versions.difference([deleted.node], [], parents, [splice]))


def _mutants(mutator: Mutator, caveats: list[str]) -> list[Mutant]:
    path = mutator.file.path
    with _reading(path):
        found = list(islice(mutator.mutants(), MOST_MUTANTS + 1))
    if len(found) > MOST_MUTANTS:
        caveats.append(f"Only the first {MOST_MUTANTS:,} mutants of {code(path)} were made.")
    for line in mutator.long_literals:
        caveats.append(
            f"Only the first {MOST_ENTRIES} entries of the literal at {code(f'{path}:{line}')} were mutated."
        )
    return sorted(found[:MOST_MUTANTS], key=lambda mutant: mutant.lines.first)


def _bodies(file: File, block: Node) -> Iterator[Lines]:
    for node in flat(block):
        if type(node) is cst.FunctionDef:
            yield file.lines(body_span(file.source, node))
        elif type(node) is cst.ClassDef:
            yield from _bodies(file, node.body)
