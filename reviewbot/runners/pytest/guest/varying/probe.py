"""The object through which a varied test reports what it sees, in the shape of the host's `Observation`."""

from __future__ import annotations

import dis
import random
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from types import CodeType, FrameType
from typing import Any, Callable

from ..observing.arguments import arguments_of, function_of
from ..observing.classes import class_info
from ..observing.leavings import Disk
from ..observing.redaction import is_secret_name
from ..observing.roles import PRODUCTION, RANDOM, TEST, FileRoles
from ..observing.snapshots import Snapshot, Snapshotter, composed, unknown
from .declared import DeclaredTypes, parameter_names, parameters_of
from .fence import Fence
from .tracers import Tracer

_PATIENCE = 8  # how many times as long a test may take as it stands, since it pays for lazy imports
_MOST_FILES, _MOST_CALLED, _MOST_INNER = 4, 6, 8


class Probe:
    """A probe is itself the context manager of each step. A step that fails ends a variation, and a check does not."""

    def __init__(self, roles: FileRoles, fence: Fence, functions: Sequence[Sequence[str]], at_head: bool) -> None:
        self.run_together: Callable[[dict[str, Any]], None] | None = None
        self._roles, self._fence, self._at_head = roles, fence, at_head
        self._take, self._types = Snapshotter(roles.private_folders).take, DeclaredTypes()
        self._knows_a_secret = False
        self._random: Any = random.random.__self__  # type: ignore[attr-defined]
        self._functions, self._disk = functions, Disk()
        self._watched: dict[str, dict[str, list[str]]] = {}
        self._tracer = Tracer(self._matters, self._on_call)

    def reset(self, item: Any, is_unchanged: bool) -> None:
        self._fence.reset()
        if self._knows_a_secret:  # or what is hidden would hang on the variations that ran before
            self._take, self._knows_a_secret = Snapshotter(self._roles.private_folders).take, False
        self._item, self._is_unchanged = item, is_unchanged
        self._calls: list[dict[str, Any]] = []
        self._inner: list[dict[str, Any]] = []
        self._call: dict[str, Any] = {"entered": []}
        self._tracer.begin(is_counting=is_unchanged and self._at_head)
        self._callees: set[str] = set()
        self._failure = "It did not start."
        self._is_invalid = False  # its input has broken a declared type
        self._has_crashed = False

    def take(self) -> dict[str, Any]:
        if failure := self._fence.stopped or self._failure:
            return {"failure": failure}
        ran: dict[str, list[int]] = {}
        for file, line in sorted(self._tracer.lines):
            ran.setdefault(self._roles.path(file), []).append(line)
        found = {"calls": self._calls, "inner": self._inner, "crashed": self._has_crashed}
        return {**found, "ran": ran, "work": self._tracer.calls}

    @contextmanager
    def running(self, is_thorough: bool = True) -> Iterator[None]:
        self._is_thorough = is_thorough
        self._failure, self._start = "", self._disk.marks()[:1]
        self._printed = ""
        if self._is_unchanged:
            self._note_row()
        random_state = self._random.getstate()
        with warnings.catch_warnings(record=True) as self._warnings, suppress(Exception, SystemExit):
            warnings.simplefilter("always")
            self._fence.start_timing(_PATIENCE if self._is_unchanged else 1)
            self._tracer.turn(True)
            try:
                yield
            finally:
                self._tracer.turn(False)
                self._fence.stop_timing()
        if self._random.getstate() != random_state:
            self._failure = "It drew random numbers."

    def step(self, place: str, is_check: bool) -> Probe:
        self._call = {"function": "", "place": place, "seen": {}, "entered": []}
        self._is_check = is_check
        self._warnings.clear()
        self._values: dict[str, object] = {} if "." in place else {"result": None}
        return self

    def saw(self, value: object) -> None:
        self._values["result"] = value

    def state(self, name: str, value: object, is_deep: bool) -> None:
        """An object is only looked into if `is_deep`, and if the step gave nothing else to look at."""
        reader = class_info(type(value)).reader
        is_wanted = is_deep and (self._values.get("result") is None or self._is_thorough)
        if reader != "unknown" and (is_wanted or reader != "object"):
            self._values[f"argument {name}"] = value

    def callee(self, name: str, function: Any) -> Any:
        if self._at_head and name not in self._callees:
            self._callees.add(name)
            with suppress(Exception):
                arguments = [
                    (parameter, how, Snapshot("atom", default, parts={"annotation": Snapshot("atom", annotation)}))
                    for parameter, how, default, annotation in parameters_of(function)
                ]
                self._calls.append({"function": name, "place": "callee", "arguments": arguments})
        return function

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if self._fence.stopped:
            return False
        if isinstance(error, MemoryError):
            self._failure = "It took too much memory."
            return False
        was_on = self._tracer.is_on
        self._tracer.turn(False)
        self._has_crashed |= not (self._at_head or error is None or self._is_meant(error))
        is_invalid = self._at_head and not self._is_unchanged and self._is_invalid
        if not is_invalid and not (self._at_head and self._is_crash(error)):
            self._call["seen"] = self._seen(error)
            self._calls.append(self._call)
        elif self._call["entered"]:  # under another name, so that it is not compared with what an edit gives
            self._calls.append({**self._call, "function": "left out"})
        self._call = {"entered": []}
        if self._is_unchanged:
            self._fence.refuse_connections()
        self._tracer.turn(was_on)
        return self._is_check or self._is_unchanged

    def _is_crash(self, error: BaseException | None) -> bool:
        """Tell whether the step crashed, also where a test client has caught the error and put it in its result."""
        errors = [error] if error else []
        for value in self._values.values():
            namespace = class_info(type(value)).namespace
            fields = namespace.__get__(value).values() if namespace and not isinstance(value, type) else ()
            errors += [field for field in fields if issubclass(type(field), Exception) and field.__traceback__]
        crashed = not all(map(self._is_meant, errors))
        self._is_invalid |= crashed and not self._is_check
        return crashed

    def _is_meant(self, error: BaseException) -> bool:
        """Tell whether a `raise` in the project threw this error. Any other is a crash, which no test should pin."""
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        if not last or self._roles[last.tb_frame.f_code.co_filename] != PRODUCTION or isinstance(error, AssertionError):
            return False
        is_raised = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        return is_raised or isinstance(error, SystemExit)

    def _seen(self, error: BaseException | None) -> dict[str, Snapshot]:
        if error:
            caught = self._take(error)
            return {"result": caught._replace(kind="raised", text=f"raises {caught.text}", key=_full_name(type(error)))}
        if self._at_head and self._is_unchanged and not self._call["entered"]:
            self._values = {key: value for key, value in self._values.items() if key == "result"}
        seen = {key: self._snapshot(value, key.partition(" ")[2]) for key, value in self._values.items()}
        for warning in self._warnings:
            if not issubclass(warning.category, (ResourceWarning, RuntimeWarning)):  # the collector gives these late
                seen["warning"] = Snapshot("warning", warning.category.__name__, _full_name(warning.category))
        if not self._is_unchanged and (printed := self._disk.printed_since(self._start)) != self._printed:
            seen["output"], self._printed = self._take(printed), printed
        if folder := (getattr(self._item, "funcargs", None) or {}).get("tmp_path"):
            with suppress(OSError, ValueError):
                for file in sorted(path for path in folder.iterdir() if path.is_file())[:_MOST_FILES]:
                    seen[f"file {file.name}"] = self._take(file.read_text(), file.name)
        return seen

    def _snapshot(self, value: Any, name: str) -> Snapshot:
        if class_info(type(value)).reader != "mock":
            return self._take(value, name)
        parts: dict[str, Snapshot] = {}
        for way, arguments, keywords in islice(value.mock_calls, _MOST_CALLED):
            if "(" not in way and "__" not in way:
                prefix = f".{way}" if way else ""
                parts[f"{prefix}.call_count"] = self._take(sum(other == way for other, _, _ in value.mock_calls))
                parts[f"{prefix}.call_args.args"] = self._take(arguments, way)
                parts[f"{prefix}.call_args.kwargs"] = self._take(keywords, way)
        return composed("object", "<mock>", [], parts, key="mock")

    def _plain(self, value: object, name: str) -> Snapshot:
        """Take a snapshot only of what a test could write out."""
        info = class_info(type(value))
        return self._take(value, name) if info.exact else unknown(info.name)

    def _note_row(self) -> None:
        """Report the test's parameters, and the row of its table that each comes from."""
        given = getattr(getattr(self._item, "callspec", None), "params", {})
        arguments = [(name, "keyword", self._plain(value, name)) for name, value in given.items()]
        for mark in self._item.iter_markers("parametrize"):
            with suppress(Exception):
                names, rows = (
                    *mark.args,
                    *(mark.kwargs[key] for key in ("argnames", "argvalues") if key in mark.kwargs),
                )[:2]
                names = names.replace(",", " ").split() if isinstance(names, str) else list(names)
                for index, row in enumerate(rows):
                    cells = row.values if type(row).__name__ == "ParameterSet" else row if names[1:] else [row]
                    if all(cell is given[name] for name, cell in zip(names, cells)):
                        arguments.append((f"index of {names[0]}", "keyword", self._take(index)))
                        break
        self._calls.append({"function": "", "place": "row", "arguments": arguments})

    def _matters(self, code: CodeType) -> bool:
        """Tell whether a call of this code can draw a number, get a secret, break a type or run an edit."""
        role = self._roles[code.co_filename]
        if role != PRODUCTION and code.co_filename != "<string>":  # a dataclass's `__init__` is compiled from a string
            return role == RANDOM
        parameters = parameter_names(code)
        if not self._at_head:
            return any(map(is_secret_name, parameters))
        functions = self._functions_in(code.co_filename)
        return parameters not in ((), ("self",)) or code.co_name in functions or _is_inside(code, functions)

    def _on_call(self, frame: FrameType) -> bool:
        code, caller = frame.f_code, frame.f_back and self._roles[frame.f_back.f_code.co_filename]
        if self._roles[code.co_filename] == RANDOM:
            if caller in (PRODUCTION, TEST):
                self._failure = "It drew random numbers."
            return False
        if caller == TEST:
            self._learn_secrets(frame)
        if not self._at_head:
            return False
        functions = self._functions_in(code.co_filename)
        entered = functions.get(code.co_name)
        if (caller == TEST or entered) and not self._is_unchanged and not self._is_invalid and frame.f_lasti <= 8:
            self._is_invalid = self._types.are_broken_by(frame)
        if entered and self._is_unchanged and len(self._inner) < _MOST_INNER:
            given = [
                (name, how, self._plain(value, name)) for name, how, value in arguments_of(frame, function_of(frame))
            ]
            path = self._roles.path(code.co_filename)
            self._inner += [{"function": name, "place": path, "arguments": given} for name in entered]
        if entered:
            self._call["entered"] += [name for name in entered if name not in self._call["entered"]]
        return bool(entered) or _is_inside(code, functions)

    def _learn_secrets(self, frame: FrameType) -> None:
        """Have the snapshots hide whatever the test passes as a secret."""
        for name in filter(is_secret_name, parameter_names(frame.f_code)):
            self._take(frame.f_locals.get(name), name)
            self._knows_a_secret = True

    def _functions_in(self, file: str) -> dict[str, list[str]]:
        """Return the edited functions of a file, by their bare names."""
        if file not in self._watched:
            functions = self._watched[file] = {}
            for path, dotted in self._functions:
                if dotted and path == self._roles.path(file):
                    functions.setdefault(dotted.rpartition(".")[2], []).append(dotted)
        return self._watched[file]


def _is_inside(code: CodeType, edited: Collection[str]) -> bool:
    """Tell whether it is a lambda or a comprehension, which may be part of an edited function of its file."""
    return bool(edited) and code.co_name.startswith("<")


def _full_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
