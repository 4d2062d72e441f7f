"""The pytest runner, and the session that its first run of the suite makes."""

import os
from collections.abc import Collection, Mapping, Sequence

from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Setup, Survey, Trace
from reviewbot.runners.pytest.environment import find_environment
from reviewbot.runners.pytest.execution import Executor, SuiteProfile
from reviewbot.runners.pytest.ids import settle_without_survey
from reviewbot.runners.pytest.observer import PytestObserver
from reviewbot.runners.pytest.survey import survey_suite
from reviewbot.runners.pytest.worker import Worker, install_guest
from reviewbot.runners.scenario import PlainScenario, Result, Scenario, WholeSuite


class PytestRunner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.environment = find_environment(setup)
        # A fork prints no report for a person to read.
        self._may_fork = hasattr(os, "fork") and not setup.verbose
        command = [str(self.environment.python), str(install_guest(setup.scratch))]
        self._workers = {copy: Worker(setup, copy, command, self._variables(copy)) for copy in setup.copies}

    def _variables(self, copy: Copy) -> dict[str, str]:
        # With one seed, parameters that come from a set have the same ids in every process.
        variables = {"PYTHONHASHSEED": "1", **self.environment.variables(copy)}
        for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH"):
            variables.pop(name, None)
        return variables

    def fingerprint(self) -> str:
        return self.environment.fingerprint

    def warm_up(self) -> None:
        if not self._may_fork:
            return
        workers = list(self._workers.values())
        # The core of the last worker does the planning. That worker joins the first run late in any case.
        for worker in workers[:-1] or workers:
            worker.start_server("collected")

    def start(self, watch: Collection[Lines], rows: Collection[TestId] = ()) -> "PytestSession":
        versions = f"pytest {self.environment.pytest_version} on Python {self.environment.version}"
        workers = list(self._workers.values())
        survey, profile = survey_suite(self._setup, workers, sorted(watch), versions, self._may_fork)
        return PytestSession(survey, {copy: Executor(worker, profile) for copy, worker in self._workers.items()})

    def run(self, scenario: PlainScenario, copy: Copy) -> Result:
        if isinstance(scenario, WholeSuite) and scenario.keep_going:  # the caller will look for tests by their ids
            settle_without_survey(self._workers[copy])
        return Executor(self._workers[copy], SuiteProfile()).run(scenario)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()


class PytestSession:
    def __init__(self, survey: Survey, executors: Mapping[Copy, Executor]) -> None:
        self.survey = survey
        self._executors = executors

    def prepare(self, variants: Sequence[Edits]) -> None:
        """There is nothing to build."""

    def run(self, scenario: Scenario, copy: Copy) -> Result:
        return self._executors[copy].run(scenario)

    def trace(self, edits: Edits, tests: Sequence[TestId], copy: Copy) -> Mapping[TestId, Trace]:
        return self._executors[copy].trace(edits, tests)

    def collect(self, edits: Edits, copy: Copy) -> Mapping[TestId, TestId]:
        return self._executors[copy].collect(edits)

    def observer(
        self, test_files: Collection[str], functions: Collection[Place], variants: Sequence[Edits]
    ) -> PytestObserver:
        return PytestObserver(self._executors, test_files, functions)
