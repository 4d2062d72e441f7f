"""`action.yml` runs the steps that are no command of their own as `python -m reviewbot.github.steps STEP`."""

import re
import sys
from pathlib import Path

import click

from reviewbot.errors import ReviewbotError, UsageError
from reviewbot.folders import cache_folder
from reviewbot.github import actions
from reviewbot.github.targets import resolve, save_target
from reviewbot.report.terminal import print_error


@click.group()
def steps() -> None:
    pass


@steps.command()
@click.argument("file", type=Path)
@click.option("--shard", required=True)
def fetch(file: Path, shard: str) -> None:
    """Do all that needs the token, so that the step that runs the tests can go without."""
    if not (target := resolve(None, Path.cwd(), assume_yes=False)):
        raise UsageError(
            "wrong-event",
            "The Action reviews the event's pull request or merge group, and this event has neither.",
            "Run it on `pull_request` and `merge_group`.",
        )
    save_target(target, file)
    artifact = f"reviewbot-shard-{re.sub(r'[^0-9]', '-', shard)}" if shard else "reviewbot-report"
    dismissing = str(any(dismissal.is_new for dismissal in target.dismissals)).lower()
    actions.set_outputs({"outcomes": cache_folder("outcomes"), "artifact": artifact, "dismissing": dismissing})


@steps.command()
@click.option("--workflow", required=True)
@click.option("--wait", type=bool, required=True)
def rerun(workflow: str, wait: bool) -> None:
    from reviewbot.github.slash import answer_comment

    answer_comment(workflow, wait)


if __name__ == "__main__":
    try:
        steps()
    except ReviewbotError as error:
        print_error(error)
        sys.exit(error.exit_code)
