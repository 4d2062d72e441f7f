"""Runs a job's tests and reports each step, in the ways that are the same under pytest and under unittest."""

from __future__ import annotations

import json
import os
import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal

from . import escapes, naming, redirect, selection
from .failures import describe_failure
from .launch import GuestState
from .messages import (
    Collected,
    Done,
    Ended,
    FixtureBegan,
    FixtureEnded,
    FixtureTimed,
    Hunks,
    ImportedElsewhere,
    Observed,
    ObserveTests,
    Phase,
    RunTests,
    Skipped,
    Started,
    TraceSuite,
    Unforkable,
    Untraced,
)
from .server import serve
from .side_effects import SideEffects
from .swap import Swap, Swapper, UnfaithfulError

if TYPE_CHECKING:
    from .observing.recorder import Recorder

Items = dict[str, list[Any]]  # pytest's items, or their like, by their id, which several may share
_SETTINGS = (".ini", ".toml", ".cfg")


class Driver(ABC):
    """A fork gets a new job, so the job is always read from `state`."""

    may_go_backwards = True  # through the shares of a suite

    def __init__(self, state: GuestState) -> None:
        self.state, self.events, self.tracer = state, state.events, state.tracer
        self.root = state.settings.root
        self.now, self.exit, self.random_state = time.perf_counter, os._exit, random.getstate  # tests patch these
        self.wait_for, self.access = getattr(os, "waitid", None), os.access
        self.current = ""
        self.colour: Literal["green", "red", "skipped"] = "skipped"
        self.skipped: Skipped | None = None
        self.stopped = False
        self.may_go_on = False  # another share of the suite may follow this one
        self.items: Items = {}
        self.ids_at_head: dict[str, str] | None = None  # by this process's id, where the two differ
        self.recorder: Recorder | None = None
        self.traces_lines = False  # every line of each test, and not only the watched spans
        self.misses_threads = False

    @abstractmethod
    def run_item(self, item: Any, next_item: Any) -> None:
        """Run one test with its fixtures, tear down what the next does not need, and set `colour`."""

    @abstractmethod
    def run_again(self, item: Any) -> None:
        """Run a test that may have run before, and report nothing."""

    @abstractmethod
    def exit_hook(self) -> str | None:
        """Return the id of the project's own code that may fail a run whose tests all pass."""

    @abstractmethod
    def is_narrowed(self) -> bool:
        """Tell whether the arguments that reviewbot adds leave out tests that a plain run has."""

    def run_collected(self, collected: Sequence[Any]) -> Done:
        """Run the job on the tests that were collected. A fork server returns from here only in its forks."""
        state = self.state
        for item in collected:
            self.items.setdefault(state.places.portable(selection.id_of(item, self.root)), []).append(item)
        state.reads.starting_up = False
        escapes.watch_blocks()
        if state.launch.stage == "collected":
            self._report_collection(self.items)
            self.serve_collected()
            if isinstance(state.job, TraceSuite):
                state.start_tracing(state.job)
            items = self._items_by_stable_id()
        else:
            items = self._items_by_stable_id()
            self._report_collection(items)
        self.watch()
        random_state = self.random_state()
        self._run_job(items)
        return Done("" if self.random_state() == random_state else str(hash(self.random_state()[1])))

    def exit_hook_to_judge(self) -> str | None:
        """Return the id of the project's exit hook, if this process has run the whole suite and will end as usual."""
        job, test = self.state.job, None
        if self.state.launch.stage or self.stopped or not self.items:
            return None
        if isinstance(job, RunTests) and job.tests is None and job.purpose == "run":
            test = job.exit_hook or self.exit_hook()
        elif isinstance(job, TraceSuite) and job.tests is None and not job.only_collect:
            test = self.exit_hook()
        return test if isinstance(job, (RunTests, TraceSuite)) and test not in job.skip else None

    @contextmanager
    def shared_fixture(self, name: str, key: int) -> Iterator[None]:
        """Enclose the set-up of a fixture that serves many tests."""
        if self.traces_lines:
            self.events.send(FixtureBegan(key))
            self.tracer.begin(shared=False)
            yield
            self.events.send(FixtureEnded())
        elif isinstance(self.state.job, TraceSuite) and not self.tracer.shared:
            began = self.now()
            self.tracer.begin(shared=True)
            yield
            self.tracer.begin(shared=False)
            self.events.send(FixtureTimed(name, self.now() - began))
        else:
            yield

    def report_failure(self, test: str, error: BaseException | None, phase: Phase, report_text: str = "") -> None:
        self.events.send(describe_failure(test, error, report_text, phase, self.state.settings, self.state.places))
        job = self.state.job
        if isinstance(job, RunTests) and not job.keep_going and test not in job.set_aside:
            self.stopped = True

    def serve_before_import(self) -> None:
        loaded = {self.tracer.path_of(file) for _, file in redirect.loaded_files()}

        def plan_no_swaps(hunks: Hunks) -> list[Swap]:
            # pytest has read its settings by now, and it or a plugin may have imported an edited file.
            if any(path in loaded or path.endswith(_SETTINGS) for path in hunks):
                raise UnfaithfulError
            return []

        self._report_if_unforkable()
        serve(self.state, plan_no_swaps)
        SideEffects(self.events, self.state.places).start()

    def serve_collected(self) -> None:
        self.state.stop_tracing()
        self._report_if_unforkable()
        # A fork copies every page in which it frees or so much as counts an object, so the syntax trees are kept.
        self.swapper = Swapper(self.root, self.state.settings.changed, self.tracer, self.state.reads.sources)

        def plan_swaps(hunks: Hunks) -> list[Swap]:
            self._read_ids_at_head()  # once, and not in each fork
            return self.swapper.plan(hunks)

        serve(self.state, plan_swaps)

    def watch(self) -> None:
        """Start noticing what the job's tests do."""
        state, job = self.state, self.state.job
        if isinstance(job, TraceSuite) or state.launch.stage == "collected":
            SideEffects(self.events, state.places).start()
        if isinstance(job, TraceSuite):
            state.reads.follow_templates()
        if isinstance(job, RunTests) and job.purpose == "trace":
            self.traces_lines = True
            self.misses_threads = threading.active_count() > 1 and not self.tracer.sees_running_threads
            state.start_tracing(TraceSuite(every_line=True))
        if isinstance(job, ObserveTests):
            from .observing.recorder import Recorder
            from .observing.roles import FileRoles

            self.recorder = Recorder(FileRoles(self.root, job.test_files), job.functions, job.reseed)

    def _read_ids_at_head(self) -> None:
        if self.ids_at_head is None:
            with suppress(FileNotFoundError), open(self.state.settings.known_ids, "rb") as file:
                self.ids_at_head = naming.matched(self.items, json.load(file))

    def _items_by_stable_id(self) -> Items:
        """Give the tests whose ids differ from one process to the next the ids by which the host knows them."""
        job = self.state.job
        if isinstance(job, TraceSuite) and job.only_collect:
            return self.items
        wanted = set(job.tests or ())
        if isinstance(job, RunTests):
            wanted.update(job.set_aside, job.skip)
        self._read_ids_at_head()
        names = {own: known for own, known in (self.ids_at_head or {}).items() if own not in wanted}
        if isinstance(job, RunTests) and job.other_tests:
            names = {own: known for own, known in names.items() if known in wanted or naming.is_positional(known)}
        names.update(naming.at_positions(self.items, wanted))
        return {names.get(test, test): own for test, own in self.items.items()} if names else self.items

    def _report_if_unforkable(self) -> None:
        state = self.state
        if (
            threading.active_count() > 1
            or state.children.may_have_run_the_project
            or not state.descriptors.can_be_shared()
        ):
            self.events.send(Unforkable())

    def _run_job(self, items: Items) -> None:
        job = self.state.job
        if isinstance(job, TraceSuite):
            tests = list(items if job.tests is None else job.tests)
            backwards = job.backwards and self.may_go_backwards
            shares = selection.shares(tests, job.claims, backwards) if job.claims else [(tests, False)]
            for share, is_any_left in [] if job.only_collect else shares:
                self.may_go_on = is_any_left
                self._run_tests([test for test in share if test in items], items, job.skip)
            self._report_foreign_imports()
        elif isinstance(job, RunTests):
            tests = list(items) if job.tests is None else selection.chosen(job.tests, items, self.root)
            self._run_tests([] if job.purpose == "collect" else tests, items, job.skip)
        elif isinstance(job, ObserveTests):
            self._run_tests(selection.chosen(job.tests, items, self.root), items)
        else:
            from .varying import Variations

            Variations(job, self.state.settings, self.events, self.run_again).run(items)

    def _run_tests(self, tests: Sequence[str], items: Items, skip: Collection[str] = ()) -> None:
        self.run_queue([(test, item) for test in tests if test not in skip for item in items[test]])

    def run_queue(self, queue: Sequence[tuple[str, Any]]) -> None:
        """Run these items, each given with its id."""
        following = [item for _, item in queue[1:]] + [None]
        surveying = isinstance(self.state.job, TraceSuite)
        tracing = surveying or self.traces_lines
        stop = self.state.job.stop if isinstance(self.state.job, TraceSuite) else None
        for (test, item), next_item in zip(queue, following):
            self.stopped = self.stopped or bool(stop and self.access(stop, os.F_OK))
            if self.stopped:
                return
            self.current, self.colour, self.skipped = test, "skipped", None
            self.events.send(Started(test))
            if self.traces_lines and (self.misses_threads or self._has_children()):
                self.events.send(Untraced())
            if tracing:
                self.tracer.begin(shared=False)
            began = self.now()
            self.run_item(item, next_item)
            if self.recorder:
                self.events.send(Observed(self.recorder.take()))
            if tracing and self.tracer.recover():
                self.events.send(Untraced())
            if surveying and self.skipped and self.colour == "skipped":
                self.events.send(self.skipped)
            self.events.send(Ended(test, self.colour, self.now() - began))

    def _has_children(self) -> bool:
        """A server or a pool reports each line only once, and so not for every test that it serves."""
        if self.wait_for is None:
            return self.state.children.may_have_run_the_project
        try:
            self.wait_for(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return False
        return True

    def _report_collection(self, items: Items) -> None:
        state = self.state
        definitions, named_plainly, narrowed, exit_hook = {}, [], False, None
        if isinstance(state.job, TraceSuite) or (isinstance(state.job, RunTests) and state.job.purpose == "collect"):
            for test, (item, *_) in items.items():
                definitions[test] = selection.definition_of(item, self.root)
                if selection.is_named_plainly(item, test):
                    named_plainly.append(test)
            narrowed, exit_hook = self.is_narrowed(), self.exit_hook()
        self.events.send(Collected(definitions, named_plainly, self.now() - state.began, narrowed, exit_hook))

    def _report_foreign_imports(self) -> None:
        missing = [path for path in self.state.settings.production if path not in self.tracer.loaded]
        for path, file in redirect.imported_elsewhere(self.root, missing):
            self.events.send(ImportedElsewhere(path, file))
