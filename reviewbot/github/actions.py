"""A step of a GitHub Actions workflow reads its surroundings and gives its answers through here."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.errors import UsageError
from reviewbot.github.payloads import Event


def in_workflow() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def event_name() -> str:
    return os.environ.get("GITHUB_EVENT_NAME", "") if in_workflow() else ""


def repository() -> str:
    return os.environ.get("GITHUB_REPOSITORY", "")


def event() -> Event:
    """Read the event that started the workflow. Outside a workflow it is empty."""
    if not in_workflow() or not (path := os.environ.get("GITHUB_EVENT_PATH")):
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
    """Return the page of the workflow run that made the review."""
    run = event().workflow_run
    number = run.id if run else os.environ.get("GITHUB_RUN_ID")
    server = os.environ.get("GITHUB_SERVER_URL")
    return f"{server}/{repository()}/actions/runs/{number}" if in_workflow() and number and server else None


def set_outputs(values: Mapping[str, object]) -> None:
    """Set the step's outputs. Values are not escaped, so none may come from a pull request's text."""
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in values.items()))


def append(variable: str, text: str) -> None:
    """Append to the file that an environment variable names, if it is set."""
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(text)


def annotate(level: str, message: str, **properties: object) -> None:
    listed = ",".join(
        f"{name}={_escape_property(str(value))}" for name, value in properties.items() if value is not None
    )
    sys.stdout.flush()
    sys.stdout.buffer.write(f"::{level} {listed}::{_escape_data(message)}\n".encode(errors="replace"))
    sys.stdout.flush()


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")
