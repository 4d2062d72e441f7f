"""Follows a test's own calls into production code, and every call of the watched functions."""

from __future__ import annotations

import inspect
import os
import random
import re
import sys
from collections import Counter
from collections.abc import Sequence
from threading import get_ident
from types import CodeType, FrameType, GeneratorType, ModuleType
from typing import Any

from .. import audit
from .arguments import RECEIVER, arguments_of
from .calls import OpenCall
from .following import FOLLOW, MUTE, PASS, RAISED, RESUMABLE, RETURNED, YIELDED, Follower
from .leavings import Disk, variables_named_by, variables_of
from .naming import name_as_called, watched_name
from .roles import DATABASE, LOGGING, MOCK, PASS_THROUGH, PRODUCTION, RANDOM, SIDE_EFFECT, TEST, FileRoles
from .snapshots import Snapshotter, composed
from .tables import table_written_by

# For one test: its own calls, and those of each watched function. A cost is a number of values in snapshots.
_MOST_CALLS, _MOST_COST, _MOST_FOLLOWED, _MOST_VARIABLES = 40, 1000, 500, 60
_OWN = ("", "")
_AWAITABLE = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_YIELDING = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_WRITING = os.O_WRONLY | os.O_RDWR
# Python calls these for its own ends, and what they return is nobody's behaviour.
_PLUMBING = re.compile(r"<\w+>|__(hash|repr|del|reduce|reduce_ex|getstate|setstate|sizeof|length_hint|new|dir)__")
# A double with one of these methods stands in for `logging.Logger` or `time.sleep`, whose calls are arid.
_ARID_METHODS = ("debug", "info", "warn", "warning", "error", "exception", "critical", "log", "sleep")
_ASKED_BY_PYTHON = re.compile(r"__(?!(set|del)item__|call__)\w+__")


class Followed:
    """This is a frame whose end the recorder waits for."""

    def __init__(self, frame: FrameType) -> None:
        self.frame = frame
        self.calls: list[OpenCall] = []
        self.is_outermost = False  # the test's thread has no other production code under way
        self.marks: list[tuple[Any, int]] | None = None  # for a logger at work, where its output begins


