"""Starts pytest as `python -m pytest` would, with the plugin loaded."""

from __future__ import annotations

import json
import os
import runpy
import sys
import time

from . import redirect
from .events import Events
from .state import State
from .tracing import Tracer


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    sys.path[0] = os.getcwd()
    events = Events(job["events"])
    State.current = State(job, events, Tracer(job["root"], job["files"], job["watch"], events), time.perf_counter())
    if job["checkout"]:
        redirect.install(job["checkout"], job["root"])
    if job["trace"]:
        State.current.tracer.start()
    sys.argv[1:] = ["-p", f"{__package__}.plugin", *job["arguments"]]
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)
