"""`reviewbot demo` reviews a tiny example."""

import sys
from contextlib import chdir, nullcontext
from pathlib import Path

import click

from reviewbot.cli.outputs import output_options, write_outputs


@click.command("demo", short_help="Review a tiny example, offline.")
@click.option(
    "--keep", metavar="FOLDER", type=click.Path(path_type=Path), help="Build it in this new folder, to try `fix` there."
)
@output_options
def command(keep: Path | None, outputs: dict[str, Path]) -> int:
    """Build a small repository whose new test compares a value with itself, and review it.

    Exits 0 when the review reaches a verdict, although that verdict is "Not LGTM".
    """
    import tempfile

    from mutators.prose import code
    from reviewbot.change import demo
    from reviewbot.change.targets import resolve
    from reviewbot.cli import last_review
    from reviewbot.lab.options import Options
    from reviewbot.model.report import EXIT_CODES
    from reviewbot.report.progress import Progress
    from reviewbot.report.terminal import print_prose, print_report
    from reviewbot.review import review

    if keep:
        try:
            keep.mkdir(parents=True)
        except OSError as error:
            raise click.BadParameter(f"{error.strerror}. Name a new folder.", param_hint="--keep") from error
    python = Path(sys.executable)
    place = nullcontext(keep.absolute()) if keep else tempfile.TemporaryDirectory()
    with place as folder, chdir(folder):
        demo.build(Path(folder))
        target = resolve("main...fix", Path(folder))
        with Progress() as progress:
            report = review(target, Options(python=python, cache=False), progress)
        if keep:
            last_review.remember(report, target, python)
    print_report(report)
    write_outputs(report, outputs)
    hint = f"The commands above work in {code(str(keep))}." if keep else "To try `fix` on it, use `demo --keep FOLDER`."
    print_prose(f"\nThat was a real review of a two-commit example. {hint} In your own project: `reviewbot run`.")
    return EXIT_CODES["inconclusive" if report.problems else "pass"]
