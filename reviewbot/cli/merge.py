"""`reviewbot merge` joins the shards of a review."""

from pathlib import Path

import click

from reviewbot.cli import choices
from reviewbot.cli.outputs import output_options
from reviewbot.cli.run import deliver


@click.command("merge", short_help="Join the shards of a review into one report.")
@click.argument("files", metavar="SHARD.json...", nargs=-1, required=True, type=click.Path(path_type=Path))
@choices.post
@output_options
@choices.verbose
def command(files: tuple[Path, ...], post: bool, outputs: dict[str, Path], verbose: bool) -> int:
    """Join the reports of `reviewbot run --shard K/N` and give the verdict. It runs none of the project's code.

    A shard that is missing, repeated or from another review exits 3.
    """
    from reviewbot.github import dismissals
    from reviewbot.report.storage import load_report
    from reviewbot.shards import merge

    reports = [(str(file), load_report(file)) for file in files]
    # The shard that started last has read the most comments.
    asked = max((report.shard.dismissals if report.shard else () for _, report in reports), key=len)
    return deliver(dismissals.apply(merge(reports), asked), outputs, post, verbose)
