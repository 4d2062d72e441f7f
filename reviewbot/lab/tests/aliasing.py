"""Proof by repair: a test aliases its expected value if a snapshot of that value lets it see what it had missed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from mutators.edits import overlap
from mutators.model import VALUES_FILE, Edits, NewTest, Repair, Tree
from reviewbot.change.patches import patch
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.bisection import bisect
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.tests.sample import sample_for, trace_tests, words_at
from reviewbot.model.evidence import Alias
from reviewbot.model.experiment import Experiment, Run
from reviewbot.model.ids import TestId, short_id
from reviewbot.runners.scenario import Result, SomeTests, WholeSuite

_MOST_REPAIRS = 6  # for one test
_MOST_SAMPLED_TESTS = 10
_MUTANTS_OF_A_TEST = 16
_MOST_COPIES, _MOST_PAIRS = 12, 4

BeforeAndAfter = tuple[str, str]  # the subject before the call, and at the check


@dataclass(frozen=True)
class RepairedTest:
    """This is a new test with one of the repairs that its mutators suggest."""

    test: TestId
    cases: tuple[TestId, ...]
    repair: Repair
    rank: int
    let_through: tuple[Experiment, ...]  # the experiments that the test runs and stays green under, unrepaired
    values_file: Path  # where `showing_values` writes the subject, before the call and at the check

    @property
    def showing_values(self) -> Edits:
        path = self.values_file.as_posix().encode()
        return tuple(replace(edit, text=edit.text.replace(VALUES_FILE, path)) for edit in self.repair.showing_values)


@dataclass(frozen=True)
class Aliases:
    found: tuple[Alias, ...] = ()
    sampled: tuple[Experiment, ...] = ()  # the mutants beyond the plan that they name


def prove_aliases(pool: Pool, baseline: Baseline, plan: Plan, runs: Sequence[Run], scratch: Path) -> Aliases:
    """Try the repairs on the planned experiments. Where that proves nothing, look for shared objects at run time."""
    candidates = [repaired for test in plan.new_tests for repaired in _repairs_of(test, baseline, runs, scratch)]
    pool.prepare([edits for repaired in candidates for edits in (repaired.repair.edits, repaired.showing_values)])
    promising = [repaired for repaired in candidates if repaired.repair.own_alias or repaired.let_through]
    found = _prove_in_turn(pool, baseline, plan, promising)
    unproved = [repaired for repaired in candidates if repaired.test not in found] if plan.leads else []
    shared = [pair for turn in _turns(unproved) for pair in bisect(turn, partial(_compare_one_object, pool, baseline))]
    sampled = _with_sampled_mutants(pool, baseline, plan, [repaired for repaired, _ in shared])
    guarded = [repaired for repaired in unproved if not any(repaired.test == other.test for other, _ in shared)]
    sampled += _with_a_copy_dropped(pool, baseline, plan, runs, guarded)
    by_sample = _prove_in_turn(pool, baseline, plan, sampled)
    found |= by_sample
    for repaired, values in shared:
        if values and not repaired.repair.at_base:  # a mere suspicion of an old check is not worth raising
            found.setdefault(repaired.test, replace(_alias(repaired, values), is_proved=False))
    named = {key for alias in by_sample.values() for key in alias.experiments}
    mutants = {mutant.id: mutant for repaired in sampled for mutant in repaired.let_through if mutant.id in named}
    return Aliases(tuple(found[test] for test in baseline.cases if test in found), tuple(mutants.values()))


def _repairs_of(test: NewTest, baseline: Baseline, runs: Sequence[Run], scratch: Path) -> list[RepairedTest]:
    cases = baseline.green_cases(test.id)
    if not cases or not test.repairs:
        return []
    let_through = tuple(
        run.experiment
        for run in runs
        if (run.outcome.name == "survived" or set(cases) <= set(run.outcome.passed))
        and not baseline.candidates(run.experiment).isdisjoint(cases)
    )
    return [
        RepairedTest(test.id, cases, repair, rank, let_through, scratch / f"values-{short_id(test.id, str(rank))}")
        for rank, repair in enumerate(test.repairs[:_MOST_REPAIRS])
    ]


def _turns(candidates: Sequence[RepairedTest]) -> list[list[RepairedTest]]:
    """Group the first repair of every test, then the second, and so on. Those of one group can share runs."""
    return [[repaired for repaired in candidates if repaired.rank == rank] for rank in range(_MOST_REPAIRS)]


def _prove_in_turn(pool: Pool, baseline: Baseline, plan: Plan, candidates: list[RepairedTest]) -> dict[TestId, Alias]:
    found: dict[TestId, Alias] = {}
    for turn in _turns(candidates):
        unproved = [repaired for repaired in turn if repaired.test not in found]
        aliases = bisect(unproved, partial(_prove_together, pool, baseline, plan.head))
        found.update((alias.test, alias) for alias in aliases)
    return found


def _compare_one_object(
    pool: Pool, baseline: Baseline, candidates: list[RepairedTest], under: Edits = ()
) -> list[tuple[RepairedTest, BeforeAndAfter | None]] | None:
    """Return those whose check has one object on both sides, each with the values that the call changed."""
    edits = under + tuple(edit for repaired in candidates for edit in repaired.showing_values)
    if overlap(edits):
        return None
    for repaired in candidates:
        repaired.values_file.write_bytes(b"")
    cases = baseline.usable(case for repaired in candidates for case in repaired.cases)
    result = pool.run(SomeTests(edits, cases, keep_going=True, patient=True))
    if result.status != "finished" or not all(baseline.owner(failure.test) for failure in result.failures):
        return None
    shown = [(repaired, _read_values(repaired)) for repaired in candidates]
    return [
        (repaired, values if is_same else None)
        for repaired, (values, is_same) in shown
        if is_same or repaired.repair.own_alias
    ]


def _with_sampled_mutants(
    pool: Pool, baseline: Baseline, plan: Plan, candidates: list[RepairedTest]
) -> list[RepairedTest]:
    """Give each repair the sampled mutants that its test lets through, such as a wrong value stored in the object."""
    tests = [test for test in plan.new_tests if any(repaired.test == test.id for repaired in candidates)][
        :_MOST_SAMPLED_TESTS
    ]
    words = {test.id: words_at(plan.head.read(test.lines.path), test.lines) for test in tests}
    # An emptied body writes nothing, so no snapshot can tell more than the object itself.
    samples = {
        test: [mutant for mutant in sample if mutant.form != "body"][:_MUTANTS_OF_A_TEST]
        for test, sample in sample_for(plan, trace_tests(pool, baseline, tests), words).items()
    }
    pool.prepare([mutant.edits for sample in samples.values() for mutant in sample])
    let_through = {}
    for test, sample in samples.items():
        cases = baseline.green_cases(test)
        results = pool.map(pool.run, [SomeTests(mutant.edits, cases) for mutant in sample])
        let_through[test] = tuple(mutant for mutant, result in zip(sample, results, strict=True) if result.green)
    return [
        replace(repaired, let_through=let_through[repaired.test])
        for repaired in candidates
        if let_through.get(repaired.test)
    ]


def _with_a_copy_dropped(
    pool: Pool, baseline: Baseline, plan: Plan, runs: Sequence[Run], candidates: list[RepairedTest]
) -> list[RepairedTest]:
    """Give each repair the pairs of edits that its test lets through: a copy dropped, and a mutant that it had killed.

    Where the code copies its argument, the test's two sides become one object only once that copy goes.
    """
    killed = [run.experiment for run in runs if run.experiment.is_mutant and run.caught]
    copies = [run.experiment for run in runs if run.experiment.form == "call" and (run.caught or run.missed)]
    pairs: dict[RepairedTest, list[Experiment]] = {}
    for copy in copies[:_MOST_COPIES] if candidates else ():
        running = [repaired for repaired in candidates if not baseline.covering(copy.reach).isdisjoint(repaired.cases)]
        compare = partial(_compare_one_object, pool, baseline, under=copy.edits)
        for repaired, _ in (pair for turn in _turns(running) for pair in bisect(turn, compare)):
            others = [other for other in killed if other.place == copy.place and not overlap(other.edits + copy.edits)]
            for other in others[:_MOST_PAIRS]:
                is_killed_alone = not pool.run(SomeTests(other.edits, repaired.cases)).green
                if is_killed_alone and pool.run(SomeTests(copy.edits + other.edits, repaired.cases)).green:
                    pairs.setdefault(repaired, []).append(_both(plan.head, copy, other))
                    break
    return [replace(repaired, let_through=tuple(let_through)) for repaired, let_through in pairs.items()]


def _both(head: Tree, first: Experiment, second: Experiment) -> Experiment:
    edits = first.edits + second.edits
    return replace(
        first,
        id=short_id("sample", first.id, second.id),
        action=f"{first.action} and {second.action}",
        reach=first.reach + second.reach,
        edits=edits,
        patch=patch(head, edits),
        sampled=True,
    )


def _prove_together(pool: Pool, baseline: Baseline, head: Tree, candidates: list[RepairedTest]) -> list[Alias] | None:
    """Return the aliases that these repairs prove, or None if they cannot share a run."""
    if overlap(_edits_of(candidates)):
        return None
    at_head = _run(pool, baseline, candidates)
    if at_head.status != "finished" or not all(baseline.owner(failure.test) for failure in at_head.failures):
        return None
    red = _red_in(at_head, baseline, candidates)
    hidden_bugs = [_hidden_bug(pool, baseline, repaired) for repaired in red if repaired.repair.own_alias]
    green = [repaired for repaired in candidates if repaired not in red]
    proofs = pool.map(lambda pair: _prove_alone(pool, baseline, head, *pair), _new_kills(pool, baseline, green))
    proved = bisect([proof for proof in proofs if proof], partial(_unless_the_suite_breaks, pool, baseline))
    return [alias for alias in hidden_bugs if alias] + proved


def _new_kills(
    pool: Pool, baseline: Baseline, candidates: list[RepairedTest]
) -> list[tuple[RepairedTest, list[Experiment]]]:
    """Return each repaired test that now fails a check under experiments that it had let through, with those."""

    def killers_of(experiment: Experiment) -> list[RepairedTest]:
        own = [repaired for repaired in candidates if experiment in repaired.let_through]
        return _red_in(_run(pool, baseline, own, experiment.edits), baseline, own, by_check=True)

    experiments = list(dict.fromkeys(experiment for repaired in candidates for experiment in repaired.let_through))
    killers = dict(zip(experiments, pool.map(killers_of, experiments), strict=True))
    kills = []
    for repaired in candidates:
        if killed := [experiment for experiment in repaired.let_through if repaired in killers[experiment]]:
            kills.append((repaired, killed))
    return kills


def _prove_alone(
    pool: Pool, baseline: Baseline, head: Tree, repaired: RepairedTest, killed: list[Experiment]
) -> tuple[RepairedTest, Alias] | None:
    """See the first kill once more, with no other test repaired."""
    edits = killed[0].edits
    is_red, values = _run_showing_values(pool, baseline, repaired, edits)
    if not is_red and not _red_in(_run(pool, baseline, [repaired], edits), baseline, [repaired]):
        return None
    named = killed[:1] if killed[0].sampled else killed  # each sampled mutant costs a run of the suite
    ids = tuple(experiment.id for experiment in named)
    return repaired, replace(_alias(repaired, values), experiments=ids, fix=patch(head, repaired.repair.edits))


def _hidden_bug(pool: Pool, baseline: Baseline, repaired: RepairedTest) -> Alias | None:
    is_red, values = _run_showing_values(pool, baseline, repaired, ())
    # A copy can be unequal with nothing changed, as for objects that are compared by identity.
    return _alias(repaired, values) if is_red and values else None


def _alias(repaired: RepairedTest, values: BeforeAndAfter | None) -> Alias:
    repair = repaired.repair
    return Alias(repaired.test, repair.line, repair.subject, (), None, values, repair.at_base, repaired.rank)


def _unless_the_suite_breaks(
    pool: Pool, baseline: Baseline, proofs: list[tuple[RepairedTest, Alias]]
) -> list[Alias] | None:
    scenario = WholeSuite(_edits_of([repaired for repaired, _ in proofs]), set_aside=baseline.set_aside)
    return [alias for _, alias in proofs] if pool.run(scenario).green else None


def _run_showing_values(
    pool: Pool, baseline: Baseline, repaired: RepairedTest, edits: Edits
) -> tuple[bool, BeforeAndAfter | None]:
    """Return whether a check of the repaired test fails, and the first pair of values that the call changed."""
    repaired.values_file.write_bytes(b"")
    result = pool.run(SomeTests(repaired.showing_values + edits, repaired.cases, patient=True))
    return bool(_red_in(result, baseline, [repaired], by_check=True)), _read_values(repaired)[0]


def _read_values(repaired: RepairedTest) -> tuple[BeforeAndAfter | None, bool]:
    """Return the first pair of values that the call changed, and whether the check had one object on both sides."""
    before, changed, is_same = None, None, False
    for line in repaired.values_file.read_text(errors="replace").splitlines():
        moment, _, value = line.partition("\t")
        if moment == "before":
            before = value
        elif moment == "same":
            is_same = True
        elif before is not None and value != before:
            changed = changed or (before, value)
    return changed, is_same


def _run(pool: Pool, baseline: Baseline, candidates: list[RepairedTest], edits: Edits = ()) -> Result:
    cases = baseline.usable(case for repaired in candidates for case in repaired.cases)
    return pool.run(SomeTests(_edits_of(candidates) + edits, cases, keep_going=True, patient=True))


def _red_in(
    result: Result, baseline: Baseline, candidates: list[RepairedTest], by_check: bool = False
) -> list[RepairedTest]:
    red = baseline.owners(failure for failure in result.failures if failure.by_check or not by_check)
    return [repaired for repaired in candidates if not red.isdisjoint(repaired.cases)]


def _edits_of(candidates: Sequence[RepairedTest]) -> Edits:
    return tuple(edit for repaired in candidates for edit in repaired.repair.edits)
