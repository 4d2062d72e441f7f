"""Searches for an example by varying the tests that run a survivor's function."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from mutators.examples import Difference, ExampleWriter, NewCheck, Start, Target, Variation
from mutators.model import Edits, Lines
from mutators.turns import in_turn
from reviewbot.lab.effects.compare import CallDifference, blaming, compare, in_both
from reviewbot.lab.effects.subjects import Observed
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Experiment, Place
from reviewbot.model.ids import TestId
from reviewbot.runners.clock import Clock
from reviewbot.runners.observing import Observation, Observer

Observations = Mapping[Variation, Observation]

_ROUNDS = (120, 220, 360)  # the variations that each round may make for one function
_ENOUGH = {"revert": 340, "term": 220, "operator": 70}  # variations under one edit, after which no round begins
_FUNCTIONS_IN_FULL = 4  # more than this many share the variations of so many
_FEWEST_FOR_A_SURVIVOR, _FEWEST = 18, 4
# Work is counted in calls and not in seconds, so that a review finds the same examples on any machine.
_USUAL_WORK, _WORK_OF_A_START = 2500, 250
_WORK_OF_REVERTS, _WORK_OF_MUTANTS = 2500, 6000  # of one variation of each; past this, they all get fewer
_BATCH = 240
_MOST_NEW_STARTS, _MOST_COMPARED, _MOST_CANDIDATES = 12, 40, 6


@dataclass(frozen=True)
class Candidate:
    """A candidate is a difference on one variation, with the runs that it rests on."""

    variation: Variation
    difference: CallDifference
    check: NewCheck | None
    heads: tuple[Observation, ...]
    altered: Observation

    @property
    def is_crash(self) -> bool:
        return self.altered.crashed and self.difference.values.altered.kind == "raised"

    @property
    def rank(self) -> tuple[bool, float]:
        return self.difference.incidental is not None, self.check.cost if self.check else float("inf")


@dataclass(eq=False)
class Search:
    """This is the search for one survivor, as far as it has come."""

    survivor: Observed
    tests: Sequence[TestId]
    effort: float  # the share of the usual number of variations that it gets
    reach: Sequence[Lines]  # a variation that runs none of these lines cannot show the edit; none if that is not known
    tried: set[Variation] = field(default_factory=set)
    compared: int = 0
    candidates: list[Candidate] = field(default_factory=list)  # those that were repeated, the best first
    checks: set[NewCheck] = field(default_factory=set)  # all that seemed to catch the edit

    @property
    def experiment(self) -> Experiment:
        return self.survivor.subject.experiment

    @property
    def function(self) -> Place:
        return self.survivor.subject.function

    def is_witness(self, variation: Variation) -> bool:
        return bool(self.survivor.proved and variation == Variation(self.survivor.proved.test))

    def size(self, number: int) -> int:
        """An edit outside every function needs a new import for each run, so it gets one large round."""
        return max(_FEWEST, int(self.effort * _ROUNDS[number if self.survivor.subject.is_in_function else -1]))

    def wants_round(self, number: int) -> bool:
        """Go on until there is a difference that counts and can be pinned, and once more if that one is private."""
        if self.effort * _ROUNDS[0] < 1 and not self.survivor.proved:  # its tests are too heavy for its share
            return False
        if number and not self.survivor.subject.is_in_function:
            return False
        if (best := self.candidates[0] if self.candidates else None) and best.check and not best.difference.incidental:
            return best.difference.values.is_hidden and number < 2
        if best and best.difference.incidental and number >= 2:  # two rounds have shown what it changes
            return False
        kind = self.experiment.kind
        return self.compared < self.effort * _ENOUGH[kind] and (kind != "operator" or number < 2)


class Searcher:
    def __init__(self, pool: Pool, observer: Observer, writer: ExampleWriter, old_code: Edits) -> None:
        """`old_code` puts every site back."""
        self._pool, self._observer, self._writer, self._old_code = pool, observer, writer, old_code
        self._rewritten = writer.rewritten
        self._at_head: dict[Variation, Observation] = {}
        self._asked: set[Variation] = set()
        self._made: defaultdict[Place, dict[Variation, None]] = defaultdict(dict)

    def search(self, searches: Sequence[Search], clock: Clock) -> None:
        """Go on for as many rounds as it takes, or until the clock runs out."""
        at_head = Clock(clock.left / 2)  # or no time might be left to try what has been made
        self._run_at_head((Variation(test) for search in searches for test in search.tests), at_head)
        self._share_out([search for search in searches if not search.experiment.is_mutant], _WORK_OF_REVERTS)
        self._share_out([search for search in searches if search.experiment.is_mutant], _WORK_OF_MUTANTS)
        for number in range(len(_ROUNDS)):
            by_function: defaultdict[Place, list[Search]] = defaultdict(list)
            for search in searches:
                if search.wants_round(number):
                    by_function[search.function].append(search)
            for function, own in by_function.items():
                share = min(1, _FUNCTIONS_IN_FULL / len(by_function)) / len(own)
                for search in own if at_head.left > 0 else ():
                    limit = int(max(search.size(number) * share, search.effort * _FEWEST_FOR_A_SURVIVOR, _FEWEST))
                    self._made[function] |= dict.fromkeys(self._variations(search, limit))
            self._run_at_head(chain.from_iterable(self._made.values()), at_head)
            going_on = [search for search in searches if search in by_function.get(search.function, ())]
            self._try_all(clock, {search: self._chosen(number, search) for search in going_on})
        # An input that shows a mutant may well show the revert of the site that brought its code in.
        examples = dict.fromkeys(search.candidates[0].variation for search in searches if search.candidates)
        reverts = [search for search in searches if not (search.experiment.is_mutant or search.candidates)]
        untried = {search: [one for one in examples if one not in search.tried] for search in reverts}
        self._try_all(clock, {search: [one for one in own if one in self._at_head] for search, own in untried.items()})

    def _try_all(self, clock: Clock, chosen: Mapping[Search, Sequence[Variation]]) -> None:
        self._pool.map(lambda search: self._try(clock, search, chosen[search]), list(chosen))

    def lasting(self, searches: Sequence[Search]) -> dict[Experiment, list[NewCheck]]:
        """Return the checks, the best first, whose expected value stays the same in other surroundings."""
        variations = [candidate.variation for search in searches for candidate in search.candidates if candidate.check]
        elsewhere = self._vary(variations, elsewhere=True)
        checks: dict[Experiment, list[NewCheck]] = {}
        for search in searches:
            found = []
            for candidate in search.candidates:
                if (other := elsewhere.get(candidate.variation)) and not candidate.difference.incidental:
                    heads = (*candidate.heads, other)
                    for difference in in_both([candidate.difference], _differences(search, heads, candidate.altered)):
                        if _is_steady(difference, heads, difference.values.path):
                            found.append(self._check(search, candidate.variation, difference, heads))
            checks[search.experiment] = sorted(filter(None, dict.fromkeys(found)), key=lambda check: check.cost)
        return checks

    def _share_out(self, searches: Sequence[Search], work: int) -> None:
        needed = sum(search.effort * (_WORK_OF_A_START + self._work_of_a_light_test(search)) for search in searches)
        for search in searches:
            search.effort *= min(1, work / needed)

    def _work_of_a_light_test(self, search: Search) -> int:
        works = sorted(self._at_head[variation].work for variation in self._unchanged(search))
        return works[len(works) // 3] if works else 0

    def _unchanged(self, search: Search) -> list[Variation]:
        return [Variation(test) for test in search.tests if Variation(test) in self._at_head]

    def _variations(self, search: Search, limit: int) -> Sequence[Variation]:
        experiment, subject = search.experiment, search.survivor.subject
        heaviest = max(_USUAL_WORK, self._work_of_a_light_test(search))
        unchanged = [
            one for one in self._unchanged(search) if self._at_head[one].work <= heaviest or search.is_witness(one)
        ]
        made = [variation for variation in self._made[search.function] if variation in self._at_head]
        # A variation that takes a new way through the function, and comes near the edit, is a start for more.
        known = {self._way(variation, search) for variation in unchanged}
        ways = {self._way(variation, search): variation for variation in reversed(made)}
        new = sorted(ways.keys() - known, key=lambda way: (_distance(way, subject.lines), -len(way), way))
        nearest = in_turn(unchanged, [ways[way] for way in new[:_MOST_NEW_STARTS]])
        reaching = [variation for variation in chain(unchanged, ways.values()) if self._reaches(variation, search)]
        starts = []
        for variation in dict.fromkeys(one for one in nearest if one in reaching or not reaching):
            observation = self._at_head[variation]
            # A variation in Go records no inner calls, so those of the test that it started from stand in.
            recorded = search.survivor.at_head.get(variation.test, observation)
            starts.append(Start(variation, observation.calls, observation.inner or recorded.inner))
        texts, differs = (experiment.head_text, experiment.new_text), bool(search.survivor.proved)
        target = Target(subject.lines, experiment.function, *texts, differs, subject.is_never_called)
        return self._writer.variations(target, starts, limit) if starts else []

    def _chosen(self, number: int, search: Search) -> list[Variation]:
        """Choose variations that reach the edit, taking from each way through the function in turn."""
        by_way: defaultdict[tuple[int, ...], list[Variation]] = defaultdict(list)
        made = [one for one in self._made[search.function] if one in self._at_head and one not in search.tried]
        # A new helper that no test runs is reached through the first calls of other functions.
        is_open_to_all = search.survivor.subject.is_never_called and search.reach
        for variation in self._at_head if is_open_to_all else made:
            if variation not in search.tried and self._reaches(variation, search):
                by_way[self._way(variation, search)].append(variation)
        if search.survivor.proved:
            by_way[()] += made  # what the edit gave may be cached, and show in a variation that does not run it again
        witnesses = [one for one in self._at_head if search.is_witness(one) and one not in search.tried]
        return [*witnesses, *list(dict.fromkeys(in_turn(*by_way.values())))[: search.size(number)]]

    def _try(self, clock: Clock, search: Search, chosen: Sequence[Variation]) -> None:
        """Run these variations under the edit, and keep the best differences."""
        if clock.left <= 0:
            return
        search.tried.update(chosen)
        altered = self._vary(chosen, search.experiment.edits)
        search.compared += sum(bool(variation.changes) for variation in altered)
        found: list[Candidate] = []
        differing = [one for one in chosen if one in altered and _seen(altered[one]) != _seen(self._at_head[one])]
        for variation in sorted(differing, key=lambda one: len(str(one.changes)))[:_MOST_COMPARED]:
            heads = (self._at_head[variation],)
            own = [
                Candidate(
                    variation, difference, self._check(search, variation, difference, heads), heads, altered[variation]
                )
                for difference in _differences(search, heads, altered[variation])[:_MOST_CANDIDATES]
            ]
            search.checks.update(candidate.check for candidate in own if candidate.check)
            found += sorted(own, key=lambda candidate: candidate.rank)[:2]
        best = sorted(found, key=lambda candidate: candidate.rank)[:_MOST_CANDIDATES]
        if best and (not search.candidates or best[0].rank < search.candidates[0].rank):
            repeated = [*search.candidates, *self._repeated(search, best)]
            search.candidates = sorted(repeated, key=lambda candidate: candidate.rank)[:_MOST_CANDIDATES]

    def _repeated(self, search: Search, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """Run these again, with the same variations before each at head as under the edit, and try fewer changes."""
        experiment = search.experiment
        first = {candidate.variation: candidate.heads[0] for candidate in candidates}
        simpler = [(one, best.difference) for best in candidates[:2] for one in self._writer.simpler(best.variation)]
        simpler = [(one, difference) for one, difference in simpler if one not in search.tried]
        first |= self._vary([one for one, _ in simpler])
        hoped = [*simpler, *((candidate.variation, candidate.difference) for candidate in reversed(candidates))]
        variations = [one for one, _ in hoped if one in first]
        head, altered = self._vary(variations), self._vary(variations, experiment.edits)
        # Half of a refactor can differ from head although the merge base does not.
        is_part = not experiment.is_mutant and experiment.edits != self._old_code
        old = self._vary(variations, self._old_code) if is_part else altered
        for variation, difference in hoped:
            if variation in head and variation in altered and variation in old:
                heads = (first[variation], head[variation])
                is_old_too = any(map(difference.touches, _differences(search, heads, old[variation])))
                # What the edit gives may vary with what earlier variations have left in a global variable.
                again = filter(difference.touches, _differences(search, heads, altered[variation]))
                if is_old_too and (repeated := next(again, None)):
                    check = self._check(search, variation, repeated, heads)
                    yield Candidate(variation, repeated, check, heads, altered[variation])

    def _check(
        self, search: Search, variation: Variation, found: CallDifference, heads: Sequence[Observation]
    ) -> NewCheck | None:
        difference = Difference(
            variation=variation,
            call=found.call,
            is_inner=not found.is_own,
            occurrence=found.key[2],
            path=found.values.path,
            altered=found.values.altered,
            is_steady=_is_steady(found, heads, found.values.path[:1]),
            calls=heads[0].calls,
            function=search.experiment.function,
        )
        return self._writer.check(difference)

    def _way(self, variation: Variation, search: Search) -> tuple[int, ...]:
        return tuple((self._at_head[variation].ran or {}).get(search.function[0], ()))

    def _reaches(self, variation: Variation, search: Search) -> bool:
        if not (observation := self._at_head.get(variation)):
            return False
        if observation.ran is None or not search.reach:
            return True
        return any(
            span.first <= line <= span.last for span in search.reach for line in observation.ran.get(span.path, ())
        )

    def _run_at_head(self, variations: Iterable[Variation], clock: Clock) -> None:
        new = [variation for variation in dict.fromkeys(variations) if variation not in self._asked]
        self._asked.update(new)
        batches = [new[start : start + _BATCH] for start in range(0, len(new), _BATCH)]
        for observations in self._pool.map(lambda batch: self._vary(batch if clock.left > 0 else ()), batches):
            self._at_head |= observations

    def _vary(self, variations: Sequence[Variation], edits: Edits = (), elsewhere: bool = False) -> Observations:
        """Return the observations of those variations that ran to their end."""
        if not variations:
            return {}
        with self._pool.copy() as copy:
            found = self._observer.vary(self._rewritten, list(dict.fromkeys(variations)), edits, copy, elsewhere)
        return {variation: seen for variation, seen in found.items() if not (seen.failure or seen.used_random)}


def _differences(search: Search, heads: Sequence[Observation], altered: Observation) -> list[CallDifference]:
    found, proved = compare(search.function, heads, altered).differences, search.survivor.proved
    if proved and proved.difference.incidental:  # only what a caller can see makes more of it than that
        found = [difference for difference in found if not difference.values.is_hidden]
    if proved and proved.difference.incidental == "constant":
        return [blaming([proved.difference.values], difference) for difference in found]
    return found


def _seen(observation: Observation) -> list[object]:
    return [call.seen for call in (*observation.calls, *observation.inner) if call.seen]


def _is_steady(found: CallDifference, heads: Sequence[Observation], path: Sequence[str]) -> bool:
    """Tell whether all runs at head have the very same value at this path of the call, or as far as it leads."""
    values = []
    for head in heads:
        calls = [
            call
            for call in (head.calls if found.is_own else head.inner)
            if (call.place, call.function) == found.key[:2]
        ]
        value = calls[found.key[2]].seen.get(path[0]) if found.key[2] < len(calls) else None
        for label in path[1:]:
            value = value and value.parts.get(label)
        values.append(value)
    return all(value == values[0] for value in values)


def _distance(way: Sequence[int], lines: Lines) -> int:
    """Return by how many lines a run missed the edit. For a branch, that tells how many of its conditions it passed."""
    return min((max(0, lines.first - line) for line in way if line <= lines.last), default=lines.first)
