"""The real command line, run in the tests' own process. That spares each call the import of libcst and PyGithub."""

import signal
import sys
from contextlib import chdir
from subprocess import CompletedProcess
from unittest import mock

import pytest
from click.testing import CliRunner

from reviewbot.cli import main


def reviewbot(*args, cwd=".", env=None):
    """Run a command, with the variables of `env` added, and return what `subprocess.run` would."""
    argv = ["reviewbot", *map(str, args)]
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with chdir(cwd), mock.patch.object(sys, "argv", argv), CliRunner().isolation(env=env) as (stdout, stderr, _):
        try:
            with pytest.raises(SystemExit) as stopped:
                main()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        sys.stdout.flush()
        sys.stderr.flush()
        return CompletedProcess(argv, stopped.value.code, stdout.getvalue().decode(), stderr.getvalue().decode())
