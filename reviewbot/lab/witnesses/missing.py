"""The missing test: an input that tells head from the experiment, written as a test and seen to work."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mutators.examples import Argument, Example, ExampleWriter, Input
from mutators.model import Edits, Tree
from reviewbot.change.patches import patch
from reviewbot.lab.judge import Judge
from reviewbot.lab.witnesses.comparing import Difference, Sighting, differences
from reviewbot.lab.witnesses.showing import described
from reviewbot.lab.witnesses.verifying import Proposal, verified
from reviewbot.lab.witnesses.watching import Study
from reviewbot.model.experiment import Witness
from reviewbot.runners.observing import Answer, Call, Observer, Value

_MOST_CANDIDATES = 4
_LONGEST_EXPECTED, _SHORT_ENOUGH = 160, 50
Answers = Mapping[Input, Answer]


@dataclass(frozen=True)
class Search:
    study: Study
    inputs: Sequence[Input]
    models: Mapping[tuple[str, str], str]  # by module and function: a test that calls it


def missing_tests(
    judge: Judge,
    observer: Observer,
    writer: ExampleWriter,
    head: Tree,
    project: str,
    studies: Sequence[Study],
    witnesses: Mapping[str, tuple[str, Sighting]],
) -> dict[str, tuple[Witness, str]]:
    """By experiment id: the example, and the patch that adds its test."""
    searches = [_search(study, writer, head, witnesses.get(study.subject.experiment.id)) for study in studies]
    searches = [search for search in searches if search.inputs]
    models = sorted({test for search in searches for test in search.models.values()})

    def ask(inputs: Sequence[Input], edits: Edits = (), later: bool = False) -> Answers:
        with judge.bench.copy() as copy:
            return observer.answers(inputs, models, edits, copy, later)

    everything = list(dict.fromkeys(each for search in searches for each in search.inputs))
    jobs = [(everything, ()), *((search.inputs, search.study.subject.experiment.edits) for search in searches)]
    at_head, *altered = judge.bench.map(lambda job: ask(*job), jobs)
    telling = [_telling(search.inputs, at_head, each) for search, each in zip(searches, altered, strict=True)]
    later = ask(list(dict.fromkeys(each for own in telling for each in own)), later=True)

    proposals, shown = [], {}
    for search, own, answers in zip(searches, telling, altered, strict=True):
        experiment = search.study.subject.experiment
        for example, difference in (each for given in own for each in _examples(given, at_head, later, answers)):
            model = search.models[example.input.module, example.input.function]
            if test := writer.write_test(example, judge.baseline.tests[model].defined_as, head, project):
                proposals.append(Proposal(experiment, test, search.study.subject.tests))
                call = writer.show_call(example.input.function, example.input.arguments)
                shown[experiment.id] = described(test.id, call, difference)
                break
    return {
        each.experiment.id: (shown[each.experiment.id], patch(head, each.test.edits))
        for each in verified(judge, observer, proposals)
    }


def _search(study: Study, writer: ExampleWriter, head: Tree, witness: tuple[str, Sighting] | None) -> Search:
    subject = study.subject
    seeds: dict[Input, str] = {}
    for test, observation in study.at_head.items():
        near = [
            call for call in observation.calls if not subject.functions or set(call.entered) & set(subject.functions)
        ]
        own = list(filter(None, map(_as_input, near)))
        if not own:  # its call of the edited function may be plain although the test's own is not
            inner = [call for call in observation.inner if call.function in subject.functions]
            own = list(filter(None, map(_as_input, inner))) if all(call.pure for call in near) else []
        seeds.update((seed, test) for seed in own if seed not in seeds)
    inputs = writer.nearby_inputs(list(seeds), head, subject.lines, subject.experiment.new_text)
    callers = Counter(test.partition("::")[0] for test in seeds.values())
    by_file = sorted(seeds.items(), key=lambda pair: callers[pair[1].partition("::")[0]])
    models = {(seed.module, seed.function): test for seed, test in by_file}  # from the file that calls it most
    if witness and (first := _as_input(witness[1].call)):
        inputs = [first, *(each for each in inputs if each != first)]
        models[first.module, first.function] = witness[0]
    return Search(study, inputs, models)


def _as_input(call: Call) -> Input | None:
    if not (call.module and call.pure and all(value.literal or how == "default" for _, how, value in call.arguments)):
        return None
    arguments = (Argument(name, how, value.text if value.literal else "") for name, how, value in call.arguments)
    return Input(call.module, call.function, tuple(arguments))


def _telling(inputs: Sequence[Input], head: Answers, altered: Answers) -> list[Input]:
    """An input that is refused says less about a function than one that is served."""
    found = [each for each in inputs if any(_examples(each, head, head, altered))]
    return sorted(found, key=lambda each: head[each].error is not None)[:_MOST_CANDIDATES]


def _examples(given: Input, head: Answers, again: Answers, altered: Answers) -> Iterator[tuple[Example, Difference]]:
    if not (given in head and given in again and given in altered and head[given].meant):
        return
    answer = head[given]
    noise = list(differences(answer.seen, again[given].seen))
    for difference in differences(answer.seen, altered[given].seen):
        if not difference.certain or any(map(difference.touches, noise)):
            continue
        if answer.error:
            if difference.path == ("result",):
                yield Example(given, answer.error, raises=True), difference
        elif pinned := _pinned(answer.seen.get(difference.path[0]), difference, whole_is_steady=not noise):
            argument = difference.path[0].partition(" ")[2] or None
            yield Example(given, pinned[0], argument=argument, part=pinned[1]), difference


def _pinned(value: Value | None, difference: Difference, whole_is_steady: bool) -> tuple[str, str] | None:
    """The value to expect and the way to it: all of it if that is short, or else the part that differs."""
    way = ""
    for label in difference.path[1:]:
        if value is None or label not in value.parts:
            break
        if whole_is_steady and value.literal and len(value.text) <= _SHORT_ENOUGH:
            break
        value, way = value.parts[label], way + label
    if value and value.literal and len(value.text) <= _LONGEST_EXPECTED:
        return value.text, way
    return None
