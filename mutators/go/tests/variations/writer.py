"""Go's `ExampleWriter`: the variations of some tests, and the fix for a difference that one of them shows."""

import posixpath
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import combinations, islice

from mutators.edits import overlap
from mutators.examples import Added, Difference, Fix, NewCheck, Snapshot, Start, Target, Variation
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import additions, module_setting
from mutators.go.syntax.source import Source
from mutators.go.tests.collection import is_collected
from mutators.go.tests.index import PackageIndex
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.variations.calls import calling_seed, calls_near, changed_functions
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.constants import Scalar
from mutators.go.tests.variations.hints import Hints, hints_for
from mutators.go.tests.variations.program import varied_file
from mutators.go.tests.variations.proposals import Proposals
from mutators.go.tests.variations.seeds import Cutter, Seed
from mutators.go.tests.variations.slots import Slots
from mutators.go.tests.variations.writing import Addition, for_a_point, inserted
from mutators.model import Edit, Edits, Sources

_MOST_ROWS = 24  # or subtests, of one test
_MOST_SEEDS = 300
_FEWEST_VARIED, _PER_SEED = 3, 24  # the seeds for one edit, and the variations for which one more is taken
_SHARE_OF_CALLS = 0.25  # of the variations, which call the edited function itself
_SHARE_OF_PAIRS = 0.25  # of the variations, which have two changes at once


@dataclass(frozen=True)
class GoCheck(NewCheck):
    addition: Addition


