"""The suite at head: which tests run what, and which of them can be believed."""

import threading
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from mutators.model import Lines, NewTest
from reviewbot.model.experiment import Experiment, Failure
from reviewbot.runners.protocol import Survey

_QUICK_SECONDS = 0.75


class Baseline:
    def __init__(self, survey: Survey, new_tests: Collection[NewTest]) -> None:
        self.survey = survey
        self.tests = {test.id: test for test in survey.tests}
        self.position = {test: index for index, test in enumerate(self.tests)}
        self.cases: dict[str, list[str]] = {test.id: [] for test in new_tests}  # each new test's parameters and heirs
        for test in survey.tests:
            if test.defined_as in self.cases:
                self.cases[test.defined_as].append(test.id)
        self.new = frozenset(case for cases in self.cases.values() for case in cases)
        self.unseen = frozenset(test.id for test in survey.tests if test.unseen)
        self.is_quick = self.seconds(self.tests) < _QUICK_SECONDS  # so that a run of it all costs little
        self._lock = threading.Lock()
        # These three grow with `learn`. They are replaced, never changed, since threads read them.
        self.red = frozenset(test.id for test in survey.tests if test.colour == "red")
        self.flaky: frozenset[str] = frozenset()
        self.needy = frozenset(test.id for test in survey.tests if test.needs_neighbours) - self.red

    @property
    def set_aside(self) -> frozenset[str]:
        return self.red | self.flaky

    @property
    def has_coverage(self) -> bool:
        return bool(self.survey.reached)

    def covering(self, reach: Iterable[Lines]) -> frozenset[str]:
        return frozenset().union(*(self.survey.reached.get(span, ()) for span in reach))

    def is_exact(self, reach: Iterable[Lines]) -> bool:
        """Whether the tests that run these lines are all the tests that an edit to them can affect."""
        return all(span in self.survey.reached and span not in self.survey.shared for span in reach)

    def candidates(self, experiment: Experiment) -> frozenset[str]:
        """The tests that are likely to notice an experiment."""
        tests = self.covering(experiment.reach)
        if not self.is_exact(experiment.reach):
            paths = {span.path for span in experiment.reach}
            tests |= self.new | self.covering(span for span in self.survey.reached if span.path in paths)
        return tests or self.unseen

    def usable(self, tests: Iterable[str]) -> tuple[str, ...]:
        """Those whose word counts when they run apart from the rest, in the suite's order."""
        return tuple(sorted(set(tests) - self.set_aside - self.needy, key=self.position.__getitem__))

    def seconds(self, tests: Iterable[str]) -> float:
        return sum(self.tests[test].seconds for test in tests)

    def owner(self, name: str) -> str | None:
        """The listed test that a failure belongs to: itself, or a subtest's parent."""
        while name not in self.tests:
            cut = max(name.rfind("/"), name.rfind("["))
            if cut <= name.find("::") or "::" not in name:
                return None
            name = name[:cut]
        return name

    def owners(self, failures: Iterable[Failure]) -> frozenset[str]:
        return frozenset(filter(None, (self.owner(failure.test) for failure in failures)))

    def blamed(self, failures: Iterable[Failure]) -> frozenset[str]:
        """Their owners, and the names of those that have none, such as files."""
        return frozenset(self.owner(failure.test) or failure.test for failure in failures)

    def stand_ins(self, failures: Iterable[Failure]) -> frozenset[str]:
        """Tests to run in order to see these failures again, also where one is that of a whole file."""
        return frozenset(filter(None, (self.owner(each.test) or self._first_near(each.test) for each in failures)))

    def learn(self, red: Collection[str] = (), flaky: Collection[str] = (), needy: Collection[str] = ()) -> None:
        with self._lock:
            self.flaky = self.flaky.union(flaky)
            self.red = self.red.union(red) - self.flaky
            self.needy = self.needy.union(needy)

    def _first_near(self, name: str) -> str | None:
        green = self.usable(test.id for test in self.survey.tests if test.colour == "green")
        return next((test for test in green if test.startswith(name.partition("::")[0])), next(iter(green), None))


def spread(tests: Sequence[str]) -> list[str]:
    """Neighbours tend to agree, so from each file: the first, the middle, the quarters, and so on.

    Files are kept together, since going back and forth would set their fixtures up again.
    """
    files = (list(own) for _, own in groupby(tests, key=lambda test: test.partition("::")[0]))
    return [own[index] for own in files for index in sorted(range(len(own)), key=lambda index: f"{index:032b}"[::-1])]
