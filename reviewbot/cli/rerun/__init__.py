"""`reviewbot rerun`."""

from pathlib import Path

import click

from reviewbot.cli import choices, completion


@click.command("rerun", short_help="Repeat one finding or experiment, and show the tests' output.")
@click.argument("prefix", metavar="ID", shell_complete=completion.finding_ids)
@choices.report_file
@choices.python
def command(prefix: str, report_file: Path | None, python: Path | None) -> int:
    """Apply an experiment's patch to a private copy and run the tests in a new process.

    ID is that of a finding or an experiment. Exits 0 if the tests do what the review said, and 1 if not.
    """
    from mutators.prose import listing
    from reviewbot.cli.last_review import pick, recall
    from reviewbot.cli.rerun.replay import replay, target_of
    from reviewbot.model.finding import Finding
    from reviewbot.model.report import ReportedExperiment
    from reviewbot.report.progress import Progress
    from reviewbot.report.terminal import print_output, print_patch, print_prose

    last = recall(report_file)
    named: list[Finding | ReportedExperiment] = [*last.report.findings, *last.report.experiments]
    subject = pick(named, prefix)
    target = target_of(last.report, last.repository, last.checkout)
    with Progress() as progress:
        progress.stage("Running the tests")
        results = list(replay(subject, last.report, target, python or last.python, progress))
    agrees = True
    for index, (step, result) in enumerate(results):
        print_prose("\n" * bool(index) + f"{step.heading}:")
        for patch in step.patches:
            print_patch(patch)
        print_output(result.output)
        red = [failure.test for failure in result.failures]
        seen = {"timeout": "Out of time or memory", "unbuilt": "It does not build", "broken": "The runner failed"}.get(
            result.status, f"Red: {listing(red)}" if red else "Green" if result.passed else "No test ran"
        )
        as_said = step.expected_green in (None, result.green)
        print_prose(
            seen
            + ("." if step.expected_green is None else ", as in the review." if as_said else ", unlike the review.")
        )
        agrees &= as_said
    return 0 if agrees else 1
