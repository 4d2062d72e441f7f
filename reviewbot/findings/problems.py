"""Finds what leaves a project without a verdict. "Nothing was tested" must never read as a pass."""

from collections.abc import Iterator, Sequence

from mutators.prose import code, count
from reviewbot.cures import NOT_COPIED, likely_cure
from reviewbot.findings.wording import test_name
from reviewbot.model.evidence import Evidence, Problem, SetAside
from reviewbot.model.ids import is_within

_MAKE_IT_RUN = (
    "Provide what it needs, such as a package, a service or a variable. For Python, `--python` names an interpreter "
    "that has it. " + NOT_COPIED
)
INTERRUPTED = Problem(
    name="interrupted",
    cause="The review was interrupted. This is what was known by then.",
    cure="Run it again for a verdict. `--quick` and `--budget` make it shorter.",
)


def of_project(evidence: Evidence, has_all_runs: bool) -> Iterator[Problem]:
    """Yield the problems. Without `has_all_runs`, as in a shard, leave out those that other runs could dispel."""
    for file in evidence.unanalysed:
        yield not_analysed(file.path, file.reason)
    if evidence.problem:
        yield evidence.problem
    elif blocked := _new_tests_that_cannot_run(evidence):
        cause = f"{_fail(blocked, 'new or edited test')} here without showing whether the change works."
        cause += f" {_first_error(blocked)}"
        yield Problem(name="new-test-cannot-run", cause=cause, cure=likely_cure(blocked[0].error) or _MAKE_IT_RUN)
    elif has_all_runs:
        yield from _nothing_tested(evidence)


def not_analysed(path: str, reason: str) -> Problem:
    cure = "Mend or split the file, or leave it out with `exclude`."
    return Problem(name="not-analysed", cause=f"{code(path)} was not analysed: {reason}.", cure=cure)


def _new_tests_that_cannot_run(evidence: Evidence) -> list[SetAside]:
    """Return the red new tests that no finding accounts for."""
    proved = [*evidence.failing, *(failure for regression in evidence.regressions for failure in regression.failures)]
    red = [test for test in evidence.set_aside if test.new and test.at_head == "red"]
    return [test for test in red if not any(is_within(failure.test, test.test) for failure in proved)]


def _nothing_tested(evidence: Evidence) -> Iterator[Problem]:
    tried = [run for run in evidence.runs if run.outcome.name != "skipped"]
    if tried and all(run.outcome.name == "invalid" for run in tried):
        cause = "No experiment could be made to work, so nothing was tested."
        yield Problem(name="nothing-valid", cause=cause, cure="`reviewbot rerun ID` shows how each one breaks.")
        return
    blocked = [test for test in evidence.set_aside if test.at_head == "red" and test.may_hold]
    if blocked and not (evidence.is_reached or evidence.regressions or evidence.failing):
        cause = f"No test that works here runs the change, and {_fail(blocked, 'test')} on the way to it."
        cause += f" {_first_error(blocked)}"
        yield Problem(name="tests-cannot-run", cause=cause, cure=likely_cure(blocked[0].error) or _MAKE_IT_RUN)


def _fail(tests: Sequence[SetAside], noun: str) -> str:
    return f"{count(len(tests), noun)} {'fails' if len(tests) == 1 else 'fail'}"


def _first_error(tests: Sequence[SetAside]) -> str:
    first = tests[0]
    where = {"collection": " in collection", "set-up": " in its set-up"}.get(first.stop or "", "")
    return f"{test_name(first.test)} stops{where}" + (f" with {code(first.error, 200)}." if first.error else ".")
