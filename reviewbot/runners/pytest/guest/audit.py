"""Hands audit events to those who listen for them, through one hook, since every hook slows every event."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any, Callable

Handlers = Mapping[str, Callable[..., object]]  # by the event's name; each takes the event's arguments

_handlers: dict[str, list[Callable[..., object]]] = {}


def listen(handlers: Handlers) -> None:
    if not _handlers:
        sys.addaudithook(_hook)
    for event, handler in handlers.items():
        _handlers.setdefault(event, []).append(handler)


def stop_listening(handlers: Handlers) -> None:
    for event, handler in handlers.items():
        _handlers[event].remove(handler)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _handlers:
        for handler in _handlers[event]:
            try:  # noqa: SIM105 - `suppress` would be two more calls for the tracer to see
                handler(*arguments)
            except Exception:  # the test's own call must go on as it would have
                pass
