"""Several commands take these options."""

import os
import shutil
from pathlib import Path

import click


def _interpreter(context: click.Context, option: click.Parameter, given: str | None) -> Path | None:
    """Find the interpreter that `--python` names, by itself or by its virtualenv."""
    if given is None:
        return None
    for candidate in (given, os.path.join(given, "bin", "python"), os.path.join(given, "Scripts", "python.exe")):
        if found := shutil.which(candidate):
            return Path(found).absolute()  # not resolved: a virtualenv's is a link that must be run by its own name
    raise click.BadParameter(f"{given!r} is not a Python interpreter or a virtualenv.")


python = click.option(
    "--python", metavar="PATH", callback=_interpreter, help="The interpreter that runs the tests.  [default: found]"
)
no_build_environment = click.option(
    "--no-build-environment", is_flag=True, help="Stop instead of installing the project's dependencies."
)
verbose = click.option("-v", "--verbose", is_flag=True, help="Show each experiment, and every finding in full.")
brief = click.option("--brief", is_flag=True, help="Print only what to do, for a coding agent or a hook.")
post = click.option("--post", is_flag=True, help="Post the review on the pull request.")
report_file = click.option(
    "--report",
    "report_file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A JSON report.  [default: this checkout's last review]",
)
