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
from reviewbot.model.evidence import Alias
from reviewbot.model.experiment import Experiment, Run
from reviewbot.model.ids import TestId, short_id
from reviewbot.runners.scenario import Result, SomeTests, WholeSuite

_MOST_REPAIRS = 6  # for one test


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


def prove_aliases(pool: Pool, baseline: Baseline, plan: Plan, runs: Sequence[Run], scratch: Path) -> tuple[Alias, ...]:
    """Try the first repair of every test in the same runs, then the second of those still unproved, and so on."""
    candidates = [repaired for test in plan.new_tests for repaired in _repairs_of(test, baseline, runs, scratch)]
    pool.prepare([edits for repaired in candidates for edits in (repaired.repair.edits, repaired.showing_values)])
    found: dict[TestId, Alias] = {}
    for rank in range(_MOST_REPAIRS):
        unproved = [repaired for repaired in candidates if repaired.rank == rank and repaired.test not in found]
        aliases = bisect(unproved, partial(_prove_together, pool, baseline, plan.head))
        found.update((alias.test, alias) for alias in aliases)
    return tuple(found[test] for test in baseline.cases if test in found)


def _repairs_of(test: NewTest, baseline: Baseline, runs: Sequence[Run], scratch: Path) -> list[RepairedTest]:
    """Return the repairs of a test that have something to prove."""
    cases = baseline.usable(baseline.green.intersection(baseline.cases[test.id]))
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
        if repair.own_alias or let_through
    ]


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
    ids = tuple(experiment.id for experiment in killed)
    return repaired, replace(_alias(repaired, values), experiments=ids, fix=patch(head, repaired.repair.edits))


def _hidden_bug(pool: Pool, baseline: Baseline, repaired: RepairedTest) -> Alias | None:
    is_red, values = _run_showing_values(pool, baseline, repaired, ())
    # A copy can be unequal with nothing changed, as for objects that are compared by identity.
    return _alias(repaired, values) if is_red and values else None


def _alias(repaired: RepairedTest, values: tuple[str, str] | None) -> Alias:
    repair = repaired.repair
    return Alias(repaired.test, repair.line, repair.subject, (), None, values, repair.at_base, repaired.rank)


def _unless_the_suite_breaks(
    pool: Pool, baseline: Baseline, proofs: list[tuple[RepairedTest, Alias]]
) -> list[Alias] | None:
    scenario = WholeSuite(_edits_of([repaired for repaired, _ in proofs]), set_aside=baseline.set_aside)
    return [alias for _, alias in proofs] if pool.run(scenario).green else None


def _run_showing_values(
    pool: Pool, baseline: Baseline, repaired: RepairedTest, edits: Edits
) -> tuple[bool, tuple[str, str] | None]:
    """Return whether a check of the repaired test fails, and the first pair of values that the call changed."""
    repaired.values_file.write_bytes(b"")
    result = pool.run(SomeTests(repaired.showing_values + edits, repaired.cases, patient=True))
    is_red, before = bool(_red_in(result, baseline, [repaired], by_check=True)), None
    for line in repaired.values_file.read_text(errors="replace").splitlines():
        moment, _, value = line.partition("\t")
        if moment == "before":
            before = value
        elif before is not None and value != before:
            return is_red, (before, value)
    return is_red, None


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
