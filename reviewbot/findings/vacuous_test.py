"""A new test cannot fail, or nothing in the change can make it fail."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mutators.prose import code, count
from reviewbot.findings import dead_check
from reviewbot.findings.wording import inside, places_of, test_name
from reviewbot.model.evidence import Evidence, TestRecord
from reviewbot.model.experiment import Run
from reviewbot.model.finding import SEVERITIES, Finding, Severity
from reviewbot.model.ids import short_id

_CROWD = 4  # new tests that run one site, and so are hardly all about it


class Fault(NamedTuple):
    severity: Severity
    title: str  # completes the test's name
    message: str
    advice: str
    experiments: tuple[str, ...] = ()


def find(evidence: Evidence, loose: Mapping[str, Severity]) -> Iterator[Finding]:
    """Judge each new test. `loose` has the severity of each surviving revert; one with no finding counts as a note."""
    for record in evidence.tests:
        met = [run for run in evidence.of_kind("revert", "term", "operator") if run.id in record.runs]
        fault = _never_runs(record)
        if not fault and record.at_head == "green":
            fault = (
                _cannot_fail(record, evidence)
                or _passes_on_old_code(record, met, evidence, loose)
                or _accepts_anything(record, met)
                or _mocks_its_subject(record)
            )
        if fault:
            yield Finding(
                id=short_id("vacuous-test", record.test.id),
                kind="vacuous-test",
                severity=fault.severity,
                path=record.test.lines.path,
                line=record.test.lines.first,
                test=record.test.id,
                title=f"{test_name(record.test.id)} {fault.title}",
                message=fault.message,
                advice=fault.advice,
                experiments=fault.experiments,
                fix=None,
            )


def _never_runs(record: TestRecord) -> Fault | None:
    test = record.test
    if not test.unrunnable or record.body_ran is not False or record.at_head not in ("green", "not run"):
        return None
    return Fault(
        "minor" if test.unrunnable_at_base else "major",
        "never runs",
        f"The test {test.unrunnable}. None of its lines ran with the suite, so it cannot fail.",
        "Make it run, or delete it.",
    )


def _cannot_fail(record: TestRecord, evidence: Evidence) -> Fault | None:
    dead = dead_check.dead_checks(record)
    if not dead or len(dead) < len(set(record.test.checks)) or record.test.hidden_checks or not record.body_ran:
        return None
    # A crash under a revert holds that site, whatever became of the checks.
    reverts = {run.id for run in evidence.of_kind("revert", "revert-all")}
    if any(record.kills.values()) or not reverts.isdisjoint(record.kills):
        return None
    # A check that does not run at head may run under an experiment, so all of those must have been tried.
    unproved = not record.probed and not all(check.dead for check in dead)
    return Fault(
        "minor" if unproved or all(check.at_base for check in dead) else "major",
        "cannot fail",
        f"{dead_check.explain(dead)} The test has no other check, so it passes whatever the code returns.",
        dead_check.advice(dead),
    )


def _passes_on_old_code(
    record: TestRecord, met: list[Run], evidence: Evidence, loose: Mapping[str, Severity]
) -> Fault | None:
    reverts = [run for run in met if run.experiment.kind == "revert" and not run.experiment.skip]
    if not reverts or record.under_revert_all != "green" or not all(run.id in loose for run in reverts):
        return None
    reverts.sort(key=lambda run: SEVERITIES.index(loose[run.id]))
    if loose[reverts[0].id] == "note" or _is_about_something_else(record, reverts, evidence):
        return None
    if loose[reverts[0].id] == "minor" and _has_a_closer_test(record, evidence):
        return None
    sites = places_of(reverts)
    return Fault(
        loose[reverts[0].id],
        "passes on the old code too",
        f"It runs the change at {sites} and stays green with every site put back to the merge base. No other test "
        f"holds {'that site' if len(reverts) == 1 else 'those sites'} either.",
        "Give it an input on which the old and the new code differ, and check the result.",
        (*(run.id for run in reverts), *(run.id for run in evidence.of_kind("revert-all"))),
    )


def _has_a_closer_test(record: TestRecord, evidence: Evidence) -> bool:
    """Tell whether another new test that passes on the old code runs these sites and more, and is the one to mend."""
    reverts = {run.id for run in evidence.of_kind("revert")}
    others = (other for other in evidence.tests if other.under_revert_all == "green")
    return any(reverts.intersection(record.runs) < reverts.intersection(other.runs) for other in others)


def _only_touched(record: TestRecord) -> bool:
    """Tell whether it is an old test that the change keeps up to date, and gives no new check."""
    return record.test.edited and all(check.at_base for check in record.test.checks)


def _is_about_something_else(record: TestRecord, reverts: list[Run], evidence: Evidence) -> bool:
    """Tell whether the test merely passes through these sites, on its way to an addition or to old behaviour."""
    others_hold_sites = any(run.id in other.kills for run in evidence.of_kind("revert") for other in evidence.tests)
    crowd = min(sum(run.id in other.runs for other in evidence.tests) for run in reverts)
    passes_through = crowd >= (_CROWD if others_hold_sites else 2 * _CROWD)
    if passes_through or _only_touched(record) or record.test.id in evidence.held_beyond_the_sites:
        return True
    in_use = [added.lines for added in evidence.additions if added.used_by_tests or added.used_without_sites]
    killed = [run.experiment.lines for run in evidence.runs if record.kills.get(run.id)]
    return any(lines and addition.contains(lines) for lines in killed for addition in in_use)


def _accepts_anything(record: TestRecord, met: list[Run]) -> Fault | None:
    survivors = [run for run in met if run.outcome.name == "survived"]
    only_additions = all(run.experiment.is_mutant for run in met)
    if not (record.probed and record.test.checks and survivors and only_additions) or any(record.kills.values()):
        return None
    if _only_touched(record):
        return None
    first = survivors[0].experiment
    return Fault(
        "minor",
        "does not check the new code that it runs",
        f"It runs the lines of {count(len(met), 'experiment')}, and none of them makes one of its checks fail. For "
        f"example, it stays green with {first.action}{inside(first)}.",
        "Check the value that the code should give.",
        tuple(run.id for run in survivors),
    )


def _mocks_its_subject(record: TestRecord) -> Fault | None:
    if not record.test.mocked_subject or any(record.kills.values()):
        return None
    return Fault(
        "minor",
        "tests its own mock",
        f"It replaces {code(record.test.mocked_subject)} with a mock and then calls it, so the real code never runs.",
        "Mock what that function depends on instead.",
    )
