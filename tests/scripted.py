"""The lab on a scripted runner and a fake clock: no git, no processes and no waiting.

The project under review is Python source in memory. Its tests are plain functions, and can use these as builtins:

    sleep(seconds)   moves the clock on
    count(name)      says how often it has been called with this name in the whole review, from 1
    draw()           marks the run as one that drew random numbers
    hang()           ends the run in a time-out
    is_alone()       says whether the run keeps all other workers idle
    is_forked()      says whether the run took the quick engine
    lacks(thing)     fails the test as a fixture would that does not find its database

They may also skip themselves with `unittest.SkipTest`.
"""

import ast
import builtins
import io
import os
import tempfile
import threading
import traceback
import unittest
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace

import msgspec
import pytest

from mutators.edits import apply, by_path
from reviewbot.change.projects import Project
from reviewbot.change.suppressions import suppressors
from reviewbot.conclusion import conclude
from reviewbot.config import Config
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.context import Lab
from reviewbot.lab.first_run import start_session
from reviewbot.lab.pipeline import examine
from reviewbot.lab.plan import make_plan
from reviewbot.lab.pool import Pool
from reviewbot.languages import PYTHON
from reviewbot.model.evidence import ChangeEvidence
from reviewbot.model.experiment import Failure
from reviewbot.model.ids import is_whole_file
from reviewbot.model.report import EXIT_CODES, Report
from reviewbot.report.headline import headline, opening
from reviewbot.runners import protocol
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.scenario import AllTests, Build, Control, PlainScenario, PlainTests, Result, WholeSuite
from tests.support import Review, sources

HEADING = Report(schema=1, verdict="inconclusive", head="head", merge_base="base", experiments=(), findings=())
SILENT = SimpleNamespace(**dict.fromkeys(["stage", "advance", "say", "detail"], lambda *_: None))
_worker = threading.local()


class FakeClock(Clock):
    """It moves only when a test sleeps."""

    def __init__(self, seconds):
        self.seconds = seconds
        super().__init__(seconds)

    def now(self):
        return -self.seconds


class WatchedPool(Pool):
    @contextmanager
    def copy(self, alone=False):
        _worker.is_alone = alone or self.is_serial
        with super().copy(alone) as copy:
            yield copy


class Hang(BaseException):
    pass


class Exit(BaseException):
    """This stands for `os._exit`, with which a tripwire ends the process."""


@cache
def _compiled(path, source):
    """Each statement reports its line before it runs."""
    tree = ast.parse(source, path)
    for node in list(ast.walk(tree)):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                hits = [ast.parse(f"_hit({path!r}, {statement.lineno})").body[0] for statement in block]
                block[:] = [statement for pair in zip(hits, block, strict=True) for statement in pair]
    return compile(tree, path, "exec")


def _stop(name, error):
    if is_whole_file(name):
        return "collection"
    if isinstance(error, ConnectionError | AssertionError):
        return "set-up" if isinstance(error, ConnectionError) else "check"
    return "elsewhere" if traceback.extract_tb(error.__traceback__)[-1].filename.startswith("test_") else "production"


