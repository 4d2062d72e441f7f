"""Tells the host, while every line is traced, which fixture is being set up and which ones a test uses."""

from __future__ import annotations

import os
import sys
import threading
from typing import Any

import pytest

from .launch import GuestState
from .messages import FixtureBegan, FixtureEnded, FixturesUsed, TraceSuite, Untraced


class AttributionPlugin:
    def __init__(self, state: GuestState) -> None:
        self.events, self.tracer, self.children = state.events, state.tracer, state.children
        self.wait_for = getattr(os, "waitid", None)
        # `sys.settrace` does not reach a thread that is running already.
        self.misses_threads = threading.active_count() > 1 and not hasattr(sys, "monitoring")
        state.start_tracing(TraceSuite(every_line=True))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Any:
        if self.misses_threads or self._has_children():
            self.events.send(Untraced())
        self.tracer.begin(shared=False)
        yield
        if self.tracer.recover():
            self.events.send(Untraced())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        if fixturedef.scope == "function":
            yield
            return
        self.events.send(FixtureBegan(id(fixturedef)))
        self.tracer.begin(shared=False)
        yield
        self.events.send(FixtureEnded())

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: Any) -> None:
        used = getattr(getattr(item, "_request", None), "_fixture_defs", {})  # also those asked for as it ran
        self.events.send(FixturesUsed([id(fixturedef) for fixturedef in used.values()]))

    def _has_children(self) -> bool:
        """A server or a pool reports each line only once, and so not for every test that it serves."""
        if self.wait_for is None:
            return self.children.may_have_run_the_project
        try:
            self.wait_for(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        return True
