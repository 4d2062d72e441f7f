"""Starts pytest as `python -m pytest` would, with the plugin loaded."""

from __future__ import annotations

import os
import runpy
import sys
import time
from typing import ClassVar

from . import redirect
from .messages import EventWriter, Job, Launch, Settings, TraceSuite, read_launch_file
from .tracing import Tracer


class GuestState:
    """pytest imports the plugin by name, so the plugin finds what it needs in `GuestState.current`."""

    current: ClassVar[GuestState]

    def __init__(self, settings: Settings, launch: Launch, job: Job) -> None:
        self.settings, self.launch, self.job = settings, launch, job
        self.events = EventWriter(launch.events)
        self.tracer = Tracer(settings, job.watch if isinstance(job, TraceSuite) else None, self.events)
        self.began = time.perf_counter()

    def continue_in_fork(self, job: Job, events: str) -> None:
        self.job = job
        self.events.switch(events)


def main() -> None:
    settings, launch, job = read_launch_file(sys.argv[1])
    sys.path[0] = os.getcwd()
    GuestState.current = GuestState(settings, launch, job)
    if settings.checkout:
        redirect.install(settings.checkout, settings.root)
    if isinstance(job, TraceSuite):
        GuestState.current.tracer.start()
    sys.argv[1:] = ["-p", f"{__package__}.plugin", *settings.arguments]
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)