class Process:
    """One run, with modules of its own."""

    def __init__(self, session, files, is_forked):
        self.files, self.modules, self.failures, self.passed = files, {}, [], set()
        self.running, self.drew = None, False
        self.stops = {}
        self.lines, self.seconds = defaultdict(set), Counter()

        def sleep(seconds):
            self.seconds[self.running] += seconds
            session.clock.seconds -= min(seconds, max(session.clock.left, 0))
            session.clock.check()

        def count(name):
            session.counts[name] += 1
            return session.counts[name]

        def hang():
            raise Hang

        def open_file(path, *rest, **more):
            return io.BytesIO(files[path]) if path in files else Path(path).open(*rest, **more)

        def lacks(thing):
            raise ConnectionError(f"no {thing}")

        def exit_now(status):
            raise Exit(status)

        def import_module(name, *rest):
            if name == "os":
                return SimpleNamespace(**vars(os) | {"_exit": exit_now})
            return self.load(name) if f"{name}.py" in files else __import__(name, *rest)

        self.builtins = vars(builtins) | {
            "__import__": import_module,
            "_hit": lambda path, line: self.lines[path, line].add(self.running),
            "sleep": sleep,
            "count": count,
            "hang": hang,
            "lacks": lacks,
            "draw": lambda: setattr(self, "drew", True),
            "is_alone": lambda: getattr(_worker, "is_alone", True),
            "is_forked": lambda: is_forked,
            "open": open_file,
        }

    def load(self, name):
        if name not in self.modules:
            module = ModuleType(name)
            module.__builtins__ = self.builtins
            exec(_compiled(f"{name}.py", self.files[f"{name}.py"]), vars(module))
            self.modules[name] = module
        return self.modules[name]

    def collect(self):
        tests = {}
        for path in sorted(path for path in self.files if path.startswith("test_")):
            if self.call(path, lambda path=path: self.load(path.removesuffix(".py"))):
                names = vars(self.modules[path.removesuffix(".py")])
                tests |= {f"{path}::{name}": test for name, test in names.items() if name.startswith("test_")}
        return tests

    def call(self, name, function):
        try:
            function()
        except unittest.SkipTest as skip:
            self.stops[name] = "skip", str(skip)
        except OutOfTimeError:
            raise
        except (Exception, Exit, pytest.fail.Exception) as error:
            by_check = isinstance(error, AssertionError | pytest.fail.Exception)
            is_misfit = isinstance(error, NameError | AttributeError)
            self.failures.append(Failure(name, by_check, repr(error), is_misfit))
            self.stops[name] = _stop(name, error), repr(error)
        return name not in self.stops

    def run(self, tests, keep_going=True, set_aside=frozenset()):
        for name, test in tests.items():
            if not keep_going and any(failure.test not in set_aside for failure in self.failures):
                break
            self.running = name
            if self.call(name, test):
                self.passed.add(name)


class ScriptedSession:
    def __init__(self, files, watch, clock):
        self.files, self.clock, self.counts, self.scenarios = files, clock, Counter(), []
        self._one_at_a_time = threading.Lock()
        if watch is not None:
            self.start(watch)

    def start(self, watch, rows=(), seconds=float("inf")):
        self.watch, self.order = watch, list(self.collect((), None))
        self.survey, cut_off = self._survey(self.order, seconds, is_first=True)
        ran = {test.id for test in self.survey.tests}
        rest = [protocol.WaitingTest(test, test, cut_off_after=cut_off.get(test, 0)) for test in self.order]
        self.survey = replace(self.survey, rest=tuple(test for test in rest if test.id not in ran))
        return self

    def extend_survey(self, tests, seconds, copies):
        part, cut_off = self._survey(tests, seconds, is_first=False)
        position = {test: index for index, test in enumerate(self.order)}
        self.survey = self.survey.extended(part, lambda case: position.get(case.id, -1), cut_off)

    def _survey(self, names, seconds, is_first):
        """Return what the tests that fit these seconds show, and how long the one that was cut off had run."""
        _worker.is_alone = True
        process = Process(self, self.files, is_forked=False)
        collected, tests, cut_off = process.collect(), [], {}
        uncollected = list(process.stops) if is_first else []
        end = self.clock.now() + seconds
        with self.clock.turn(seconds + max(1, seconds / 2)):  # a test that is under way may end
            for name in names:
                if (left := self.clock.left) <= 0 or self.clock.now() >= end:
                    break
                try:
                    process.run({name: collected[name]})
                    tests.append(name)
                except OutOfTimeError:
                    cut_off[name] = left
        self.clock.check()
        ran = {
            span: set().union(*(process.lines[span.path, line] for line in range(span.first, span.last + 1)))
            for span in self.watch
        }
        cases = []
        for test in (*uncollected, *tests):
            stop, error = process.stops.get(test, (None, ""))
            colour = {None: "green", "skip": "skipped"}.get(stop, "red")
            cases.append(protocol.TestCase(test, test, colour, process.seconds[test], stop=stop, error=error))
        reached = {span: frozenset(own.intersection(tests)) for span, own in ran.items()}
        shared = frozenset(span for span, tests in ran.items() if None in tests)
        return protocol.Survey(tuple(cases), reached, shared, sum(case.seconds for case in cases), "scripted"), cut_off

    def prepare(self, variants):
        pass

    def trace(self, edits, tests, copy):
        traces = {}
        for test in self.collect(edits, copy):
            if test in tests:
                process = Process(self, self._edited(edits), is_forked=True)
                process.run({test: process.collect()[test]})
                lines = defaultdict(set)
                for (path, line), ran_in in process.lines.items():
                    lines[path].update([line] if test in ran_in else [])
                traces[test] = protocol.Trace({path: frozenset(lines[path]) for path in lines}, test in process.passed)
        return traces

    def collect(self, edits, copy):
        return {test: test for test in Process(self, self._edited(edits), is_forked=True).collect()}

    def _edited(self, edits):
        return self.files | {path: apply(self.files.get(path, b""), own) for path, own in by_path(edits).items()}

    def observer(self, test_files, functions, variants):
        return None

    def run(self, scenario, copy=None):
        with self._one_at_a_time:
            self.scenarios.append(scenario)
            return Result("finished") if isinstance(scenario, Build) else self._run(scenario)

    def _run(self, scenario):
        is_control = isinstance(scenario, Control)
        files = self._edited(() if is_control else scenario.edits)
        engine = "fresh" if isinstance(scenario, PlainScenario) else "forked"
        process = Process(self, files, engine == "forked")
        tests, status = process.collect(), "finished"
        if not isinstance(scenario, WholeSuite | AllTests):
            tests = {
                test: tests[test] for name in scenario.tests for test in tests if name in (test, test.split("::")[0])
            }
        try:
            process.run(tests, is_control or getattr(scenario, "keep_going", False), scenario.set_aside)
        except Hang:
            status = "timeout"
            process.failures.append(Failure(process.running, False, "ran out of time"))
        failures = tuple(failure for failure in process.failures if failure.test not in scenario.set_aside)
        random_state = str(len(self.scenarios)) if process.drew else ""
        return Result(status, failures, frozenset(process.passed), engine, status == "timeout", "", random_state)


