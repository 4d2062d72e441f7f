"""`reviewbot run` reviews a change."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from reviewbot.cli import choices, completion
from reviewbot.cli.outputs import output_options, write_outputs
from reviewbot.errors import ReviewbotError

if TYPE_CHECKING:
    from reviewbot.model.finding import FailOn
    from reviewbot.model.report import Report


def _parse_shard(context: click.Context, option: click.Parameter, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    if (found := re.fullmatch(r"(\d+)/(\d+)", given)) and 1 <= int(found[1]) <= int(found[2]):
        return int(found[1]), int(found[2])
    raise click.BadParameter("write it as K/N with K from 1 to N, such as 2/4.")


@click.command("run", cls=choices.WithRunnerArguments, short_help="Review a branch, a commit or a pull request.")
@click.argument("spec", metavar="[TARGET]", required=False, shell_complete=completion.branches)
@click.option("--pushed", is_flag=True, help="In pre-commit's pre-push hook: review the commit that is pushed.")
@choices.python
@choices.config_file
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Workers.  [default: one a core, up to 8]")
@click.option(
    "--budget", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Time limit.  [default: 600]"
)
@click.option("--quick", is_flag=True, help="Leave to your CI the tests that no experiment needs.")
@click.option("--fail-on", type=click.Choice(["major", "minor", "never"]), help="What exits 1.  [default: major]")
@click.option("--list", "list_only", is_flag=True, help="Show the planned experiments and run nothing.")
@click.option("--no-cache", is_flag=True, help="Neither use nor keep earlier outcomes.")
@choices.no_build_environment
@click.option("--shard", metavar="K/N", callback=_parse_shard, help="Do one part of N, for `reviewbot merge`.")
@choices.post
@click.option("--yes", is_flag=True, help="Run a fork's code without asking.")
@output_options
@click.option(
    "--logs",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Write a log for each experiment.",
)
@click.option("--timings", is_flag=True, help="Show where the time went.")
@choices.brief
@choices.verbose
def command(
    spec: str | None,
    pushed: bool,
    python: Path | None,
    config_file: Path | None,
    jobs: int | None,
    budget: float | None,
    quick: bool,
    fail_on: "FailOn | None",
    list_only: bool,
    no_cache: bool,
    no_build_environment: bool,
    shard: tuple[int, int] | None,
    post: bool,
    yes: bool,
    outputs: dict[str, Path],
    logs: Path | None,
    timings: bool,
    brief: bool,
    verbose: bool,
) -> int:
    """Say which parts of a change its tests do not hold, and which new tests prove nothing.

    \b
    TARGET is one of:
      nothing              this branch, with its uncommitted work
      BASE...HEAD          the change since their merge base
      a branch, a commit   against the default branch, against its parent
      123, owner/repo#123  a pull request; its URL will do too

    What follows `--` is passed to pytest, `go test` or `test-command`.

    Exits 0 on a pass, 1 on findings, 2 on bad arguments, and 3 without a verdict.
    """
    from reviewbot.change import targets
    from reviewbot.cli import last_review
    from reviewbot.cli.signals import winding_down
    from reviewbot.github import actions, dismissals, publish
    from reviewbot.github import targets as pull_requests
    from reviewbot.lab.options import Options
    from reviewbot.report import terminal
    from reviewbot.report.progress import Progress
    from reviewbot.review import review, stopped
    from reviewbot.runners.clock import Clock

    if post and (shard or list_only):
        raise click.UsageError("--post needs a whole review. After --shard, use `reviewbot merge --post`.")
    if pushed and spec:
        raise click.UsageError("--pushed chooses the target, so name none.")
    here = Path.cwd()
    if pushed:
        target = targets.against_default(os.environ.get("PRE_COMMIT_TO_REF") or "HEAD", here)
    else:
        target = pull_requests.resolve(spec, here, assume_yes=yes or list_only) or targets.resolve(spec, here)
    if post:
        publish.check_can_post(target)
    options = Options(
        python=python,
        jobs=jobs,
        budget=budget,
        quick=quick,
        fail_on=fail_on,
        cache=not no_cache and not logs,
        overrides=choices.overrides(config_file, no_build_environment),
        run_tests=not list_only,
        shard=shard,
        logs=logs and logs.absolute(),
    )
    until_interrupted = Clock()
    try:
        with Progress(verbose, quiet=brief) as progress, winding_down(until_interrupted.stop):
            report = dismissals.apply(review(target, options, progress, until_interrupted), target.dismissals)
    except ReviewbotError as error:
        if actions.in_workflow() and not (shard or list_only):  # the job that posts then has something to say
            report = stopped(target, error)
            write_outputs(report, outputs)
            publish.publish(report, post=post)
        raise
    if until_interrupted.left <= 0:
        if report.experiments and not list_only:
            if not shard:
                last_review.remember(report, target, python, spec, options.overrides)
            deliver(report, outputs, post=False, verbose=verbose, brief=brief)
        raise KeyboardInterrupt
    if list_only:
        terminal.print_plan(report)
        write_outputs(report, outputs)
        return 0
    since = ""
    if not shard:
        since = last_review.since(report, spec, options.overrides)
        last_review.remember(report, target, python, spec, options.overrides)
    try:
        return deliver(report, outputs, post, verbose, brief, since)
    finally:
        if timings:
            click.echo("\n".join(f"{seconds:7.2f} s  {stage}" for stage, seconds in report.timings.items()), err=True)


def deliver(
    report: "Report", outputs: dict[str, Path], post: bool, verbose: bool, brief: bool = False, since: str = ""
) -> int:
    """Save, print and publish a report, and return the exit code. Posting comes last, so its failure loses nothing."""
    from reviewbot.github.publish import publish
    from reviewbot.model.report import EXIT_CODES
    from reviewbot.report.terminal import print_brief, print_report

    try:
        write_outputs(report, outputs)
    finally:
        if brief:
            print_brief(report, since)
        else:
            print_report(report, verbose, since)
    if report.shard:
        return EXIT_CODES["inconclusive" if report.problems else "pass"]
    publish(report, post=post)
    return EXIT_CODES[report.verdict]
