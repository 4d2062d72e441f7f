"""Takes a first look at each subject: its tests are observed at head and under its experiment."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from mutators.model import Edits
from reviewbot.lab.effects.compare import CallDifference, are_alike, call_differences, in_both
from reviewbot.lab.effects.subjects import Subject
from reviewbot.lab.pool import Pool
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import Call, Observation, Observer

Observations = Mapping[TestId, Observation]
DifferencesByTest = Mapping[TestId, list[CallDifference]]


@dataclass(frozen=True)
class FirstLook:
    subject: Subject
    at_head: Observations
    differences: DifferencesByTest  # those that two runs at head agree on
    all_alike: bool  # every test that it can affect was observed in full, and nothing differed


def observe_subjects(pool: Pool, observer: Observer, subjects: Sequence[Subject]) -> list[FirstLook]:
    def observe(tests: Collection[TestId], edits: Edits = ()) -> Observations:
        with pool.copy() as copy:
            return observer.observe(list(tests), edits, copy)

    # One run at head serves all subjects.
    all_tests = tuple(dict.fromkeys(test for subject in subjects for test in subject.input_tests))
    edited = [(subject.tests if subject.is_run else (), subject.experiment.edits) for subject in subjects]
    head, *altered = pool.map(lambda job: observe(*job), [(all_tests, ()), *edited])
    found = [_differences_by_test(head, observations) for observations in altered]
    head_again = observe([test for test in all_tests if any(test in by_test for by_test in found)])

    def look(subject: Subject, observations: Observations, differences: DifferencesByTest) -> FirstLook:
        repeated = {}
        for test, first in differences.items():
            if both := in_both(first, call_differences(head_again.get(test), observations[test])):
                repeated[test] = both
        all_alike = not differences and _saw_everything(subject, observations)
        if all_alike and not _are_all_alike(head, observations):  # other subjects' tests may have left their mark
            all_alike = _are_all_alike(observe(subject.tests), observations)
        at_head = {test: head[test] for test in subject.input_tests if test in head}
        return FirstLook(subject, at_head, repeated, all_alike)

    return pool.map(lambda parts: look(*parts), list(zip(subjects, altered, found, strict=True)))


def _differences_by_test(head: Observations, altered: Observations) -> DifferencesByTest:
    found = {test: call_differences(head.get(test), observation) for test, observation in altered.items()}
    return {test: differences for test, differences in found.items() if differences}


def _saw_everything(subject: Subject, altered: Observations) -> bool:
    if not subject.has_all_tests or len(altered) != len(subject.tests):
        return False
    for observation in altered.values():
        involved = [call for call in observation.calls if not set(call.entered).isdisjoint(subject.functions)]
        if not (involved and all(map(_is_fully_seen, involved))):
            return False
    return True


def _are_all_alike(head: Observations, altered: Observations) -> bool:
    return all(test in head and are_alike(head[test], observation) for test, observation in altered.items())


def _is_fully_seen(call: Call) -> bool:
    """Tell whether all that a call did was seen. One that returns and changes nothing has an effect elsewhere."""
    before = [value for _, _, value in call.arguments]
    has_product = any(value.kind != "none" and value not in before for value in call.seen.values())
    gives_back = has_product or call.seen["result"].kind != "none"
    return call.pure and gives_back and all(value.whole for value in call.seen.values())
