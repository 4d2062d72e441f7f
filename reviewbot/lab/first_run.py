"""Runs the suite at head. Of one that does not fit the budget, it runs the change's own tests and the nearest."""

from collections.abc import Sequence
from math import inf
from posixpath import dirname

from mutators.prose import listing
from reviewbot.change.copy import Copy
from reviewbot.errors import NoVerdictError
from reviewbot.lab.nearness import Nearness
from reviewbot.lab.plan import Plan
from reviewbot.model.ids import TestId, file_of, lineage
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.protocol import Runner, Session, Survey

QUICK_SECONDS = 2.0  # for the first tests beyond the change's own, in a quick review
_SHARE_FOR_THE_SUITE = 1 / 4
_SHARE_FOR_NEAR_TESTS = 1 / 10


def start_session(runner: Runner, plan: Plan, copies: Sequence[Copy], seconds: float, quick: bool) -> Session:
    """`seconds` is the time for all the work on this project."""
    rows = [test.id for test in plan.new_tests if test.row_of]
    session = runner.start(plan.watched_lines, rows, 0 if quick else _SHARE_FOR_THE_SUITE * seconds)
    if not session.survey.rest:
        return session

    def extend(tests: Sequence[TestId], limit: float) -> None:
        session.extend_survey(tests, limit, copies if session.survey.parallel else copies[:1])

    nearness, own = Nearness(plan, session.survey), _own_definitions(plan)
    while due := _due(plan, session.survey, own):
        try:
            extend(due, inf)
        except OutOfTimeError:
            raise _did_not_end(session.survey, due) from None
    step = QUICK_SECONDS if quick else _SHARE_FOR_NEAR_TESTS * seconds
    wants_more = not (quick and plan.project.tentative <= session.survey.loaded)  # only what tests load is reviewed
    while session.survey.rest and (wants_more or not _has_a_green_test(session.survey)):
        if tests := nearness.order(session.survey, step):
            extend(tests, step)
        step, wants_more = 2 * step, False
    return session


def _did_not_end(survey: Survey, due: Sequence[TestId]) -> NoVerdictError:
    cut_off = [test.id for test in survey.rest if test.cut_off_after and test.id in due]
    cause = f"The time budget ended before these tests had run at head: {listing(cut_off or due)}."
    return NoVerdictError("out-of-time", cause, "See whether one of them hangs, or raise `--budget`.")


def _own_definitions(plan: Plan) -> list[TestId]:
    """Return the tests that the change adds or touches. Without a colour, they would pass for switched off."""
    old = plan.old_tests.tests if plan.project.sources.tests else ()
    return [*(test.row_of or test.id for test in plan.new_tests), *(test.successor for test in old if test.successor)]


def _due(plan: Plan, survey: Survey, own: Sequence[TestId]) -> list[TestId]:
    """List the tests of the rest that must get a colour.

    Where a folder is built as one, a definition may be run by another test there, as a method is by its suite.
    """
    definitions = {outer for test in own for outer in lineage(test)}
    due = [test.id for test in survey.rest if test.was_red or test.defined_as in definitions]
    if due or not plan.project.language.builds_by_folder:
        return due
    listed = {test.defined_as for test in survey.tests}
    files = {file_of(test) for test in own if listed.isdisjoint(lineage(test))}
    folders = set(map(dirname, files))
    in_folder = [test.id for test in survey.rest if dirname(file_of(test.id)) in folders]
    return [test for test in in_folder if file_of(test) in files] or in_folder


def _has_a_green_test(survey: Survey) -> bool:
    return any(test.colour == "green" for test in survey.tests)
