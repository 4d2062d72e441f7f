"""A new test cannot fail, or nothing in the change can make it fail."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mutators.excerpts import excerpt
from mutators.prose import code
from reviewbot.findings import dead_check, weakened_test
from reviewbot.findings.wording import call_of, inside, place, places_of, test_name, under
from reviewbot.model.evidence import Evidence, TestRecord
from reviewbot.model.experiment import Run
from reviewbot.model.finding import SEVERITIES, Finding, Severity
from reviewbot.model.ids import is_within, short_id

_ANY_ERROR = ("Exception", "BaseException")
_CROWD = 4  # new tests that run one site, and so are hardly all about it


class Fault(NamedTuple):
    severity: Severity
    title: str  # completes the test's name
    message: str
    advice: str
    experiments: tuple[str, ...] = ()


def find(evidence: Evidence, loose: Mapping[str, Severity]) -> Iterator[Finding]:
    """Judge each new test. `loose` has the severity of each surviving revert; one with no finding counts as a note."""
    aliasing = {alias.test for alias in evidence.aliases if alias.is_proved}  # that finding says more
    for record in (record for record in evidence.tests if record.test.id not in aliasing):
        met = [run for run in evidence.of_kind("revert", "term", "operator") if run.id in record.runs]
        fault = _never_runs(record)
        if not fault and record.at_head == "green":
            fault = (
                _cannot_fail(record, evidence)
                or _passes_on_old_code(record, met, evidence, loose)
                or _mocks_its_subject(record)
                or _runs_no_production(record, evidence)
                or _stops_short_of_a_guard(record, met, evidence, loose)
                or _has_a_check_passed_over(record)
                or _accepts_anything(record, evidence)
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
    if not test.unrunnable or record.body_ran is not False or record.at_head in ("red", "flaky"):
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
    if any(record.kills.values()) or not reverts.isdisjoint(record.kills) or record.conduct.can_fail:
        return None
    # A check that does not run at head may run under an experiment, so all of those must have been tried.
    unproved = not (record.probed and record.conduct.was_sampled) and not all(check.dead for check in dead)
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
    # Where nothing that a test can see is known to differ, it may well be meant to pass on both sides.
    is_inner = {run.effect.name for run in reverts} - {"same"} == {"inner"}
    if loose[reverts[0].id] == "minor" and (is_inner or _has_a_closer_test(record, evidence)):
        return None
    message = (
        f"It runs the change at {places_of(reverts)} and stays green with the whole change undone. No other test "
        "notices either."
    )
    advice = _advice_on_old_code(record, reverts)
    if broken := [old for old in evidence.touched if old.failure and old.old.successor == record.test.id]:
        message, advice = f"{message} {weakened_test.old_version_fails(broken[0])}", weakened_test.advice_on(broken[0])
    experiments = (*(run.id for run in reverts), *(run.id for run in evidence.of_kind("revert-all")))
    return Fault(loose[reverts[0].id], "passes on the old code too", message, advice, experiments)


def _advice_on_old_code(record: TestRecord, reverts: list[Run]) -> str:
    """Say whether the input or the check is at fault, as far as that is known."""
    witnesses = [run.effect.witness for run in reverts if run.effect.witness]
    if own := [witness for witness in witnesses if is_within(witness.test, record.test.id)]:
        return f"Its input is right: {own[0].aspect} differs after {call_of(own[0])}. Check that."
    if dead := dead_check.dead_checks(record):
        return dead_check.advice(dead)
    if all(run.effect.gap == "no-input" or run.outcome.name == "uncovered" for run in reverts):
        return "Give it an input on which the old and the new code differ."
    return "Check something that the old code gets wrong. If it gets nothing wrong on this input, change the input."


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


def _runs_no_production(record: TestRecord, evidence: Evidence) -> Fault | None:
    if not record.conduct.runs_no_production:
        return None
    from_outside = [run for run in evidence.of_kind("revert") if run.id in record.kills and not run.outcome.holds]
    if from_outside:
        why = f"It turns red with {places_of(from_outside)} put back without running that code, so it holds nothing."
    elif record.test.expects_errors:
        why = "The error that it expects comes before the call, as from a misspelt name or argument."
    else:
        why = "It checks only its own code, a mock or a library, so no fault in the product can make it fail."
    advice = "Call the real code, and check what it does."
    if record.test.expects_errors:
        advice = "Expect the exact error, and mend the call until it reaches the code."
    return Fault("minor", "runs no production code", why, advice, tuple(run.id for run in from_outside))


def _stops_short_of_a_guard(
    record: TestRecord, met: list[Run], evidence: Evidence, loose: Mapping[str, Severity]
) -> Fault | None:
    """Find a test that expects the error of an added guard, and gets it from old code instead."""
    expected = set(record.test.expects_errors)
    if record.under_revert_all != "green" or _only_touched(record):
        return None
    guards = {site.key for site in evidence.sites if site.raises and expected & {site.raises, *_ANY_ERROR}}
    entered = {run.experiment.place for run in met}
    for run in evidence.of_kind("revert"):
        is_its_guard = not guards.isdisjoint(run.experiment.decides) and run.experiment.place in entered
        if is_its_guard and loose.get(run.id, "note") != "note":
            return Fault(
                loose[run.id],
                "does not reach the new guard",
                f"It expects an error{inside(run.experiment)}, and gets one on the old code too. So that error is "
                f"not from the guard at {place(run.experiment)}, which no test holds.",
                "Give it an input that only the new guard refuses, and check which error comes.",
                (run.id,),
            )
    return None


def _has_a_check_passed_over(record: TestRecord) -> Fault | None:
    if not record.passed_over:
        return None
    return Fault(
        "minor",
        "passes on the old code, where its check is passed over",
        f"The check {excerpt(record.passed_over[0].text)} runs at head. On the old code it never runs, and "
        "the test stays green.",
        "Check after the call that this branch was taken, for example by collecting what arrives and comparing it.",
    )


def _accepts_anything(record: TestRecord, evidence: Evidence) -> Fault | None:
    """Find a test whose checks no mutant fails. A crash under a revert is enough, unless a crowd of tests shares it."""
    if not record.conduct.accepts or record.test.checks_an_absence or any(record.kills.values()):
        return None
    crashes = [run for run in evidence.of_kind("revert", "revert-all") if run.id in record.kills]
    if any(sum(run.id in other.kills for other in evidence.tests) < 2 * _CROWD for run in crashes):
        return None
    accepted = evidence.by_id()[record.conduct.accepts]
    return Fault(
        "minor",
        "does not check the code that it runs",
        f"No edit of that code makes one of its checks fail. It even stays green with {under(accepted.experiment)}.",
        "Check the exact value that the code should give, written out and not taken from the code itself.",
        (accepted.id,),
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
