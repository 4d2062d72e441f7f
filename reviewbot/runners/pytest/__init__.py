"""The Python engine: pytest kept warm, and forked for each trial."""

from reviewbot.runners.protocol import Runner, Setup


def open_runner(setup: Setup) -> Runner:
    from reviewbot.runners.pytest.runner import PytestRunner

    return PytestRunner(setup)
