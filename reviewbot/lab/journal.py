"""Writes the log file of each experiment, for `--logs`."""

import threading
from pathlib import Path

from reviewbot.lab.plan import Plan
from reviewbot.runners.scenario import AllTests, Build, Control, Result, Scenario, WholeSuite


class Journal:
    """A run of several experiments at once goes in the log of each, and a run of none in `controls.log`."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._experiments = folder, plan.experiments
        self._begun: set[str] = set()
        self._lock = threading.Lock()

    def record(self, scenario: Scenario, result: Result) -> None:
        edits = set(scenario.edits)
        names = [experiment.id for experiment in self._experiments if experiment.edits and edits >= {*experiment.edits}]
        what = "control" if isinstance(scenario, Control) else f"{len(edits)} edits"
        lines = [
            f"== {what}, {_tests_of(scenario)}, engine {result.engine}: {result.status}, {len(result.passed)} passed",
            *(f"red: {failure.test}: {failure.message}" for failure in result.failures),
            result.output,
        ]
        with self._lock:
            for name in names or ["controls"]:
                mode = "a" if name in self._begun else "w"
                with (self._folder / f"{name}.log").open(mode, errors="backslashreplace") as file:
                    file.write("\n".join(lines) + "\n")
                self._begun.add(name)


def _tests_of(scenario: Scenario) -> str:
    if isinstance(scenario, AllTests | WholeSuite):
        return "the whole suite"
    return f"{0 if isinstance(scenario, Build) else len(scenario.tests)} chosen tests"
