"""The suite at head: which tests run what, and which of them can be believed."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from mutators.model import Lines, NewTest
from reviewbot.lab.bench import Bench
from reviewbot.lab.evidence import Experiment
from reviewbot.runners.protocol import Survey, Trial

_TRIES = 4  # runs on the same code in which a test must keep its colour
_CHEAP_SECONDS = 1.0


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
        # These three grow as the review learns more. They are replaced, never changed, since threads read them.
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

    def stand_in(self, name: str) -> str | None:
        """A test to run in order to see a failure again, also where it is that of a whole file."""
        if owner := self.owner(name):
            return owner
        green = self.usable(test.id for test in self.survey.tests if test.colour == "green")
        return next((test for test in green if test.startswith(name.partition("::")[0])), next(iter(green), None))


def control_in_parallel(bench: Bench, baseline: Baseline, tests: Iterable[str], repeat: bool = False) -> None:
    """Run tests unedited on every worker at once. Those that turn red are flaky, or collide, or need neighbours."""
    if not (chosen := baseline.usable(tests)):
        return
    runs = max(bench.width, _TRIES if repeat and baseline.seconds(chosen) < _CHEAP_SECONDS else 1)
    results = bench.map(bench.run, [Trial(tests=chosen, keep_going=True, patient=True)] * runs)
    lost = [{baseline.owner(failure.test) for failure in result.failures} for result in results]
    if not any(lost):
        return
    # The same selection with nothing running beside it tells the three apart.
    alone = [bench.run(Trial(tests=chosen, keep_going=True, patient=True), alone=True) for _ in range(_TRIES)]
    lost_alone = [{baseline.owner(failure.test) for failure in result.failures} for result in alone]
    for test in filter(None, set().union(*lost)):
        reds = sum(test in each for each in lost_alone)
        if reds == _TRIES and all(test in each for each in lost):
            baseline.needy |= {test}
        elif reds:
            baseline.flaky |= {test}
        else:
            bench.one_at_a_time = True


def tell_flaky_from_steady(bench: Bench, baseline: Baseline, trial: Trial) -> frozenset[str]:
    """Repeat an unedited trial alone, and set aside the tests that give both colours. Returns those always red."""
    results = [bench.run(replace(trial, keep_going=True, patient=True), alone=True) for _ in range(_TRIES)]
    lost = [frozenset(filter(None, (baseline.owner(each.test) for each in result.failures))) for result in results]
    always = frozenset.intersection(*lost)
    baseline.flaky |= frozenset().union(*lost) - always
    baseline.red -= baseline.flaky
    return always
