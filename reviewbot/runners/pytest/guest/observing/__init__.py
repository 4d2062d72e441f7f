"""Records what tests could have seen. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

import pytest

from ..messages import EventWriter, Observed, ObserveTests
from .recorder import Recorder
from .roles import FileRoles


class ObservingPlugin:
    def __init__(self, job: ObserveTests, root: str, events: EventWriter) -> None:
        self.events = events
        self.recorder = Recorder(FileRoles(root, job.test_files), job.functions, job.reseed)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Any:
        with self.recorder:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Any:
        with self.recorder:
            yield

    def pytest_runtest_logfinish(self) -> None:
        self.events.send(Observed(self.recorder.take()))
