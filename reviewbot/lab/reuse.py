"""Carries single outcomes over a push or a rebase.

An outcome holds while the rest of the tree is the same, and no piece that its tests ran has changed, at head or under
the edit. A killed mutant rests on its killer alone; any other outcome on all the tests that run its lines.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from reviewbot.change.tree import GitTree
from reviewbot.lab import cache
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.evidence import Experiment, Outcome
from reviewbot.lab.pieces import Pieces
from reviewbot.report.model import MISSED
from reviewbot.runners.fingerprint import digest


@dataclass(frozen=True)
class Entry:
    outcome: Outcome
    tests: frozenset[str]
    pieces: frozenset[str]  # digests of those that it rests on
    all_pieces: str  # a confirmation rests on them all, since any test may kill through what another left behind


class Reuse:
    def __init__(self, setting: str, head: GitTree, baseline: Baseline, pieces: Pieces) -> None:
        self.head, self.baseline, self.pieces = head, baseline, pieces
        self._key = digest([setting, sorted(baseline.set_aside), pieces.rest])
        self._entries = cache.load(self._key, dict[str, Entry]) or {}
        self._recalled: dict[str, Entry] = {}

    def recall(self, experiments: Iterable[Experiment]) -> dict[str, Outcome]:
        current = frozenset(self.pieces.digests.values())
        for experiment in experiments if self._entries else ():
            entry = self._entries.get(self._name(experiment))
            if entry and entry.tests == self._tests(experiment, entry.outcome):
                at_head = self._run_at_head(experiment, entry.tests)
                if at_head and at_head <= entry.pieces <= current:
                    self._recalled[experiment.id] = entry
        return {
            key: replace(entry.outcome, confirmed=entry.outcome.confirmed and entry.all_pieces == self.pieces.all)
            for key, entry in self._recalled.items()
        }

    def keep(self, decided: Iterable[tuple[Experiment, Outcome]]) -> None:
        entries = {}
        for experiment, outcome in decided:
            tests, earlier = self._tests(experiment, outcome), self._recalled.get(experiment.id)
            if earlier and replace(earlier.outcome, confirmed=outcome.confirmed) == outcome:
                pieces = earlier.pieces
            elif outcome.ran is not None and (pieces := self._run_at_head(experiment, tests)):
                entered = filter(None, map(self.pieces.entered_at, outcome.ran))
                pieces |= {self.pieces.digests[body] for body in entered}
            else:
                continue
            if outcome.name in MISSED or (outcome.name == "killed" and tests):
                entries[self._name(experiment)] = Entry(replace(outcome, ran=None), tests, pieces, self.pieces.all)
        cache.save(self._key, entries)

    def _tests(self, experiment: Experiment, outcome: Outcome) -> frozenset[str]:
        tests = self.baseline.candidates(experiment)
        if experiment.is_mutant and outcome.killers:
            return tests & self.baseline.owners(outcome.killers)
        return tests | self.baseline.new if experiment.kind == "revert-all" else tests

    def _run_at_head(self, experiment: Experiment, tests: frozenset[str]) -> frozenset[str]:
        """The digests of its own pieces, and of those that these tests run. Empty if that is not all that matters."""
        baseline, digests = self.baseline, self.pieces.digests
        own = [body for body in digests if any(body.contains(span) for span in experiment.reach)]
        if not own or not baseline.is_exact(experiment.reach) or not tests.isdisjoint(baseline.needy | baseline.unseen):
            return frozenset()
        run = [body for body in digests if not tests.isdisjoint(baseline.survey.reached[body])]
        return frozenset(digests[body] for body in (*own, *run))

    def _name(self, experiment: Experiment) -> str:
        edits = [
            (edit.path, (self.head.read(edit.path) or b"")[edit.start : edit.end], edit.text)
            for edit in experiment.edits
        ]
        return digest([experiment.id, edits])
