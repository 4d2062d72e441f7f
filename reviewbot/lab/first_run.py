"""Runs the suite at head. Of one that does not fit the budget, it runs the change's own tests and the nearest."""

from collections.abc import Sequence
from math import inf

from reviewbot.change.copy import Copy
from reviewbot.lab.nearness import Nearness
from reviewbot.lab.plan import Plan
from reviewbot.model.ids import TestId, lineage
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
    while due := [test.id for test in session.survey.rest if test.was_red or test.defined_as in own]:
        extend(due, inf)
    step = QUICK_SECONDS if quick else _SHARE_FOR_NEAR_TESTS * seconds
    wants_more = not (quick and plan.project.tentative <= session.survey.loaded)  # only what tests load is reviewed
    while session.survey.rest and (wants_more or not _has_a_green_test(session.survey)):
        extend(nearness.order(session.survey, step), step)
        step, wants_more = 2 * step, False
    return session


def _own_definitions(plan: Plan) -> set[TestId]:
    """Return the tests that the change adds or touches. Without a colour, they would pass for switched off."""
    sources = plan.project.sources
    old = plan.project.language.mutators().old_tests(sources).tests if sources.tests else ()
    named = [*(test.row_of or test.id for test in plan.new_tests), *(test.successor for test in old if test.successor)]
    return {outer for test in named for outer in lineage(test)}


def _has_a_green_test(survey: Survey) -> bool:
    return any(test.colour == "green" for test in survey.tests)
