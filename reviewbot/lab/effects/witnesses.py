"""A difference becomes a witness when it shows again with its test alone, between two runs at head."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from reviewbot.lab.effects.compare import CallDifference, call_differences, in_both
from reviewbot.lab.effects.observe import FirstLook, Observations
from reviewbot.lab.effects.subjects import ProvedDifference
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import Observation, Observer

_MOST_TESTS = 3
_REPEATS_WITH_RANDOM = 8  # a coin can fall the same way a few times
_VARIANTS_FOR_ORDER = 5  # and so can the order of a small set


@dataclass(frozen=True)
class Repeatable:
    """These differences showed every time that this test ran alone, in forks of one process."""

    experiment: Experiment
    test: TestId
    differences: list[CallDifference]
    altered: Observation  # the test under the experiment


def prove_witnesses(
    pool: Pool, observer: Observer, plan: Plan, looks: Sequence[FirstLook]
) -> dict[str, ProvedDifference]:
    """Return, by experiment id, something that a test could have seen."""
    revert_all = next((experiment for experiment in plan.experiments if experiment.kind == "revert-all"), None)
    candidates = [found for found in pool.map(partial(_first_repeatable, pool, observer, revert_all), looks) if found]
    # Forks share what was made at import, addresses, and the order of sets. A new process does not.
    tests = sorted({candidate.test for candidate in candidates})
    elsewhere = _in_new_process(pool, observer, tests, variant=1)

    def prove(candidate: Repeatable) -> ProvedDifference | None:
        test, altered = candidate.test, candidate.altered
        lasting = in_both(candidate.differences, call_differences(elsewhere.get(test), altered))
        if not lasting and len(tests) > 1:  # the other tests may have been the cause
            alone = _in_new_process(pool, observer, [test], variant=1)
            lasting = in_both(candidate.differences, call_differences(alone.get(test), altered))
        plain = [found for found in lasting if not found.values.is_reordering]
        proved = plain or _in_every_order(pool, observer, candidate, lasting)
        return ProvedDifference(test, proved[0]) if proved else None

    proofs = zip(candidates, pool.map(prove, candidates), strict=True)
    return {candidate.experiment.id: proved for candidate, proved in proofs if proved}


def _first_repeatable(
    pool: Pool, observer: Observer, revert_all: Experiment | None, look: FirstLook
) -> Repeatable | None:
    simplest_first = sorted(look.differences, key=lambda test: _complexity(look.differences[test][0]))
    for test in simplest_first[:_MOST_TESTS]:
        if found := _repeat_alone(pool, observer, revert_all, look.subject.experiment, test, look.differences[test]):
            return found
    return None


def _repeat_alone(
    pool: Pool,
    observer: Observer,
    revert_all: Experiment | None,
    experiment: Experiment,
    test: TestId,
    found: list[CallDifference],
) -> Repeatable | None:
    with pool.copy() as copy:

        def observe(under: Experiment | None = None) -> Observation | None:
            return observer.observe([test], under.edits if under else (), copy).get(test)

        head, altered = observe(), observe(experiment)
        if not head or not altered or not (found := in_both(found, call_differences(head, altered))):
            return None
        if not experiment.is_mutant and revert_all and revert_all.edits != experiment.edits:
            # Half of a refactor can differ from head although the merge base does not.
            of_old_code = call_differences(head, observe(revert_all))
            found = [difference for difference in found if any(map(difference.touches, of_old_code))]
        for _ in range(_REPEATS_WITH_RANDOM if head.used_random or altered.used_random else 0):
            if found:
                found = in_both(found, call_differences(observe(), observe(experiment)))
        if found:
            found = in_both(found, call_differences(observe(), altered))
    return Repeatable(experiment, test, found, altered) if found else None


def _in_every_order(
    pool: Pool, observer: Observer, candidate: Repeatable, found: list[CallDifference]
) -> list[CallDifference]:
    """Keep the reorderings that show in every process, whatever the order of its sets."""
    if candidate.experiment.is_mutant:  # it is not worth ten more processes
        return []
    test = candidate.test
    for variant in range(2, 2 + _VARIANTS_FOR_ORDER):
        if found:
            head = _in_new_process(pool, observer, [test], variant)
            altered = _in_new_process(pool, observer, [test], variant, candidate.experiment)
            found = in_both(found, call_differences(head.get(test), altered.get(test)))
    return found


def _in_new_process(
    pool: Pool, observer: Observer, tests: Sequence[TestId], variant: int, under: Experiment | None = None
) -> Observations:
    with pool.copy() as copy:
        return observer.observe(tests, under.edits if under else (), copy, variant=variant)


def _complexity(found: CallDifference) -> tuple[bool, int]:
    return found.values.is_reordering, sum(len(value.text) for _, _, value in found.call.arguments)
