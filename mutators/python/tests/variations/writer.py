"""Python's `ExampleWriter`. A variation gives its test a whole new definition, since compiling one costs little."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice

from mutators.examples import Difference, Fix, NewCheck, Start, Target, Variation
from mutators.model import Edit, Edits, Sources
from mutators.python.tests.variations.checks import PythonCheck, write_check
from mutators.python.tests.variations.code import File
from mutators.python.tests.variations.drafts import Chooser, Draft
from mutators.python.tests.variations.first_calls import FirstCalls
from mutators.python.tests.variations.fixes import write_fix
from mutators.python.tests.variations.hints import read_hints
from mutators.python.tests.variations.probes import probed_scenario, probed_test
from mutators.python.tests.variations.scenarios import Case, Scenario, direct_calls, scenarios, snake_case
from mutators.python.tests.variations.slots import SlotFinder
from mutators.python.tests.variations.spelling import Imports
from mutators.python.tests.variations.suite import Suite
from mutators.turns import in_turn

_MOST_SCENARIOS = 32
_TRIES_FOR_EACH = 3  # as a draw may repeat an earlier one


def example_writer(sources: Sources, tests: Mapping[str, str]) -> "PythonWriter":
    return PythonWriter(sources, tests)


class PythonWriter:
    def __init__(self, sources: Sources, tests: Mapping[str, str]) -> None:
        self._sources, self._suite = sources, Suite(sources.head, sources.project)
        definitions = {definition: self._suite.test(definition) for definition in dict.fromkeys(tests.values())}
        self._tests = {test: definitions[definition] for test, definition in tests.items()}
        self._cases: dict[tuple[str, str], Case | None] = {}
        self._scenarios: dict[tuple[str, str, str], list[Scenario]] = {}
        self._alone_in: dict[tuple[str, str], Case] = {}  # a call that needs no test's steps is made in only one
        self._choosers: dict[Target, Chooser] = {}
        self._offered: set[object] = set()
        self._drafts: dict[Variation, Draft] = {}

    @cached_property
    def rewritten(self) -> Edits:
        edits = []
        for test in dict.fromkeys(filter(None, self._tests.values())):
            with suppress(SyntaxError, ValueError):
                place = test.file.edit(*test.file.span(test.node), "")
                edits.append(Edit(place.path, place.start, place.end, probed_test(self._suite, test).encode()))
        return tuple(edits)

    def variations(self, target: Target, starts: Sequence[Start], limit: int) -> Sequence[Variation]:
        if not (source := self._suite.file(target.lines.path)):
            return []
        drafts = list(in_turn(*(self._drafts_of(start, target, source) for start in starts)))[:_MOST_SCENARIOS]
        if target not in self._choosers:
            hints = read_hints(source, target, partial(self._suite.source_of, source))
            finder = partial(SlotFinder, self._suite, target, source, hints)
            self._choosers[target] = Chooser(lambda scenario: list(finder(scenario).slots()), target.new_text)
        chooser = self._choosers[target]

        def take(candidates: Iterable[Draft], most: int) -> Iterator[Variation]:
            new = (draft for draft in candidates if (target.function, draft.identity) not in self._offered)
            for draft in islice(new, most):
                self._offered.add((target.function, draft.identity))
                yield self._variation(draft)

        as_they_are = (
            draft for draft in drafts if (target.differs or draft.scenario.cost) and not draft.scenario.prelude
        )
        found = list(take(as_they_are, limit // 2 + 1))
        found += take(chooser.singles(drafts), (limit - len(found)) * 2 // 3)
        return [*found, *take(chooser.pairs(drafts, _TRIES_FOR_EACH * limit), max(0, limit - len(found)))]

    def simpler(self, variation: Variation) -> Sequence[Variation]:
        draft = self._drafts.get(variation)
        if not draft or len(draft.choices) < 2:
            return []
        fewer = ({span: own for span, own in draft.options.items() if own is not gone} for gone in draft.choices[::-1])
        return [self._variation(Draft(draft.scenario, options)) for options in fewer]

    def check(self, difference: Difference) -> NewCheck | None:
        variation = difference.variation
        if variation.changes:
            draft = self._drafts[variation]
        elif case := self._cases.get((variation.test, "")):
            draft = Draft(Scenario(case, case.test.code, steps=case.test.steps))
        else:
            return None
        with suppress(SyntaxError, ValueError):
            return write_check(draft, difference, self._suite.width)
        return None

    def fix(self, checks: Sequence[NewCheck], taken: Sequence[str]) -> Fix:
        own = {self._suite.module_name(file.path).partition(".")[0] for file in self._sources.production}
        return write_fix([check for check in checks if isinstance(check, PythonCheck)], taken, own, self._suite.width)

    def _drafts_of(self, start: Start, target: Target, source: File) -> Iterator[Draft]:
        if start.variation.changes:
            yield self._drafts[start.variation]
            return
        key = start.variation.test, source.path, target.function
        if key not in self._scenarios:
            found = self._scenarios[key] = []
            with suppress(SyntaxError, ValueError):
                if (case := self._case(start, target)) and target.is_never_called:
                    calls = FirstCalls(self._suite, case, target, source)
                    found += calls.in_place_of_neighbours()
                    if self._alone_in.setdefault((source.path, target.function), case) is case:
                        found += calls.alone()
                elif case:
                    found += scenarios(self._suite, case, target, source) if case.test.is_real else ()
                    if not any(call.function == target.function for call in case.signatures.values()):
                        found += direct_calls(self._suite, case, target)
        yield from map(Draft, self._scenarios[key])

    def _case(self, start: Start, target: Target) -> Case | None:
        test = self._tests[start.variation.test]
        key = start.variation.test, "" if test else target.function
        if key not in self._cases:
            test = test or self._suite.new_file_test(snake_case(target.function))
            self._cases[key] = (
                Case(start.variation.test, test, Imports(test.file), start.calls, start.inner) if test else None
            )
        return self._cases[key]

    def _variation(self, draft: Draft) -> Variation:
        scenario = draft.scenario
        slots = (
            ("definition", probed_scenario(scenario, draft.changes)),
            ("fixtures", "used" if scenario.needs_fixtures else ""),
        )
        variation = Variation(scenario.case.id, slots)
        self._drafts.setdefault(variation, draft)
        return variation
