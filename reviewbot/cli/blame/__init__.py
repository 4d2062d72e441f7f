"""`reviewbot blame` finds the commit and the lines that broke a test."""

import os
from pathlib import Path

import click

from reviewbot.cli import choices


@click.command("blame", short_help="Find the commit and the lines that broke a test.")
@click.argument("test")
@click.argument("span", metavar="BASE...HEAD")
@choices.python
def command(test: str, span: str, python: Path | None) -> None:
    """Find the commit that turns TEST red, then the fewest sites in it whose revert turns it green.

    TEST is `path::name`. It need not be committed: its file is taken from the working tree.

    \b
      reviewbot blame tests/test_bug.py::test_rounding v1.2...v1.3
    """
    from mutators.prose import code
    from reviewbot.change.targets import resolve
    from reviewbot.cli.blame.search import blame
    from reviewbot.findings.regression import cause
    from reviewbot.model.ids import file_of
    from reviewbot.report.progress import Progress
    from reviewbot.report.terminal import print_patch, print_prose

    target = resolve(span, Path.cwd())
    path = file_of(test)
    from_root = Path(os.path.relpath(path, target.repository)).as_posix() + test.removeprefix(path)
    with Progress() as progress:
        culprit = blame(from_root, target, python, progress)
    print_prose(f"{code(culprit.commit[:10])} {code(culprit.subject)} is the first commit at which the test fails.")
    print_prose(f"At the head it fails with {code(culprit.failure, 200)}.")
    print_prose(cause(culprit.sites))
    if culprit.revert:
        print_patch(culprit.revert)
