"""From the two sides of a change to its sites, additions and mutants."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from mutators.go.diff import compare_declarations
from mutators.go.diff.additions import Usage, additions, depends_on_new_form
from mutators.go.diff.arid_sites import why_arid
from mutators.go.diff.deletions import Deletions
from mutators.go.diff.differences import Difference
from mutators.go.diff.needs import needs
from mutators.go.diff.pairing import Pairing
from mutators.go.diff.renames import with_head_names
from mutators.go.diff.reverts import revert
from mutators.go.diff.sites import describe
from mutators.go.mutants.selection import mutants
from mutators.go.mutants.written_types import Packages
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import is_standard, module_setting
from mutators.go.syntax.nodes import body_lines
from mutators.go.syntax.source import Source
from mutators.go.syntax.unparsed import first_unparsed_change, is_template
from mutators.model import Analysis, Edits, Lines, Site, Sources, Unanalysed
from mutators.prose import code, listing

MOST_BYTES = 2_000_000  # of one file
MOST_SITES = 2_000  # in one file


def analyse(sources: Sources) -> Analysis:
    files = [file for file in sources.production if file.path.endswith(".go")]
    too_large = [file for file in files if max(len(file.base or b""), len(file.head or b"")) > MOST_BYTES]
    unanalysed = [
        Unanalysed(file.path, f"it is larger than {MOST_BYTES // 1_000_000} MB")
        for file in too_large
        if file.head not in (None, file.base)  # a deleted or merely moved file has no new code
    ]
    files = [file for file in files if file not in too_large]
    head = {file.path: Source(file.path, file.head) for file in files if file.head is not None}
    # A file that was renamed goes by its new path on both sides.
    base = [Source(file.path, file.base) for file in files if file.base is not None]
    templates = [old.path for old in base if old.path in head and is_template(old) and is_template(head[old.path])]
    caveats = [f"{code(path)} was taken for data: it never parsed, and no build has it." for path in templates]
    head = {path: source for path, source in head.items() if path not in templates}
    base, pairing = with_head_names([old for old in base if old.path not in templates], list(head.values()))
    unanalysed += _unparsed_changes(base, head)

    differences, too_deep = _differences(sources, base, head, pairing)
    unanalysed += [Unanalysed(deep.source.path, f"{code(deep.dotted)} is nested too deeply") for deep in too_deep]
    counts = Counter(difference.source.path for difference in differences)
    crowded = [path for path, count in counts.items() if count > MOST_SITES]
    unanalysed += [Unanalysed(path, f"it has more than {MOST_SITES:,} changed sites") for path in crowded]
    differences = [difference for difference in differences if difference.source.path not in crowded]
    deletions = Deletions(pairing)
    needed = needs(differences, deletions)
    usage = Usage(sources, head, _new_names(pairing, differences))
    staying = _staying(needed, usage, pairing)
    if kept := sorted({changed.after.dotted for changed in staying if changed.after and changed.declares}):
        caveats.append(f"Tests or new code need the new form of {listing(kept)}, so that was not reverted.")

    revertible = [difference for difference in differences if difference not in staying]
    arid = {difference: why_arid(difference, sources) for difference in revertible}
    arid |= dict.fromkeys(difference for difference in differences if difference in staying)
    packages = Packages(sources)
    sites = describe(arid, needed, lambda folder, name: packages.at(folder).declared(name), sources)
    by_key = {site.key: difference for site, difference in zip(sites, arid, strict=True)}
    sites.sort(key=lambda site: site.lines)

    def revert_sites(chosen: Collection[Site]) -> Edits:
        keys = {site.key for site in chosen}
        return revert([difference for key, difference in by_key.items() if key in keys], deletions, head)

    reverted_alone = [difference for difference in revertible if not needed[difference]]
    return Analysis(
        sites=tuple(site for site in sites if by_key[site.key] not in staying),
        pinned=tuple(site for site in sites if by_key[site.key] in staying),
        additions=tuple(sorted(additions(pairing, revertible, usage), key=lambda addition: addition.lines)),
        mutants=mutants(pairing, differences, reverted_alone, sources),
        revert=revert_sites,
        bodies=tuple(lines for source in head.values() for lines in _bodies(source)),
        unanalysed=tuple({entry.path: entry for entry in reversed(unanalysed)}.values()),
        caveats=tuple(caveats),
    )


def _bodies(source: Source) -> Iterator[Lines]:
    for function in source.functions:
        if lines := body_lines(source, function.node):
            yield lines


def _unparsed_changes(base: Sequence[Source], head: dict[str, Source]) -> Iterator[Unanalysed]:
    before = {source.path: source for source in base}
    for path, source in head.items():
        if line := first_unparsed_change(source, before.get(path)):
            yield Unanalysed(path, f"it does not parse (near line {line})")


def _differences(
    sources: Sources, base: Sequence[Source], head: dict[str, Source], pairing: Pairing
) -> tuple[list[Difference], list[Declaration]]:
    """Return all differences, file by file, and the declarations that are nested too deeply to compare."""
    found: list[Difference] = []
    too_deep = []
    for old, new in sorted(pairing.kept, key=lambda pair: pair[1].node.start_byte):
        try:
            found += list(compare_declarations.in_declaration(old, new))
        except RecursionError:
            too_deep.append(new)
    found += compare_declarations.in_iota_groups(pairing)
    found += compare_declarations.deleted_initialisers(pairing, head)
    for source in base:
        if source.path in head:
            found += compare_declarations.in_file(source, head[source.path], lambda path: _can_import(sources, path))
    return sorted(found, key=lambda difference: difference.source.path), too_deep


def _new_names(pairing: Pairing, differences: Sequence[Difference]) -> set[tuple[str, str]]:
    """Return the folder and name of all that is added, or has a new signature or type."""
    names = {(added.folder, name) for added in pairing.added for name in added.names if name != "_"}
    for difference in differences:
        if difference.after and difference.declares:
            names.add((difference.after.folder, difference.declares))
    return names


def _can_import(sources: Sources, package: str) -> bool:
    """Whether a package that the base imported is still to be had, from this module or one that it requires."""
    module = module_setting(sources.head, sources.project, "module")
    if f"{package}/".startswith(f"{module}/"):
        folder = posixpath.join(sources.project, package[len(module) + 1 :]).rstrip("/")
        return any(posixpath.dirname(path) == folder and path.endswith(".go") for path in sources.head.paths())
    required = (sources.head.read(posixpath.join(sources.project, "go.mod")) or b"").decode(errors="replace").split()
    return is_standard(package) or any(f"{package}/".startswith(f"{word}/") for word in required)


def _staying(needed: dict[Difference, list[Difference]], usage: Usage, pairing: Pairing) -> set[Difference]:
    """A new signature that tests or additions use stays, and so does all that cannot go back without it."""
    staying = {difference for difference in needed if depends_on_new_form(difference, usage, pairing.added)}
    while more := {difference for difference in needed if staying.intersection(needed[difference])} - staying:
        staying |= more
    return staying
