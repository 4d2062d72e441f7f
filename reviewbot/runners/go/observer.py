"""Observes tests in binaries that hold the recorder. One build serves the head and every edit that has a switch."""

import itertools
import posixpath
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from mutators.examples import Variation
from mutators.go.instrument.recording import Hook
from mutators.go.syntax.source import Source
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.go.binary import Binary, Verdicts
from reviewbot.runners.go.build import GoBuild
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.formatting import formatted
from reviewbot.runners.go.hooks import add_recorder
from reviewbot.runners.go.names import with_parents
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.records import Recording
from reviewbot.runners.go.schemata import Schemata
from reviewbot.runners.go.selection import select_tests
from reviewbot.runners.go.specs import with_needed_specs
from reviewbot.runners.go.survey import FirstRun
from reviewbot.runners.go.values import Node, ValueWriter
from reviewbot.runners.go.varying import Varier
from reviewbot.runners.observing import Observation
from reviewbot.runners.scenario import PlainTests, Result, Scenario, SomeTests

_MOST_FOLDERS = 4  # of the tree, in which the recorder looks for written files
_RECORDING_SECONDS = 0.5  # for one test, which the recorder's own limits keep well below that
_RANDOM = (b'"math/rand', b'"crypto/rand"', b"map[")  # Go draws the order of each walk through a map
_log_numbers = itertools.count()


@dataclass(frozen=True)
class _Built:
    path: Path | None
    hooks: Sequence[Hook]
    error: str


_BuildKey = tuple[Edits, GoPackage, Copy | None]  # the copy is set where no other may borrow the binary


