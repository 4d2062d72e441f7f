"""Running a trial's tests in binaries that are built, and adding up what they say."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from posixpath import dirname

from reviewbot.model.experiment import Failure
from reviewbot.runners.go.binary import Binary, Verdicts
from reviewbot.runners.go.names import go_name, holders, top_level
from reviewbot.runners.go.packages import Module, Package
from reviewbot.runners.go.shared import SharedBuild
from reviewbot.runners.protocol import Result, Trial

Plan = dict[Package, set[str] | None]  # Go's names for the tests to run in each; None for all


def plan(trial: Trial, module: Module, changed: Collection[str]) -> Plan:
    if trial.tests is None:
        return dict.fromkeys(module.affected_by({edit.path for edit in trial.edits} or changed))
    chosen: dict[Package, set[str]] = {}
    for test in trial.tests:
        if package := module.holding(test):
            chosen.setdefault(package, set()).add(go_name(test))
    return {package: None if "" in names else names for package, names in chosen.items()}


@dataclass(frozen=True)
class Baseline:
    """What the survey learnt. Without one, only the review's budget limits a trial."""

    verdicts: Mapping[Package, Verdicts] = field(default_factory=dict)
    listed: frozenset[str] = frozenset()
    probed: SharedBuild | None = None  # its binaries serve again for trials with no edits
    undisturbed: frozenset[Package] = frozenset()  # the packages that are green in those

    def limit(self, package: Package, tests: Collection[str] | None, trial: Trial) -> float:
        if not (known := self.verdicts.get(package)):
            return float("inf")
        tests = set(map(top_level, tests or ()))
        # The time of a test leaves out its parallel subtests, so what is not wanted is taken off the whole instead.
        spared = [run.seconds for run in known.runs.values() if tests and "/" not in run.name and run.name not in tests]
        wanted = [run.seconds for run in known.runs.values() if tests and top_level(run.name) in tests]
        expected = min(known.seconds, max(known.seconds - sum(spared), 0) + sum(wanted))
        if trial.fresh:
            return 15 + 8 * expected  # it has the last word, and few endless loops get this far
        return 5 + 8 * expected if trial.patient else 1.5 + 3 * expected


def run_binaries(trial: Trial, chosen: Plan, binaries: Iterable[Binary], baseline: Baseline) -> Result:
    listed = baseline.listed | trial.set_aside | set(trial.tests or ())

    def counts(test: str) -> bool:
        return next((holder for holder in holders(test) if holder in listed), test) not in trial.set_aside

    failures, hung, passed, output, busy = list[Failure](), list[Failure](), set[str](), "", False
    for binary in binaries:
        package, tests = binary.package, chosen[binary.package]
        sets_aside = any(test.partition("::")[0] in package.test_files for test in trial.set_aside)
        limit = baseline.limit(package, tests, trial)
        verdicts = binary.run(tests, limit, trial.keep_going, counts, fail_fast=not trial.keep_going and not sets_aside)
        failures += verdicts.failures
        hung += verdicts.hung
        passed |= {test for test, run in verdicts.runs.items() if run.state == "PASS"}
        if verdicts.sound and verdicts.runs:
            passed |= {test for test in trial.tests or () if not go_name(test) and dirname(test) == package.folder}
        output, busy = output + verdicts.output, busy or verdicts.busy
        if (failures or hung) and not trial.keep_going:
            break
    return Result("timeout" if hung else "finished", (*failures, *hung), frozenset(passed), busy=busy, output=output)
