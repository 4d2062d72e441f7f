"""What the launcher hands to the plugin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from .events import Events
from .tracing import Tracer


@dataclass
class State:
    job: dict[str, Any]  # see `Job` in the host's jobs.py
    events: Events
    tracer: Tracer
    began: float  # by `time.perf_counter`
    forked: bool = False

    current: ClassVar[State]
