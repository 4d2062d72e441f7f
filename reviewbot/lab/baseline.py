"""The baseline is the suite at head: which tests run what, and which of them can be trusted."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, takewhile

from mutators.model import Lines, NewTest
from reviewbot.model.experiment import Experiment, Failure
from reviewbot.model.ids import TestId, file_of, is_whole_file, lineage
from reviewbot.runners.protocol import Survey, TestCase

_QUICK_SECONDS = 0.75


@dataclass(frozen=True)
class Trust:
    """These tests were seen to fail with nothing edited, so that their failure under an edit proves less or nothing."""

    red: frozenset[TestId] = frozenset()
    flaky: frozenset[TestId] = frozenset()
    order_dependent: frozenset[TestId] = frozenset()  # green in the whole suite, and red apart from it
    collide: bool = False  # some fail only beside another worker, although the first run gave no sign of that

    def __or__(self, other: "Trust") -> "Trust":
        flaky = self.flaky | other.flaky
        return Trust(
            red=(self.red | other.red) - flaky,
            flaky=flaky,
            order_dependent=self.order_dependent | other.order_dependent,
            collide=self.collide or other.collide,
        )

    def __bool__(self) -> bool:
        return self != Trust()


@dataclass(frozen=True)
class Baseline:
    survey: Survey
    cases: Mapping[TestId, tuple[TestId, ...]]  # for each new test, its parameters and the tests that inherit it
    trust: Trust

    @staticmethod
    def of(survey: Survey, new_tests: Collection[NewTest]) -> "Baseline":
        cases: dict[TestId, list[TestId]] = {test.id: [] for test in new_tests}
        for case in survey.tests:
            if case.defined_as in cases:
                cases[case.defined_as].append(case.id)
        red = frozenset(case.id for case in survey.tests if case.colour == "red")
        for row in new_tests:
            if row.row_of and not cases[row.id]:
                # No subtest had its name, so its function stands for it. If that is red, it may be for another row.
                cases[row.id] = [
                    case.id for case in survey.tests if case.defined_as == row.row_of and case.id not in red
                ]
        order_dependent = frozenset(case.id for case in survey.tests if case.order_dependent) - red
        trust = Trust(red=red, order_dependent=order_dependent)
        return Baseline(survey, {test: tuple(own) for test, own in cases.items()}, trust)

    def extended(self, survey: Survey) -> "Baseline":
        """Take a survey of more tests. The new tests were all in the first."""
        return Baseline(survey, self.cases, self.trust | Baseline.of(survey, ()).trust)

    def learning(self, trust: Trust) -> "Baseline":
        return replace(self, trust=self.trust | trust) if trust else self

    @cached_property
    def tests(self) -> Mapping[TestId, TestCase]:
        return {test.id: test for test in self.survey.tests}

    @cached_property
    def position(self) -> Mapping[TestId, int]:
        return {test: index for index, test in enumerate(self.tests)}

    @cached_property
    def new(self) -> frozenset[TestId]:
        return frozenset(case for cases in self.cases.values() for case in cases)

    @cached_property
    def green(self) -> frozenset[TestId]:
        return frozenset(test.id for test in self.survey.tests if test.colour == "green")

    @cached_property
    def skipped(self) -> frozenset[TestId]:
        return frozenset(test.id for test in self.survey.tests if test.colour == "skipped")

    @cached_property
    def whole_files(self) -> tuple[TestCase, ...]:
        """Return the entries that stand for a file or package whose tests were not collected."""
        return tuple(test for test in self.survey.tests if is_whole_file(test.id))

    @cached_property
    def untraced(self) -> frozenset[TestId]:
        return frozenset(test.id for test in self.survey.tests if test.untraced)

    @cached_property
    def set_aside(self) -> frozenset[TestId]:
        return self.trust.red | self.trust.flaky

    @cached_property
    def is_quick(self) -> bool:
        """Tell whether a run of the whole suite costs next to nothing."""
        return not self.survey.rest and self.seconds(self.tests) < _QUICK_SECONDS

    @cached_property
    def start_seconds(self) -> float:
        """Return what a plain run needs beyond its tests."""
        return max(0, self.survey.seconds - self.seconds(self.tests))

    @property
    def has_green_tests(self) -> bool:
        return bool(self.green)

    @property
    def has_coverage(self) -> bool:
        return bool(self.survey.reached)

    def covering(self, reach: Iterable[Lines]) -> frozenset[TestId]:
        return frozenset().union(*(self.survey.reached.get(span, ()) for span in reach))

    def is_exact(self, reach: Iterable[Lines]) -> bool:
        """Tell whether the tests that run these lines are all the tests that an edit to them can affect."""
        return all(span in self.survey.reached and span not in self.survey.shared for span in reach)

    def candidates(self, experiment: Experiment) -> frozenset[TestId]:
        """Return the tests that are likely to notice an experiment."""
        tests = self.covering(experiment.reach)
        if not self.is_exact(experiment.reach):
            paths = {span.path for span in experiment.reach}
            tests |= self.new | self.covering(span for span in self.survey.reached if span.path in paths)
        return tests or self.untraced

    def usable(self, tests: Iterable[TestId]) -> tuple[TestId, ...]:
        """Keep the tests that can be trusted when they run apart from the rest, in the suite's order."""
        return tuple(sorted(set(tests) - self.set_aside - self.trust.order_dependent, key=self.position.__getitem__))

    def green_cases(self, test: TestId) -> tuple[TestId, ...]:
        """Return the usable cases of a new test that pass at head."""
        return self.usable(self.green.intersection(self.cases[test]))

    def seconds(self, tests: Iterable[TestId]) -> float:
        return sum(self.tests[test].seconds for test in tests)

    def fitting(self, tests: Sequence[TestId], seconds: float) -> tuple[TestId, ...]:
        """Keep as many of the first tests as fit these seconds, and at least one."""
        ends = accumulate(self.tests[test].seconds for test in tests)
        return tuple(tests[: max(1, sum(1 for _ in takewhile(lambda end: end <= seconds, ends)))])

    def nearest(self, first: Sequence[TestId], seconds: float) -> tuple[TestId, ...]:
        """Choose usable tests for a run of this length: these, then others of their files, then any."""
        files, usable = set(map(file_of, first)), self.usable(self.green)
        others = sorted(usable, key=lambda test: file_of(test) not in files)
        tests = list(dict.fromkeys([*filter(set(usable).__contains__, first), *others]))
        return self.usable(self.fitting(tests, seconds - self.start_seconds))

    def owner(self, failed: TestId) -> TestId | None:
        """Return the listed test that a failure belongs to: the test itself, or a subtest's parent."""
        return next((test for test in lineage(failed) if test in self.tests), None)

    def owners(self, failures: Iterable[Failure]) -> frozenset[TestId]:
        return frozenset(owner for failure in failures if (owner := self.owner(failure.test)))

    def blamed(self, failures: Iterable[Failure]) -> frozenset[TestId]:
        """Return the owners of these failures, and the names of those that have none, such as whole files."""
        return frozenset(self.owner(failure.test) or failure.test for failure in failures)

    def reproducers(self, failures: Iterable[Failure]) -> frozenset[TestId]:
        """Return the tests to run in order to see these failures again, also where a whole file failed."""
        tests = (self.owner(failure.test) or self._first_green_near(failure.test) for failure in failures)
        return frozenset(test for test in tests if test)

    def _first_green_near(self, failed: TestId) -> TestId | None:
        green = self.usable(self.green)
        near = [test for test in green if test.startswith(file_of(failed))] or green
        return near[0] if near else None
