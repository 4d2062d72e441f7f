"""Any suite, through `test-command`: real files and a new process for every trial."""

from reviewbot.runners.command.runner import CommandRunner
from reviewbot.runners.protocol import Runner, Setup


def open_runner(setup: Setup) -> Runner:
    return CommandRunner(setup)
