"""Carries the tracer into the Python processes that a test starts."""

from __future__ import annotations

import os
import sys
from importlib import import_module

from .messages import EventWriter, Launch, Settings, TraceSuite, encode, read_launch_file
from .tracing import Tracer

_SITECUSTOMIZE = """\
import sys
sys.path.append({home!r})
try:
    from {package}.children import start_in_child
except Exception:  # a Python too old for the tracer
    pass
else:
    start_in_child({folder!r})
finally:
    sys.path.remove({home!r})
"""


def trace_children(settings: Settings, job: TraceSuite, events: str) -> str:
    """Put on PYTHONPATH a folder whose `sitecustomize` starts the tracer, and return that folder."""
    folder = f"{events}.site"
    os.mkdir(folder)
    home = os.path.dirname(os.path.dirname(__file__))
    with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as script:
        script.write(_SITECUSTOMIZE.format(home=home, package=__package__, folder=folder))
    with open(os.path.join(folder, "launch.jsonl"), "wb") as file:
        file.write(encode(settings, Launch(events), job))
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = folder + os.pathsep + inherited if inherited else folder
    return folder


def start_in_child(folder: str) -> None:
    settings, launch, job = read_launch_file(os.path.join(folder, "launch.jsonl"))
    assert isinstance(job, TraceSuite)
    # The tracer stays `shared`: a child may be a server that outlives the test that started it.
    Tracer(settings, job.watch, EventWriter(launch.events)).start()
    sys.path.remove(folder)
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")  # the one that ours hid
    except ImportError:
        sys.modules["sitecustomize"] = ours
