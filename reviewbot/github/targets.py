"""What the user typed, or the workflow's event, is turned into a pull request that may be reviewed."""

import os
import sys
from pathlib import Path

import click
import msgspec

from reviewbot.change.model import Target
from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.github.names import parse_spec

# These run with secrets, a token that can write, and the default branch's cache.
_PRIVILEGED_EVENTS = ("pull_request_target", "issue_comment", "workflow_run")


def resolve(spec: str | None, folder: Path, *, assume_yes: bool) -> Target | None:
    """Fetch the pull request that `spec` names or, without one, that the workflow's event does. Else return None."""
    named = parse_spec(spec) if spec else None
    if not named and (spec or os.environ.get("GITHUB_ACTIONS") != "true"):
        return None
    from reviewbot.github import actions, fetching

    if not named and (target := _saved_target()):
        return target
    fetched = fetching.fetch_spec(named, folder) if named else fetching.fetch_event(actions.event(), folder)
    if fetched and fetched.maybe_fork and not assume_yes:
        _check_fork_may_run(actions.event_name())
    return fetched.target if fetched else None


def save_target(target: Target, file: Path) -> None:
    """Pass a target from the Action's step that fetches, with a token, to the step that reviews, without one."""
    file.write_bytes(msgspec.json.encode(target, enc_hook=str))


def _saved_target() -> Target | None:
    # The variable is removed, or a reviewbot that the project's tests start would review the same target.
    if not (name := os.environ.pop("REVIEWBOT_TARGET_FILE", None)):
        return None
    return msgspec.json.decode(Path(name).read_bytes(), type=Target, dec_hook=lambda kind, text: Path(text))


def _check_fork_may_run(event_name: str) -> None:
    """Refuse to run a fork's code in a workflow with secrets, and ask first on a terminal."""
    if event_name in _PRIVILEGED_EVENTS:
        raise UsageError(
            "fork-in-privileged-workflow",
            f"A review runs the fork's code, and a `{event_name}` workflow would hand it this repository's secrets.",
            "Review on `pull_request` instead: `reviewbot init --forks` writes the workflows.",
        )
    question = "This pull request may come from a fork, and a review runs its code with all your rights. Run it?"
    if sys.stdin and sys.stdin.isatty() and not click.confirm(question, err=True):
        raise NoVerdictError("declined", "The fork's code was not run.", "Read the change, then answer yes.")
