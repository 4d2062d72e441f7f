"""From the two sides of a change to its sites, additions and mutants."""

import posixpath
from collections.abc import Collection, Iterator, Sequence

from mutators.go.diff import compare_declarations
from mutators.go.diff.additions import Usage, additions, depends_on_new_form
from mutators.go.diff.arid_sites import why_arid
from mutators.go.diff.differences import Difference
from mutators.go.diff.leftovers import Leftovers
from mutators.go.diff.needs import needs
from mutators.go.diff.pairing import Pairing
from mutators.go.diff.renames import with_head_names
from mutators.go.diff.reverts import revert
from mutators.go.diff.sites import describe
from mutators.go.diff.spelling.respellings import RESPELT, respellings
from mutators.go.mutants.selection import mutants
from mutators.go.syntax.imports import module_setting
from mutators.go.syntax.nodes import body_lines
from mutators.go.syntax.source import Source
from mutators.model import Analysis, Edits, Site, Sources
from mutators.prose import code, listing

MOST_BYTES = 2_000_000  # of one file


def analyse(sources: Sources) -> Analysis:
    files = [file for file in sources.production if file.path.endswith(".go")]
    too_large = [file.path for file in files if max(len(file.base or b""), len(file.head or b"")) > MOST_BYTES]
    caveats = [f"{code(path)} was not analysed: it is larger than {MOST_BYTES // 1_000_000} MB." for path in too_large]
    files = [file for file in files if file.path not in too_large]
    head = {file.path: Source(file.path, file.head) for file in files if file.head is not None}
    # A file that was renamed goes by its new path on both sides.
    base, pairing = with_head_names([Source(f.path, f.base) for f in files if f.base is not None], [*head.values()])
    caveats += [caveat for source in head.values() for caveat in _unreadable(source)]

    differences = sorted(_differences(sources, base, head, pairing, caveats), key=lambda each: each.source.path)
    leftovers = Leftovers(pairing)
    needed = needs(differences, leftovers)
    names = {(each.folder, name) for each in pairing.added for name in each.names if name != "_"}
    names |= {(each.after.folder, each.declares) for each in differences if each.after and each.declares}
    usage = Usage(sources, head, names)
    staying = _staying(needed, usage, pairing)
    if kept := sorted({each.after.dotted for each in staying if each.after and each.declares}):
        caveats.append(f"Tests or new code need the new form of {listing(kept)}, so that was not reverted.")

    revertible = [each for each in differences if each not in staying]
    respelt = respellings(needed, pairing)
    arid = {
        each: RESPELT if each in respelt else why_arid(each, needed[each], leftovers, sources.arid_calls)
        for each in revertible
    }
    sites = describe(arid, needed)
    by_key = {site.key: each for site, each in zip(sites, revertible, strict=True)}

    def put_back(chosen: Collection[Site]) -> Edits:
        keys = {site.key for site in chosen}
        return revert([each for key, each in by_key.items() if key in keys], leftovers, head)

    alone = [each for each in revertible if not needed[each]]
    return Analysis(
        sites=tuple(sorted(sites, key=lambda site: site.lines)),
        additions=tuple(sorted(additions(pairing, revertible, usage), key=lambda each: each.lines)),
        mutants=mutants(pairing, differences, respelt, alone, sources.arid_calls),
        revert=put_back,
        bodies=tuple(filter(None, (body_lines(each, f.node) for each in head.values() for f in each.functions))),
        caveats=tuple(caveats),
    )


def _unreadable(source: Source) -> Iterator[str]:
    for node in source.root.children:
        if node.is_error:
            lines = source.lines(node)
            yield f"Lines {lines.first} to {lines.last} of {code(source.path)} were not analysed: they do not parse."


def _differences(
    sources: Sources, base: Sequence[Source], head: dict[str, Source], pairing: Pairing, caveats: list[str]
) -> Iterator[Difference]:
    for old, new in sorted(pairing.kept, key=lambda both: both[1].node.start_byte):
        try:
            yield from list(compare_declarations.in_declaration(old, new))
        except RecursionError:
            caveats.append(f"{code(new.dotted)} in {code(new.source.path)} was not analysed: it is nested too deeply.")
    yield from compare_declarations.in_counted_groups(pairing)
    yield from compare_declarations.deleted_initialisers(pairing, head)
    for source in base:
        if source.path in head:
            yield from compare_declarations.in_file(source, head[source.path], lambda path: _can_import(sources, path))


def _can_import(sources: Sources, package: str) -> bool:
    """Whether a package that the base imported is still to be had, from this module or one that it requires."""
    module = module_setting(sources.head, sources.project, "module")
    if f"{package}/".startswith(f"{module}/"):
        folder = posixpath.join(sources.project, package[len(module) + 1 :]).rstrip("/")
        return any(posixpath.dirname(path) == folder and path.endswith(".go") for path in sources.head.paths())
    required = (sources.head.read(posixpath.join(sources.project, "go.mod")) or b"").decode(errors="replace").split()
    return "." not in package.partition("/")[0] or any(f"{package}/".startswith(f"{each}/") for each in required)


def _staying(needed: dict[Difference, list[Difference]], usage: Usage, pairing: Pairing) -> set[Difference]:
    """A new signature that tests or additions use stays, and so does all that cannot go back without it."""
    staying = {each for each in needed if depends_on_new_form(each, usage, pairing.added)}
    while more := {each for each in needed if each not in staying and staying.intersection(needed[each])}:
        staying |= more
    return staying
