"""Each command is a module with a click `command`. It imports what it needs when it runs, so `--help` is quick."""

# Ctrl-C prints a traceback until `main` runs, so nothing else may be imported here.
import sys


def main() -> None:
    """Run the command line and exit. A signal ends it quietly, with the status that a shell would give."""
    try:
        from reviewbot.cli.signals import Signals

        with Signals() as signals:
            from reviewbot.cli.commands import run_command

            sys.exit(run_command(lambda: signals.interrupted))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)
