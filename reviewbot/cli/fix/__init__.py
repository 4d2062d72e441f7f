"""`reviewbot fix` applies the fixes that a review proved."""

from pathlib import Path

import click

from reviewbot.cli import choices, completion


@click.command("fix", short_help="Apply a review's proved fixes to the working tree.")
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=completion.finding_ids)
@choices.report_file
def command(ids: tuple[str, ...], report_file: Path | None) -> None:
    """Apply the fix of each finding named, or of all that have one.

    Each was seen to pass at head and to catch an edit that the tests had missed. If a file has changed since the
    review, nothing is written. What is left to do by hand is listed.
    """
    from mutators.prose import code
    from reviewbot.change.targets import checkout_root
    from reviewbot.cli.fix.applying import apply_fixes
    from reviewbot.cli.fix.result import print_result
    from reviewbot.cli.last_review import pick, recall
    from reviewbot.errors import UsageError
    from reviewbot.report.terminal import print_prose

    checkout = checkout_root(Path.cwd())
    report = recall(report_file).report
    if ids:
        wanted = [pick(report.findings, prefix) for prefix in ids]
    else:
        wanted = [finding for finding in report.findings if finding.fix]
    for finding in wanted:
        if not finding.fix:
            cure = finding.advice or "Mend it by hand."
            raise UsageError("no-fix", f"Finding {code(finding.id)} has no proved fix.", cure)
    if not wanted:
        print_prose("No finding of this review has a proved fix.")
    applied = apply_fixes(report, wanted, checkout) if wanted else []
    print_result(report, wanted, applied)
