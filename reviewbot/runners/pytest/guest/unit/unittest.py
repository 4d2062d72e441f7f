"""Drives a job's tests through unittest, with the suite and the result that the project's own runner made."""

from __future__ import annotations

import copy
import os
import runpy
import sys
import unittest
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Callable

from .. import selection
from ..driver import Driver
from ..failures import one_line, stable
from ..launch import GuestState
from ..messages import Done, Ended, Failed, FixturesUsed, Skipped, Started, TraceSuite, VaryTests
from ..tracing import is_importing
from .cases import Case, file_of_module, leaves, run_in_their_suites, take_cases


def run(state: GuestState) -> None:
    UnittestDriver(state).run_command()


class UnittestDriver(Driver):
    def __init__(self, state: GuestState) -> None:
        super().__init__(state)
        self.result: Any = None
        self.fixtures: Any = unittest.TestSuite()  # it knows how to set up and tear down classes and modules
        self.done: Done | None = None
        self.judged_hook: str | None = None
        self.hook_began = 0.0
        self.is_reporting = True
        self.is_in_fixture = False
        self.by_fixture: Callable[[], None] | None = None  # repeats what a class's or module's set-up came to

    def run_command(self) -> None:
        """Run the project's command as Python would. This never returns in a fork."""
        state = self.state
        self.install()
        if state.launch.stage == "before-import":
            self.serve_before_import()
        if isinstance(job := state.job, VaryTests) and job.elsewhere:
            from ..varying.elsewhere import change_environment

            change_environment(job, state.settings)
        program, *arguments = (*state.settings.command, *state.settings.arguments)
        try:
            if program == "-m":
                sys.argv[:] = arguments
                runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
            else:
                sys.argv[:] = [program, *arguments]
                sys.path[0] = os.path.dirname(os.path.abspath(program))
                runpy.run_path(os.path.abspath(program), run_name="__main__")
        except BaseException as ending:
            self._end(ending)
            raise
        self._end(SystemExit())

    def install(self) -> None:
        """Wait for the first suite that is run, and notice the modules that cannot be loaded until then."""
        suites: Any = unittest.BaseTestSuite
        loader: Any = unittest.loader
        call, make_failed, make_skipped = suites.__call__, loader._make_failed_test, loader._make_skipped_test
        failures: list[tuple[list[Any], str, BaseException, str]] = []

        def take_over(suite: Any, result: Any, *rest: Any, **keywords: Any) -> Any:
            if is_importing():
                return call(suite, result, *rest, **keywords)
            suites.__call__, loader._make_failed_test, loader._make_skipped_test = call, make_failed, make_skipped
            # For a label such as `app.tests.Class`, the loader makes a failure that it then has no use for.
            kept = {id(test) for test in leaves(suite)}
            for failed, path, error, text in failures:
                if kept.issuperset(map(id, failed)) and self._is_wanted(path):
                    if self.state.settings.verbose:
                        print(text, file=sys.stderr)
                    self.report_failure(path, error, "collection")
            failures.clear()
            self._run_suite(suite, result)
            return result

        def note_failure(name: str, error: BaseException, *rest: Any) -> Any:
            # For a failed import, `error` holds only the text of the one that is being handled.
            made = make_failed(name, error, *rest)
            path = selection.relative(file_of_module(name), self.root)
            failures.append((list(made[0]), path, sys.exc_info()[1] or error, str(error)))
            return made

        def note_skip(name: str, skip: BaseException, *rest: Any) -> Any:
            path = selection.relative(file_of_module(name), self.root)
            self.events.send(Skipped(path, stable(str(skip), self.state.places)))
            return make_skipped(name, skip, *rest)

        suites.__call__, loader._make_failed_test, loader._make_skipped_test = take_over, note_failure, note_skip

    def exit_hook(self) -> str | None:
        return None

    def is_narrowed(self) -> bool:
        return bool(self.state.settings.arguments)

    def rank(self, case: Case) -> int:
        """Return a number by which the project's runner would sort this test, whatever order was asked for."""
        return 0

    def leave_fork(self) -> None:
        """End a fork whose server made what the project's runner would now take down."""
        self.exit(0)

    def run_queue(self, queue: Sequence[tuple[str, Any]]) -> None:
        if self.state.job.tests is not None:  # so that each class is set up once
            classes = {kind: index for index, kind in enumerate(dict.fromkeys(case.kind for _, case in queue))}
            queue = sorted(dict.fromkeys(queue), key=lambda entry: (self.rank(entry[1]), classes[entry[1].kind]))
        run_in_their_suites(queue, self._run_together, self.result)

    def run_item(self, item: Case, next_item: Case | None) -> None:
        test, item.test = item.test, None
        self._run_test(test)
        if self.traces_lines:
            self.events.send(FixturesUsed([id(item.kind), hash(item.kind.__module__)]))
        self._tear_down(next_item and next_item.test)

    def run_again(self, item: Case) -> None:
        self.is_reporting = False
        self._tear_down(item.test)
        self._run_test(copy.copy(item.test))

    def _is_wanted(self, path: str) -> bool:
        """Tell whether a module that cannot be loaded is one of those that the job's tests are in, or below."""
        job = self.state.job
        if isinstance(job, TraceSuite) or job.tests is None:
            return True
        return any(test.startswith(path.removesuffix("__init__.py")) for test in job.tests)

    def _run_suite(self, suite: Any, result: Any) -> None:
        self.result = result
        self._listen_to(result)
        result._testRunEntered = True  # or the first suite of the project's own would act as the outermost
        self.done = self.run_collected(list(take_cases(suite)))
        self._tear_down(None)
        self.judged_hook = self.exit_hook_to_judge()
        if self.judged_hook:
            for red in (result.failures, result.errors, result.unexpectedSuccesses):
                red.clear()  # so red tests do not set the status
            if isinstance(self.state.job, TraceSuite):
                self.tracer.begin(shared=True)
            self.hook_began = self.now()
            self.events.send(Started(self.judged_hook))
        else:
            self.events.send(self.done)
        if self.state.launch.stage == "collected":
            self.leave_fork()

    def _end(self, ending: BaseException) -> None:
        status = ending.code if isinstance(ending, SystemExit) else 1
        error = ending.__context__ if isinstance(ending, SystemExit) else ending
        if self.result is None and error:
            self.report_failure(self._file_of_command(), error, "collection")
        elif self.done and (hook := self.judged_hook):
            if status:
                exited = f"the run ends with exit status {status if isinstance(status, int) else 1}"
                self.events.send(Failed(hook, True, one_line(error, self.state.places) if error else exited))
            self.events.send(Ended(hook, "red" if status else "green", self.now() - self.hook_began))
            self.events.send(self.done)
        if self.done and self.state.launch.stage:
            self.exit(0)

    def _file_of_command(self) -> str:
        """Name what failed, if the command ends before it has a suite."""
        program, second, *_ = (*self.state.settings.command, "")
        return second if program == "-m" else selection.relative(os.path.abspath(program), self.root)

    def _run_together(self, queue: Sequence[tuple[str, Case]]) -> None:
        super().run_queue(queue)
        self.is_reporting = False  # a run that stopped early has left its last class standing
        self._tear_down(None)
        self.is_reporting = True

    def _run_test(self, test: Any) -> None:
        result, kind = self.result, type(test)
        if kind is not result._previousTestClass:
            self._set_up(test)
        elif self.by_fixture:
            self.by_fixture()
        if not (getattr(kind, "_classSetupFailed", False) or result._moduleSetUpFailed):
            with self.recorder or nullcontext():
                test(result)

    def _set_up(self, test: Any) -> None:
        """Set up a test's module and class. All classes share a name, so that the dearest one sets the time limits."""
        result, kind = self.result, type(test)
        self.is_in_fixture = True
        with self.recorder or nullcontext():
            if result._previousTestClass is None:
                self.by_fixture = None
                with self.shared_fixture("setUpModule", hash(kind.__module__)):
                    self.fixtures._handleModuleFixture(test, result)
            elif result._moduleSetUpFailed and self.by_fixture:
                self.by_fixture()
            else:
                self.by_fixture = None
            with self.shared_fixture("setUpClass", id(kind)):
                self.fixtures._handleClassSetUp(test, result)
        self.is_in_fixture = False
        result._previousTestClass = kind

    def _tear_down(self, following: Any) -> None:
        """Tear down the class and the module that are standing, unless the following test needs them."""
        result = self.result
        standing = result._previousTestClass
        if standing is None or standing is type(following):
            return
        self.fixtures._tearDownPreviousClass(following, result)
        if standing.__module__ == type(following).__module__:
            # unittest tells by this class which module is standing.
            result._previousTestClass = type("", (), {"__module__": standing.__module__})
        else:
            self.fixtures._handleModuleTearDown(result)
            result._previousTestClass = None

    def _listen_to(self, result: Any) -> None:
        """Hear each outcome before the project's own result does, since that trims the tracebacks."""
        listeners: dict[str, Callable[..., None]] = {
            "addSuccess": lambda test: self._passed(),
            "addError": lambda test, error: self._failed(test, error[1]),
            "addFailure": lambda test, error: self._failed(test, error[1]),
            "addSubTest": lambda test, subtest, error: self._failed(test, error[1]) if error else self._passed(),
            "addUnexpectedSuccess": lambda test: self._failed(test, None),
            "addSkip": lambda test, reason: self._skipped(reason, False),
            "addExpectedFailure": lambda test, error: self._skipped("", True),
        }
        for name, listener in listeners.items():
            setattr(result, name, partial(self._hear, listener, getattr(result, name)))
        result.failfast = False
        if not self.state.settings.verbose:  # a traceback costs more than most tests
            result._exc_info_to_string = lambda error, test: ""

    def _hear(self, listener: Callable[..., None], original: Callable[..., None], *outcome: Any) -> None:
        if self.is_reporting:
            listener(*outcome)
            if self.is_in_fixture:
                self.by_fixture = partial(listener, *outcome)
        with suppress(OSError, ValueError):  # a test may have closed the stream for the dots
            original(*outcome)

    def _passed(self) -> None:
        if self.colour == "skipped" and not (self.skipped and self.skipped.expected_to_fail):
            self.colour = "green"

    def _failed(self, test: Any, error: BaseException | None) -> None:
        if self.colour != "red":
            self.colour = "red"
            is_a_test = isinstance(test, unittest.TestCase)  # and not unittest's stand-in for a fixture
            self.report_failure(self.current, error, "call" if is_a_test else "set-up", "Unexpected success")

    def _skipped(self, reason: str, expected_to_fail: bool) -> None:
        self.skipped = Skipped(self.current, stable(str(reason), self.state.places), expected_to_fail)
        if expected_to_fail and self.colour == "green":  # some of its subtests passed
            self.colour = "skipped"
