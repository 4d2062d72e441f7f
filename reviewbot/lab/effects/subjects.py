"""Chooses the tests through which each survivor is observed."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from mutators.model import Lines
from mutators.turns import in_turn
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.effects.compare import CallDifference
from reviewbot.lab.mentions import by_rarity, texts_of
from reviewbot.lab.order import spread
from reviewbot.lab.plan import Plan
from reviewbot.model.experiment import Experiment, Place, Run
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.observing import Observation


class Allowance(NamedTuple):
    """The seconds are ample for ordinary tests, so that a finding's words do not vary with the machine's load."""

    tests: int
    seconds: float  # at head
    slowest: float  # if no test fits, the quickest is taken as long as it needs no more than this


_FOR_A_REVERT = Allowance(24, 1.0, 60.0)  # its witness decides a verdict
_FOR_A_MUTANT = Allowance(12, 0.3, 5.0)
_OF_A_NEIGHBOUR, _MOST_NEIGHBOURS = Allowance(3, 0.1, 0.5), 4
_FOR_ALL_MUTANTS, _FEWEST_TESTS = 180, 3
_MOST_GUESSES = 9
_TERM = re.compile(r"""["']([^"'\s]{2,})["']|(\w{4,})""")

Texts = Mapping[TestId, str]  # by definition, in folded case


@dataclass(frozen=True)
class Subject:
    """This is a survivor with the tests through which it is observed."""

    experiment: Experiment
    lines: Lines
    tests: tuple[TestId, ...]  # some of those that run it, or else its function
    candidates: tuple[TestId, ...]  # all of those
    is_run: bool
    is_in_function: bool  # and not in a constant, a class attribute, a decorator or a default
    fixed_with: Hashable  # the survivors that may share a finding share one patch, as do those of nested functions
    apt: Sequence[TestId] = ()  # those of `tests` whose text has most in common with the edited lines
    is_never_called: bool = False  # its function is new and no test runs it, so `tests` are those of its neighbours

    @property
    def function(self) -> Place:
        return self.lines.path, self.experiment.function

    @property
    def observed(self) -> Place:
        """Return its function, or the top level of its file for an edit that is in none."""
        return self.function if self.is_in_function else (self.lines.path, "")

    @property
    def watched(self) -> set[Place]:
        return {self.function, self.observed}


@dataclass(frozen=True)
class ProvedDifference:
    test: TestId
    difference: CallDifference


@dataclass(frozen=True)
class Observed:
    """This is a survivor after its tests were observed, as the search for examples and fixes gets it."""

    subject: Subject
    at_head: Mapping[TestId, Observation]  # of its `tests`, if it is run
    proved: ProvedDifference | None = None  # the most telling one; it may be inner or incidental
    is_one_sided: bool = False
    calls: int = 0
    reason: str = ""  # why, with no difference, it cannot be said to do the same


def subjects_of(runs: Sequence[Run], plan: Plan, baseline: Baseline) -> list[Subject]:
    """Where many mutants survive, each gets fewer tests."""
    share = _FOR_ALL_MUTANTS // max(1, sum(run.experiment.is_mutant for run in runs))
    for_a_mutant = _FOR_A_MUTANT._replace(tests=max(_FEWEST_TESTS, min(_FOR_A_MUTANT.tests, share)))

    @cache
    def texts() -> Texts:
        definitions = {test.defined_as for test in baseline.survey.tests}
        return {test: text.casefold() for test, text in texts_of(plan.head, definitions).items()}

    subjects = [
        _subject(run, plan, baseline, for_a_mutant if run.experiment.is_mutant else _FOR_A_REVERT, texts)
        for run in runs
    ]
    loose = {key: subject.fixed_with for subject in subjects for key in subject.experiment.sites}
    return [_with_its_site(subject, plan, loose) for subject in subjects]


def _with_its_site(subject: Subject, plan: Plan, loose: Mapping[str, Hashable]) -> Subject:
    """Have a survivor in an addition that only loose sites reach fixed with the first of those."""
    for addition in plan.analysis.additions:
        is_behind_loose_sites = addition.only_through and loose.keys() >= set(addition.only_through)
        if is_behind_loose_sites and addition.lines.contains(subject.lines):
            return replace(subject, fixed_with=loose[addition.only_through[0]])
    return subject


def _subject(run: Run, plan: Plan, baseline: Baseline, allowance: Allowance, texts: Callable[[], Texts]) -> Subject:
    experiment, is_run, analysis = run.experiment, run.outcome.name == "survived", plan.analysis
    assert experiment.lines
    functions = [body for body in analysis.bodies if body.overlaps(experiment.lines)]
    covering = baseline.candidates(experiment) if is_run else baseline.covering(functions)
    if is_run and not (covering and functions):  # a constant is run by an import, and any test may use it
        covering = baseline.green
    candidates = baseline.usable(baseline.green & covering)
    users = () if functions else baseline.usable(baseline.green & baseline.covering(_users(plan, experiment.reach[0])))
    is_new = any(addition.body and addition.body.overlaps(experiment.lines) for addition in analysis.additions)
    is_never_called = is_new and not is_run and not covering
    nearby = _of_neighbours(plan, baseline, experiment.lines) if is_never_called else ()
    if not (functions or users):  # as for a version number: any test is a guess, and each run needs a new import
        allowance = allowance._replace(tests=min(allowance.tests, _MOST_GUESSES))
    among = users or candidates or nearby
    has_a_choice = min(len(among), allowance.tests) > _FEWEST_TESTS  # with so few, mutants share their runs at head
    apt = _apt(plan, baseline, experiment.lines, among, texts())[: allowance.tests // 3] if has_a_choice else []
    tests = _sample(baseline, among, allowance, apt)
    fixed_with = (experiment.lines.path, "*") if is_never_called else next(iter(functions), experiment.place)
    apt = [test for test in apt if test in tests]
    return Subject(
        experiment, experiment.lines, tests, candidates, is_run, bool(functions), fixed_with, apt, is_never_called
    )


def _of_neighbours(plan: Plan, baseline: Baseline, lines: Lines) -> tuple[TestId, ...]:
    """Return a few tests of each of the nearest functions in its file, or any test if none of them has one."""
    bodies = [body for body in plan.analysis.bodies if body.path == lines.path]
    nearest = sorted(bodies, key=lambda body: max(body.first - lines.last, lines.first - body.last))
    covering = filter(None, (baseline.usable(baseline.green & baseline.covering([body])) for body in nearest))
    chosen = [_sample(baseline, tests, _OF_A_NEIGHBOUR) for tests in islice(covering, _MOST_NEIGHBOURS)]
    return tuple(chain.from_iterable(chosen)) or baseline.usable(baseline.green)


def _users(plan: Plan, edited: Lines) -> list[Lines]:
    """Return the functions of its file that name what an assignment outside every function defines."""
    lines = (plan.head.read(edited.path) or b"").splitlines()
    # An entry of a table stands some lines below the table's name.
    above = (re.match(rb"\s*(?:\w+ +)?(\w+)\b[^=(]*=", line) for line in reversed(lines[: edited.first]))
    if not (defined := next(filter(None, above), None)):
        return []
    bodies = [body for body in plan.analysis.bodies if body.path == edited.path]
    return [body for body in bodies if defined[1] in re.findall(rb"\w+", b" ".join(lines[body.first - 1 : body.last]))]


def _apt(plan: Plan, baseline: Baseline, edited: Lines, tests: Sequence[TestId], texts: Texts) -> list[TestId]:
    """Return a case of each test that mentions a word or a string of the edited lines, the rarest mentions first."""
    lines = (plan.head.read(edited.path) or b"").decode(errors="replace").splitlines()[edited.first - 1 : edited.last]
    terms = {term.casefold() for found in _TERM.findall("\n".join(lines)) for term in found if term}
    cases = {baseline.tests[test].defined_as: test for test in reversed(tests)}
    weights = by_rarity({case: set(filter(texts[own].__contains__, terms)) for own, case in cases.items()})
    return sorted(filter(weights.get, reversed(cases.values())), key=lambda test: -weights[test])


def _sample(
    baseline: Baseline, tests: Collection[TestId], allowance: Allowance, first: Sequence[TestId] = ()
) -> tuple[TestId, ...]:
    """Take tests from each file and definition in turn, the new ones first, and from all over their parameters."""
    by_file: dict[str, list[TestId]] = {}
    for test in tests:
        by_file.setdefault(file_of(test), []).append(test)
    by_definition: dict[TestId, list[TestId]] = {}
    for test in sorted(in_turn(*by_file.values()), key=lambda test: test not in baseline.new):
        by_definition.setdefault(baseline.tests[test].defined_as, []).append(test)
    chosen: list[TestId] = []
    seconds_left = allowance.seconds
    for test in dict.fromkeys(in_turn(in_turn(*map(spread, by_definition.values())), first)):
        if len(chosen) < allowance.tests and baseline.tests[test].seconds <= seconds_left:
            chosen.append(test)
            seconds_left -= baseline.tests[test].seconds
    if tests and not chosen:
        quickest = min(tests, key=lambda test: baseline.tests[test].seconds)
        chosen = [quickest] if baseline.tests[quickest].seconds <= allowance.slowest else []
    return baseline.usable(chosen)
