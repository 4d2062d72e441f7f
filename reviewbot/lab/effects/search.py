"""Searches for an input that tells head from a survivor, and writes it as the missing test."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mutators.examples import Argument, Example, Input, InputWriter
from mutators.model import Edits, Tree
from reviewbot.change.patches import patch
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.effects.compare import ValueDifference, value_differences
from reviewbot.lab.effects.describe import describe
from reviewbot.lab.effects.subjects import Observed, ProvedDifference, Subject
from reviewbot.lab.effects.verify import Proposal, verified
from reviewbot.model.effect import Incidental, Witness
from reviewbot.model.experiment import Experiment
from reviewbot.model.ids import TestId, file_of
from reviewbot.runners.observing import Answer, Call, Observation, Observer, Value

_MOST_CANDIDATES = 4
_LONGEST_EXPECTED, _SHORT_ENOUGH = 160, 50
Answers = Mapping[Input, Answer]


class Found(NamedTuple):
    """This is what the search adds to the `Effect` of one survivor."""

    example: Witness | None = None
    incidental: Incidental | None = None  # of the example
    variations: int = 0
    fix: str | None = None
    fix_adds: str = ""


@dataclass(frozen=True)
class Search:
    subject: Subject
    inputs: Sequence[Input]
    callers: Mapping[tuple[str, str], TestId]  # by module and function: a test that calls it, to write the new one by


def find_examples(
    lab: Lab, baseline: Baseline, observer: Observer, survivors: Sequence[Observed]
) -> dict[Experiment, Found]:
    """Search for an example where no difference counts yet, and write the missing tests. Reverts come first."""
    plan, pool, writer = lab.plan, lab.pool, lab.plan.project.language.mutators()
    if not isinstance(writer, InputWriter):
        return {}
    searches = [_plan_search(survivor, writer, plan.head, survivor.proved) for survivor in survivors]
    searches = [search for search in searches if search.inputs]
    callers = sorted({test for search in searches for test in search.callers.values()})

    def ask(inputs: Sequence[Input], edits: Edits = (), later: bool = False) -> Answers:
        with pool.copy() as copy:
            return observer.answers(inputs, callers, edits, copy, later)

    all_inputs = list(dict.fromkeys(given for search in searches for given in search.inputs))
    jobs = [(all_inputs, ()), *((search.inputs, search.subject.experiment.edits) for search in searches)]
    at_head, *altered = pool.map(lambda job: ask(*job), jobs)
    telling = [_telling(search.inputs, at_head, answers) for search, answers in zip(searches, altered, strict=True)]
    years_later = ask(list(dict.fromkeys(given for inputs in telling for given in inputs)), later=True)

    proposals = []
    for search, inputs, answers in zip(searches, telling, altered, strict=True):
        examples = (found for given in inputs for found in _examples(given, at_head, years_later, answers))
        for example, difference in examples:
            caller = baseline.tests[search.callers[example.input.module, example.input.function]]
            if test := writer.write_test(example, caller.defined_as, plan.head, plan.project.folder):
                shown = describe(test.id, writer.show_call(example.input.function, example.input.arguments), difference)
                proposals.append(Proposal(search.subject, test, shown))
                break
    return {
        proposal.subject.experiment: Found(proposal.example, fix=patch(plan.head, proposal.test.edits))
        for proposal in verified(pool, baseline, observer, proposals)
    }


def _plan_search(look: Observed, writer: InputWriter, head: Tree, witness: ProvedDifference | None) -> Search:
    subject = look.subject
    seeds: dict[Input, TestId] = {}
    for test, observation in look.at_head.items():
        for seed in _seeds_in(observation, subject.functions):
            seeds.setdefault(seed, test)
    inputs = writer.nearby_inputs(list(seeds), head, subject.lines, subject.experiment.new_text)
    # The last caller of a function wins, so that its new test goes in the file that has the most seeds.
    seeds_in_file = Counter(map(file_of, seeds.values()))
    by_file = sorted(seeds.items(), key=lambda pair: seeds_in_file[file_of(pair[1])])
    callers = {(seed.module, seed.function): test for seed, test in by_file}
    if witness and (first := _as_input(witness.difference.call)):
        inputs = [first, *(given for given in inputs if given != first)]
        callers[first.module, first.function] = witness.test
    return Search(subject, inputs, callers)


def _seeds_in(observation: Observation, functions: list[str]) -> list[Input]:
    """Return the calls with plain arguments that lead to these functions."""
    near = [call for call in observation.calls if not functions or set(call.entered) & set(functions)]
    seeds = [seed for call in near if (seed := _as_input(call))]
    if seeds or not all(call.pure for call in near):
        return seeds
    # The call of the edited function may be plain although the test's own call is not.
    return [seed for call in observation.inner if call.function in functions and (seed := _as_input(call))]


def _as_input(call: Call) -> Input | None:
    if not (call.module and call.pure and all(value.literal or how == "default" for _, how, value in call.arguments)):
        return None
    arguments = (Argument(name, how, value.text if value.literal else "") for name, how, value in call.arguments)
    return Input(call.module, call.function, tuple(arguments))


def _telling(inputs: Sequence[Input], head: Answers, altered: Answers) -> list[Input]:
    """Keep a few inputs on which the two versions differ. One that head refuses says less, and so comes last."""
    found = [given for given in inputs if any(_examples(given, head, head, altered))]
    return sorted(found, key=lambda given: head[given].error is not None)[:_MOST_CANDIDATES]


def _examples(
    given: Input, head: Answers, head_again: Answers, altered: Answers
) -> Iterator[tuple[Example, ValueDifference]]:
    if not (given in head and given in head_again and given in altered and head[given].meant):
        return
    answer = head[given]
    noise = list(value_differences(answer.seen, head_again[given].seen))
    for difference in value_differences(answer.seen, altered[given].seen):
        if not difference.certain or any(map(difference.touches, noise)):
            continue
        if answer.error:
            if difference.path == ("result",):
                yield Example(given, answer.error, raises=True), difference
        elif pinned := _value_to_pin(answer.seen.get(difference.path[0]), difference, whole_is_steady=not noise):
            argument = difference.path[0].partition(" ")[2] or None
            yield Example(given, pinned[0], argument=argument, part=pinned[1]), difference


def _value_to_pin(value: Value | None, difference: ValueDifference, whole_is_steady: bool) -> tuple[str, str] | None:
    """Return the value to expect and the way to it: all of it if that is short, or else the part that differs."""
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
