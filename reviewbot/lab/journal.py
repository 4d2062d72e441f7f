"""A log file for each experiment."""

import threading
from collections.abc import Callable
from pathlib import Path

from reviewbot.lab.plan import Plan
from reviewbot.runners.protocol import Result, Trial


def journal(folder: Path, plan: Plan) -> Callable[[Trial, Result], None]:
    """Trials of several experiments at once go in the log of each, and the rest in `controls.log`."""
    folder.mkdir(parents=True, exist_ok=True)
    begun: set[str] = set()
    lock = threading.Lock()

    def record(trial: Trial, result: Result) -> None:
        edits = set(trial.edits)
        names = [each.id for each in plan.experiments if each.edits and edits.issuperset(each.edits)]
        tests = "the whole suite" if trial.tests is None else f"{len(trial.tests)} chosen tests"
        what = "control" if trial.control else f"{len(edits)} edits"
        lines = [
            f"== {what}, {tests}, engine {result.engine}: {result.status}, {len(result.passed)} passed",
            *(f"red: {failure.test}: {failure.message}" for failure in result.failures),
            result.output,
        ]
        with lock:
            for name in names or ["controls"]:
                with (folder / f"{name}.log").open("a" if name in begun else "w", errors="backslashreplace") as file:
                    file.write("\n".join(lines) + "\n")
                begun.add(name)

    return record
