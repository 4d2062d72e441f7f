"""Makes each test's trace from the events of a run in which every line was traced."""

from collections import defaultdict
from dataclasses import dataclass, field

from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Trace
from reviewbot.runners.pytest.guest import messages
from reviewbot.runners.pytest.log import EventLog


@dataclass
class _Activity:
    """This is what a test did, or a fixture that serves many."""

    lines: set[tuple[str, int]] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    has_children: bool = False
    reads_data: bool = False
    untraced: bool = False

    def add(self, other: "_Activity") -> None:
        self.lines |= other.lines
        self.loaded |= other.loaded
        self.has_children |= other.has_children
        self.reads_data |= other.reads_data
        self.untraced |= other.untraced


def traces_in(log: EventLog) -> dict[TestId, Trace]:
    passed, untraced, traces = log.passed, log.untraced, {}
    for test, activity in _activities(log).items():
        lines = defaultdict(set)
        for path, line in activity.lines:
            lines[path].add(line)
        # A child that only imports the project tests code which no trace holds.
        only_imports = activity.has_children and bool(activity.loaded) and activity.loaded.isdisjoint(lines)
        complete = test in log.ended and not (activity.untraced or test in untraced or only_imports)
        frozen = {path: frozenset(own) for path, own in lines.items()}
        traces[test] = Trace(frozen, test in passed, complete, activity.reads_data)
    return traces


def _activities(log: EventLog) -> dict[TestId, _Activity]:
    tests: defaultdict[TestId, _Activity] = defaultdict(_Activity)
    fixtures: dict[int, _Activity] = {}
    stack = [_Activity()]  # the running test, and then the fixtures that are being set up for it
    for event in log.events:
        match event:
            case messages.LineRan(path, line):
                stack[-1].lines.add((path, line))
            case messages.Started(test):
                stack = [tests[test]]
            case messages.Ended():
                stack = [_Activity()]
            case messages.FixtureBegan(fixture):
                fixtures[fixture] = _Activity()
                stack.append(fixtures[fixture])
            case messages.FixtureEnded() if len(stack) > 1:
                ended = stack.pop()
                stack[-1].add(ended)
            case messages.FixturesUsed(used):
                for fixture in fixtures.keys() & used:
                    stack[-1].add(fixtures[fixture])
            case messages.Loaded(path):
                stack[-1].loaded.add(path)
            case messages.ChildBegan():
                stack[-1].has_children = True
            case messages.ReadData():
                stack[-1].reads_data = True
            case messages.Untraced():
                stack[-1].untraced = True
            case messages.ChildrenExpected(certain=False) if len(stack) > 1:  # the log counts them only for tests
                stack[-1].untraced = True
    return tests