class GoObserver:
    def __init__(
        self,
        project: GoProject,
        first_run: FirstRun,
        functions: Collection[Place],
        schemata: Schemata | None,
        run: Callable[[Scenario, Copy], Result],
    ) -> None:
        self._project, self._first_run, self._functions, self._schemata = project, first_run, functions, schemata
        self._run, self._varier = run, Varier(project, functions, schemata)
        self._built: dict[_BuildKey, _Built] = {}
        self._building = defaultdict[Edits, threading.Lock](threading.Lock)
        self._binaries: dict[tuple[Path, Copy], Binary] = {}
        self._nodes: dict[int, Node] = {}
        self._writers: dict[str, ValueWriter] = {}
        self._draws: dict[GoPackage, bool] = {}
        self._shares_maps: set[GoPackage] = set()

    def observe(
        self, tests: Sequence[TestId], edits: Edits, copy: Copy, only: Place | None = None, variant: int = 0
    ) -> Mapping[TestId, Observation]:
        project = self._project
        switches = self._schemata.switches(edits) if self._schemata and edits else None
        unswitched = () if switches else edits
        selection = select_tests(SomeTests(edits, tuple(tests), keep_going=True, patient=True), project)
        variables = {
            "REVIEWBOT_VARIANTS": " ".join(map(str, switches or ())),
            "REVIEWBOT_ONLY": f"{posixpath.dirname(only[0])}/{only[1]}" if only else "",
        }
        found = dict.fromkeys(tests, Observation(failure="The test did not run with the recorder."))
        with project.cleaner.quick(copy, selection.packages, self._first_run.tests_write):
            builds = self._build(list(selection.packages), unswitched, copy)
            for package, built in builds.items():
                own = [test for test in tests if project.suite.package_of(test) == package]
                if not built.path:
                    failure = f"The code does not build with the recorder: {built.error.rstrip('.')}."
                    found |= dict.fromkeys(own, Observation(failure=failure))
                    continue
                binary = self._binary(built.path, package, copy)
                binary = replace(binary, environment={**binary.environment, **variables})
                at_head, names = self._first_run.verdicts, selection.packages[package]
                names = names and with_needed_specs(names, at_head.by_package.get(package, Verdicts()).specs)
                seconds = at_head.seconds_allowed(package, selection) + _RECORDING_SECONDS * len(own)
                with copy.edited(unswitched):
                    verdicts, recording = self._run_recorded(binary, built.hooks, names, seconds)
                found |= self._observations(own, package, verdicts, recording, copy)
        return found

    def vary(
        self, rewritten: Edits, variations: Sequence[Variation], edits: Edits, copy: Copy, elsewhere: bool = False
    ) -> Mapping[Variation, Observation]:
        return self._varier.vary(rewritten, variations, edits, copy, elsewhere)

    def formatted(self, edits: Edits, copy: Copy) -> Edits:
        return formatted(edits, copy, self._project.toolchain)

    @contextmanager
    def with_tests(self, edits: Edits, copy: Copy) -> Iterator[Callable[[SomeTests], Result]]:
        def run(scenario: SomeTests) -> Result:
            together = (*edits, *scenario.edits)
            return self._run(PlainTests(together, scenario.tests, scenario.keep_going, scenario.set_aside), copy)

        yield run

    def _build(self, packages: Sequence[GoPackage], edits: Edits, copy: Copy) -> dict[GoPackage, _Built]:
        """Build what no copy has yet. With no `edits` of its own, a build holds all the switches."""
        keys: dict[GoPackage, _BuildKey] = {
            package: (edits, package, copy if package in self._first_run.use_full_paths else None)
            for package in packages
        }
        with self._building[edits]:
            if lacking := [package for package, key in keys.items() if key not in self._built]:
                rewrites = edits or (self._schemata.rewrites if self._schemata else ())
                with copy.edited(rewrites):
                    built = self._link(lacking, copy, ("var", "const"))
                    # An untyped constant such as `1 << 63` fits no variable, and only the compiler can tell which.
                    if again := [package for package in lacking if "overflows" in built[package].error]:
                        built |= self._link(again, copy, ("var",))
                self._built |= {keys[package]: built[package] for package in lacking}
        return {package: self._built[key] for package, key in keys.items()}

    def _link(self, packages: Sequence[GoPackage], copy: Copy, state: Collection[str]) -> dict[GoPackage, _Built]:
        project = self._project
        edits, hooks = add_recorder(project, copy, packages, self._functions, state)
        build = GoBuild(project.toolchain, project.setup.scratch)
        with copy.edited(edits):
            build.add(copy, packages)
        errors = {package: not_built(package.id, output).message for package, output in build.errors.items()}
        return {
            package: _Built(build.binaries.get(package), hooks, errors.get(package, "it has no tests"))
            for package in packages
        }

    def _binary(self, path: Path, package: GoPackage, copy: Copy) -> Binary:
        if (path, copy) in self._binaries:
            return self._binaries[path, copy]
        project, at_head = self._project, self._first_run.verdicts
        folders = [copy.root, copy.root.resolve(), project.toolchain.root(copy), copy.temporary]
        folders += [project.toolchain.root(other) for other in project.setup.copies]  # the binary may be another's
        variables = {
            "REVIEWBOT_TOP": "1",
            "REVIEWBOT_MODULE": posixpath.dirname(project.guest_import_path),
            "REVIEWBOT_OWN_FOLDERS": "\n".join(sorted(set(map(str, folders)), key=len, reverse=True)),
            "REVIEWBOT_SCANNED": "\n".join(self._folders_to_scan(package, copy)),
            # A snapshot takes none of the project's locks. On one thread, nothing writes while it reads.
            "GOMAXPROCS": "1",
            "GORACE": "report_bugs=0",
        }
        binary = project.binary(path, package, copy, variables)
        serial = tuple(flag for flag in binary.flags.test if not flag.startswith(("-test.cpu=", "-test.parallel=")))
        steady = at_head.steady.get(package, binary.steady)
        self._binaries[path, copy] = replace(binary, flags=replace(binary.flags, test=serial), steady=steady)
        return self._binaries[path, copy]

    def _folders_to_scan(self, package: GoPackage, copy: Copy) -> list[str]:
        """List the package's own folder, and those below it in which its tests opened files at head."""
        opened = self._first_run.verdicts.by_package.get(package, Verdicts()).opened
        below = {file.parent for file in opened if not file.is_absolute() and ".." not in file.parts}
        folder = self._project.toolchain.root(copy) / package.folder
        return [f"{folder / path}/" for path in sorted({Path(), *below})[:_MOST_FOLDERS]]

    def _run_recorded(
        self, binary: Binary, hooks: Sequence[Hook], names: Collection[str] | None, seconds: float
    ) -> tuple[Verdicts, Recording]:
        log = self._project.setup.scratch / f"recording-{next(_log_numbers)}"
        skips_maps = binary.package in self._shares_maps
        variables = {"REVIEWBOT_HITS": str(log), "REVIEWBOT_SKIP_MAPS": "1" if skips_maps else ""}
        log.write_bytes(b"")
        try:
            verdicts = replace(binary, environment={**binary.environment, **variables}).run(names, seconds)
            last_words = [verdicts.output, *(failure.message for failure in verdicts.failures)]
            # A goroutine may have been put to sleep in the middle of a write. Go then ends whoever reads that map.
            if skips_maps or not any("fatal error: concurrent map" in text for text in last_words):
                return verdicts, Recording(log, self._nodes, hooks, verdicts)
        finally:
            log.unlink()
        self._shares_maps.add(binary.package)
        return self._run_recorded(binary, hooks, names, seconds)

    def _observations(
        self, tests: Sequence[TestId], package: GoPackage, verdicts: Verdicts, recording: Recording, copy: Copy
    ) -> dict[TestId, Observation]:
        def writer_for(path: str) -> ValueWriter:
            if path not in self._writers:
                file = copy.root / path  # a `line` directive may name one that is not there
                source = Source(path, file.read_bytes() if file.is_file() else b"")
                self._writers[path] = ValueWriter(self._nodes, source, package.import_path)
            return self._writers[path]

        hung = {outer for failure in verdicts.hung for outer in with_parents(failure.test)}
        found = {}
        for test in tests:
            if test in hung:
                found[test] = Observation(failure="The test ran out of time or memory with the recorder.")
            elif test in verdicts.runs or test in verdicts.specs:
                observation = recording.observation(test, writer_for)
                found[test] = msgspec.structs.replace(observation, used_random=self._may_draw(package, copy))
        return found

    def _may_draw(self, package: GoPackage, copy: Copy) -> bool:
        """Tell whether a package or its tests seem to have a source of chance."""
        if package not in self._draws:
            texts = [(copy.root / path).read_bytes() for path in (*package.files, *package.test_files)]
            self._draws[package] = any(name in text for text in texts for name in _RANDOM)
        return self._draws[package]
