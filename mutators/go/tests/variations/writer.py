"""Go's `ExampleWriter`: the variations of some tests, and the fix for a difference that one of them shows."""

import posixpath
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from mutators.edits import overlap
from mutators.examples import Added, Difference, Fix, NewCheck, Snapshot, Start, Target, Variation
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import additions, module_setting
from mutators.go.syntax.source import Source
from mutators.go.tests.collection import id_of, is_collected
from mutators.go.tests.index import PackageIndex
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.constants import Scalar
from mutators.go.tests.variations.hints import hints_for
from mutators.go.tests.variations.program import varied_file
from mutators.go.tests.variations.proposals import Proposals
from mutators.go.tests.variations.seeds import Cutter
from mutators.go.tests.variations.slots import Slots
from mutators.go.tests.variations.writing import Addition, direct_call, for_a_point, inserted
from mutators.model import Edit, Edits, Sources

_MOST_ROWS = 24  # or subtests, of one test
_MOST_SEEDS = 300
_MOST_VARIED = 6  # seeds for one edit
_SHARE_OF_PAIRS = 0.25  # of the variations, which have two changes at once


@dataclass(frozen=True)
class GoCheck(NewCheck):
    addition: Addition


class GoExampleWriter:
    def __init__(self, sources: Sources, tests: Mapping[str, str]) -> None:
        self._sources, self._index = sources, PackageIndex(sources.head)
        self._packages: dict[str, PackageUnderTest] = {}
        self._seeds: list[Slots] = []
        self._numbers: dict[str, list[int]] = {}  # of each test's seeds
        self._definitions: dict[str, Declaration] = {}
        cutters: dict[Declaration, Cutter] = {}
        numbers: dict[object, int] = {}
        for test in sorted(tests):
            for definition in self._index.definitions(tests[test])[:1]:
                self._definitions[test] = definition
                if not is_collected(definition) or not definition.name.startswith("Test") or definition.node.has_error:
                    continue
                if "RunSpecs" in definition.identifiers or len(self._seeds) >= _MOST_SEEDS:
                    continue
                package = self._package(definition.folder)
                cutter = cutters.get(definition) or cutters.setdefault(definition, Cutter(definition, package))
                subtest = test.partition("::")[2].partition(f"{definition.name}/")[2]
                for seed in cutter.seeds(subtest, _MOST_ROWS):
                    if seed not in numbers:
                        numbers[seed] = len(self._seeds)
                        self._seeds.append(Slots(seed, package))
                    self._numbers.setdefault(test, []).append(numbers[seed])

    @cached_property
    def rewritten(self) -> Edits:
        module = module_setting(self._sources.head, self._sources.project, "module")
        files = []
        for path in sorted({slots.source.path for slots in self._seeds}):
            seeds = {number: slots for number, slots in enumerate(self._seeds) if slots.source.path == path}
            files.append(
                varied_file(seeds, {test: own for test, own in self._numbers.items() if own[0] in seeds}, module)
            )
        return tuple(files)

    def variations(self, target: Target, starts: Sequence[Start], limit: int) -> Sequence[Variation]:
        path = target.lines.path
        source = Source(path, self._sources.head.read(path) or b"")
        hints = hints_for(target, source, self._package(posixpath.dirname(path)))
        ranked: list[tuple[float, Variation]] = []
        for rank, (start, number) in enumerate(islice(self._seeds_to_vary(target, starts), _MOST_VARIED)):
            slots, made = self._seeds[number], [Change.decode(entry) for entry in start.variation.changes]
            proposals = Proposals(number, slots, hints, target.function, self._siblings)
            changes = sorted(proposals.changes(self._types(start, number), _texts_in(start)), key=lambda own: own.cost)
            choices = [[change] for change in changes[:limit]] + _pairs(changes, int(limit * _SHARE_OF_PAIRS))
            for position, choice in enumerate(choices):
                if self._fit_together([*made, *choice]):
                    entries = sorted([*start.variation.changes, *(change.encode() for change in choice)])
                    score = sum(change.cost for change in choice) + rank / 2 + position / limit
                    ranked.append((score, Variation(start.variation.test, tuple(entries))))
        return list(dict.fromkeys(variation for _, variation in sorted(ranked)))[:limit]

    def check(self, difference: Difference) -> NewCheck | None:
        variation = difference.variation
        if difference.is_inner:
            test = self._definitions.get(variation.test)
            addition = test and direct_call(test, difference, self._package(test.folder))
        else:
            slots = self._seeds[int(difference.call.place.partition(".")[0])]
            addition = for_a_point(slots, [Change.decode(entry) for entry in variation.changes], difference)
        return GoCheck(variation, addition.shown, addition.cost, addition) if addition else None

    def fix(self, checks: Sequence[NewCheck], taken: Sequence[str]) -> Fix:
        edits: list[Edit] = []
        added: dict[NewCheck, Added] = {}
        written: dict[Addition, Added] = {}
        imports = defaultdict[Source, set[str]](set)
        names = [test.rpartition("::")[2] for test in taken]
        for check in checks:
            assert isinstance(check, GoCheck)
            addition = replace(check.addition, shown="", cost=0)
            if addition not in written:
                edit, written[addition], name = inserted(addition, names, self._package(addition.test.folder))
                names.append(name)
                edits.append(edit)
                imports[addition.test.source].update(addition.imports)
            added[check] = written[addition]
        for source, paths in imports.items():
            lacking = paths - {imported.path for imported in source.imports if not imported.alias}
            edits += additions(source, [f'"{path}"' for path in lacking])
        return Fix(tuple(edits), added)

    def _package(self, folder: str) -> PackageUnderTest:
        if folder not in self._packages:
            self._packages[folder] = PackageUnderTest(self._sources, folder)
        return self._packages[folder]

    @cached_property
    def _siblings(self) -> Mapping[str, Sequence[Scalar]]:
        found = defaultdict[str, dict[Scalar, None]](dict)
        for slots in self._seeds:
            for place in slots.places:
                if place.value is not None and place.context:
                    found[place.context][place.value] = None
        return {context: list(values) for context, values in found.items()}

    def _seeds_to_vary(self, target: Target, starts: Sequence[Start]) -> Iterator[tuple[Start, int]]:
        """Yield the seeds that ran the edited function: the best of each test first, as rows are much alike."""
        found = []
        for position, start in enumerate(starts):
            calls = [call for call in start.calls if not target.function or target.function in call.entered]
            numbers = dict.fromkeys(int(call.place.partition(".")[0]) for call in calls)
            found += [(position, start, number) for number in numbers]
        turns = Counter[str]()
        ranked = []
        for position, start, number in found:
            slots = self._seeds[number]
            turns[id_of(slots.seed.test)] += 1
            turn = 0 if start.variation.changes else turns[id_of(slots.seed.test)]
            ranked.append(((turn, position, number), start, number))
        yield from ((start, number) for _, start, number in sorted(ranked, key=lambda entry: entry[0]))

    def _types(self, start: Start, number: int) -> dict[str, str]:
        """Return the type that each variable of a seed was seen to have."""
        own = (call for call in start.calls if call.place.partition(".")[0] == str(number))
        return {key.removeprefix("argument "): str(value.key) for call in own for key, value in call.seen.items()}

    def _fit_together(self, changes: Sequence[Change]) -> bool:
        if len(changes) == 1:
            return True
        if len({(change.slot, change.steps) for change in changes}) < len(changes):
            return False
        # An element that comes or goes moves those after it.
        moved = {change.slot for change in changes if change.action in ("insert", "remove")}
        is_crowded = any(sum(change.slot == slot for change in changes) > 1 for slot in moved)
        return not is_crowded and not overlap(change.edit(self._seeds[change.seed]) for change in changes)


def _pairs(changes: Sequence[Change], count: int) -> list[list[Change]]:
    """Draw pairs from the likeliest changes, the same ones in every run."""
    likeliest, draw = changes[:40], random.Random(0)
    return [draw.sample(likeliest, 2) for _ in range(count)] if len(likeliest) > 1 else []


def _texts_in(start: Start) -> list[str]:
    """List the scalars that the edited functions were given, as code."""

    def scalars(value: Snapshot) -> list[str]:
        return [own for part in value.parts.values() for own in scalars(part)] if value.kind == "list" else [value.text]

    given = [value for call in start.inner[:20] for _, passing, value in call.arguments if passing != "receiver"]
    return list(dict.fromkeys(text for value in given for text in scalars(value)))


def example_writer(sources: Sources, tests: Mapping[str, str]) -> GoExampleWriter:
    return GoExampleWriter(sources, tests)
