"""Reads the recorder's log, and gives each test the calls that were made for it."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from mutators.go.instrument.recording import Hook
from reviewbot.model.ids import TestId, file_of, in_file, name_of
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.names import with_parents
from reviewbot.runners.go.testlog import finished_lines
from reviewbot.runners.go.values import NIL, Node, ValueWriter, composed
from reviewbot.runners.observing import Call, Observation, Seen, Value

_MARK = re.compile(r"\x1e([\d.]+)\n")
# A logger's line has the time of day, and one of `t.Log` has its place.
_LOGGED = re.compile(r"^(.*\d\d:\d\d:\d\d.*| +\S+\.go:\d+: .*)\n?", re.MULTILINE)
_LONGEST_OUTPUT = 4000


class Record(msgspec.Struct, frozen=True):
    """This is one call as `guest/recorder.go` logs it. Each value is the hash of a node."""

    hook: int
    owners: tuple[str, ...] = ()  # as the probes name them; none for a call during start-up
    place: str = ""  # the name of a test file and a line, if that made the call
    mark: str = ""  # only a watched call has one, which stands around its output
    arguments: tuple[int, ...] = ()
    after: dict[int, int] = {}  # the arguments that a call can change, by their places
    results: tuple[int, ...] = ()
    panic: int = 0
    left: dict[str, int] = {}  # the variables and files that it changed
    entered: dict[str, bool] = {}
    received: dict[int, list[list[int]]] = {}  # the arguments of each call of a fake, by its hook


class Recording:
    """This is what one run of a binary recorded."""

    def __init__(self, log: Path, nodes: dict[int, Node], hooks: Sequence[Hook], verdicts: Verdicts) -> None:
        """Add the log's nodes to those that are known."""
        self._hooks, self._verdicts = hooks, verdicts
        self._state: dict[str, int] = {}
        self._output = dict(_printed(verdicts))
        self._by_owner: dict[str, list[Record]] = {}
        for line in finished_lines(log):
            match line.split("\t", 2):
                case ["start"]:
                    self._by_owner.pop("", None)
                case ["begin", test]:  # it may be running for the second time, after a crash
                    for owner in [owner for owner in self._by_owner if owner.partition("\t")[0] == test]:
                        del self._by_owner[owner]
                case ["value", number, node] if int(number) not in nodes:
                    nodes[int(number)] = msgspec.json.decode(node, type=Node)
                case ["state", name, number]:
                    self._state[name] = int(number)
                case ["call", text]:
                    record = msgspec.json.decode(text, type=Record)
                    for owner in record.owners or ("",):
                        self._by_owner.setdefault(owner, []).append(record)
        self._tests = {owner: self._tests_of(owner) for owner in self._by_owner}

    def observation(self, test: TestId, writer_for: Callable[[str], ValueWriter]) -> Observation:
        """Gather the calls of a test, of those in it, and of the set-up around it."""
        spec = self._verdicts.specs.get(test)
        around = {"", *with_parents(spec.suite if spec else test), test}
        own = [
            owner
            for owner, tests in self._tests.items()
            if any(other in around or test in with_parents(other) for other in tests)
        ]
        # Subtests go by name, since a table that is a map runs them in any order.
        records = {id(record): record for owner in sorted(own) for record in self._by_owner[owner]}
        calls, inner = [], []
        for record in records.values():
            hook = self._hooks[record.hook]
            place = posixpath.join(posixpath.dirname(file_of(test)), record.place) if record.place else ""
            call = self._call(record, hook, writer_for(place.rpartition(":")[0] or file_of(test)))
            if place:
                function = f"{hook.function}.func" if hook.closure else hook.function
                calls.append(msgspec.structs.replace(call, function=function, place=place, closure=""))
            if record.mark:
                inner.append(call)
        writer = writer_for(file_of(test))
        state = {f"global {name}": writer.value(node, name) for name, node in self._state.items()}
        return Observation(calls, inner, state)

    def _tests_of(self, owner: str) -> list[TestId]:
        """Return the ids of what the probes call "test", "test\\tmethod" or "test\\tplace", with any "\\t/subtest"."""
        top, *within = owner.split("\t")
        if not within:
            return [top]
        if within[-1].startswith("/"):
            return [in_file(file_of(top), within[-1][1:])]
        if within[0].isdecimal():
            specs = self._verdicts.specs.items()
            places = [(test, spec) for test, spec in specs if int(within[0]) in spec.places]
            return [test for test, spec in places if with_parents(spec.suite)[-1] == top]
        method = "/" + name_of(name_of(within[0]))
        return [test for test in self._verdicts.runs if test.startswith(f"{top}/") and test.endswith(method)] or [top]

    def _call(self, record: Record, hook: Hook, writer: ValueWriter) -> Call:
        arguments = [
            (name, passing, writer.value(node, name))
            for (name, passing), node in zip(hook.parameters, record.arguments, strict=True)
        ]
        seen: Seen = {"result": _result(record, hook, writer)}
        for index, node in sorted(record.after.items()):
            name = hook.parameters[index][0]
            seen[f"argument {name}"] = writer.value(node, name)
        for fake, received in sorted(record.received.items()):
            name = self._hooks[fake].function
            seen[f"fake {name}"] = _received(name, received, writer)
        for name, node in record.left.items():
            seen[name] = writer.value(node, name)
        if printed := self._output.get(record.mark):
            seen["output"] = writer.output(printed[:_LONGEST_OUTPUT])
        return Call(hook.function, arguments, seen, hook.path, list(record.entered), closure=hook.closure)


def _result(record: Record, hook: Hook, writer: ValueWriter) -> Value:
    if record.panic:
        return writer.panic(record.panic)
    results = [writer.value(node, hook.function) for node in record.results]
    if len(results) < 2:
        return results[0] if results else NIL
    return _listed("tuple", "(\0)", results, len(results))


def _received(name: str, calls: Sequence[Sequence[int]], writer: ValueWriter) -> Value:
    values = [_listed("call", f"{name}(\0)", [writer.value(node) for node in call], None) for call in calls]
    return _listed("fake", "\0", values, len(values))


def _listed(kind: str, form: str, values: Sequence[Value], key: int | None) -> Value:
    parts: Mapping[str, Value] = {f"[{index}]": value for index, value in enumerate(values)}
    return composed(kind, form, [value.text for value in values], parts, key)


def _printed(verdicts: Verdicts) -> Iterator[tuple[str, str]]:
    """Yield each mark that stands twice in a test's output, with the text between."""
    for run in verdicts.runs.values():
        pieces = _MARK.split("".join(run.output))
        opened: dict[str, int] = {}
        for place in range(1, len(pieces), 2):
            if (start := opened.setdefault(pieces[place], place)) != place:
                yield pieces[place], _LOGGED.sub("", "".join(pieces[start + 1 : place : 2]))
