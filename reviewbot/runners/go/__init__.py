"""Runs a Go module's tests: `go test -c` builds each package's binary, which then runs as `go test` would run it."""

from reviewbot.runners.go.runner import GoRunner
from reviewbot.runners.protocol import Runner, Setup


def open_runner(setup: Setup) -> Runner:
    return GoRunner(setup)
