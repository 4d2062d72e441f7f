"""What each new test runs, and what can make it fail."""

from collections.abc import Iterable, Sequence
from typing import Literal

from mutators.model import Check, Lines, NewTest
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.judge import Judge
from reviewbot.model.evidence import AtHead, TestRecord
from reviewbot.model.experiment import CAUGHT, Experiment, Failure, Outcome
from reviewbot.runners.protocol import Trial


def probe(
    judge: Judge, tests: Sequence[NewTest], experiments: Sequence[Experiment], outcomes: dict[str, Outcome], whole: bool
) -> dict[str, tuple[Failure, ...]]:
    """A mutant is killed by the first red test, so the others never met it. Give each doubtful test its turn.

    Returns the further failures by experiment. Unless `whole`, another shard may hold the survivors that matter.
    """
    baseline = judge.baseline
    covering = {experiment.id: baseline.covering(experiment.reach) for experiment in experiments}

    def checked_by(failures: Iterable[Failure]) -> set[str]:
        return {baseline.tests[case].defined_as for case in baseline.owners(each for each in failures if each.by_check)}

    proved = checked_by(killer for outcome in outcomes.values() for killer in outcome.killers)
    meets_survivor = frozenset().union(*(covering[key] for key, each in outcomes.items() if each.name == "survived"))
    doubtful = {
        test.id: frozenset(baseline.usable(baseline.cases[test.id]))
        for test in tests
        if test.checks
        and (not whole or not meets_survivor.isdisjoint(baseline.cases[test.id]) or _all_dead(baseline, test))
    }
    found: dict[str, tuple[Failure, ...]] = {}

    def meet(experiment: Experiment) -> None:
        cases = [case for name, own in doubtful.items() if name not in proved for case in own & covering[experiment.id]]
        if cases:
            failures = judge.bench.run(Trial(experiment.edits, baseline.usable(cases), keep_going=True)).failures
            found[experiment.id] = failures
            proved.update(checked_by(failures))

    killed = [
        each for each in experiments if each.is_mutant and each.id in outcomes and outcomes[each.id].name == "killed"
    ]
    judge.bench.map(meet, sorted(killed, key=lambda each: not outcomes[each.id].killers[0].by_check))
    return found


def record(
    baseline: Baseline,
    test: NewTest,
    experiments: Sequence[Experiment],
    outcomes: dict[str, Outcome],
    probed: dict[str, tuple[Failure, ...]] | None,
) -> TestRecord:
    cases = frozenset(baseline.cases[test.id])
    reached = baseline.survey.reached.get(body_of(test))
    kills = {}
    under_all: Literal["green", "red"] | None = None
    for experiment in experiments:
        if not (outcome := outcomes.get(experiment.id)):
            continue
        failures = (*(outcome.killers if outcome.name in CAUGHT else ()), *(probed or {}).get(experiment.id, ()))
        if own := [failure for failure in failures if baseline.owner(failure.test) in cases]:
            kills[experiment.id] = any(failure.by_check for failure in own)
        if experiment.kind == "revert-all" and cases:
            green = outcome.name == "survived" or all(
                case in outcome.passed or baseline.tests[case].colour == "skipped" for case in cases
            )
            under_all = "red" if own else "green" if green else None
    at_head = _colour(baseline, cases)
    return TestRecord(
        test=test,
        at_head=at_head,
        body_ran=None if reached is None else bool(reached),
        unreached=_unreached(baseline, test),
        runs=tuple(each.id for each in experiments if not cases.isdisjoint(baseline.covering(each.reach))),
        kills=kills,
        under_revert_all=under_all if at_head == "green" else None,
        probed=probed is not None and baseline.has_coverage and cases.isdisjoint(baseline.needy),
    )


def _colour(baseline: Baseline, cases: frozenset[str]) -> AtHead:
    if cases & baseline.flaky:
        return "flaky"
    if cases & baseline.red:
        return "red"
    if any(baseline.tests[case].colour == "green" for case in cases):
        return "green"
    return "skipped" if cases else "not run"


def _unreached(baseline: Baseline, test: NewTest) -> tuple[Check, ...]:
    """Known only if every parameter ran to its end where coverage could see it."""
    cases = [baseline.tests[case] for case in baseline.cases[test.id]]
    ids = {case.id for case in cases}
    if any(case.colour != "green" or case.unseen for case in cases) or ids.isdisjoint(
        baseline.covering([body_of(test)])
    ):
        return ()
    return tuple(
        check
        for check in test.checks
        if baseline.is_exact([check.lines]) and ids.isdisjoint(baseline.covering([check.lines]))
    )


def _all_dead(baseline: Baseline, test: NewTest) -> bool:
    unreached = _unreached(baseline, test)
    return all(check.dead or check in unreached for check in test.checks)


def body_of(test: NewTest) -> Lines:
    return Lines(test.lines.path, min(test.lines.first + 1, test.lines.last), test.lines.last)
