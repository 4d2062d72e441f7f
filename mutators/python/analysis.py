"""From the two versions of a project's files to its sites, additions and mutants."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import libcst as cst

from mutators.keys import Keys
from mutators.model import Analysis, Edits, Lines, Mutant, Site, Sources
from mutators.prose import code, listing
from mutators.python.arid.policy import Arid
from mutators.python.diff.additions import additions, body_span, was_in_use
from mutators.python.diff.differences import Diff, Versions
from mutators.python.diff.moves import Moves
from mutators.python.diff.placing import restore
from mutators.python.diff.renames import FilePair, in_head_names
from mutators.python.diff.reverts import revert
from mutators.python.diff.signatures import add_signature_sites
from mutators.python.diff.sites import make_sites
from mutators.python.diff.statements import compare_blocks, compare_statements
from mutators.python.loading import LoadedFiles, load
from mutators.python.mutants.selection import MOST_ENTRIES, MutantSelector
from mutators.python.syntax.files import FileVersion, flat_statements
from mutators.python.syntax.nodes import Node, depth, dotted, fingerprint, statements
from mutators.python.syntax.source import Source, UnreadableError, parse

MOST_SITES = 2_000  # in one file
MOST_MUTANTS = 10_000  # in one file
_MODEL_BASES = re.compile(r"Model|Settings|Struct|Schema")


class _SkipError(Exception):
    """One file cannot be analysed, so the analysis must start again without it."""

    def __init__(self, path: str, reason: str) -> None:
        self.path, self.reason = path, reason


def analyse(sources: Sources) -> Analysis:
    skipped: dict[str, str] = {}
    while True:
        # Files refer to one another, so one that is skipped means starting again. Their parses are cached.
        try:
            loaded = load(sources, skipped)
            with _skipping_the_failing_file(loaded.pairs):
                return _analyse(sources, loaded)
        except _SkipError as skip:
            skipped[skip.path] = skip.reason


@contextmanager
def _skipping_the_failing_file(pairs: list[FilePair]) -> Iterator[None]:
    """Turn a failure into a skip of the file behind it. To check each file first would double a review's time."""
    files = [(file.source, head.path) for base, head in pairs for file in (base, head)]
    try:
        yield
    except RecursionError:
        path = max(files, key=lambda entry: depth(entry[0].module))[1]
        raise _SkipError(path, "it is nested too deeply") from None
    except UnreadableError:
        for source, path in files:
            try:
                source.place(source.module)
            except UnreadableError as error:
                raise _SkipError(path, f"it {error}") from None
        raise


def _analyse(sources: Sources, loaded: LoadedFiles) -> Analysis:
    pairs = in_head_names(loaded.pairs)
    heads = [head for _, head in pairs if head.exists]
    diff = _diff(pairs, sources)
    signature_needs = add_signature_sites(diff, list(_parsed_tests(sources)) if diff.signatures else [])
    diff.differences.sort(key=lambda difference: (difference.head.path, difference.new_span))
    arid, keys = Arid(sources), Keys()
    sites = make_sites(diff, signature_needs, sources, arid, keys)
    by_key = {site.key: difference for site, difference in zip(sites, diff.differences, strict=True)}
    caveats = list(loaded.caveats)
    if fields := [name for base, head in pairs for name in _retyped_fields(base, head)]:
        caveats.append(f"Type hints are not put back, although a library may enforce that of {listing(fields)}.")
    mutants = [mutant for file in heads for mutant in _mutants(MutantSelector(file, diff, arid, keys), loaded, caveats)]

    def put_back(chosen: Collection[Site]) -> Edits:
        return revert(diff, pairs, [by_key[site.key] for site in chosen])

    return Analysis(
        sites=tuple(sites),
        additions=tuple(added for added in additions(sources, diff, heads) if loaded.is_changed(added.lines)),
        mutants=tuple(mutants),
        revert=put_back,
        bodies=tuple(lines for file in heads for lines in _bodies(file, file.source.module)),
        unanalysed=tuple(loaded.unanalysed),
        caveats=tuple(caveats),
    )


def _parsed_tests(sources: Sources) -> Iterator[Source]:
    for file in sources.tests:
        with suppress(UnreadableError):
            yield parse(file.head or b"")


def _diff(pairs: list[FilePair], sources: Sources) -> Diff:
    diff = Diff(Moves(pairs))
    for base, head in pairs:
        if not base.exists:
            diff.added += [(head, node) for node in statements(head.source.module)]
        elif head.exists:
            compare_blocks(Versions(base, head, diff), base.source.module, head.source.module)
    for old, new in diff.moves.moved:
        compare_statements(Versions(old.file, new.file, diff), old.node, new.node)
    _add_deleted_definitions(diff, [head for _, head in pairs], sources)
    for path, count in Counter(difference.head.path for difference in diff.differences).items():
        if count > MOST_SITES:
            raise _SkipError(path, f"it has more than {MOST_SITES:,} changed sites")
    return diff


def _add_deleted_definitions(diff: Diff, heads: list[FileVersion], sources: Sources) -> None:
    """Make a site of each deleted definition that code used implicitly, or that code still names."""
    in_sites = {node for difference in diff.differences for node in difference.old}
    for deleted in diff.deleted:
        if deleted.node not in in_sites and was_in_use(deleted, heads, sources):
            versions = Versions(deleted.base, deleted.head, diff)
            deleted.base.source.place(deleted.node)
            parents = deleted.base.source.parent(deleted.node) or deleted.node, deleted.block
            splice = restore(versions, [deleted.node], deleted.block)
            diff.differences.append(versions.difference([deleted.node], [], parents, [splice]))


def _retyped_fields(base: FileVersion, head: FileVersion) -> Iterator[str]:
    """Yield the fields of model classes, such as pydantic's, whose type hints changed."""
    before = _model_fields(base)
    return (name for name, hint in _model_fields(head).items() if before.get(name, hint) != hint)


def _model_fields(file: FileVersion) -> dict[str, object]:
    return {
        f"{name}.{dotted(field.target)}": fingerprint(field.annotation.annotation)
        for name, owner in file.definitions.items()
        if type(owner) is cst.ClassDef and any(_MODEL_BASES.search(dotted(base.value)) for base in owner.bases)
        for field in flat_statements(owner.body)
        if type(field) is cst.AnnAssign
    }


def _mutants(selector: MutantSelector, loaded: LoadedFiles, caveats: list[str]) -> list[Mutant]:
    path = selector.file.path
    in_new_code = (mutant for mutant in selector.mutants() if loaded.is_changed(mutant.lines))
    mutants = list(islice(in_new_code, MOST_MUTANTS + 1))
    if len(mutants) > MOST_MUTANTS:
        caveats.append(f"Only the first {MOST_MUTANTS:,} mutants of {code(path)} were made.")
    if selector.long_literals:
        places = listing([f"{path}:{line}" for line in selector.long_literals])
        caveats.append(f"Only the first {MOST_ENTRIES} new entries of a literal were mutated at {places}.")
    return sorted(mutants[:MOST_MUTANTS], key=lambda mutant: mutant.lines.first)


def _bodies(file: FileVersion, block: Node) -> Iterator[Lines]:
    for node in flat_statements(block):
        if type(node) is cst.FunctionDef:
            yield file.lines(body_span(file.source, node))
        elif type(node) is cst.ClassDef:
            yield from _bodies(file, node.body)
