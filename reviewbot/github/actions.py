"""What a runner of GitHub Actions tells a step, and how the step answers."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.errors import UsageError
from reviewbot.github.payloads import Event


def inside() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def event_name() -> str:
    return os.environ.get("GITHUB_EVENT_NAME", "") if inside() else ""


def repository() -> str:
    return os.environ.get("GITHUB_REPOSITORY", "")


def event() -> Event:
    """Empty outside Actions."""
    if not inside() or not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return Event()
    try:
        return msgspec.json.decode(Path(path).read_bytes(), type=Event)
    except (OSError, msgspec.DecodeError) as error:
        raise UsageError(
            "bad-event",
            f"The workflow's event cannot be read: {code(str(error), limit=200)}.",
            "Leave `GITHUB_EVENT_PATH` as the runner sets it.",
        ) from error


def run_url() -> str | None:
    """The page of the run that made the review."""
    run = event().workflow_run
    number, server = run.id if run else os.environ.get("GITHUB_RUN_ID"), os.environ.get("GITHUB_SERVER_URL")
    return f"{server}/{repository()}/actions/runs/{number}" if inside() and number and server else None


def set_outputs(values: Mapping[str, object]) -> None:
    """Each value is one line, and none comes from a pull request's text."""
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))


def append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def annotate(level: str, message: str, **properties: object) -> None:
    given = {name: str(value) for name, value in properties.items() if value is not None}
    listed = ",".join(f"{name}={_data(text).replace(':', '%3A').replace(',', '%2C')}" for name, text in given.items())
    sys.stdout.flush()
    sys.stdout.buffer.write(f"::{level} {listed}::{_data(message)}\n".encode(errors="replace"))
    sys.stdout.flush()


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")
