"""Runs any suite through `test-command`, on real files and in a new process every time."""

from reviewbot.runners.command.runner import CommandRunner
from reviewbot.runners.protocol import Runner, Setup


def open_runner(setup: Setup) -> Runner:
    return CommandRunner(setup)
