"""From what the user typed, or the workflow's event, to a pull request that may be reviewed."""

import os
import sys
from pathlib import Path

import click

from reviewbot.change.model import Target
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.github.names import parse_spec

# These run with secrets, a token that can write, and the default branch's cache.
_PRIVILEGED_EVENTS = ("pull_request_target", "issue_comment", "workflow_run")


def resolve(spec: str | None, folder: Path, *, assume_yes: bool) -> Target | None:
    """None when `spec` names no pull request or, without one, when no workflow's event does."""
    named = parse_spec(spec) if spec else None
    if not named and (spec or os.environ.get("GITHUB_ACTIONS") != "true"):
        return None
    from reviewbot.github import actions, fetching, handover

    if not named and (target := handover.received()):
        return target
    fetched = fetching.of_spec(named, folder) if named else fetching.of_event(actions.event(), folder)
    if fetched and fetched.maybe_fork and not assume_yes:
        _allow_fork(actions.event_name())
    return fetched.target if fetched else None


def _allow_fork(event_name: str) -> None:
    if event_name in _PRIVILEGED_EVENTS:
        raise UsageError(
            "fork-in-privileged-workflow",
            f"A review runs the fork's code, and a `{event_name}` workflow would hand it this repository's secrets.",
            "Review on `pull_request` instead: `reviewbot init --forks` writes the workflows.",
        )
    question = "This pull request may come from a fork, and a review runs its code with all your rights. Run it?"
    if sys.stdin and sys.stdin.isatty() and not click.confirm(question, err=True):
        raise NoVerdictError("declined", "The fork's code was not run.", "Read the change, then answer yes.")
