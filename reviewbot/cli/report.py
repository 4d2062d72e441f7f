"""`reviewbot report` shows a saved report, or converts it."""

from pathlib import Path

import click

from reviewbot.cli import choices
from reviewbot.cli.outputs import output_options, write_outputs


@click.command("report")
@click.argument("path", metavar="REPORT.json", type=click.Path(path_type=Path, readable=False))
@output_options
@choices.brief
@click.option("-v", "--verbose", is_flag=True, help="Print every finding and experiment in full.")
def command(path: Path, outputs: dict[str, Path], brief: bool, verbose: bool) -> None:
    """Show a saved report again, or write it in other formats.

    It needs no repository and runs no tests. It exits with 0 whatever the verdict was.
    """
    from reviewbot.report.storage import load_report
    from reviewbot.report.terminal import print_brief, print_report

    report = load_report(path)
    write_outputs(report, outputs)
    if brief:
        print_brief(report)
    elif verbose or not outputs:
        print_report(report, verbose)
