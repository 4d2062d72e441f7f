"""Notices which files of the copy are opened, so that the cache can ignore what the others hold."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from .effects import STARTS_A_PROGRAM
from .events import Events

_BYTECODE = re.compile(r"__pycache__/([^/.]+)\.[^/]*$")


def report_reads(events: Events, root: str) -> None:
    """Each once, from the root. Unlike `Effects`, this is at work from the start of the process."""
    told: set[object] = set()
    inside, absolute, decode = os.path.join(root, ""), os.path.abspath, os.fsdecode

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        try:
            if event == "open" and arguments[0] not in told and (path := absolute(decode(arguments[0]))) not in told:
                told.add(path)
                if path.startswith(inside):
                    events.send("read", _BYTECODE.sub(r"\1.py", path[len(inside) :].replace(os.sep, "/")))
            elif event in STARTS_A_PROGRAM:  # what that reads is not seen
                events.send("program")
        except Exception:  # a descriptor in place of a path; the call must go on as it would have
            pass

    sys.addaudithook(hook)
    for module in list(sys.modules.values()):  # such as `sitecustomize`
        hook("open", (getattr(module, "__file__", None),))
