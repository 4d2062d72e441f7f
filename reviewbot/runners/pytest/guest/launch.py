"""Starts pytest as `python -m pytest` would, with the plugin loaded, or else the project's own command."""

from __future__ import annotations

import os
import runpy
import sys
import time
from importlib import import_module
from typing import Callable, ClassVar

from . import redirect
from .children import Children
from .descriptors import Descriptors
from .messages import EventWriter, Job, Launch, Settings, TraceSuite, read_launch_file
from .places import Places
from .reads import Reads
from .side_effects import SideEffects
from .tracing import Tracer


class GuestState:
    """pytest imports the plugin by name, so the plugin finds what it needs in `GuestState.current`."""

    current: ClassVar[GuestState]

    def __init__(self, settings: Settings, launch: Launch, job: Job) -> None:
        self.settings, self.launch, self.job = settings, launch, job
        self.events = EventWriter(launch.events)
        self.tracer = Tracer(settings, job if isinstance(job, TraceSuite) else TraceSuite(), self.events)
        self.places = Places(settings)
        self.reads = Reads(self.places, self.tracer, self.events)
        self.children = Children(settings, self.places, self.events)
        self.descriptors = Descriptors()
        self.on_exit: Callable[[BaseException], None] | None = None  # it is given what ended pytest
        self.began = time.perf_counter()

    def start_tracing(self, job: TraceSuite) -> None:
        self.tracer.watch(job)
        self.children.start(job)
        self.reads.start()
        self.tracer.start()

    def stop_tracing(self) -> None:
        self.tracer.stop()
        self.reads.stop()
        self.children.stop()

    def continue_in_fork(self, job: Job, events: str) -> None:
        self.job = job
        self.events.switch(events)
        self.descriptors.rewind()


def main() -> None:
    settings, launch, job = read_launch_file(sys.argv[1])
    sys.path[0] = os.getcwd()
    state = GuestState.current = GuestState(settings, launch, job)
    if settings.checkout:
        redirect.install(settings.checkout, settings.root)
    if isinstance(job, TraceSuite):
        SideEffects(state.events, state.places).watch_start_up()
        state.start_tracing(job)
    if settings.framework == "pytest":
        _run_pytest(state)
    else:
        import_module(f".unit.{settings.framework}", __package__).run(state)


def _run_pytest(state: GuestState) -> None:
    sys.argv[1:] = ["-p", f"{__package__}.plugin", *state.settings.arguments]
    try:
        runpy.run_module("pytest", run_name="__main__", alter_sys=True)
    except BaseException as ending:  # pytest always ends by raising, if only SystemExit
        if state.on_exit:
            state.on_exit(ending)
        raise
