"""A first look: each subject's tests at head and under its experiment."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from mutators.model import Edits
from reviewbot.lab.bench import Bench
from reviewbot.lab.witnesses.comparing import Sighting, are_alike, sightings
from reviewbot.lab.witnesses.subjects import Subject
from reviewbot.runners.observing import Call, Observation, Observer

Observations = Mapping[str, Observation]


@dataclass(frozen=True)
class Study:
    subject: Subject
    at_head: Observations
    leads: Mapping[str, list[Sighting]]  # by test: differences that were not noise at first sight
    saw_everything: bool  # and nothing differed


def watch(bench: Bench, observer: Observer, subjects: Sequence[Subject]) -> list[Study]:
    def observe(tests: Collection[str], edits: Edits = (), reseed: bool = False) -> Observations:
        with bench.copy() as copy:
            return observer.observe(list(tests), edits, copy, reseed)

    everything = dict.fromkeys(test for subject in subjects for test in subject.sources)
    wanted = [(subject.tests if subject.is_run else (), subject.experiment.edits) for subject in subjects]
    head, *altered = bench.map(lambda job: observe(*job), [(tuple(everything), ()), *wanted])
    first = [{test: sightings(head.get(test), seen) for test, seen in each.items()} for each in altered]
    again = observe([test for test in everything if any(each.get(test) for each in first)], reseed=True)

    def study(subject: Subject, seen: Observations, found: Mapping[str, list[Sighting]]) -> Study:
        leads = {test: common(own, sightings(again.get(test), seen[test])) for test, own in found.items()}
        at_head = {test: head[test] for test in subject.sources if test in head}
        leads = {test: own for test, own in leads.items() if own}
        saw_all = not any(found.values()) and _saw_everything(subject, seen)
        if saw_all and not _are_all_alike(head, seen):  # the tests of other subjects may have left their mark
            saw_all = _are_all_alike(observe(subject.tests), seen)
        return Study(subject, at_head, leads, saw_all)

    return bench.map(lambda parts: study(*parts), list(zip(subjects, altered, first, strict=True)))


def common(first: Sequence[Sighting], second: Sequence[Sighting]) -> list[Sighting]:
    repeated = {each.identity for each in second}
    return [each for each in first if each.identity in repeated]


def _saw_everything(subject: Subject, altered: Observations) -> bool:
    if not subject.has_all_tests or len(altered) != len(subject.tests):
        return False
    for observation in altered.values():
        involved = [call for call in observation.calls if not set(call.entered).isdisjoint(subject.functions)]
        if not (observation.state and involved and all(map(_is_transparent, involved))):
            return False
    return True


def _are_all_alike(head: Observations, altered: Observations) -> bool:
    return all(test in head and are_alike(head[test], seen) for test, seen in altered.items())


def _is_transparent(call: Call) -> bool:
    """A call that gives nothing back and changes no argument is made for an effect that was not seen."""
    before = [value for _, _, value in call.arguments]
    has_product = any(value.kind != "none" and value not in before for value in call.seen.values())
    gives_back = has_product or call.seen["result"].kind != "none"
    return call.pure and gives_back and all(value.whole for value in call.seen.values())
