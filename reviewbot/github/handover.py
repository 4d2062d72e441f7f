"""The Action fetches in a step that has a token and reviews in one that has none. A file carries the target over."""

import os
from pathlib import Path

import msgspec

from reviewbot.change.model import Target


def hand_over(target: Target) -> None:
    Path(os.environ["REVIEWBOT_TARGET_FILE"]).write_bytes(msgspec.json.encode(target, enc_hook=str))


def received() -> Target | None:
    if not (name := os.environ.get("REVIEWBOT_TARGET_FILE")) or not Path(name).exists():
        return None
    return msgspec.json.decode(Path(name).read_bytes(), type=Target, dec_hook=lambda kind, text: Path(text))
