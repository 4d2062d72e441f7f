"""Follows a test's own calls into production code: what went in, what came out, and what its doubles received."""

from __future__ import annotations

import dis
import inspect
import random
import re
import sys
from collections.abc import Sequence
from types import FrameType
from typing import Any

from .arguments import DEFAULT, RECEIVER, Argument, arguments_of, function_of
from .classes import class_info
from .following import FOLLOW, MUTE, PASS, Follower
from .roles import MOCK, PASS_THROUGH, PRODUCTION, RANDOM, SIDE_EFFECT, TEST, FileRoles
from .sandbox import is_input_or_output
from .snapshots import Snapshot, Snapshotter, composed, output_position

_MOST_CALLS, _MOST_FOLLOWED, _MOST_RECEIVED, _MOST_INNER = 40, 500, 30, 3
_AWAITABLE = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_RESUMABLE = _AWAITABLE | inspect.CO_GENERATOR
# Python calls these for its own ends, and what they return is nobody's behaviour.
_PLUMBING = re.compile(r"<\w+>|__(hash|repr|del|reduce|reduce_ex|getstate|setstate|sizeof|length_hint|new|dir)__")
# What these doubles receive is wording, waiting, or Python's own business.
_INCIDENTAL = re.compile(
    r"(?:^|[._])(?:log|logger|logging|sleep|__\w+__)(?:[._(]|$)"
    r"|(?:^|\.)(?:debug|info|warn|warning|error|exception|critical)$"
)


class OpenCall:
    """This is a call that has begun and not yet ended. Its `record` has the shape of the host's `Call`."""

    def __init__(self, frame: FrameType, place: str, arguments: list[Argument], record: dict[str, Any]) -> None:
        self.frame, self.place, self.arguments, self.record = frame, place, arguments, record
        self.received: dict[tuple[str, str], list[Snapshot]] = {}
        self.printed = output_position()


