"""Proof by repair: a test aliases its expected value if a snapshot of that value lets it see what it had missed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mutators.edits import overlap
from mutators.model import VALUES_FILE, Edits, NewTest, Repair, Tree
from reviewbot.change.patches import patch
from reviewbot.lab.judge import Judge
from reviewbot.model.evidence import Alias
from reviewbot.model.experiment import Experiment, Outcome
from reviewbot.model.ids import short_id
from reviewbot.runners.protocol import Result, Trial

_MOST_CANDIDATES = 6  # for one test


@dataclass(frozen=True)
class Candidate:
    test: str
    cases: tuple[str, ...]
    repair: Repair
    rank: int


class Prover:
    def __init__(self, judge: Judge, head: Tree, scratch: Path) -> None:
        self.judge, self.baseline, self.head, self.scratch = judge, judge.baseline, head, scratch

    def aliases(self, tests: Sequence[NewTest], tried: Sequence[tuple[Experiment, Outcome]]) -> list[Alias]:
        """One repair of every test is tried at a time, in the same trials."""
        candidates = [
            Candidate(test.id, cases, repair, rank)
            for test in tests
            if (cases := self._green_cases(test))
            for rank, repair in enumerate(test.repairs[:_MOST_CANDIDATES])
        ]
        candidates = [each for each in candidates if each.repair.own_alias or self._let_through(each, tried)]
        self.judge.bench.runner.prepare(
            [edits for each in candidates for edits in (each.repair.edits, self._showing(each))]
        )
        found: dict[str, Alias] = {}
        for rank in range(_MOST_CANDIDATES):
            unproved = [each for each in candidates if each.rank == rank and each.test not in found]
            found.update((alias.test, alias) for alias in self._prove(unproved, tried))
        return [found[test] for test in dict.fromkeys(test.id for test in tests) if test in found]

    def _green_cases(self, test: NewTest) -> tuple[str, ...]:
        cases = self.baseline.usable(self.baseline.cases[test.id])
        return tuple(case for case in cases if self.baseline.tests[case].colour == "green")

    def _let_through(self, candidate: Candidate, tried: Sequence[tuple[Experiment, Outcome]]) -> list[Experiment]:
        cases = set(candidate.cases)
        return [
            experiment
            for experiment, outcome in tried
            if (outcome.name == "survived" or cases <= set(outcome.passed))
            and not cases.isdisjoint(self.baseline.candidates(experiment))
        ]

    def _prove(self, candidates: list[Candidate], tried: Sequence[tuple[Experiment, Outcome]]) -> Iterator[Alias]:
        if not candidates:
            return
        at_head = None if overlap(_edits(candidates)) else self._run(candidates, ())
        if (
            at_head is None
            or at_head.status != "finished"
            or not all(self.baseline.owner(each.test) for each in at_head.failures)
        ):
            for half in (candidates[::2], candidates[1::2]) if len(candidates) > 1 else ():
                yield from self._prove(half, tried)
            return
        red = self._red(candidates, at_head)
        yield from filter(None, (self._hidden_bug(each) for each in red if each.repair.own_alias))
        green = [candidate for candidate in candidates if candidate not in red]
        missed = {candidate.test: self._let_through(candidate, tried) for candidate in green}

        def newly_red(experiment: Experiment) -> list[Candidate]:
            own = [candidate for candidate in green if experiment in missed[candidate.test]]
            return self._red(own, self._run(own, experiment.edits), by_check=True) if own else []

        experiments = [experiment for experiment, _ in tried]
        caught = list(zip(experiments, self.judge.bench.map(newly_red, experiments), strict=True))
        proofs = [(each, [experiment for experiment, own in caught if each in own]) for each in green]
        proved = self.judge.bench.map(lambda proof: self._alias(*proof), [proof for proof in proofs if proof[1]])
        yield from self._passing_whole_suite([pair for pair in proved if pair])

    def _alias(self, candidate: Candidate, experiments: list[Experiment]) -> tuple[Candidate, Alias] | None:
        """Seen once more, with this repair alone."""
        red, values = self._with_values(candidate, experiments[0].edits)
        if not red and not self._red([candidate], self._run([candidate], experiments[0].edits)):
            return None
        repair, ids = candidate.repair, tuple(experiment.id for experiment in experiments)
        fix = patch(self.head, repair.edits)
        return candidate, Alias(
            candidate.test, repair.line, repair.subject, ids, fix, values, repair.at_base, candidate.rank
        )

    def _hidden_bug(self, candidate: Candidate) -> Alias | None:
        red, values = self._with_values(candidate, ())
        repair = candidate.repair
        if not red or not values:  # a copy can be unequal with nothing changed, as for objects compared by identity
            return None
        return Alias(candidate.test, repair.line, repair.subject, (), None, values, repair.at_base, candidate.rank)

    def _passing_whole_suite(self, proved: list[tuple[Candidate, Alias]]) -> Iterator[Alias]:
        if proved and self.judge.whole_suite(_edits([candidate for candidate, _ in proved])).green:
            yield from (alias for _, alias in proved)
        elif len(proved) > 1:
            yield from self._passing_whole_suite(proved[::2])
            yield from self._passing_whole_suite(proved[1::2])

    def _with_values(self, candidate: Candidate, edits: Edits) -> tuple[bool, tuple[str, str] | None]:
        """Whether the repaired test is red, and the first pair of values that the call changed."""
        file = self._values_file(candidate)
        file.write_bytes(b"")
        result = self.judge.bench.run(Trial(self._showing(candidate) + edits, candidate.cases, patient=True))
        red, before = bool(self._red([candidate], result, by_check=True)), None
        for line in file.read_text(errors="replace").splitlines():
            moment, _, value = line.partition("\t")
            if moment == "before":
                before = value
            elif before is not None and value != before:
                return red, (before, value)
        return red, None

    def _showing(self, candidate: Candidate) -> Edits:
        path = self._values_file(candidate).as_posix().encode()
        return tuple(
            replace(edit, text=edit.text.replace(VALUES_FILE, path)) for edit in candidate.repair.showing_values
        )

    def _values_file(self, candidate: Candidate) -> Path:
        return self.scratch / f"values-{short_id(candidate.test, str(candidate.rank))}"

    def _run(self, candidates: list[Candidate], edits: Edits) -> Result:
        cases = self.baseline.usable(case for candidate in candidates for case in candidate.cases)
        return self.judge.bench.run(Trial(_edits(candidates) + edits, cases, keep_going=True, patient=True))

    def _red(self, candidates: list[Candidate], result: Result, by_check: bool = False) -> list[Candidate]:
        owners = self.baseline.owners(each for each in result.failures if each.by_check or not by_check)
        return [candidate for candidate in candidates if not owners.isdisjoint(candidate.cases)]


def _edits(candidates: Sequence[Candidate]) -> Edits:
    return tuple(edit for candidate in candidates for edit in candidate.repair.edits)
