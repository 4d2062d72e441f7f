"""Has Linux refuse the system call `connect`, which a driver written in C makes with no audit event."""

from __future__ import annotations

import os
import pwd
import struct
import sys
from contextlib import suppress

_CONNECT = {"x86_64": 42, "aarch64": 203}
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _MODE_FILTER = 22, 38, 2
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_TRAP, _ALLOW = 0x0003_0000, 0x7FFF_0000


def trap_connect() -> None:
    """From now on, `connect` sends SIGSYS in place of connecting. This does nothing on another system."""
    if sys.platform != "linux" or (number := _CONNECT.get(os.uname().machine)) is None:
        return
    # `tmp_path` asks for the user's name, for which glibc tries a caching daemon once, and then not for a while.
    with suppress(KeyError):
        pwd.getpwuid(os.getuid())
    with suppress(ImportError):  # Python can be built without ctypes
        import ctypes

        steps = [(_LOAD, 0, 0, 0), (_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _TRAP), (_RETURN, 0, 0, _ALLOW)]
        rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
        program = struct.pack("HP", len(steps), ctypes.addressof(rules))
        prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
        prctl(_PR_SET_NO_NEW_PRIVS, word(1), word(0), word(0), word(0))
        prctl(_PR_SET_SECCOMP, word(_MODE_FILTER), program)
