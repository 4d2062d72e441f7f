"""The pytest plugin, which drives a job's tests through pytest's hooks. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from types import FunctionType
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from . import narrowing, options, pytest_django, selection
from .databases import Databases
from .driver import Driver
from .exit_hook import SessionEnd, find_exit_hook
from .failures import stable
from .launch import GuestState
from .messages import Done, FixturesUsed, Phase, Skipped, TraceSuite, VaryTests


def pytest_addoption(parser: Any, pluginmanager: Any) -> None:
    state = GuestState.current
    # No plugin but pytest's own has added its options yet.
    built_in = set(vars(parser.parse_known_args([]))) if state.settings.arguments else set()
    pluginmanager.register(Plugin(state, built_in), "reviewbot")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """By now pytest captures the output, and it has imported no conftest."""
    GuestState.current.descriptors.allow_standard_streams()


class Plugin(Driver):
    def __init__(self, state: GuestState, built_in_options: Collection[str]) -> None:
        super().__init__(state)
        self.built_in_options = built_in_options
        self.config: Any = None
        self.wanted_files: set[str] | None = None  # None for all
        self.error: BaseException | None = None
        self.deselected = False
        self.failed_reports = 0

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        options.override(early_config.known_args_namespace)
        if self.state.launch.stage == "before-import":
            self.serve_before_import()
        if isinstance(job := self.state.job, VaryTests) and job.elsewhere:
            from .varying.elsewhere import change_environment

            change_environment(job, self.state.settings)
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            self.report_failure(
                selection.relative(getattr(error, "path", "conftest.py"), self.root), error, "collection"
            )

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        options.override(config.option)
        job = self.state.job
        if not isinstance(job, TraceSuite) and job.tests is not None:
            self.wanted_files = {selection.file_of(test) for test in job.tests}
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        if self.wanted_files is None or collection_path.name == "__init__.py" or collection_path.is_dir():
            return None
        path = selection.relative(collection_path, self.root)
        return None if any(path == file or path.startswith(f"{file}/") for file in self.wanted_files) else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> list[Any] | None:
        """Skip unwanted functions, whose parameters can take longer to work out than the wanted tests take to run."""
        if self.wanted_names is None or type(obj) is not FunctionType:
            return None
        return [] if collector.funcnamefilter(name) and name not in self.wanted_names else None

    @cached_property
    def wanted_names(self) -> set[str] | None:
        job = self.state.job
        if isinstance(job, TraceSuite) or not job.exact:
            return None
        return {name for test in job.tests or () for name in selection.names_in(test)}

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect":
            self.report_failure(selection.relative(node.path, self.root), call.excinfo.value, "collection")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        outcome = yield
        if not outcome.excinfo and (report := outcome.get_result()).skipped:
            self.events.send(self._why_skipped(selection.relative(collector.path, self.root), report))

    def pytest_collectreport(self, report: Any) -> None:
        self.failed_reports += report.failed

    def pytest_deselected(self, items: Sequence[Any]) -> None:
        self.deselected = self.deselected or bool(items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self.config = session.config
        # A database that is kept for the next run is the user's own, and saves the time of its migrations.
        if "django.conf" in sys.modules and not getattr(self.config.option, "reuse_db", True):
            Databases(self.state.settings.databases).make_private()
        done = self.run_collected(session.items)
        if exit_hook := self.exit_hook_to_judge():
            self._judge_exit_hook(exit_hook, session, done)
        else:
            self.events.send(done)
        if self.state.launch.stage:  # only a fork of a server gets this far
            with contextlib.suppress(BaseException):
                session._setupstate.teardown_exact(None)  # a fixture may hold a container or a database
            self.exit(0)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        if fixturedef.scope == "function":
            yield
            return
        with self.shared_fixture(f"{fixturedef.baseid}::{fixturedef.argname}", id(fixturedef)):
            yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: Any) -> None:
        if self.traces_lines:
            used = getattr(getattr(item, "_request", None), "_fixture_defs", {})  # also those asked for as it ran
            self.events.send(FixturesUsed([id(fixturedef) for fixturedef in used.values()]))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        yield
        self.error = call.excinfo.value if call.excinfo else None  # unittest's outcome is only put there by now

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_marked_to_fail = hasattr(report, "wasxfail")
        self.failed_reports += report.failed and not is_marked_to_fail
        if report.failed and self.colour != "red":
            self.colour = "red"
            phase: Phase = "call" if report.when == "call" else "set-up"
            self.report_failure(self.current, self.error, phase, str(report.longrepr))
        elif report.skipped or is_marked_to_fail:
            self.skipped = self._why_skipped(self.current, report)
        elif report.passed and report.when == "call" and self.colour == "skipped":
            self.colour = "green"
        self.error = None  # its frames would keep the test's objects alive

    def _why_skipped(self, test: str, report: Any) -> Skipped:
        if hasattr(report, "wasxfail"):
            return Skipped(test, stable(str(report.wasxfail).removeprefix("reason: "), self.state.places), True)
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr or ""
        return Skipped(test, stable(str(reason).removeprefix("Skipped").removeprefix(": "), self.state.places))

    def _judge_exit_hook(self, test: str, session: Any, done: Done) -> None:
        session.testsfailed = max(0, session.testsfailed - self.failed_reports)  # so red tests do not set the status
        if isinstance(self.state.job, TraceSuite):
            self.tracer.begin(shared=True)
        session_end = SessionEnd(test, done, self.state.places, self.events)
        session.config.pluginmanager.register(session_end)
        self.state.on_exit = session_end.report

    def exit_hook(self) -> str | None:
        return find_exit_hook(self.config, self.state.places)

    def is_narrowed(self) -> bool:
        arguments = self.state.settings.arguments
        return narrowing.leave_out_tests(self.config, arguments, self.built_in_options, self.deselected)

    def serve_collected(self) -> None:
        plugins = self.config.pluginmanager
        if reporter := plugins.getplugin("terminalreporter"):  # its dots are a tenth of a quick test
            reporter.showfspath, reporter._tw._file = False, io.StringIO()
        pytest_django.set_up_databases([item for own in self.items.values() for item in own])
        super().serve_collected()
        # All forks share pytest's capture files, and one that was killed leaves its output there.
        capture = getattr(plugins.getplugin("capturemanager"), "_global_capturing", None)
        for stream in ("out", "err"):
            if file := getattr(getattr(capture, stream, None), "tmpfile", None):
                file.seek(0)
                file.truncate()

    def watch(self) -> None:
        super().watch()
        if self.recorder:
            self.config.pluginmanager.register(_Recording(self.recorder))

    def run_item(self, item: Any, next_item: Any) -> None:
        if not self.state.settings.verbose:
            _spare_reports(item)
        if next_item is None and self.may_go_on:  # or each share would set up the session's fixtures again
            next_item = item.session
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)

    def run_again(self, item: Any) -> None:
        _spare_reports(item)
        item._report_sections.clear()
        if getattr(item, "cls", None):  # each run gets a new instance
            item._obj = None
            item.__dict__.pop("_instance", None)
        item.session._setupstate.teardown_exact(item)  # what only the test before it needed
        runtestprotocol(item, log=False, nextitem=item.parent)


class _Recording:
    """This plugin has the recorder on while fixtures are set up and while a test runs."""

    def __init__(self, recorder: AbstractContextManager[None]) -> None:
        self.recorder = recorder

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self) -> Any:
        with self.recorder:
            yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Any:
        with self.recorder:
            yield


def _spare_reports(item: Any) -> None:
    """A traceback, or finding the test's line, costs more than most tests."""
    item.repr_failure = item._repr_failure_py = lambda excinfo, style=None: excinfo.typename
    item.__dict__.setdefault("location", (selection.file_of(item.nodeid), 0, item.name))
