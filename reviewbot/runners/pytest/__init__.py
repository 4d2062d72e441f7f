"""Runs Python tests in a pytest that is kept warm, and forked for each scenario."""

from reviewbot.runners.protocol import Runner, Setup


def open_runner(setup: Setup) -> Runner:
    from reviewbot.runners.pytest.runner import PytestRunner

    return PytestRunner(setup)
