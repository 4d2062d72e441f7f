"""Notices which files of the copy are opened, and which folders listed, so that the cache can ignore the rest."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from .events import Events

_BYTECODE = re.compile(r"__pycache__/([^/.]+)\.[^/]*$")
_PROGRAMS = ("subprocess.Popen", "os.posix_spawn", "os.system")
_SEARCHERS = re.compile(r"[/<](?:_pytest|(?:frozen )?importlib(?:_metadata)?)[/.]")  # what they find, they open


def report_reads(events: Events, root: str) -> None:
    """Each once, from the root. A folder ends with a slash. What another program reads is not seen."""
    told: set[str] = set()
    inside, absolute, decode = os.path.join(root, ""), os.path.abspath, os.fsdecode

    def tell(target: Any, ending: str) -> None:
        if (path := absolute(decode(target)) + ending) not in told:
            told.add(path)
            if path.startswith(inside):
                events.send("read", _BYTECODE.sub(r"\1.py", path[len(inside) :].replace(os.sep, "/")))

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        try:
            if event == "open":
                if arguments[0] not in told:
                    tell(arguments[0], "")
            elif event in ("os.listdir", "os.scandir"):
                if not _SEARCHERS.search(sys._getframe(1).f_code.co_filename.replace(os.sep, "/")):
                    tell(arguments[0] or ".", os.sep)
            elif event in _PROGRAMS:
                events.send("program")
        except Exception:  # a descriptor in place of a path; the call must go on as it would have
            pass

    sys.addaudithook(hook)
    for module in list(sys.modules.values()):  # such as `sitecustomize`
        hook("open", (getattr(module, "__file__", None),))