class Recorder:
    """This context manager gathers what one test could have seen, in the shape of the host's `Observation`."""

    def __init__(self, roles: FileRoles, functions: Sequence[Sequence[str]], reseed: bool) -> None:
        """Each of `functions` is a path and a dotted name."""
        self.roles, self.reseed = roles, reseed
        self.snapshotter, self._disk = Snapshotter(roles.private_folders), Disk()
        self._watched: dict[str, list[str]] = {}
        for path, name in functions:
            self._watched.setdefault(path, []).append(name)
        self._watches_a_function = any(name for _, name in functions)
        self._names: dict[tuple[str, int, str], tuple[str, str] | None] = {}
        self._random: Any = random.random.__self__  # type: ignore[attr-defined]
        self._absolute, self._thread = os.path.abspath, get_ident()
        self._follower = Follower(self._on_start, self._on_stop)
        self._reset()
        audit.listen({"open": self._on_open, "os.remove": self._on_write, "os.rename": self._on_rename})

    def _reset(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self.inner: list[dict[str, Any]] = []
        self.used_random = False
        self._begun: Counter[tuple[str, str]] = Counter()
        self._cost: Counter[tuple[str, str]] = Counter()
        self._outermost, self._is_inside = 0, False
        self._running: dict[int, list[Followed]] = {}  # by thread
        self._suspended: dict[FrameType, Followed] = {}
        self._follower.unmute()

    def take(self) -> dict[str, Any]:
        for followed in list(self._suspended.values()):
            for call in followed.calls:
                if call.items is not None:
                    self._keep(call, call.abandoned())
        taken = {"calls": self.calls, "inner": self.inner, "state": self._state(), "used_random": self.used_random}
        self._reset()
        return taken

    def __enter__(self) -> None:
        self._random_state, self._is_reseeded = self._random.getstate(), False
        self._follower.start()

    def __exit__(self, *error: object) -> None:
        self._follower.stop()
        self.used_random |= self._random.getstate() != self._random_state

    def _state(self) -> dict[str, Any]:
        paths = [path for path, names in self._watched.items() if "" in names]
        state = {}
        for module in list(sys.modules.values()) if paths else ():
            if type(module) is ModuleType and self.roles.path(str(vars(module).get("__file__"))) in paths:
                for name, value in list(variables_of(vars(module)))[:_MOST_VARIABLES]:
                    state[f"global {name}"] = self.snapshotter.take(value, name)
        return state

    def _open_calls(self) -> list[OpenCall]:
        """Return the calls that answer for what this thread does now. None does for what a logger does."""
        running = self._running.get(get_ident(), [])
        if get_ident() != self._thread:  # a call may hand its work to another thread
            running = self._running.get(self._thread, []) + running
        if any(followed.marks is not None for followed in running):
            return []
        return [call for followed in running for call in followed.calls]

    def _on_open(self, path: object, mode: object, flags: int) -> None:
        if flags & _WRITING:
            self._on_write(path)

    def _on_rename(self, source: object, target: object, *folders: object) -> None:
        self._on_write(source)
        self._on_write(target)

    def _on_write(self, path: Any, *rest: object) -> None:
        if not isinstance(path, int) and "__pycache__" not in (name := os.fsdecode(path)):
            for call in self._open_calls():
                call.wrote(self._absolute(name))

    def _on_start(self, frame: FrameType, code: CodeType, is_new: bool) -> int:
        role = self.roles[code.co_filename]
        try:
            if role == PRODUCTION:
                return self._enter_production(frame, code, is_new)
            if role == RANDOM:
                is_for_a_file_name = frame.f_back and frame.f_back.f_globals.get("__name__") in ("tempfile", "random")
                self.used_random |= not is_for_a_file_name
                return MUTE if self.used_random else PASS
            if role in (LOGGING, MOCK, TEST, SIDE_EFFECT, DATABASE):
                return self._enter_other(frame, role)
        except Exception:  # the test must go on as it would have
            return PASS
        return MUTE

    def _enter_production(self, frame: FrameType, code: CodeType, is_new: bool) -> int:
        watched, followed = self._watched_as(frame, code), self._suspended.pop(frame, None)
        is_outermost = not self._is_inside and get_ident() == self._thread and self._follows_the_test()
        is_recorded = bool(is_new and watched and self._has_room(watched))
        if followed or is_outermost or is_recorded:
            followed = followed or Followed(frame)
            if is_outermost:
                self._enter_outermost()
            if is_new:
                self._begin(followed, is_outermost, watched if is_recorded else None)
            followed.is_outermost = is_outermost
            self._is_inside |= is_outermost
            self._running.setdefault(get_ident(), []).append(followed)
            self._follower.unmute()
        calls = self._open_calls()
        for call in calls:
            if watched and watched[1] not in call.entered:
                call.entered.append(watched[1])
        if inner := [call for call in calls if call.watched != _OWN]:
            for variable in variables_named_by(frame, self.roles):
                for call in inner:
                    call.may_change(variable)
        if followed:
            return FOLLOW
        # Muting holds for all threads, and for every generator that has the same code.
        may_be_needed = not self._is_inside and self._follows_the_test()
        if code.co_flags & RESUMABLE:
            may_be_needed |= bool(watched and self._has_room(watched))
            may_be_needed |= any(other.frame.f_code is code for other in self._followed_frames())
        return PASS if may_be_needed else MUTE

    def _follows_the_test(self) -> bool:
        """Tell whether the test's next call is worth following, be it only to undo its seeding."""
        return self._outermost < _MOST_FOLLOWED and (self._has_room(_OWN) or self.used_random)

    def _followed_frames(self) -> list[Followed]:
        return [*self._suspended.values(), *(followed for own in self._running.values() for followed in own)]

    def _watched_as(self, frame: FrameType, code: CodeType) -> tuple[str, str] | None:
        key = code.co_filename, code.co_firstlineno, code.co_name
        if key not in self._names:
            path = self.roles.path(code.co_filename)
            name = watched_name(frame, self._watched.get(path, ())) if code.co_flags & inspect.CO_OPTIMIZED else ""
            self._names[key] = (path, name) if name else None
        return self._names[key]

    def _has_room(self, function: tuple[str, str]) -> bool:
        return self._begun[function] < _MOST_CALLS and self._cost[function] < _MOST_COST

    def _enter_outermost(self) -> None:
        self._outermost += 1
        if self.reseed:
            has_moved = self._random.getstate() != self._random_state
            self.used_random |= has_moved
            if has_moved or not self._is_reseeded:
                self._random.seed()
                self._random_state, self._is_reseeded = self._random.getstate(), True

    def _begin(self, followed: Followed, is_outermost: bool, watched: tuple[str, str] | None) -> None:
        frame, caller = followed.frame, None
        is_own_already = any(call.place for call in followed.calls)
        if is_outermost and not is_own_already and self._has_room(_OWN):
            caller = self._caller_in_test(frame)
        if not (caller or watched):
            return
        # Private state is judged where the edit is, and reading it for every call of a test is most of the cost.
        call = OpenCall(frame, self.snapshotter, self._disk, bool(watched) or not self._watches_a_function)
        if frame.f_code.co_flags & _YIELDING:
            call.items = []
        if caller:
            file = caller.f_code.co_filename
            call.place = f"{self.roles.path(file) or file}:{caller.f_lineno}"
            call.name = name_as_called(frame, caller) if call.name == frame.f_code.co_name else call.name
            self._begun[_OWN] += 1
        if watched:
            call.watched = watched
            self._begun[watched] += 1
        followed.calls.append(call)

    def _caller_in_test(self, frame: FrameType) -> FrameType | None:
        """Return the test's frame, if the result goes to the test. A framework in between may not hand it on."""
        caller = frame.f_back
        while caller and self.roles[caller.f_code.co_filename] == PASS_THROUGH:
            caller = caller.f_back
        if not caller or self.roles[caller.f_code.co_filename] != TEST or _PLUMBING.fullmatch(frame.f_code.co_name):
            return None
        if caller is not frame.f_back:
            waiting = (followed for followed in self._suspended.values() if followed.is_outermost)
            may_be_a_subtask = any(followed.frame.f_code.co_flags & _AWAITABLE for followed in waiting)
            if may_be_a_subtask or name_as_called(frame, caller) not in caller.f_code.co_names:
                return None
        return caller

    def _enter_other(self, frame: FrameType, role: int) -> int:
        if not (calls := self._open_calls()):
            return PASS if any(self._running.values()) and role in (MOCK, TEST) else MUTE
        name = frame.f_code.co_name
        if role == LOGGING and name == "callHandlers":
            followed = Followed(frame)
            followed.marks = self._disk.marks()
            self._running.setdefault(get_ident(), []).append(followed)
            return FOLLOW
        if role == SIDE_EFFECT and name == "_showwarnmsg":
            warning = frame.f_locals["msg"].message
            text = " ".join(argument for argument in warning.args if type(argument) is str)
            for call in calls:
                call.warned.append(f"{type(warning).__name__}: {text}\n")
            return PASS
        if role == DATABASE and name in ("_execute", "_executemany"):
            if table := table_written_by(frame.f_locals["sql"]):
                for call in calls:
                    call.will_write(frame.f_locals["self"].db, table)
            return PASS
        if role == MOCK and name == "_increment_mock_call":
            local = frame.f_locals
            self._give(calls, "mock", local["self"]._extract_mock_name(), local["args"], local["kwargs"])
            return PASS
        if role == TEST:
            is_double = frame.f_back and self.roles[frame.f_back.f_code.co_filename] == PRODUCTION
            if is_double and not frame.f_code.co_flags & RESUMABLE:
                passed = {label: value for label, how, value in arguments_of(frame, None) if how != RECEIVER}
                self._give(calls, "fake", name, (), passed)
            return PASS
        return MUTE

    def _give(
        self, calls: list[OpenCall], kind: str, name: str, positional: Sequence[Any], keywords: dict[str, Any]
    ) -> None:
        """Note the arguments that a test double was called with."""
        method = name.rpartition(".")[2]
        if method in _ARID_METHODS or _ASKED_BY_PYTHON.fullmatch(method):
            return
        given = [(f"[{index}]", "", value) for index, value in enumerate(positional)]
        given += [(f"[{keyword!r}]", f"{keyword}=", value) for keyword, value in keywords.items()]
        parts = {label: self.snapshotter.take(value, f"{name} {label}") for label, _, value in given}
        snapshot = composed("call", name + "({})", (prefix + parts[label].text for label, prefix, _ in given), parts)
        for call in calls:
            call.gave(kind, name, snapshot)

    def _on_stop(self, frame: FrameType, how: int, value: Any) -> None:
        running = self._running.get(get_ident(), [])
        if not (followed := next((own for own in reversed(running) if own.frame is frame), None)):
            return  # it began in an earlier test
        running.remove(followed)
        self._is_inside &= not followed.is_outermost
        if followed.is_outermost or followed.marks is not None or not running:  # else the calls around it have seen all
            self._follower.unmute()
        try:  # noqa: SIM105 - the test must go on as it would have
            self._leave(followed, how, value)
        except Exception:
            pass

    def _leave(self, followed: Followed, how: int, value: Any) -> None:
        frame = followed.frame
        if followed.marks is not None:
            logged = self._disk.printed_since(followed.marks)
            for call in self._open_calls():
                call.logged.append(logged)
        elif how == RETURNED and (generator := self._fresh_generator(value)) and followed.calls:
            # Its result is what that generator will give.
            waiting = self._suspended.setdefault(generator, Followed(generator))
            for call in followed.calls:
                call.items = []
                waiting.calls.append(call)
        elif how == RETURNED:
            for call in followed.calls:
                self._keep(call, call.returned(value, frame))
        elif how == RAISED:
            for call in followed.calls:
                if type(value) is GeneratorExit and call.items is not None:
                    self._keep(call, call.abandoned())
                elif issubclass(type(value), (Exception, SystemExit)):
                    self._keep(call, call.raised(value, frame))
        elif any(call.item_count > _MOST_FOLLOWED for call in followed.calls):  # the rest comes at full speed
            for call in followed.calls:
                self._keep(call, call.abandoned())
        elif followed.calls:
            self._suspended[frame] = followed
            for call in followed.calls if how == YIELDED else ():
                call.yielded(value)

    def _fresh_generator(self, value: Any) -> FrameType | None:
        if type(value) is not GeneratorType or inspect.getgeneratorstate(value) != inspect.GEN_CREATED:
            return None
        return value.gi_frame if self.roles[value.gi_code.co_filename] == PRODUCTION else None

    def _keep(self, call: OpenCall, record: dict[str, Any]) -> None:
        if call.place:
            self.calls.append(record)
            self._cost[_OWN] += call.cost
        if call.watched != _OWN:
            self.inner.append({**record, "place": call.watched[0], "function": call.watched[1]})
            self._cost[call.watched] += call.cost
