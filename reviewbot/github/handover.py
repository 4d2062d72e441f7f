"""The Action fetches in a step that has a token and reviews in one that has none. A file carries the target over."""

import os
from pathlib import Path

import msgspec

from reviewbot.change.model import Target


def hand_over(target: Target, file: Path) -> None:
    file.write_bytes(msgspec.json.encode(target, enc_hook=str))


def received() -> Target | None:
    """Taken out of the environment, or a reviewbot that the tests start would review the same."""
    if not (name := os.environ.pop("REVIEWBOT_TARGET_FILE", None)):
        return None
    return msgspec.json.decode(Path(name).read_bytes(), type=Target, dec_hook=lambda kind, text: Path(text))
