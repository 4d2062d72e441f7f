"""The pytest plugin, which runs a job's tests and reports each step. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import io
import os
import random
import threading
import time
from collections.abc import Collection, Sequence
from functools import cached_property
from types import FunctionType
from typing import Any, Literal

import pytest

from . import children, options, redirect, selection
from .failures import describe_failure
from .launch import GuestState
from .messages import (
    Collected,
    Done,
    Ended,
    FixtureTimed,
    Hunks,
    ImportedElsewhere,
    ObserveTests,
    RunTests,
    Started,
    TraceSuite,
    Untraced,
)
from .server import serve
from .side_effects import SideEffects
from .swap import Swap, Swapper, UnfaithfulError

Items = dict[str, list[Any]]  # pytest's items by their id, which several may share


def pytest_addoption(pluginmanager: Any) -> None:
    pluginmanager.register(Plugin(GuestState.current), "reviewbot")


class Plugin:
    """A fork gets a new job, so the job is always read from `state`."""

    def __init__(self, state: GuestState) -> None:
        self.state, self.events, self.tracer = state, state.events, state.tracer
        self.root = state.settings.root
        self.now, self.exit, self.random_state = time.perf_counter, os._exit, random.getstate  # tests patch these
        self.wanted_files: set[str] | None = None  # None for all
        self.current = ""
        self.colour: Literal["green", "red", "skipped"] = "skipped"
        self.error: BaseException | None = None
        self.stopped = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        options.override(early_config.known_args_namespace)
        if self.state.launch.stage == "before-import":
            self._serve_before_import()
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            self._report_failure(selection.relative(getattr(error, "path", "conftest.py"), self.root), error, "")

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
            self._report_failure(selection.relative(node.path, self.root), call.excinfo.value, "")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        items: Items = {}
        for item in session.items:
            items.setdefault(selection.id_of(item, self.root), []).append(item)
        self._report_collection(items)
        if self.state.launch.stage == "collected":
            self._serve_collected(session.config)
        self._watch(session.config)
        random_state = self.random_state()
        self._run_job(items)
        self.events.send(Done("" if self.random_state() == random_state else str(hash(self.random_state()[1]))))
        if self.state.launch.stage:  # only a fork of a server gets this far
            with contextlib.suppress(BaseException):
                session._setupstate.teardown_exact(None)  # a fixture may hold a container or a database
            self.exit(0)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        if not isinstance(self.state.job, TraceSuite) or fixturedef.scope == "function" or self.tracer.shared:
            yield
            return
        began = self.now()
        self.tracer.begin(shared=True)
        yield
        self.tracer.begin(shared=False)
        self.events.send(FixtureTimed(f"{fixturedef.baseid}::{fixturedef.argname}", self.now() - began))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        yield
        self.error = call.excinfo.value if call.excinfo else None  # unittest's outcome is only put there by now

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and self.colour != "red":
            self.colour = "red"
            self._report_failure(self.current, self.error, str(report.longrepr))
        elif report.passed and report.when == "call" and self.colour == "skipped" and not hasattr(report, "wasxfail"):
            self.colour = "green"
        self.error = None  # its frames would keep the test's objects alive

    def _serve_before_import(self) -> None:
        loaded = {self.tracer.path_of(file) for _, file in redirect.loaded_files()}

        def plan_no_swaps(hunks: Hunks) -> list[Swap]:
            if not loaded.isdisjoint(hunks):  # pytest or a plugin has imported an edited file already
                raise UnfaithfulError
            return []

        serve(self.state, plan_no_swaps)
        SideEffects(self.events, self.root).start()

    def _serve_collected(self, config: Any) -> None:
        self.tracer.stop()
        if reporter := config.pluginmanager.getplugin("terminalreporter"):  # its dots are a tenth of a quick test
            reporter.showfspath, reporter._tw._file = False, io.StringIO()
        # A fork copies every page in which it frees or so much as counts an object, so the syntax trees are kept.
        self.swapper = Swapper(self.root, self.state.settings.changed, self.tracer)
        serve(self.state, self.swapper.plan)
        # All forks share pytest's capture files, and one that was killed leaves its output there.
        capture = getattr(config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None)
        for stream in ("out", "err"):
            if file := getattr(getattr(capture, stream, None), "tmpfile", None):
                file.seek(0)
                file.truncate()
        if isinstance(self.state.job, TraceSuite):
            self.tracer.watch(self.state.job.watch)
            self.tracer.start()

    def _watch(self, config: Any) -> None:
        """Start noticing what the job's tests do."""
        state, job = self.state, self.state.job
        if isinstance(job, TraceSuite):
            site_folder = children.trace_children(state.settings, job, self.events.path)
            SideEffects(self.events, self.root, site_folder).start()
        elif state.launch.stage == "collected":
            SideEffects(self.events, self.root).start()
        if isinstance(job, ObserveTests):
            from .observing import ObservingPlugin

            config.pluginmanager.register(ObservingPlugin(job, self.root, self.events))

    def _run_job(self, items: Items) -> None:
        job = self.state.job
        if isinstance(job, TraceSuite):
            shares = selection.shares(list(items), job.claims, job.backwards) if job.claims else [list(items)]
            for share in shares:
                self._run_tests(share, items, job.skip)
            self._report_foreign_imports()
        elif isinstance(job, RunTests):
            self._run_tests(list(items) if job.tests is None else selection.chosen(job.tests, items), items, job.skip)
        elif isinstance(job, ObserveTests):
            self._run_tests(selection.chosen(job.tests, items), items)
        else:
            from .observing import answer_inputs

            answer_inputs(job, self.root, self.events)

    def _run_tests(self, tests: Sequence[str], items: Items, skip: Collection[str] = ()) -> None:
        queue = [(test, item) for test in tests if test not in skip for item in items[test]]
        following = [item for _, item in queue[1:]] + [None]
        tracing = isinstance(self.state.job, TraceSuite)
        for (test, item), next_item in zip(queue, following):
            if self.stopped:
                return
            if not self.state.settings.verbose:  # a traceback, or finding the test's line, costs more than most tests
                item.repr_failure = item._repr_failure_py = lambda excinfo, style=None: excinfo.typename
                item.__dict__.setdefault("location", (selection.file_of(item.nodeid), 0, item.name))
            self.current, self.colour = test, "skipped"
            self.events.send(Started(test))
            if tracing:
                self.tracer.begin(shared=False)
            began = self.now()
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            if tracing and self.tracer.recover():
                self.events.send(Untraced())
            self.events.send(Ended(test, self.colour, self.now() - began))

    def _report_collection(self, items: Items) -> None:
        definitions, named_plainly = {}, []
        if isinstance(self.state.job, TraceSuite):
            for test, (item, *_) in items.items():
                definitions[test] = selection.definition_of(item, self.root)
                if selection.is_named_plainly(item, test):
                    named_plainly.append(test)
        forkable = threading.active_count() == 1
        self.events.send(Collected(definitions, named_plainly, forkable, self.now() - self.state.began))

    def _report_failure(self, test: str, error: BaseException | None, report_text: str) -> None:
        def is_production(file: str) -> bool:
            return self.tracer.path_of(file) in self.state.settings.production

        self.events.send(describe_failure(test, error, report_text, is_production, self.root))
        job = self.state.job
        if isinstance(job, RunTests) and not job.keep_going and test not in job.set_aside:
            self.stopped = True

    def _report_foreign_imports(self) -> None:
        ran = {path for path, _, _ in self.tracer.entered}
        missing = [path for path in self.state.settings.production if path not in ran]
        for path, file in redirect.imported_elsewhere(self.root, missing):
            self.events.send(ImportedElsewhere(path, file))
