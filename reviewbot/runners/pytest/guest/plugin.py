"""The pytest plugin, which runs a job's tests and reports each step. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import io
import json
import os
import random
import threading
import time
from collections.abc import Collection, Sequence
from functools import cached_property
from types import FunctionType
from typing import Any, Literal

import pytest

from . import escapes, naming, narrowing, options, redirect, selection
from .attribution import AttributionPlugin
from .exit_hook import SessionEnd, find_exit_hook
from .failures import describe_failure, stable
from .launch import GuestState
from .messages import (
    Collected,
    Done,
    Ended,
    FixtureTimed,
    Hunks,
    ImportedElsewhere,
    ObserveTests,
    Phase,
    RunTests,
    Skipped,
    Started,
    TraceSuite,
    Unforkable,
    Untraced,
    VaryTests,
)
from .server import serve
from .side_effects import SideEffects
from .swap import Swap, Swapper, UnfaithfulError

Items = dict[str, list[Any]]  # pytest's items by their id, which several may share
_SETTINGS = (".ini", ".toml", ".cfg")


def pytest_addoption(parser: Any, pluginmanager: Any) -> None:
    state = GuestState.current
    # No plugin but pytest's own has added its options yet.
    built_in = set(vars(parser.parse_known_args([]))) if state.settings.arguments else set()
    pluginmanager.register(Plugin(state, built_in), "reviewbot")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    """By now pytest captures the output, and it has imported no conftest."""
    GuestState.current.descriptors.allow_standard_streams()


class Plugin:
    """A fork gets a new job, so the job is always read from `state`."""

    def __init__(self, state: GuestState, built_in_options: Collection[str]) -> None:
        self.built_in_options = built_in_options
        self.state, self.events, self.tracer = state, state.events, state.tracer
        self.root = state.settings.root
        self.now, self.exit, self.random_state = time.perf_counter, os._exit, random.getstate  # tests patch these
        self.wanted_files: set[str] | None = None  # None for all
        self.current = ""
        self.colour: Literal["green", "red", "skipped"] = "skipped"
        self.error: BaseException | None = None
        self.skipped: Skipped | None = None
        self.stopped = False
        self.deselected = False
        self.failed_reports = 0
        self.items: Items = {}
        self.ids_at_head: dict[str, str] | None = None  # by this process's id, where the two differ

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Any:
        options.override(early_config.known_args_namespace)
        if self.state.launch.stage == "before-import":
            self._serve_before_import()
        if isinstance(job := self.state.job, VaryTests) and job.elsewhere:
            from .varying.elsewhere import change_environment

            change_environment(job, self.root)
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            self._report_failure(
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
            self._report_failure(selection.relative(node.path, self.root), call.excinfo.value, "collection")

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
        state = self.state
        for item in session.items:
            self.items.setdefault(state.places.portable(selection.id_of(item, self.root)), []).append(item)
        state.reads.starting_up = False
        escapes.watch_blocks()
        if state.launch.stage == "collected":
            self._report_collection(session.config, self.items)
            self._serve_collected(session.config)
            items = self._items_by_stable_id()
        else:
            items = self._items_by_stable_id()
            self._report_collection(session.config, items)
        self._watch(session.config)
        random_state = self.random_state()
        self._run_job(items)
        done = Done("" if self.random_state() == random_state else str(hash(self.random_state()[1])))
        if exit_hook := self._exit_hook_to_judge(session):
            self._judge_exit_hook(exit_hook, session, done)
        else:
            self.events.send(done)
        if state.launch.stage:  # only a fork of a server gets this far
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
        is_marked_to_fail = hasattr(report, "wasxfail")
        self.failed_reports += report.failed and not is_marked_to_fail
        if report.failed and self.colour != "red":
            self.colour = "red"
            phase: Phase = "call" if report.when == "call" else "set-up"
            self._report_failure(self.current, self.error, phase, str(report.longrepr))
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

    def _read_ids_at_head(self) -> None:
        if self.ids_at_head is None:
            with contextlib.suppress(FileNotFoundError), open(self.state.settings.known_ids, "rb") as file:
                self.ids_at_head = naming.matched(self.items, json.load(file))

    def _items_by_stable_id(self) -> Items:
        """Give the tests whose ids differ from one process to the next the ids by which the host knows them."""
        job = self.state.job
        if isinstance(job, TraceSuite) and job.only_collect:
            return self.items
        wanted = set() if isinstance(job, TraceSuite) else set(job.tests or ())
        if isinstance(job, RunTests):
            wanted.update(job.set_aside, job.skip)
        self._read_ids_at_head()
        names = {own: known for own, known in (self.ids_at_head or {}).items() if own not in wanted}
        if isinstance(job, RunTests) and job.other_tests:
            names = {own: known for own, known in names.items() if known in wanted or naming.is_positional(known)}
        names.update(naming.at_positions(self.items, wanted))
        return {names.get(test, test): own for test, own in self.items.items()} if names else self.items

    def _exit_hook_to_judge(self, session: Any) -> str | None:
        """Return the id of the project's exit hook, if this process has run the whole suite and will end as usual."""
        job, test = self.state.job, None
        if self.state.launch.stage or self.stopped or not session.items:
            return None
        if isinstance(job, RunTests) and job.tests is None and job.purpose == "run":
            test = job.exit_hook or find_exit_hook(session.config, self.state.places)
        elif isinstance(job, TraceSuite) and not job.only_collect:
            test = find_exit_hook(session.config, self.state.places)
        return test if isinstance(job, (RunTests, TraceSuite)) and test not in job.skip else None

    def _judge_exit_hook(self, test: str, session: Any, done: Done) -> None:
        session.testsfailed = max(0, session.testsfailed - self.failed_reports)  # so red tests do not set the status
        if isinstance(self.state.job, TraceSuite):
            self.tracer.begin(shared=True)
        session_end = SessionEnd(test, done, self.state.places, self.events)
        session.config.pluginmanager.register(session_end)
        self.state.on_exit = session_end.report

    def _report_if_unforkable(self) -> None:
        state = self.state
        if (
            threading.active_count() > 1
            or state.children.may_have_run_the_project
            or not state.descriptors.can_be_shared()
        ):
            self.events.send(Unforkable())

    def _serve_before_import(self) -> None:
        loaded = {self.tracer.path_of(file) for _, file in redirect.loaded_files()}

        def plan_no_swaps(hunks: Hunks) -> list[Swap]:
            # pytest has read its settings by now, and it or a plugin may have imported an edited file.
            if any(path in loaded or path.endswith(_SETTINGS) for path in hunks):
                raise UnfaithfulError
            return []

        self._report_if_unforkable()
        serve(self.state, plan_no_swaps)
        SideEffects(self.events, self.state.places).start()

    def _serve_collected(self, config: Any) -> None:
        self.state.stop_tracing()
        self._report_if_unforkable()
        if reporter := config.pluginmanager.getplugin("terminalreporter"):  # its dots are a tenth of a quick test
            reporter.showfspath, reporter._tw._file = False, io.StringIO()
        # A fork copies every page in which it frees or so much as counts an object, so the syntax trees are kept.
        self.swapper = Swapper(self.root, self.state.settings.changed, self.tracer, self.state.reads.sources)

        def plan_swaps(hunks: Hunks) -> list[Swap]:
            self._read_ids_at_head()  # once, and not in each fork
            return self.swapper.plan(hunks)

        serve(self.state, plan_swaps)
        # All forks share pytest's capture files, and one that was killed leaves its output there.
        capture = getattr(config.pluginmanager.getplugin("capturemanager"), "_global_capturing", None)
        for stream in ("out", "err"):
            if file := getattr(getattr(capture, stream, None), "tmpfile", None):
                file.seek(0)
                file.truncate()
        if isinstance(self.state.job, TraceSuite):
            self.state.start_tracing(self.state.job)

    def _watch(self, config: Any) -> None:
        """Start noticing what the job's tests do."""
        state, job = self.state, self.state.job
        if isinstance(job, TraceSuite) or state.launch.stage == "collected":
            SideEffects(self.events, state.places).start()
        if isinstance(job, RunTests) and job.purpose == "trace":
            config.pluginmanager.register(AttributionPlugin(state))
        if isinstance(job, ObserveTests):
            from .observing import ObservingPlugin

            config.pluginmanager.register(ObservingPlugin(job, self.root, self.events))

    def _run_job(self, items: Items) -> None:
        job = self.state.job
        if isinstance(job, TraceSuite):
            shares = selection.shares(list(items), job.claims, job.backwards) if job.claims else [list(items)]
            for share in [] if job.only_collect else shares:
                self._run_tests(share, items, job.skip)
            self._report_foreign_imports()
        elif isinstance(job, RunTests):
            tests = list(items) if job.tests is None else selection.chosen(job.tests, items, self.root)
            self._run_tests([] if job.purpose == "collect" else tests, items, job.skip)
        elif isinstance(job, ObserveTests):
            self._run_tests(selection.chosen(job.tests, items, self.root), items)
        else:
            from .varying import Variations

            Variations(job, self.state.settings, self.events).run(items)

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
            self.current, self.colour, self.skipped = test, "skipped", None
            self.events.send(Started(test))
            if tracing:
                self.tracer.begin(shared=False)
            began = self.now()
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=next_item)
            if tracing and self.tracer.recover():
                self.events.send(Untraced())
            if tracing and self.skipped and self.colour == "skipped":
                self.events.send(self.skipped)
            self.events.send(Ended(test, self.colour, self.now() - began))

    def _report_collection(self, config: Any, items: Items) -> None:
        state = self.state
        definitions, named_plainly, narrowed, exit_hook = {}, [], False, None
        if isinstance(state.job, TraceSuite) or (isinstance(state.job, RunTests) and state.job.purpose == "collect"):
            for test, (item, *_) in items.items():
                definitions[test] = selection.definition_of(item, self.root)
                if selection.is_named_plainly(item, test):
                    named_plainly.append(test)
            narrowed = narrowing.leave_out_tests(
                config, state.settings.arguments, self.built_in_options, self.deselected
            )
            exit_hook = find_exit_hook(config, state.places)
        self.events.send(Collected(definitions, named_plainly, self.now() - state.began, narrowed, exit_hook))

    def _report_failure(self, test: str, error: BaseException | None, phase: Phase, report_text: str = "") -> None:
        self.events.send(describe_failure(test, error, report_text, phase, self.state.settings, self.state.places))
        job = self.state.job
        if isinstance(job, RunTests) and not job.keep_going and test not in job.set_aside:
            self.stopped = True

    def _report_foreign_imports(self) -> None:
        missing = [path for path in self.state.settings.production if path not in self.tracer.loaded]
        for path, file in redirect.imported_elsewhere(self.root, missing):
            self.events.send(ImportedElsewhere(path, file))
