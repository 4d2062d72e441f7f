"""Records what tests could have seen, and tries invented inputs. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Any

import pytest

from ..messages import EventWriter, Observed, ObserveTests, TryInputs
from .inputs import try_calls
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


def answer_inputs(job: TryInputs, root: str, events: EventWriter) -> None:
    for answer in try_calls(job.calls, FileRoles(root, job.test_files), job.later):
        events.send(Observed(answer))
