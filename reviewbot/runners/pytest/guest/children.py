"""Carries the tracer into the Python processes that a test starts."""

from __future__ import annotations

import json
import os
import sys
from importlib import import_module
from typing import Any

from .events import Events
from .tracing import Tracer

_SITECUSTOMIZE = """\
import sys
sys.path.append({home!r})
try:
    from {package}.children import follow
except Exception:  # a Python too old for the tracer
    pass
else:
    follow({folder!r})
finally:
    sys.path.remove({home!r})
"""


def invite(job: dict[str, Any]) -> str:
    """Returns the folder that a child needs on its PYTHONPATH."""
    folder = f"{job['events']}.site"
    os.mkdir(folder)
    home = os.path.dirname(os.path.dirname(__file__))
    with open(os.path.join(folder, "sitecustomize.py"), "w", encoding="utf-8") as file:
        file.write(_SITECUSTOMIZE.format(home=home, package=__package__, folder=folder))
    with open(os.path.join(folder, "job.json"), "w", encoding="utf-8") as file:
        json.dump({key: job[key] for key in ("root", "files", "watch", "events")}, file)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))
    return folder


def follow(folder: str) -> None:
    with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
        job = json.load(file)
    events = Events(job["events"])
    # The tracer stays `shared`: a child may be a server that outlives the test that started it.
    Tracer(job["root"], job["files"], job["watch"], events).start()
    sys.path.remove(folder)
    ours = sys.modules.pop("sitecustomize")
    try:
        import_module("sitecustomize")  # the one that ours hid
    except ImportError:
        sys.modules["sitecustomize"] = ours
