"""Traces tests in one build that has a probe on every statement.

Each test gets a process of its own, so it is credited with its set-up and with what another would have cached.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import resources
from pathlib import Path

from mutators.edits import by_path
from mutators.go.instrument import GUEST_FOLDER
from mutators.go.instrument.tracing import TracedFile, traced
from mutators.go.syntax.source import Source
from mutators.model import Edit, Edits
from reviewbot.change.copy import Copy
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import GoBuild
from reviewbot.runners.go.methods import subtests_for
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.selection import Selection, select_tests
from reviewbot.runners.go.specs import with_needed_specs
from reviewbot.runners.go.survey import FirstRun
from reviewbot.runners.go.testlog import finished_lines
from reviewbot.runners.protocol import Trace
from reviewbot.runners.scenario import PlainTests

_Probes = dict[str, tuple[str, set[int]]]  # by the name that each one logs: its file and its lines


class Tracer:
    def __init__(self, project: GoProject, first_run: FirstRun) -> None:
        self._project, self._first_run = project, first_run
        self._cases = defaultdict[TestId, list[TestId]](list)
        for test in first_run.survey.tests:
            self._cases[test.defined_as].append(test.id)

    def trace(self, edits: Edits, tests: Sequence[TestId], copy: Copy) -> dict[TestId, Trace]:
        """Leave out a test that is not there under these edits, or whose package does not build."""
        project = self._project
        subtests = subtests_for(tuple(tests), edits, project, copy)
        selections = {test: self._select(test, subtests.get(test)) for test in tests}
        packages = list(dict.fromkeys(package for own in selections.values() for package in own.packages))
        if not packages:
            return {}
        build = GoBuild(project.toolchain, project.setup.scratch)
        traces = {}
        try:
            with project.cleaner.thorough(copy), copy.edited(edits):
                rewrites, probes = self._instrument(packages, by_path(edits), copy)
                with copy.edited(rewrites):
                    build.add(copy, packages)
                for test, selection in selections.items():
                    if trace := self._run(test, selection, build, probes, by_path(edits), copy):
                        traces[test] = trace
        finally:
            build.delete()
        return traces

    def _select(self, test: TestId, subtests: list[TestId] | None) -> Selection:
        cases = subtests or self._cases.get(test, [test])
        return select_tests(PlainTests((), (test,) if test in cases else tuple(cases)), self._project)

    def _instrument(self, packages: Sequence[GoPackage], edited: Collection[str], copy: Copy) -> tuple[Edits, _Probes]:
        project, suite = self._project, self._project.suite
        edited_code = [path for path in edited if path.endswith(".go")]
        paths = suite.linked_into(packages).union(edited_code, *(package.test_files for package in packages))
        imported = {name for path in edited_code for name in _imports(copy, path)}
        brought = [package for package in suite.packages.values() if package.import_path in imported]
        if not all(paths.issuperset(package.files) for package in brought):
            # What such a package imports in turn was not listed for these tests.
            paths.update(*(package.files for package in suite.packages.values()))
        guest = resources.files("reviewbot.runners.go.guest").joinpath("tracing.go").read_bytes()
        rewrites = [Edit(posixpath.join(project.setup.project, GUEST_FOLDER, "tracing.go"), 0, 0, guest)]
        probes: _Probes = {}
        for path in sorted(paths):
            file = _traced(path, (copy.root / path).read_bytes(), project.guest_import_path)
            rewrites += file.edits
            probes |= {name: (path, lines) for name, lines in file.lines.items()}
        return tuple(rewrites), probes

    def _run(
        self, test: TestId, selection: Selection, build: GoBuild, probes: _Probes, edited: Collection[str], copy: Copy
    ) -> Trace | None:
        package = next(iter(selection.packages), None)
        if not package or not (path := build.binaries.get(package)):
            return None
        log, at_head = path.with_name(f"{path.name}.trace"), self._first_run.verdicts
        log.write_bytes(b"")
        binary = self._project.binary(path, package, copy, {"REVIEWBOT_TRACE": str(log)}, edited)
        binary = replace(
            binary, testlog=path.with_suffix(".testlog"), steady=at_head.steady.get(package, binary.steady)
        )
        names, known = selection.packages[package], at_head.by_package.get(package, Verdicts())
        verdicts = binary.run(
            names and with_needed_specs(names, known.specs), at_head.seconds_allowed(package, selection)
        )
        cases = verdicts.runs.keys() & selection.requested
        cases |= {case for case, spec in verdicts.specs.items() if test in (case, spec.defined_as)}
        if not cases:
            return None
        lines = defaultdict[str, set[int]](set)
        for name in probes.keys() & finished_lines(log):
            file, own = probes[name]
            lines[file] |= own
        test_files = [file for file in lines if file.endswith("_test.go")]
        # A program that a test builds or starts has no probes.
        starts_programs = package.build_code or any("os/exec" in _imports(copy, file) for file in test_files)
        return Trace(
            lines={file: frozenset(own) for file, own in lines.items()},
            passed=bool(cases & verdicts.passed) and not (verdicts.failures or verdicts.hung),
            complete=not (starts_programs or verdicts.hung or package in self._first_run.builders),
            reads_data="embed" in _imports(copy, file_of(test))
            or any(self._is_data(file, package, copy) for file in verdicts.opened),
        )

    def _is_data(self, opened: Path, package: GoPackage, copy: Copy) -> bool:
        """A folder counts too, as a test may list it, unless it is on the way to the test's own."""
        root, folder = copy.root.resolve(), (copy.root / package.folder).resolve()
        file = Path(os.path.realpath(folder / opened))
        if not file.is_relative_to(root) or folder.is_relative_to(file) or not os.path.exists(file):
            return False
        return file.relative_to(root).as_posix() not in self._project.suite.compiled


@lru_cache(maxsize=2048)
def _traced(path: str, data: bytes, guest: str) -> TracedFile:
    return traced(Source(path, data), guest)


def _imports(copy: Copy, path: str) -> set[str]:
    file = copy.root / path
    return {imported.path for imported in Source(path, file.read_bytes()).imports} if file.is_file() else set()
