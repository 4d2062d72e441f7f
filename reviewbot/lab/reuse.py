"""Carries single outcomes from one push to the next.

A change's files are cut into the bodies of functions, and the rest. An outcome holds while the rest of the repository
is the same, the same tests run its lines, and no body that those tests ran has changed, at head or under the edit.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from mutators.model import Lines
from reviewbot.change.tree import GitTree
from reviewbot.lab import cache
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.evidence import Experiment, Outcome
from reviewbot.runners.fingerprint import digest


@dataclass(frozen=True)
class Entry:
    outcome: Outcome
    bodies: frozenset[str]  # digests of those that it rests on
    tests: str  # a digest of every new test, since any of them may kill through what another left behind


class Reuse:
    def __init__(
        self, setting: str, head: GitTree, baseline: Baseline, bodies: Sequence[Lines], test_bodies: Sequence[Lines]
    ) -> None:
        self.head, self.baseline = head, baseline
        # What runs outside any one test may affect them all, so it counts with the rest.
        separate = sorted({body for body in (*bodies, *test_bodies) if baseline.is_exact([body])})
        self.digests: dict[Lines, str] = {}
        rest: dict[str, object] = {path: about.split()[::2] for path, about in head.entries().items()}
        for path in {body.path for body in separate}:
            lines: list[bytes | None] = [*(head.read(path) or b"").split(b"\n")]
            for index, body in reversed(list(enumerate(body for body in separate if body.path == path))):
                self.digests[body] = digest([path, index, lines[body.first - 1 : body.last]])
                lines[body.first - 1 : body.last] = [None]
            rest[path] = lines
        self._tests = digest(self.digests.get(body) for body in test_bodies)
        self._key = digest([setting, sorted(baseline.set_aside), sorted(baseline.new), *rest.items()])
        self._entries = cache.load(self._key, dict[str, Entry]) or {}

    def recall(self, experiments: Iterable[Experiment]) -> dict[str, Outcome]:
        current, found = frozenset(self.digests.values()), {}
        for experiment in experiments if self._entries else ():
            entry = self._entries.get(self._name(experiment))
            if entry and entry.bodies <= current and self.baseline.is_exact(experiment.reach):
                found[experiment.id] = replace(
                    entry.outcome, confirmed=entry.outcome.confirmed and entry.tests == self._tests
                )
        return found

    def keep(self, decided: Iterable[tuple[Experiment, Outcome]]) -> None:
        entries = {}
        for experiment, outcome in decided:
            name = self._name(experiment)
            if bodies := self._rests_on(experiment, outcome):
                entries[name] = Entry(replace(outcome, ran=None), bodies, self._tests)
            elif name in self._entries and replace(self._entries[name].outcome, confirmed=outcome.confirmed) == outcome:
                entries[name] = self._entries[name]
        cache.save(self._key, entries)

    def _rests_on(self, experiment: Experiment, outcome: Outcome) -> frozenset[str]:
        """Empty for an outcome that must not be reused."""
        baseline = self.baseline
        own = [body for body in self.digests if any(body.contains(span) for span in experiment.reach)]
        if outcome.ran is None or outcome.name not in ("killed", "survived", "uncovered") or not own:
            return frozenset()
        tests = baseline.candidates(experiment)
        if experiment.is_mutant and outcome.killers:
            tests = frozenset(filter(None, (baseline.owner(killer.test) for killer in outcome.killers)))
        if not baseline.is_exact(experiment.reach) or not tests.isdisjoint(baseline.needy | baseline.unseen):
            return frozenset()
        at_head = [body for body in self.digests if not tests.isdisjoint(baseline.survey.reached[body])]
        entered = (self._body_after(start) for start in outcome.ran)
        return frozenset(self.digests[body] for body in (*own, *at_head, *entered) if body)

    def _body_after(self, start: Lines) -> Lines | None:
        return min(
            (body for body in self.digests if body.path == start.path and body.last >= start.first), default=None
        )

    def _name(self, experiment: Experiment) -> str:
        edits = [
            (edit.path, (self.head.read(edit.path) or b"")[edit.start : edit.end], edit.text)
            for edit in experiment.edits
        ]
        return digest([experiment.id, edits, sorted(self.baseline.candidates(experiment))])
