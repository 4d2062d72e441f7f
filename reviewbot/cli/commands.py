"""The group of all commands, and the exit codes of their errors."""

import errno
import gc
import os
from collections.abc import Callable
from importlib import import_module

import click

from reviewbot.errors import NoVerdictError, ReviewbotError

COMMANDS = ("run", "demo", "fix", "rerun", "blame", "report", "merge", "post", "init", "doctor")


class LazyCommands(click.Group):
    """This group imports a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"reviewbot.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if close := get_close_matches(args[0], COMMANDS, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)


@click.group(cls=LazyCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="reviewbot")
def group() -> None:
    """Do this change's tests hold it?

    reviewbot undoes each changed piece of code, removes pieces of new code one at a time, runs the tests, and
    reports what they fail to notice. Start with `reviewbot demo`, then `reviewbot run` on a branch.
    """


def run_command(was_interrupted: Callable[[], bool]) -> int:
    """Run the command line, and turn errors and crashes into exit codes other than 1, which means findings."""
    gc.set_threshold(100_000, 100)  # syntax trees and snapshots are many small objects that all stay
    try:
        return group.main(prog_name="reviewbot", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        raise KeyboardInterrupt from None
    except Exception as error:
        if was_interrupted():
            raise
        return _report(error if isinstance(error, ReviewbotError) else _unexpected(error))
    finally:
        gc.freeze()  # or Python would walk them all once more as it exits


def _report(error: ReviewbotError) -> int:
    from reviewbot.report.terminal import print_error

    print_error(error)
    return error.exit_code


def _unexpected(error: Exception) -> ReviewbotError:
    if os.environ.get("REVIEWBOT_TRACEBACK"):
        import traceback

        traceback.print_exception(error)
    # The message is searched, since the error that `shutil.copytree` raises has no errno.
    if any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
        return NoVerdictError("disk-full", "The disk is full.", "Free some space, or point TMPDIR at a larger disk.")
    return NoVerdictError(
        "internal-error",
        "reviewbot failed in a way that it did not expect.",
        "Run it again with REVIEWBOT_TRACEBACK=1 and report what it prints.",
        f"{type(error).__name__}: {error}",
    )
