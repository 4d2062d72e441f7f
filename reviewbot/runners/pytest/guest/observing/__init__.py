"""Records what tests could have seen, and tries invented inputs. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

import pytest

from ..state import State
from .places import Places
from .recorder import Recorder
from .trying import try_inputs


class Observer:
    """See `PytestObserver` in the host for what a job holds."""

    def __init__(self, state: State) -> None:
        self.events, self.root, self.wanted = state.events, state.job["root"], state.job["observe"]
        self.places = Places(self.root, self.wanted["test_files"])
        self.recorder = Recorder(self.places, self.wanted["functions"], self.wanted.get("reseed", False))

    def pytest_plugin_registered(self, plugin: object) -> None:
        if plugin is self and "inputs" in self.wanted:
            for answer in try_inputs(self.wanted["inputs"], self.places, self.wanted["later"]):
                self.events.send("observed", answer)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Any:
        with self.recorder:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Any:
        with self.recorder:
            yield

    def pytest_runtest_logfinish(self) -> None:
        self.events.send("observed", self.recorder.take())
