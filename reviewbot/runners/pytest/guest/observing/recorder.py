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
from .following import FOLLOW, MUTE, PASS, Follower
from .kinds import kind_of
from .places import CHANCE, CONDUIT, EFFECT, MOCK, PRODUCTION, TEST, Places
from .sandbox import is_input_or_output
from .values import Camera, Value, composed, output_position
from .variables import fingerprint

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


class Call:
    def __init__(self, frame: FrameType, place: str, arguments: list[Argument], record: dict[str, Any]) -> None:
        self.frame, self.place, self.arguments, self.record = frame, place, arguments, record
        self.received: dict[tuple[str, str], list[Value]] = {}
        self.printed = output_position()


class Recorder:
    """A context manager. What it gathers over one test is in the shape of the host's `Observation`."""

    def __init__(self, places: Places, functions: Sequence[str], reseed: bool) -> None:
        self.places, self.functions, self.reseed = places, frozenset(functions), reseed
        self.camera = Camera(places.workplaces)
        self._random: Any = random.random.__self__  # type: ignore[attr-defined]
        self._follower = Follower(self._on_start, self._on_end)
        self._reset()
        sys.addaudithook(self._on_audit)

    def _reset(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self.inner: list[dict[str, Any]] = []
        self.complete, self.used_random = True, False
        self._inside, self._followed = False, 0
        self._call: Call | None = None
        self._follower.unmute()
        self._suspended: dict[int, Call] = {}
        self._modules: dict[int, dict[str, Any]] = {}

    def take(self) -> dict[str, Any]:
        is_all_seen = self.complete and all(each.whole for call in self.calls for each in call["seen"].values())
        state = fingerprint(list(self._modules.values()), self.places, self.camera) if is_all_seen else None
        taken = {"calls": self.calls, "inner": self.inner, "used_random": self.used_random, "state": state}
        self._reset()
        return taken

    def __enter__(self) -> None:
        self._chance = self._random.getstate()
        self._follower.start()

    def __exit__(self, *error: object) -> None:
        self.complete &= self._follower.stop()
        self.used_random |= self._random.getstate() != self._chance

    def _on_audit(self, event: str, details: tuple[Any, ...]) -> None:
        if self._call and is_input_or_output(event):
            self._call.record["pure"] = False

    def _on_start(self, frame: FrameType) -> int:
        role = self.places[frame.f_code.co_filename]
        if role == PRODUCTION and not self._inside:
            return self._follow(frame)
        if role == CHANCE:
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

    def _begin(self, frame: FrameType) -> Call | None:
        if call := self._suspended.pop(id(frame), None):
            return call
        place = self._place_in_test(frame)
        if not place or _PLUMBING.fullmatch(frame.f_code.co_name):
            self.complete = False
            return None
        if self.reseed:
            self.used_random |= self._random.getstate() != self._chance
            self._random.seed()
            self._chance = self._random.getstate()
        arguments, record = self._describe(frame)
        call = Call(frame, place, arguments, record)
        self._note_entry(call, frame)
        return call

    def _place_in_test(self, frame: FrameType) -> str | None:
        """None unless the result goes to the test: a framework that calls production code may never hand it on."""
        caller = frame.f_back
        while caller and self.places[caller.f_code.co_filename] == CONDUIT:
            caller = caller.f_back
        if not caller or self.places[caller.f_code.co_filename] != TEST:
            return None
        if caller is not frame.f_back:
            may_be_a_subtask = any(each.frame.f_code.co_flags & _AWAITABLE for each in self._suspended.values())
            if may_be_a_subtask or frame.f_code.co_name not in caller.f_code.co_names:
                return None
        file = caller.f_code.co_filename
        return f"{self.places.path(file) or file}:{caller.f_lineno}"

    def _describe(self, frame: FrameType) -> tuple[list[Argument], dict[str, Any]]:
        function, name = function_of(frame), frame.f_code.co_name
        arguments = arguments_of(frame, function)
        if name == "__init__" and arguments and arguments[0][1] == RECEIVER:
            name = kind_of(type(arguments[0][2])).name
        callable_again = function and not frame.f_code.co_flags & _RESUMABLE
        return arguments, {
            "function": name,
            "module": frame.f_globals.get("__name__", "") if callable_again else "",
            "arguments": [(label, how, self.camera.snapshot(thing, label)) for label, how, thing in arguments],
            "entered": [],
            "pure": True,
        }

    def _note_entry(self, call: Call, frame: FrameType) -> None:
        name, self._modules[id(frame.f_globals)] = frame.f_code.co_name, frame.f_globals
        if name in self.functions and name not in call.record["entered"]:
            call.record["entered"].append(name)
            if frame is not call.frame and name[0] != "_" and len(self.inner) < _MOST_INNER and function_of(frame):
                self.inner.append({**self._describe(frame)[1], "entered": [name]})

    def _note_inner(self, call: Call, frame: FrameType, role: int) -> None:
        if role == PRODUCTION:
            self._note_entry(call, frame)
        elif role == EFFECT:
            call.record["pure"] = False
        elif role == MOCK and frame.f_code.co_name == "_increment_mock_call":
            values = frame.f_locals
            given = [(f"[{at}]", "", each) for at, each in enumerate(values["args"])]
            given += [(f"[{name!r}]", f"{name}=", each) for name, each in values["kwargs"].items()]
            self._receive(call, "mock", values["self"]._extract_mock_name(), given)
        elif role == TEST and frame.f_back and self.places[frame.f_back.f_code.co_filename] == PRODUCTION:
            call.record["pure"] = False
            if not frame.f_code.co_flags & _RESUMABLE:
                passed = [(name, each) for name, how, each in arguments_of(frame, None) if how != RECEIVER]
                self._receive(call, "fake", frame.f_code.co_name, [(f"[{n!r}]", f"{n}=", each) for n, each in passed])

    def _receive(self, call: Call, kind: str, name: str, given: list[tuple[str, str, Any]]) -> None:
        call.record["pure"] = False
        if _INCIDENTAL.search(name):
            return
        earlier = call.received.setdefault((kind, name), [])
        if len(earlier) <= _MOST_RECEIVED:
            parts = {label: self.camera.snapshot(thing, f"{name} {label}") for label, _, thing in given}
            shown = (prefix + parts[label].text for label, prefix, _ in given)
            earlier.append(composed("call", name + "({})", shown, parts))

    def _end(self, call: Call, result: object, raised: tuple[type, int] | None) -> None:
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
            name = kind_of(raised[0]).name
            seen = {"result": Value("raised", f"raises {name}", name)}
        else:
            seen = {"result": self.camera.snapshot(result, record["function"])}
        for label, passing, thing in call.arguments:
            is_new = passing == RECEIVER and frame.f_code.co_name == "__init__"
            if passing != DEFAULT and (not is_new or how == "returned"):
                seen["result" if is_new else f"argument {label}"] = self.camera.snapshot(thing, label)
        for (kind, name), received in call.received.items():
            parts = {f"[{index}]": each for index, each in enumerate(received)}
            shown = (each.text for each in received)
            seen[f"{kind} {name}"] = composed(kind, "{}", shown, parts, key=len(received))
        record["pure"] &= output_position() == call.printed
        self.calls.append({**record, "place": call.place, "seen": seen})


def _how_it_left(frame: FrameType, raised: tuple[type, int] | None) -> str:
    """A tracer is told "return" for all three ways."""
    if dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_"):
        return "returned"
    if not frame.f_code.co_flags & _RESUMABLE:
        return "raised"
    near = {dis.opname[code] for code in frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 3 : 2]}
    thrown_in = raised and raised[1] == frame.f_lasti and raised[0] is not StopIteration
    return "suspended" if near & {"YIELD_VALUE", "YIELD_FROM", "RESUME"} and not thrown_in else "raised"
