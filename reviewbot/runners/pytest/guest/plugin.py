"""The pytest plugin: runs a job's tests and reports each step. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import io
import itertools
import os
import random
import threading
import time
from collections.abc import Collection, Iterator
from functools import cached_property
from types import FunctionType
from typing import Any

import pytest

from . import children, failures, options, redirect, selection
from .effects import Effects
from .server import serve
from .state import State
from .swap import Swap, Swapper, UnfaithfulError


def pytest_addoption(pluginmanager: Any) -> None:
    pluginmanager.register(Plugin(State.current), "reviewbot")


class Plugin:
    def __init__(self, state: State) -> None:
        self.state, self.job, self.events, self.tracer = state, state.job, state.events, state.tracer
        self.root: str = self.job["root"]
        self.now, self.exit, self.random_state = time.perf_counter, os._exit, random.getstate
        self.current = ""
        self.colour = "skipped"
        self.error: BaseException | None = None
        self.stopped = False

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        options.override(early_config.known_args_namespace)
        if self.job["serve"] == "before-import":
            loaded = {self.tracer.path_of(file) for _, file in redirect.loaded_files()}

            def plan(hunks: dict[str, Any]) -> list[Swap]:
                if not loaded.isdisjoint(hunks):  # pytest or a plugin has imported it already
                    raise UnfaithfulError
                return []

            serve(self.state, plan)
            Effects(self.events, self.root, None).start()
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            self._failed(selection.relative(getattr(error, "path", "conftest.py"), self.root), error, "")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        options.override(config.option)
        tests = self.job["tests"]
        self.files = None if tests is None else {test.partition("::")[0] for test in tests}
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        if self.files is None or collection_path.name == "__init__.py" or collection_path.is_dir():
            return None
        path = selection.relative(collection_path, self.root)
        return None if any(path == file or path.startswith(f"{file}/") for file in self.files) else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> list[Any] | None:
        """Working out a function's parameters can take longer than running the tests that were asked for."""
        if not self.job["exact"] or type(obj) is not FunctionType:
            return None
        return [] if collector.funcnamefilter(name) and name not in self.wanted_names else None

    @cached_property
    def wanted_names(self) -> set[str]:
        return {name for test in self.job["tests"] for name in selection.names_in(test)}

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if report.when == "collect":
            self._failed(selection.relative(node.path, self.root), call.excinfo.value, "")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        items: dict[str, list[Any]] = {}
        for item in session.items:
            items.setdefault(selection.id_of(item, self.root), []).append(item)
        listed = [
            (test, selection.definition_of(own[0], self.root), selection.is_named_plainly(own[0], test))
            for test, own in items.items()
            if self.job["trace"]
        ]
        self.events.send("collected", listed, threading.active_count() == 1, self.now() - self.state.began)
        if self.job["serve"] == "collected":
            self._serve(session.config)
        if self.job["trace"] or self.job["serve_from"] == "collected":
            Effects(self.events, self.root, children.invite(self.job) if self.job["trace"] else None).start()
        if self.job["observe"]:
            from .observing import Observer

            session.config.pluginmanager.register(Observer(self.state))
        random_state = self.random_state()
        for tests in self._batches(items.keys()):
            self._run([(test, item) for test in tests if test not in self.job["skip"] for item in items.get(test, ())])
        if self.job["trace"]:
            self._prove_imports()
        self.events.send("done", "" if self.random_state() == random_state else str(hash(self.random_state()[1])))
        if self.state.forked:
            with contextlib.suppress(BaseException):
                session._setupstate.teardown_exact(None)  # a fixture may hold a container or a database
            self.exit(0)
        return True

    def _serve(self, config: Any) -> None:
        self.tracer.stop()
        if reporter := config.pluginmanager.getplugin("terminalreporter"):  # its dots are a tenth of a quick test
            reporter.showfspath, reporter._tw._file = False, io.StringIO()
        # A fork copies every page in which it frees or so much as counts an object, so the syntax trees are kept.
        self.swapper = Swapper(self.root, self.job["files"], self.tracer)
        serve(self.state, self.swapper.plan)
        # All forks share pytest's capture files, and one that was killed leaves its output there.
        capture = getattr(config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None)
        for stream in ("out", "err"):
            if file := getattr(getattr(capture, stream, None), "tmpfile", None):
                file.seek(0)
                file.truncate()
        if self.job["trace"]:
            self.tracer.watch(self.job["watch"])
            self.tracer.start()

    def _batches(self, collected: Collection[str]) -> Iterator[list[str]]:
        if self.job["claims"]:
            yield from selection.shares(list(collected), self.job["claims"], self.job["backwards"])
        else:
            yield list(collected) if self.job["tests"] is None else selection.chosen(self.job["tests"], collected)

    def _run(self, tests: list[tuple[str, Any]]) -> None:
        for (test, item), (_, following) in zip(tests, itertools.chain(tests[1:], [("", None)])):
            if self.stopped:
                return
            if not self.job["verbose"]:  # a traceback, or finding the test's line, costs more than most tests
                item.repr_failure = item._repr_failure_py = lambda excinfo, style=None: excinfo.typename
                item.__dict__.setdefault("location", (item.nodeid.partition("::")[0], 0, item.name))
            self.current, self.colour = test, "skipped"
            self.events.send("start", test)
            if self.job["trace"]:
                self.tracer.begin(shared=False)
            began = self.now()
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
            if self.job["trace"] and self.tracer.recover():
                self.events.send("untraced")
            self.events.send("end", test, self.colour, self.now() - began)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Any:
        if not self.job["trace"] or fixturedef.scope == "function" or self.tracer.shared:
            yield
            return
        began = self.now()
        self.tracer.begin(shared=True)
        yield
        self.tracer.begin(shared=False)
        self.events.send("fixture", f"{fixturedef.baseid}::{fixturedef.argname}", self.now() - began)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Any:
        yield
        self.error = call.excinfo.value if call.excinfo else None  # unittest's outcome is only put there by now

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and self.colour != "red":
            self.colour = "red"
            self._failed(self.current, self.error, str(report.longrepr))
        elif report.passed and report.when == "call" and self.colour == "skipped" and not hasattr(report, "wasxfail"):
            self.colour = "green"
        self.error = None  # its frames would keep the test's objects alive

    def _failed(self, test: str, error: BaseException | None, fallback: str) -> None:
        def is_production(file: str) -> bool:
            return self.tracer.path_of(file) in self.job["production"]

        self.events.send("failed", test, *failures.describe(error, fallback, is_production, self.root))
        if not self.job["keep_going"] and test not in self.job["set_aside"]:
            self.stopped = True

    def _prove_imports(self) -> None:
        ran = {path for path, _, _ in self.tracer.entered}
        missing = [path for path in self.job["production"] if path not in ran]
        for path, file in redirect.imported_elsewhere(self.root, missing):
            self.events.send("elsewhere", path, file)