class Recorder:
    """This context manager gathers what one test could have seen, in the shape of the host's `Observation`."""

    def __init__(self, roles: FileRoles, functions: Sequence[str], reseed: bool) -> None:
        self.roles, self.functions, self.reseed = roles, frozenset(functions), reseed
        self.snapshotter = Snapshotter(roles.private_folders)
        self._random: Any = random.random.__self__  # type: ignore[attr-defined]
        self._follower = Follower(self._on_start, self._on_end)
        self._reset()
        sys.addaudithook(self._on_audit)

    def _reset(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self.inner: list[dict[str, Any]] = []
        self.complete, self.used_random = True, False
        self._inside, self._followed = False, 0
        self._call: OpenCall | None = None
        self._follower.unmute()
        self._suspended: dict[int, OpenCall] = {}
        self._modules: dict[int, dict[str, Any]] = {}

    def take(self) -> dict[str, Any]:
        taken = {"calls": self.calls, "inner": self.inner, "used_random": self.used_random}
        self._reset()
        return taken

    def __enter__(self) -> None:
        self._random_state = self._random.getstate()
        self._follower.start()

    def __exit__(self, *error: object) -> None:
        self.complete &= self._follower.stop()
        self.used_random |= self._random.getstate() != self._random_state

    def _on_audit(self, event: str, details: tuple[Any, ...]) -> None:
        if self._call and is_input_or_output(event):
            self._call.record["pure"] = False

    def _on_start(self, frame: FrameType) -> int:
        role = self.roles[frame.f_code.co_filename]
        if role == PRODUCTION and not self._inside:
            return self._follow(frame)
        if role == RANDOM:
            self.used_random = True
        elif self._call:
            try:
                self._note_inner(self._call, frame, role)
            except Exception:  # the test must go on as it would have
                self.complete = False
        return PASS if self._call and role in (MOCK, TEST) else MUTE

    def _follow(self, frame: FrameType) -> int:
        self._followed += 1
        if len(self.calls) >= _MOST_CALLS or self._followed > _MOST_FOLLOWED:  # the rest runs at full speed
            self._follower.pause()
            self.complete = False
            return PASS
        self._inside = True
        self._follower.unmute()
        try:
            self._call = self._begin(frame)
        except Exception:
            self.complete = False
        return FOLLOW

    def _on_end(self, result: object, raised: tuple[type, int] | None) -> None:
        call, self._call, self._inside = self._call, None, False
        self._follower.unmute()
        try:
            if call:
                self._end(call, result, raised)
        except Exception:
            self.complete = False

    def _begin(self, frame: FrameType) -> OpenCall | None:
        if call := self._suspended.pop(id(frame), None):
            return call
        place = self._place_in_test(frame)
        if not place or _PLUMBING.fullmatch(frame.f_code.co_name):
            self.complete = False
            return None
        if self.reseed:
            self.used_random |= self._random.getstate() != self._random_state
            self._random.seed()
            self._random_state = self._random.getstate()
        arguments, record = self._describe(frame)
        call = OpenCall(frame, place, arguments, record)
        self._note_entry(call, frame)
        return call

    def _place_in_test(self, frame: FrameType) -> str | None:
        """Return the test's line, if the result goes to the test. A framework in between may not hand it on."""
        caller = frame.f_back
        while caller and self.roles[caller.f_code.co_filename] == PASS_THROUGH:
            caller = caller.f_back
        if not caller or self.roles[caller.f_code.co_filename] != TEST:
            return None
        if caller is not frame.f_back:
            may_be_a_subtask = any(call.frame.f_code.co_flags & _AWAITABLE for call in self._suspended.values())
            if may_be_a_subtask or frame.f_code.co_name not in caller.f_code.co_names:
                return None
        file = caller.f_code.co_filename
        return f"{self.roles.path(file) or file}:{caller.f_lineno}"

    def _describe(self, frame: FrameType) -> tuple[list[Argument], dict[str, Any]]:
        function, name = function_of(frame), frame.f_code.co_name
        arguments = arguments_of(frame, function)
        if name == "__init__" and arguments and arguments[0][1] == RECEIVER:
            name = class_info(type(arguments[0][2])).name
        callable_again = function and not frame.f_code.co_flags & _RESUMABLE
        return arguments, {
            "function": name,
            "module": frame.f_globals.get("__name__", "") if callable_again else "",
            "arguments": [(label, how, self.snapshotter.take(value, label)) for label, how, value in arguments],
            "entered": [],
            "pure": True,
        }

    def _note_entry(self, call: OpenCall, frame: FrameType) -> None:
        name, self._modules[id(frame.f_globals)] = frame.f_code.co_name, frame.f_globals
        if name in self.functions and name not in call.record["entered"]:
            call.record["entered"].append(name)
            if frame is not call.frame and name[0] != "_" and len(self.inner) < _MOST_INNER and function_of(frame):
                self.inner.append({**self._describe(frame)[1], "entered": [name]})

    def _note_inner(self, call: OpenCall, frame: FrameType, role: int) -> None:
        if role == PRODUCTION:
            self._note_entry(call, frame)
        elif role == SIDE_EFFECT:
            call.record["pure"] = False
        elif role == MOCK and frame.f_code.co_name == "_increment_mock_call":
            local = frame.f_locals
            self._receive(call, "mock", local["self"]._extract_mock_name(), local["args"], local["kwargs"])
        elif role == TEST and frame.f_back and self.roles[frame.f_back.f_code.co_filename] == PRODUCTION:
            call.record["pure"] = False
            if not frame.f_code.co_flags & _RESUMABLE:
                passed = {name: value for name, how, value in arguments_of(frame, None) if how != RECEIVER}
                self._receive(call, "fake", frame.f_code.co_name, (), passed)

    def _receive(
        self, call: OpenCall, kind: str, name: str, positional: Sequence[Any], keywords: dict[str, Any]
    ) -> None:
        """Note the arguments that a test double was called with."""
        call.record["pure"] = False
        if _INCIDENTAL.search(name):
            return
        earlier = call.received.setdefault((kind, name), [])
        if len(earlier) <= _MOST_RECEIVED:
            given = [(f"[{index}]", "", value) for index, value in enumerate(positional)]
            given += [(f"[{keyword!r}]", f"{keyword}=", value) for keyword, value in keywords.items()]
            parts = {label: self.snapshotter.take(value, f"{name} {label}") for label, _, value in given}
            shown = (prefix + parts[label].text for label, prefix, _ in given)
            earlier.append(composed("call", name + "({})", shown, parts))

    def _end(self, call: OpenCall, result: object, raised: tuple[type, int] | None) -> None:
        frame, record = call.frame, call.record
        how = _how_it_left(frame, raised)
        if how == "suspended":
            self._suspended[id(frame)] = call
            if frame.f_code.co_flags & _AWAITABLE:
                return
        if how == "raised":
            if not raised or not issubclass(raised[0], Exception):
                self.complete = False
                return
            name = class_info(raised[0]).name
            seen = {"result": Snapshot("raised", f"raises {name}", name)}
        else:
            seen = {"result": self.snapshotter.take(result, record["function"])}
        for label, passing, value in call.arguments:
            is_new = passing == RECEIVER and frame.f_code.co_name == "__init__"
            if passing != DEFAULT and (not is_new or how == "returned"):
                seen["result" if is_new else f"argument {label}"] = self.snapshotter.take(value, label)
        for (kind, name), received in call.received.items():
            parts = {f"[{index}]": snapshot for index, snapshot in enumerate(received)}
            shown = (snapshot.text for snapshot in received)
            seen[f"{kind} {name}"] = composed(kind, "{}", shown, parts, key=len(received))
        record["pure"] &= output_position() == call.printed
        self.calls.append({**record, "place": call.place, "seen": seen})


def _how_it_left(frame: FrameType, raised: tuple[type, int] | None) -> str:
    """Tell whether a frame "returned", "raised" or is "suspended". A tracer is told "return" for all three."""
    if dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_"):
        return "returned"
    if not frame.f_code.co_flags & _RESUMABLE:
        return "raised"
    near = {dis.opname[code] for code in frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 3 : 2]}
    thrown_in = raised and raised[1] == frame.f_lasti and raised[0] is not StopIteration
    return "suspended" if near & {"YIELD_VALUE", "YIELD_FROM", "RESUME"} and not thrown_in else "raised"
