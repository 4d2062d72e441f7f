"""`reviewbot rerun` repeats one finding or experiment."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mutators.prose import listing
from reviewbot.cli import choices, completion

if TYPE_CHECKING:
    from reviewbot.runners.scenario import Result

_FAILED_RUNS = {"timeout": "Out of time or memory", "unbuilt": "It does not build", "broken": "The runner failed"}


@click.command(
    "rerun", cls=choices.WithRunnerArguments, short_help="Repeat one finding or experiment, and show the tests' output."
)
@click.argument("prefix", metavar="ID", shell_complete=completion.finding_ids)
@choices.report_file
@choices.python
@choices.config_file
def command(prefix: str, report_file: Path | None, python: Path | None, config_file: Path | None) -> int:
    """Apply an experiment's patch to a private copy and run the tests in a new process.

    ID is that of a finding or an experiment. Exits 0 if the tests do what the review said, and 1 if not.
    """
    from reviewbot.cli.last_review import pick, recall
    from reviewbot.cli.rerun.replay import replay, target_of
    from reviewbot.config import Overrides
    from reviewbot.lab.options import Options
    from reviewbot.model.finding import Finding
    from reviewbot.model.report import ReportedExperiment
    from reviewbot.report.progress import Progress
    from reviewbot.report.terminal import print_output, print_patch, print_prose

    last = recall(report_file)
    named: list[Finding | ReportedExperiment] = [*last.report.findings, *last.report.experiments]
    subject = pick(named, prefix)
    target = target_of(last.report, last.repository, last.checkout)
    given, before = choices.overrides(config_file), last.overrides
    overrides = Overrides(given.file or before.file, given.runner_args or before.runner_args, before.build_environment)
    options = Options(python=python or last.python, overrides=overrides)
    with Progress() as progress:
        progress.stage("Running the tests")
        results = list(replay(subject, last.report, target, options, progress))
    agrees = True
    for index, (step, result) in enumerate(results):
        if index:
            print_prose("")
        print_prose(f"{step.heading}:")
        for patch in step.patches:
            print_patch(patch)
        print_output(result.output)
        if step.expected_green is None:
            print_prose(f"{_describe(result)}.")
        elif step.expected_green == result.green:
            print_prose(f"{_describe(result)}, as in the review.")
        else:
            print_prose(f"{_describe(result)}, unlike the review.")
            agrees = False
    return 0 if agrees else 1


def _describe(result: "Result") -> str:
    if result.status in _FAILED_RUNS:
        return _FAILED_RUNS[result.status]
    if result.failures:
        return f"Red: {listing([failure.test for failure in result.failures])}"
    return "Green" if result.passed else "No test ran"
