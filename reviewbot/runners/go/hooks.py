"""Puts the recorder into a copy's files, as they are with the switches or an experiment's edits in them."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Sequence

from mutators.go.instrument import GUEST, import_guest, joined
from mutators.go.instrument.probes import announce, announce_methods, announce_subtests, entry_points
from mutators.go.instrument.recording import Hook, Hooks, report_state, report_variables, words_in
from mutators.go.syntax.source import Function, Source
from mutators.model import Edit, Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import in_file
from reviewbot.runners.go.guest import guest_file, spec_hooks
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject


def add_recorder(
    project: GoProject,
    copy: Copy,
    packages: Sequence[GoPackage],
    functions: Collection[Place],
    state: Collection[str],
) -> tuple[Edits, list[Hook]]:
    """Return the edits for these packages' binaries, and their hooks. `state` has "var", "const" or both."""
    guest, folder, hooks = project.guest_import_path, project.setup.project, Hooks()
    test_files = {path for package in packages for path in package.test_files}
    tests = [Source(path, (copy.root / path).read_bytes()) for path in sorted(test_files)]
    by_source = {source: [*_announced(source), *hooks.in_tests(source)] for source in tests}
    named_by_tests = {word for source in tests for word in words_in(source.data)}
    watched = defaultdict[str, set[str]](set)
    for path, name in functions:
        watched[path].add(name)
    for package in _between(project, packages, list(watched)):
        sources = [Source(path, (copy.root / path).read_bytes()) for path in package.files]
        own: list[Function] = []
        for source in sources:
            names = watched[source.path]
            by_source[source] = hooks.in_production(source, names, named_by_tests)
            own += [function for function in source.functions if function.dotted in names]
            if "" in names:
                by_source[source].append(report_state(source, state))
        if holders := [source for source in sources if watched[source.path]]:
            by_source[holders[0]].append(report_variables(sources, holders[0], package.import_path, own))

    edits = [spec_hooks(package, "spec_probes", guest) for package in packages if package.has_specs]
    edits.append(guest_file(folder, "probes", count=0, origin="recorder", fallbackLog=""))
    edits += [guest_file(folder, "recorder"), guest_file(folder, "snapshots")]
    for source, own_edits in by_source.items():
        if own_edits:
            is_imported = any(imported.alias == GUEST for imported in source.imports)
            edits += joined(own_edits if is_imported else [import_guest(source, guest), *own_edits])
    return tuple(edits), hooks.made


def _announced(source: Source) -> list[Edit]:
    edits = [*announce_methods(source), *announce_subtests(source)]
    for function in entry_points(source):
        edits += announce(source, function, in_file(source.path, function.name))
    return edits


def _between(project: GoProject, packages: Sequence[GoPackage], watched: list[str]) -> list[GoPackage]:
    """List the packages that lie between these tests and the watched files, which are compiled anew in any case."""
    linked = {posixpath.dirname(path) for path in project.suite.linked_into(packages)}
    return [package for package in project.suite.affected_by(watched) if package.folder in linked]