class GoExampleWriter:
    def __init__(self, sources: Sources, tests: Mapping[str, str]) -> None:
        self._sources = sources
        self._package = cache(partial(PackageUnderTest, sources))
        self._seeds: list[Slots] = []
        self._numbers: dict[str, list[int]] = {}  # of each test's seeds
        self._callers: dict[tuple[str, str], int] = {}  # the seed that calls a function, by its path and name
        index, cutters = PackageIndex(sources.head), dict[Declaration, Cutter]()
        numbers: dict[Seed, int] = {}
        for test, defined_as in tests.items():
            for definition in filter(_can_be_varied, index.definitions(defined_as)[:1]):
                package = self._package(definition.folder)
                if definition not in cutters:
                    cutters[definition] = Cutter(definition, package)
                subtest = test.partition("::")[2].partition(f"{definition.name}/")[2]
                for seed in cutters[definition].seeds(subtest, _MOST_ROWS) if len(numbers) < _MOST_SEEDS else ():
                    if seed not in numbers:
                        numbers[seed] = self._add(seed)
                    self._numbers.setdefault(test, []).append(numbers[seed])
        for function in islice(changed_functions(sources), _MOST_SEEDS):
            if caller := calling_seed(function, list(cutters), self._package(function.folder)):
                self._callers[function.source.path, function.name] = self._add(caller)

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
        if target.is_never_called:
            return []
        path = target.lines.path
        source = Source(path, self._sources.head.read(path) or b"")
        hints = hints_for(target, source, self._package(posixpath.dirname(path)))
        ranked: list[tuple[float, Variation]] = []
        chosen = self._seeds_to_vary(target, starts, hints)[: _FEWEST_VARIED + limit // _PER_SEED]
        for rank, (start, number) in enumerate(chosen):
            slots, made = self._seeds[number], [Change.decode(entry) for entry in start.variation.changes]
            proposals = Proposals(number, slots, hints, target.function, self._siblings)
            changes = sorted(proposals.changes(self._types(start, number), _texts_in(start)), key=lambda own: own.cost)
            choices = [[change] for change in changes[:limit]] + _pairs(changes, int(limit * _SHARE_OF_PAIRS))
            for position, choice in enumerate(choices):
                if self._fit_together([*made, *choice]):
                    entries = sorted([*start.variation.changes, *(change.encode() for change in choice)])
                    score = sum(change.cost for change in choice) + rank / 2 + position / limit
                    ranked.append((score, Variation(start.variation.test, tuple(entries))))
        calls = self._calls(target, starts, hints)[: int(limit * _SHARE_OF_CALLS) if ranked else limit]
        return list(dict.fromkeys([*calls, *(variation for _, variation in sorted(ranked))]))[:limit]

    def simpler(self, variation: Variation) -> Sequence[Variation]:
        fewer = combinations(variation.changes, len(variation.changes) - 1) if variation.changes[1:] else ()
        return [Variation(variation.test, changes) for changes in fewer]

    def check(self, difference: Difference) -> NewCheck | None:
        variation = difference.variation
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
            edits += _imports(source, paths)
        return Fix(tuple(edits), added)

    def _add(self, seed: Seed) -> int:
        self._seeds.append(Slots(seed, self._package(seed.test.folder)))
        return len(self._seeds) - 1

    def _calls(self, target: Target, starts: Sequence[Start], hints: Hints) -> list[Variation]:
        """Return the variations that call the edited function itself."""
        number = self._callers.get((target.lines.path, target.function))
        folder = posixpath.dirname(target.lines.path)
        tests = [
            own.variation.test for own in starts if posixpath.dirname(own.variation.test.partition("::")[0]) == folder
        ]
        if number is None or not tests:
            return []
        seen = [call for start in starts for call in start.inner if call.function == target.function]
        found = calls_near(number, self._seeds[number], seen, hints, target.function[0].isupper())
        in_order = sorted(found, key=lambda changes: sum(change.cost for change in changes))
        return [Variation(min(tests), tuple(sorted(change.encode() for change in changes))) for changes in in_order]

    @cached_property
    def _siblings(self) -> Mapping[str, Sequence[Scalar]]:
        found = defaultdict[str, dict[Scalar, None]](dict)
        for slots in self._seeds:
            for place in slots.places:
                if place.value is not None and place.context:
                    found[place.context][place.value] = None
        return {context: list(values) for context, values in found.items()}

    def _seeds_to_vary(self, target: Target, starts: Sequence[Start], hints: Hints) -> list[tuple[Start, int]]:
        """List the seeds that ran the edited function: one of each test first, as its rows are much alike."""
        near = {name for name, distance in hints.fields.items() if distance < 3}
        near |= {constant.name for constant in hints.constants.values()}
        phrases = [text for text in hints.strings if len(text) > 3]
        turns, ranked = Counter[Declaration](), []
        for position, start in enumerate(starts):
            calls = [call for call in start.calls if not target.function or target.function in call.entered]
            for number in dict.fromkeys(int(call.place.partition(".")[0]) for call in calls):
                seed = self._seeds[number].seed
                if number not in self._callers.values():
                    turns[seed.test] += not start.variation.changes
                    # A seed that names what the edited code reads, or sees what it writes, is near it. A short one
                    # makes a better test.
                    distance = len(self._seeds[number].places) / 8 - 3 * len(near & seed.function.identifiers)
                    own = (call for call in calls if call.place.startswith(f"{number}."))
                    texts = [str(value.key) for call in own for value in call.seen.values() if value.kind == "text"]
                    distance -= 3 * any(phrase in text for text in texts for phrase in phrases)
                    is_repeat = turns[seed.test] > 1 and not start.variation.changes
                    ranked.append(((is_repeat, distance + position / 4), start, number))
        return [(start, number) for _, start, number in sorted(ranked, key=lambda entry: entry[0])]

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


def _can_be_varied(test: Declaration) -> bool:
    is_plain = is_collected(test) and test.name.startswith("Test") and "RunSpecs" not in test.identifiers
    return is_plain and not test.node.has_error


def _imports(source: Source, paths: set[str]) -> Iterator[Edit]:
    lacking = [f'"{path}"' for path in paths - {imported.path for imported in source.imports if not imported.alias}]
    # Only this one import may turn a single line into a group, or the fixes of two functions could clash there.
    line = source.imports[0].node.parent if len(source.imports) == 1 else None
    if lacking == ['"reflect"'] and line and line.type == "import_declaration":
        yield source.replace(line, f"import (\n{lacking[0]}\n{source.text(source.imports[0].node)}\n)")
    else:
        yield from additions(source, lacking)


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
