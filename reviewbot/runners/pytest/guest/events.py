"""The way out: one JSON list a line, appended to a file that the host reads and child processes share."""

from __future__ import annotations

import json
import os


class Events:
    def __init__(self, path: str) -> None:
        self._write, self._encode = os.write, json.JSONEncoder().encode
        self.switch(path)

    def switch(self, path: str) -> None:
        self.path = path
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

    def send(self, *event: object) -> None:
        self._write(self._file, self._encode(event).encode() + b"\n")
