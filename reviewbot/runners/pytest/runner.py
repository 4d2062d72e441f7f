"""The pytest runner, and the session that its first run of the suite makes."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import inf

from packaging.specifiers import SpecifierSet

from mutators.model import Edits, Lines
from mutators.prose import code
from reviewbot.change.copy import Copy
from reviewbot.errors import NoVerdictError
from reviewbot.model.experiment import Place
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Setup, Survey, Trace
from reviewbot.runners.pytest.environment import Environment, find_environment, with_missing_modules
from reviewbot.runners.pytest.environment.metadata import PythonProject
from reviewbot.runners.pytest.environment.needs import OLDEST_PYTEST, OLDEST_PYTHON
from reviewbot.runners.pytest.execution import Executor, SuiteProfile
from reviewbot.runners.pytest.frameworks import Framework, find_framework
from reviewbot.runners.pytest.guest.messages import Skipped
from reviewbot.runners.pytest.ids import settle_without_survey
from reviewbot.runners.pytest.observer import PytestObserver
from reviewbot.runners.pytest.rest import Surveyed, extend
from reviewbot.runners.pytest.survey import survey_suite
from reviewbot.runners.pytest.worker import Worker, install_guest
from reviewbot.runners.scenario import PlainScenario, Result, Scenario, WholeSuite


class PytestRunner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        asks_for_pytest = setup.config.pytest_args != setup.config.runner_args  # those after `--` suit any runner
        framework = find_framework(PythonProject(setup.copies[0].root, setup.project), asks_for_pytest)
        self.environment = find_environment(setup, needs_pytest=framework.name == "pytest")
        self._framework = _fitted(framework, self.environment)
        # A fork prints no report for a person to read.
        self._may_fork = hasattr(os, "fork") and not setup.verbose
        self._guest = install_guest(setup.scratch)
        self._workers = self._new_workers()

    def _new_workers(self) -> dict[Copy, Worker]:
        setup, command = self._setup, [str(self.environment.python), str(self._guest)]
        return {copy: Worker(setup, copy, self._framework, command, self._variables(copy)) for copy in setup.copies}

    def _variables(self, copy: Copy) -> dict[str, str]:
        # With one seed, parameters that come from a set have the same ids in every process.
        variables = {"PYTHONHASHSEED": "1", **self.environment.variables(copy)}
        for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONSAFEPATH"):
            variables.pop(name, None)
        return self._framework.variables_in(copy.root / self._setup.project, variables)

    def fingerprint(self) -> str:
        return self.environment.fingerprint

    def warm_up(self) -> None:
        if not self._may_fork:
            return
        workers = list(self._workers.values())
        # The core of the last worker does the planning. That worker joins the first run late in any case.
        for worker in workers[:-1] or workers:
            worker.start_server("collected")

    def _add_missing_modules(self) -> None:
        """Move to a fuller environment for as long as that lets the tests import more."""
        changed = self._setup.changed  # other files may skip themselves for want of an optional package
        while self._may_fork and not self.environment.final:
            log = self._workers[self._setup.copies[0]].ready_server("collected").log
            errors = [*(failure.message for failure in log.failures), log.output if log.collected is None else ""]
            errors += [why.reason for file, why in log.reasons.items() if file in changed and isinstance(why, Skipped)]
            before, self.environment = self.environment, with_missing_modules(self._setup, self.environment, errors)
            if self.environment.python == before.python:
                return
            for worker in self._workers.values():
                worker.end_servers()
            self._workers = self._new_workers()

    def start(self, watch: Collection[Lines], rows: Collection[TestId] = (), seconds: float = inf) -> "PytestSession":
        self._setup.stage("Collecting the tests", None)
        self._add_missing_modules()
        tool = code(shlex.join(("python", *self._framework.command)), 200)
        tool = tool if self._framework.command else f"pytest {self.environment.pytest_version}"
        versions = f"{tool} on Python {self.environment.version}"
        workers = list(self._workers.values())
        survey, profile = survey_suite(self._setup, workers, sorted(watch), versions, self._may_fork, seconds)
        survey = replace(survey, caveats=(*self.environment.caveats, *survey.caveats))
        return PytestSession(Surveyed(self._setup, sorted(watch), survey, profile), self._workers)

    def run(self, scenario: PlainScenario, copy: Copy) -> Result:
        if isinstance(scenario, WholeSuite) and scenario.keep_going:  # the caller will look for tests by their ids
            settle_without_survey(self._workers[copy])
        return Executor(self._workers[copy], SuiteProfile()).run(scenario)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()


def _fitted(framework: Framework, environment: Environment) -> Framework:
    """Leave plain unittest tests to pytest, if the interpreter has it."""
    if environment.version not in SpecifierSet(OLDEST_PYTHON):
        cause = f"{code(str(environment.python), 300)} is Python {environment.version}, and reviewbot needs"
        cure = "Name a newer one with --python, or set `test-command`."
        raise NoVerdictError("unfit-python", f"{cause} {code(OLDEST_PYTHON)}.", cure)
    has_pytest = environment.pytest_version and environment.pytest_version in OLDEST_PYTEST.specifier
    return Framework() if framework.pytest_would_do and has_pytest else framework


class PytestSession:
    def __init__(self, surveyed: Surveyed, workers: Mapping[Copy, Worker]) -> None:
        self._surveyed, self._workers = surveyed, workers

    @property
    def survey(self) -> Survey:
        return self._surveyed.survey

    @property
    def _executors(self) -> Mapping[Copy, Executor]:
        return {copy: Executor(worker, self._surveyed.profile) for copy, worker in self._workers.items()}

    def extend_survey(self, tests: Sequence[TestId], seconds: float, copies: Sequence[Copy]) -> None:
        self._surveyed = extend(self._surveyed, [self._workers[copy] for copy in copies], tests, seconds)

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
