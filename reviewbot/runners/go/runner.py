"""Runs a scenario in one of two ways: by switching on its edits in a binary that holds many, or by a new build."""

import threading
from collections.abc import Collection, Mapping, Sequence
from math import inf

from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.go.methods import run_with_methods
from reviewbot.runners.go.observer import GoObserver
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.rebuilding import Rebuilder
from reviewbot.runners.go.selection import HeadVerdicts, select_nothing, select_tests
from reviewbot.runners.go.survey import FirstRun, Surveyor
from reviewbot.runners.go.switching import Switcher
from reviewbot.runners.go.tracing import Tracer
from reviewbot.runners.protocol import Setup, Trace
from reviewbot.runners.scenario import (
    AllTests,
    Build,
    Control,
    PlainScenario,
    PlainTests,
    Result,
    Scenario,
    SomeTests,
    WholeSuite,
)


class GoRunner:
    def __init__(self, setup: Setup) -> None:
        self._project = GoProject(setup)
        self._rebuilder = Rebuilder(self._project)

    def fingerprint(self) -> str:
        return self._project.toolchain.fingerprint()

    def warm_up(self) -> None:
        """Nothing can be built yet, because the first build depends on the watched lines."""

    def start(self, watch: Collection[Lines], rows: Collection[TestId] = (), seconds: float = inf) -> "GoSession":
        unedited = self._rebuilder.build_for((), self._project.setup.copies[0])
        surveyor = Surveyor(self._project, watch, rows, unedited)
        return GoSession(self._project, self._rebuilder, surveyor, surveyor.start(seconds))

    def run(self, scenario: PlainScenario, copy: Copy) -> Result:
        def run(plain: PlainScenario) -> Result:
            return self._rebuilder.run(plain.edits, select_tests(plain, self._project), copy, HeadVerdicts())

        return run_with_methods(run, scenario, self._project, copy)

    def close(self) -> None:
        self._project.close()


class GoSession:
    def __init__(self, project: GoProject, rebuilder: Rebuilder, surveyor: Surveyor, first_run: FirstRun) -> None:
        self._project, self._rebuilder, self._surveyor = project, rebuilder, surveyor
        self._switcher = Switcher(project, first_run)
        self._learn(first_run)
        # Switches are compiled in the first copy, also while another stage has taken that from the pool.
        self._locks = {copy: threading.Lock() for copy in project.setup.copies}
        self._first_copy = self._locks[project.setup.copies[0]]

    def extend_survey(self, tests: Sequence[TestId], seconds: float, copies: Sequence[Copy]) -> None:
        with self._project.cleaner.thorough(copies[0]):
            first_run = self._surveyor.extend(tests, seconds)
        self._switcher.learn(first_run)
        self._learn(first_run)

    def _learn(self, first_run: FirstRun) -> None:
        self.survey, self._first_run = first_run.survey, first_run
        self._at_head, self._builders = first_run.verdicts, first_run.builders
        self._tracer = Tracer(self._project, first_run)

    def prepare(self, variants: Sequence[Edits]) -> None:
        with self._first_copy:
            self._switcher.prepare(variants)

    def run(self, scenario: Scenario, copy: Copy) -> Result:
        with self._locks[copy]:
            if isinstance(scenario, PlainTests):
                return run_with_methods(lambda plain: self._run(plain, copy), scenario, self._project, copy)
            return self._run(scenario, copy)

    def _run(self, scenario: Scenario, copy: Copy) -> Result:
        if isinstance(scenario, Build):
            selection = select_nothing()
        else:
            selection = select_tests(scenario, self._project, self._builders)
        match scenario:
            case Build(edits) | SomeTests(edits) | AllTests(edits):
                switched = self._switcher.run(edits, selection, copy)
                return switched or self._rebuilder.run(edits, selection, copy, self._at_head)
            case Control(edits):
                switched = self._switcher.run_control(edits, selection, copy)
                return switched or self._rebuilder.run((), selection, copy, self._at_head)
            case PlainTests(edits) | WholeSuite(edits):
                return self._rebuilder.run(edits, selection, copy, self._at_head)

    def trace(self, edits: Edits, tests: Sequence[TestId], copy: Copy) -> Mapping[TestId, Trace]:
        with self._locks[copy]:
            traces = self._tracer.trace(edits, tests, copy)
        for test, trace in traces.items():
            self._switcher.note_files_run(test, trace.lines)
        return traces

    def collect(self, edits: Edits, copy: Copy) -> Mapping[TestId, TestId]:
        """Return nothing, as Go knows its subtests only by running them."""
        return {}

    def observer(
        self, test_files: Collection[str], functions: Collection[Place], variants: Sequence[Edits]
    ) -> GoObserver:
        with self._first_copy:
            schemata = self._switcher.schemata_with(variants)
        return GoObserver(self._project, self._first_run, functions, schemata, self.run)
