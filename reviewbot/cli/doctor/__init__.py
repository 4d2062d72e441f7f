"""`reviewbot doctor` checks that a checkout can be reviewed."""

from pathlib import Path

import click

from reviewbot.cli import choices


@click.command("doctor", cls=choices.WithRunnerArguments, short_help="Check that this checkout can be reviewed.")
@click.argument("spec", metavar="[TARGET]", required=False)
@choices.python
@choices.config_file
@choices.no_build_environment
def command(spec: str | None, python: Path | None, config_file: Path | None, no_build_environment: bool) -> int:
    """Show the base, settings, projects, interpreter and engine that a review would use, and try a few tests.

    TARGET is BASE...HEAD, a branch or a commit, as for `reviewbot run`. Where no code has changed, the project in the
    current folder is checked.

    Exits 0 when a review can run, and 3 when something must be mended first.
    """
    from rich.text import Text

    from mutators.prose import count
    from reviewbot.cli.doctor.diagnosis import Fact, diagnose
    from reviewbot.errors import NoVerdictError
    from reviewbot.lab.options import Options
    from reviewbot.report.progress import Progress
    from reviewbot.report.screen import Screen
    from reviewbot.report.terminal import print_error

    options = Options(python=python, overrides=choices.overrides(config_file, no_build_environment))
    with Progress() as progress:
        observations = list(diagnose(spec, Path.cwd(), options, progress))
    screen, problems = Screen(), 0
    for observation in observations:
        if isinstance(observation, Fact):
            screen.paragraph(screen.prose(observation.prose), label=Text(f"{observation.topic:10}", "bold"))
        else:
            print_error(observation)
            problems += 1
    screen.line()
    if problems:
        screen.paragraph(Text(f"Not ready: {count(problems, 'problem')} to mend.", "bold red"))
        return NoVerdictError.exit_code
    screen.paragraph(Text("Ready to review.", "bold green"))
    return 0
