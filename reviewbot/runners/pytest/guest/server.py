"""The fork server: a warm pytest that never runs a test, and forks once for each job that the host sends."""

from __future__ import annotations

import gc
import os
import socket
from importlib import import_module
from typing import Callable

from .launch import GuestState
from .messages import Fork, Forked, Hunks, Idle, ObserveTests, VaryTests, decode, encode
from .swap import Swap, UnfaithfulError


def serve(state: GuestState, plan_swaps: Callable[[Hunks], list[Swap]]) -> None:
    """Serve until the host hangs up. This returns only in a fork, with its job in `state` and its edits in force."""
    connection = socket.socket(fileno=state.launch.socket)
    connection.settimeout(None)
    requests = connection.makefile("rb")
    idle = encode(Idle())
    gc.collect()
    gc.freeze()  # or each fork's first collection copies the whole heap
    connection.sendall(idle)
    for line in requests:
        request: Fork = decode(line)
        job = decode(requests.readline())
        try:
            swaps = plan_swaps(request.hunks)
        except UnfaithfulError:
            connection.sendall(idle)
            continue
        if isinstance(job, (ObserveTests, VaryTests)):  # import their code once, and not in each fork
            import_module(".varying" if isinstance(job, VaryTests) else ".observing.recorder", __package__)
        child = os.fork()
        if child == 0:
            os.setsid()
            requests.close()
            connection.close()
            state.continue_in_fork(job, request.events)
            for swap in swaps:
                swap()
            return
        connection.sendall(encode(Forked(child)))
        os.waitpid(child, 0)
        connection.sendall(idle)
    os._exit(0)
