"""Finds the examples of survivors, and the fix that closes those of each function."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from mutators.examples import VariesTests
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.describe import describe
from reviewbot.lab.effects.search import Search, Searcher
from reviewbot.lab.effects.subjects import Observed
from reviewbot.lab.effects.verify import Closed, OpenSurvivor, proved_fixes
from reviewbot.model.effect import Incidental, Witness
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import name_of
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.observing import Observer

_SHARE = 0.15  # of the time that is left. It is a limit on top of the counts, which an ordinary search stays far below.
_MOST_TESTS, _FEWEST_TESTS = 80, 4  # for all functions together, and for one; its survivors mostly share them
# By the most seconds that a test may take, the share of the usual number of variations. A slower one is not varied.
_EFFORTS = {0.02: 1.0, 0.1: 0.25, 0.5: 0.05}
_UNPINNED = "On a variation of a test, something differs that callers do not rely on, and that no check could pin."


class Found(NamedTuple):
    """This is what the search adds to the `Effect` of one survivor."""

    example: Witness | None = None
    incidental: Incidental | None = None  # of the example
    only_crashes: bool = False
    doubt: str = ""  # prose, a sentence: why a difference that was found is no example
    variations: int = 0
    fix: str | None = None
    fix_adds: str = ""
    fix_test: str = ""


def find_examples(
    lab: Lab, baseline: Baseline, observer: Observer, survivors: Sequence[Observed]
) -> dict[Experiment, Found]:
    """Search for an example where no difference counts yet, and write the missing tests. Reverts come first."""
    plan, pool, language = lab.plan, lab.pool, lab.plan.project.language.mutators()
    in_order = sorted(survivors, key=lambda survivor: survivor.subject.experiment.is_mutant)
    most = max(_FEWEST_TESTS, _MOST_TESTS // max(1, len({survivor.subject.function for survivor in survivors})))
    searches = [search for survivor in in_order if (search := _plan_search(lab, baseline, survivor, most))]
    if not searches or not isinstance(language, VariesTests):
        return {}
    tests = {test: baseline.tests[test].defined_as for search in searches for test in search.tests}
    writer = language.example_writer(plan.project.sources, tests)
    old_code = next((experiment.edits for experiment in plan.experiments if experiment.kind == "revert-all"), ())
    searcher = Searcher(pool, observer, writer, old_code)
    closed: dict[Experiment, Closed] = {}
    with suppress(OutOfTimeError):  # the examples that were found still stand
        searcher.search(searches, Clock(_SHARE * pool.clock.left))
        checks = searcher.lasting(searches)
        gaps = [OpenSurvivor(search.survivor.subject, checks[search.experiment], search.checks) for search in searches]
        closed = proved_fixes(lab, baseline, observer, writer, [gap for gap in gaps if gap.checks])
    return {search.experiment: _found(search, closed.get(search.experiment)) for search in searches}


def _plan_search(lab: Lab, baseline: Baseline, survivor: Observed, most: int) -> Search | None:
    subject, experiment = survivor.subject, survivor.subject.experiment
    tests = [test for test in subject.tests if baseline.tests[test].seconds <= max(_EFFORTS)]
    if not tests:
        return None
    usual = sorted(baseline.tests[test].seconds for test in tests)[len(tests) // 2]
    limit = min(seconds for seconds in _EFFORTS if usual <= seconds)
    tests = [test for test in tests if baseline.tests[test].seconds <= 5 * limit]
    witness = [survivor.proved.test] if survivor.proved and survivor.proved.test in tests else []
    apt = [test for test in subject.apt if test in tests][: most // 2]
    tests = list(dict.fromkeys([*apt[:1], *witness, *apt, *tests[:: 1 + (len(tests) - 1) // (most - len(apt))]]))
    is_inside = all(any(body.contains(span) for body in lab.plan.analysis.bodies) for span in experiment.reach)
    is_watched = subject.is_in_function and is_inside and len(experiment.reach) == 1
    return Search(survivor, tests, _EFFORTS[limit], experiment.reach if is_watched else ())


def _found(search: Search, closed: Closed | None) -> Found:
    found = Found(variations=search.compared)
    if closed:
        found = found._replace(fix=closed.patch, fix_adds=closed.added.adds, fix_test=closed.added.test)
    # Private state that no check could pin may be an address or the like, which any edit moves.
    candidates = [candidate for candidate in search.candidates if closed or not candidate.difference.values.is_hidden]
    if not candidates:
        return found._replace(doubt=_UNPINNED if search.candidates else "")
    pinned = [candidate for candidate in candidates if closed and candidate.check == closed.check]
    best = (pinned or candidates)[0]
    test, call = best.variation.test, best.difference.call
    shown = best.check.shown if best.check else call.function or name_of(test)
    return found._replace(
        example=describe(test, shown, best.difference.values),
        incidental=best.difference.incidental,
        only_crashes=all(one.is_crash for one in candidates if not one.difference.incidental),
    )
