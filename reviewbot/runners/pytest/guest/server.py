"""The warm process. It never runs a test: it forks once for each job that the host sends."""

from __future__ import annotations

import gc
import json
import os
import socket
from importlib import import_module
from typing import Any, Callable

from .state import State
from .swap import Swap, UnfaithfulError


def serve(state: State, plan: Callable[[dict[str, Any]], list[Swap]]) -> None:
    """Returns only in a fork, with its job in `state` and its edit in force."""
    connection = socket.socket(fileno=state.job["socket"])
    connection.settimeout(None)
    requests = connection.makefile("rb")

    def answer(*words: object) -> None:
        connection.sendall(json.dumps(words).encode() + b"\n")

    gc.collect()
    gc.freeze()  # or each fork's first collection copies the whole heap
    answer("ready")
    for line in requests:
        request = json.loads(line)
        try:
            swaps = plan(request["hunks"])
        except UnfaithfulError:
            answer("refused")
            continue
        if request["observe"]:
            import_module(".observing", __package__)  # once, and not in each fork
        child = os.fork()
        if child == 0:
            os.setsid()
            requests.close()
            connection.close()
            state.job.update(request, serve=None)
            state.events.switch(request["events"])
            state.forked = True
            for swap in swaps:
                swap()
            return
        answer("forked", child)
        answer("ended", os.waitpid(child, 0)[1])
    os._exit(0)
