"""Runs Python with a real terminal for its output."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress


def on_terminal(*args, **variables):
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if "COLOR" not in name}
    environment = {**inherited, "TERM": "xterm", "COLUMNS": "80", **variables}
    with subprocess.Popen([sys.executable, *args], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # how Linux ends a terminal's output
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def unstyled(text):
    return re.sub(r"\x1b\[[0-9;]*m", "", text)
