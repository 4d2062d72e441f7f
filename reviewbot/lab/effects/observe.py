"""Observes a survivor's tests at head and under its edit, and keeps the differences that show again."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mutators.model import Edits
from reviewbot.lab.effects.compare import CallDifference, Comparison, compare, in_both
from reviewbot.lab.effects.describe import describe_witness
from reviewbot.lab.effects.subjects import Observed, ProvedDifference, Subject
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import Observation, Observer

Observations = Mapping[TestId, Observation]

_MOST_TESTS = 3  # with a difference, that are tried for a proof
_REPEATS_FOR_A_MUTANT, _REPEATS_FOR_A_REVERT = 3, 8  # with random numbers, since a coin can fall one way a few times
_VARIANTS_FOR_ORDER = 5  # and so can the order of a small set

_NOISE = "What it does differs from one run to the next, even at head."
_NO_CALL = "No call of it could be compared: it runs at import, in another process, or on input that differs."
_NOT_IN_OLD_CODE = "It changes a value, but the merge base's code could not be seen to change the same one."


class Watcher:
    """A watcher runs tests under a recorder, and shares among survivors the runs that do not depend on their edits."""

    def __init__(self, pool: Pool, observer: Observer, revert_all: Experiment | None) -> None:
        self._pool, self._observer, self._revert_all = pool, observer, revert_all
        self._shared: dict[object, Observations] = {}
        self._locks: defaultdict[object, threading.Lock] = defaultdict(threading.Lock)

    def observe(self, subject: Subject) -> Observed:
        tests, edits = subject.tests, subject.experiment.edits
        heads = [self._shared_run(subject, tests)]
        altered = self._run(subject, tests, edits)
        compared = _compare_tests(subject, heads, altered)
        if suspects := [test for test, own in compared.items() if own.differences or own.doubts or own.is_unpaired]:
            tests = tests[: 1 + max(map(tests.index, suspects))]  # those before may have left something behind
            heads.append(self._shared_run(subject, tests, repeat=1))
            compared |= _compare_tests(subject, heads, {test: altered[test] for test in tests})
        calls = sum(found.calls if subject.is_in_function else found.own_calls for found in compared.values())
        observed = Observed(subject, heads[0], calls=calls)
        differences = {test: found.differences for test, found in compared.items() if found.differences}
        if differences and self._revert_all and not subject.experiment.is_mutant and self._revert_all.edits != edits:
            # Half of a refactor can differ from head although the merge base does not.
            old = _compare_tests(subject, heads, self._shared_run(subject, tests, self._revert_all.edits))
            shown = {test: _also_in(differences[test], old[test].differences) for test in old if test in differences}
            is_as_at_head = all(
                test in old and not (old[test].differences or old[test].is_unpaired) for test in differences
            )
            differences = {test: found for test, found in shown.items() if found}
            if not (differences or is_as_at_head):
                return replace(observed, reason=_NOT_IN_OLD_CODE)
        for test in sorted(differences, key=lambda test: differences[test][0].rank)[:_MOST_TESTS]:
            is_random = compared[test].has_noise or heads[0][test].used_random or altered[test].used_random
            if proved := self._prove(subject, test, differences[test], is_random, [head[test] for head in heads]):
                return replace(observed, proved=ProvedDifference(test, proved[0]))
        return replace(
            observed, reason=_NOISE if differences else _why_not_the_same(calls, compared, heads[0], altered)
        )

    def _prove(
        self, subject: Subject, test: TestId, found: list[CallDifference], is_random: bool, heads: list[Observation]
    ) -> list[CallDifference]:
        """Keep the differences that show again with their test alone, and then against a new run at head.

        That run comes last so that a clock which ticked before the edit's run has also ticked before the head's.
        """
        is_mutant, edits = subject.experiment.is_mutant, subject.experiment.edits
        repeats = (_REPEATS_FOR_A_MUTANT if is_mutant else _REPEATS_FOR_A_REVERT) if is_random else 1
        altered = Observation()
        for _ in range(repeats):
            if found:
                altered = self._run(subject, [test], edits)[test]
                heads = [*heads, self._run(subject, [test])[test]]
                found = _again(subject, found, heads, altered)
        if is_mutant or not found or found[0].incidental:
            return found
        # Forks share what was made at import, addresses, and the order of sets. A new process does not.
        found = _again(subject, found, [*heads, self._shared_run(subject, (test,), variant=1)[test]], altered)
        for variant in range(2, 2 + _VARIANTS_FOR_ORDER):
            if found and found[0].values.is_reordering:
                head = self._shared_run(subject, (test,), variant=variant)[test]
                found = _again(subject, found, [head], self._run(subject, [test], edits, variant)[test])
        return found

    def _run(self, subject: Subject, tests: Sequence[TestId], edits: Edits = (), variant: int = 0) -> Observations:
        with self._pool.copy() as copy:
            observed = self._observer.observe(tests, edits, copy, subject.observed, variant)
        return {test: observed.get(test, Observation(failure="Its tests could not be watched.")) for test in tests}

    def _shared_run(
        self, subject: Subject, tests: tuple[TestId, ...], edits: Edits = (), variant: int = 0, repeat: int = 0
    ) -> Observations:
        key = subject.observed, tests, edits, variant, repeat
        with self._locks[key]:
            if key not in self._shared:
                self._shared[key] = self._run(subject, tests, edits, variant)
            return self._shared[key]


def _compare_tests(subject: Subject, heads: Sequence[Observations], altered: Observations) -> dict[TestId, Comparison]:
    return {
        test: compare(subject.function, [head[test] for head in heads], observation)
        for test, observation in altered.items()
        if not any(run[test].failure for run in (*heads, altered))
    }


def _again(
    subject: Subject, found: list[CallDifference], heads: Sequence[Observation], altered: Observation
) -> list[CallDifference]:
    return in_both(found, compare(subject.function, heads, altered).differences)


def _also_in(found: Sequence[CallDifference], of_old_code: Sequence[CallDifference]) -> list[CallDifference]:
    """Keep the differences that the old code shows too, each as no more telling than it is there."""
    kept = []
    for difference in found:
        if old := next(filter(difference.touches, of_old_code), None):
            incidental = difference.incidental or old.incidental
            kept.append(replace(difference, is_seen=difference.is_seen and old.is_seen, incidental=incidental))
    return sorted(kept, key=lambda difference: difference.rank)


def _why_not_the_same(
    calls: int, compared: Mapping[TestId, Comparison], head: Observations, altered: Observations
) -> str:
    if not calls:
        failures = [observation.failure for observation in (*head.values(), *altered.values()) if observation.failure]
        return failures[0] if failures else _NO_CALL
    for test, found in compared.items():
        if found.doubts:
            shown = describe_witness(ProvedDifference(test, found.doubts[0]))
            return f"A value of another type takes the place of {shown.aspect}, and the two cannot be compared."
    with_calls = [found for found in compared.values() if found.calls]
    return _NOISE if with_calls and all(found.is_all_noise for found in with_calls) else ""