class ScriptedMergeBase:
    def __init__(self, files, clock):
        self.session = ScriptedSession(files, None, clock)

    def run(self, tests):
        return self.session.run(PlainTests((), tests, keep_going=True))

    def passing_in_the_suite(self, scope):
        return (self.session.run(WholeSuite((), keep_going=True)) if scope is None else self.run(scope)).passed


def review(base, head, intent="other", budget=600, jobs=1, effect=None, quick=False):
    """Review a change. `head` holds the files that differ from `base`. The result also has `scenarios`, as run.

    The scripted runner observes no calls, so `effect` stands for what would be measured of each loose site.
    """
    change, clock = sources(base, head), FakeClock(budget)
    data = tuple(path for path in head if not path.endswith(".py"))
    plan = make_plan(Project("", PYTHON, Config(), change))
    session = start_session(ScriptedSession(change.head.files, None, clock), plan, range(jobs), budget, quick)
    with tempfile.TemporaryDirectory() as scratch:
        pool, merge_base = WatchedPool(session, range(jobs), clock), ScriptedMergeBase(change.base.files, clock)
        lab = Lab(plan, pool, merge_base, SILENT, Path(scratch), quick)
        evidence = examine(lab, Baseline.of(session.survey, plan.new_tests), 1)
    if effect:
        loose = [run for run in evidence.of_kind("revert") if run.missed]
        runs = [replace(run, effect=effect) if run in loose else run for run in evidence.runs]
        evidence = replace(evidence, runs=tuple(runs))
    result = concluded(evidence, intent=intent, unreviewed=data, suppressors=tuple(suppressors(change)))
    result.scenarios, result.seconds = session.scenarios, budget - clock.seconds
    return result


def concluded(*projects, intent="other", **about_the_change):
    """Apply the rules to evidence."""
    report = conclude(HEADING, ChangeEvidence(intent, projects, **about_the_change))
    result = Review(EXIT_CODES[report.verdict], "", msgspec.json.decode(msgspec.json.encode(report)))
    result.headline, result.opening = headline(report), " ".join(opening(report))
    return result
