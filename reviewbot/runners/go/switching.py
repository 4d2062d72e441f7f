"""Runs tests with no build, where the edits stand behind switches in binaries that already exist."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from mutators.go.instrument.variants import Variant, as_variant
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.ids import TestId
from reviewbot.runners.go.build import SharedBuild
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.schemata import Schemata
from reviewbot.runners.go.selection import Selection, run_binaries, select_tests
from reviewbot.runners.go.survey import FirstRun
from reviewbot.runners.scenario import Result, SomeTests


class Switcher:
    """Both ways to run return None where the edits must be in the files, as when a test compiles the module itself."""

    def __init__(self, project: GoProject, first_run: FirstRun) -> None:
        self._project = project
        self._variants: dict[Edits, Variant] = {}
        self._tried: set[Edits] = set()
        self._schemata: list[Schemata] = []
        self._source = cache(partial(project.source, project.setup.copies[0]))
        self._testers = defaultdict[str, set[GoPackage]](set)  # the packages whose tests are known to run each file
        # In a binary that is borrowed from another copy, `runtime.Caller` and the working directory disagree.
        self._green_when_borrowed: set[TestId] = set()
        # Tests that find their files that way would read and write the first copy's, while another worker edits it.
        self._never_borrowed: set[GoPackage] = set()
        self.learn(first_run)

    def learn(self, first_run: FirstRun) -> None:
        """Take what the tests have shown at head so far."""
        self._first_run = first_run
        self._never_borrowed.update(first_run.use_full_paths)
        for span, tests in first_run.survey.reached.items():
            self._testers[span.path].update(filter(None, map(self._project.suite.package_of, tests)))

    def note_files_run(self, test: TestId, paths: Iterable[str]) -> None:
        if package := self._project.suite.package_of(test):
            for path in paths:
                self._testers[path].add(package)

    def prepare(self, variants: Sequence[Edits]) -> None:
        """Build these edits into the packages whose tests run them. Any other package is linked on demand."""
        if new := self._add_schemata(variants):
            paths = {edit.path for edits in new for edit in edits}
            testers = {package for path in paths for package in self._testers[path]} - self._first_run.miss_switches
            self._schemata[-1].build.binaries(self._project.setup.copies[0], list(testers))

    def schemata_with(self, variants: Sequence[Edits]) -> Schemata | None:
        """Return schemata that hold all of these edits that can be switched, without linking anything."""
        self._add_schemata(variants)
        return self._schemata[-1] if self._schemata else None

    def _add_schemata(self, variants: Sequence[Edits]) -> list[Edits]:
        """Compile new schemata if any of these edits are new and can be switched, and return those."""
        new: dict[Edits, Variant] = {}
        for edits in dict.fromkeys(variants):
            if edits not in self._tried and (variant := as_variant(edits, self._source, self._project.suite.names)):
                new[edits] = variant
        self._tried.update(variants)
        if new:
            # A later build holds the earlier variants too, because a scenario may want one of each.
            offered = self._variants | new
            schemata = Schemata(self._project, offered, self._source)
            self._variants = {edits: variant for edits, variant in offered.items() if schemata.switches(edits)}
            self._schemata.append(schemata)
        return list(new)

    def run(self, edits: Edits, selection: Selection, copy: Copy) -> Result | None:
        if not (found := self._find_build(edits, selection)):
            return None
        engine, build, switches = found
        result = self._run_on(build, switches, selection, copy)
        return result and replace(result, engine=engine)

    def run_control(self, edits: Edits, selection: Selection, copy: Copy) -> Result | None:
        """Run the binaries that hold these edits, with every switch off."""
        if not (found := self._find_build(edits, selection)):
            return None
        engine, build, _ = found
        result = self._run_on(build, [], selection, copy)
        return result and replace(result, engine=engine)

    def _find_build(self, edits: Edits, selection: Selection) -> tuple[str, SharedBuild, list[int]] | None:
        """Return the name of a build that holds these edits, the build, and the switches that turn them on."""
        if not self._first_run.miss_switches.isdisjoint(selection.packages):
            return None
        if not edits and self._first_run.green_with_probes >= selection.packages.keys():
            return "probed", self._first_run.probed, []
        for number, schemata in enumerate(self._schemata, 1):
            if switches := schemata.switches(edits):
                return f"schemata {number}", schemata.build, switches
        return None

    def _run_on(self, build: SharedBuild, switches: Sequence[int], selection: Selection, copy: Copy) -> Result | None:
        packages = [package for package in selection.packages if package.test_files]
        paths = build.binaries(copy, packages, borrow=self._never_borrowed.isdisjoint(packages))
        if len(paths) < len(packages):
            return None
        result = self._run_binaries(paths, switches, selection, copy)
        suspects: dict[TestId, GoPackage] = {}  # these may be red only because their binary is borrowed
        for failure in result.failures:
            package = self._project.suite.package_of(failure.test)
            if package and build.is_borrowed(copy, package) and failure.test not in self._green_when_borrowed:
                suspects[failure.test] = package
        if not suspects:
            return result
        unedited = SomeTests((), tuple(suspects), patient=True, set_aside=selection.set_aside)
        if self._run_binaries(paths, [], select_tests(unedited, self._project), copy).green:
            self._green_when_borrowed.update(suspects)
            return result
        self._never_borrowed.update(suspects.values())
        return self._run_on(build, switches, selection, copy)

    def _run_binaries(
        self, paths: Mapping[GoPackage, Path], switches: Sequence[int], selection: Selection, copy: Copy
    ) -> Result:
        variants, worker = " ".join(map(str, switches)), self._project.setup.copies.index(copy)
        variables = {"REVIEWBOT_VARIANTS": variants}
        binaries = (
            self._project.binary(_with_variants_file(paths[package], worker, variants), package, copy, variables)
            for package in selection.packages
            if package in paths
        )
        with self._project.cleaner.quick(copy, selection.packages, self._first_run.tests_write):
            return run_binaries(selection, binaries, self._first_run.verdicts)


def _with_variants_file(binary: Path, worker: int, variants: str) -> Path:
    """Give a worker its own path to a binary, and the switches beside it, for a child that inherits no environment."""
    own = binary.parent / str(worker) / binary.name
    if not own.exists():
        own.parent.mkdir(exist_ok=True)
        try:
            own.hardlink_to(binary)
        except OSError:  # the file system has no hard links
            shutil.copy2(binary, own)
    own.with_name(f"{own.name}.variants").write_text(variants)
    return own
