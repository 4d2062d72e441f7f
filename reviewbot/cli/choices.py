"""Several commands take these options."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from reviewbot.config import Overrides

_RUNNER_ARGS = "reviewbot.runner_args"


class WithRunnerArguments(click.Command):
    """This command keeps what follows `--` for the test runner. click would mix it up with its own arguments."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if "--" not in args:
            return super().parse_args(ctx, args)
        own, rest = args[: args.index("--")], args[args.index("--") + 1 :]
        if len(rest) == 1 and _is_operand(rest[0]) and not self._has_operand(ctx, own):
            return super().parse_args(ctx, args)
        ctx.meta[_RUNNER_ARGS] = tuple(rest)
        return super().parse_args(ctx, own)

    def _has_operand(self, ctx: click.Context, args: list[str]) -> bool:
        values, _, _ = self.make_parser(ctx).parse_args(list(args))
        return any(isinstance(values.get(str(own.name)), str) for own in self.params if isinstance(own, click.Argument))

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- RUNNER_ARGUMENTS]"]


def _is_operand(word: str) -> bool:
    """Tell the branch of a script's `reviewbot run -- "$BRANCH"` from an option, or a path or label of tests."""
    from reviewbot.change.targets import find_commit

    if word.startswith("-"):
        return False
    package, *inner = word.split(".")
    is_label = bool(inner) and all(map(str.isidentifier, inner)) and os.path.isdir(package)  # as Django takes them
    return not (is_label or os.path.exists(word.partition("::")[0])) or bool(find_commit(Path.cwd(), word))


def overrides(config_file: Path | None, no_build_environment: bool = False) -> "Overrides":
    from reviewbot.config import Overrides

    runner_args = click.get_current_context().meta.get(_RUNNER_ARGS, ())
    return Overrides(config_file and config_file.absolute(), runner_args, not no_build_environment)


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
config_file = click.option(
    "--config",
    "config_file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Settings that override the repository's.",
)
no_build_environment = click.option(
    "--no-build-environment", is_flag=True, help="Do not install the project's dependencies."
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
