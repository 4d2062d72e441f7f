"""Runs variations of tests, each by giving the test's function other code for one run. PYTEST_DONT_REWRITE"""

from __future__ import annotations
import __future__

import builtins
import inspect
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from types import CodeType, FunctionType
from typing import Any, Callable

from .. import selection
from ..messages import EventWriter, Observed, Settings, Started, VaryTests
from ..observing.roles import FileRoles
from .elsewhere import change_clock_and_secrets
from .fence import the_fence
from .probe import Probe

_NOT_PLAIN = inspect.CO_COROUTINE | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
_MOST_SLOW = 3  # variations of one test, before it is given up


class Variations:
    def __init__(self, job: VaryTests, settings: Settings, events: EventWriter, run: Callable[[Any], None]) -> None:
        """`run` runs an item with its fixtures, as often as it is called."""
        self.job, self.root, self.events, self._run = job, settings.root, events, run
        roles = FileRoles(settings.root, job.test_files)
        if job.elsewhere:
            change_clock_and_secrets(roles)
        self.fence = the_fence(settings)
        self.probe = Probe(roles, self.fence, job.functions, job.at_head)
        self.rewritten = {(path, line): text for path, line, text in job.rewritten}
        self.slow: list[object] = []
        vars(builtins)["_reviewbot"] = self.probe

    def run(self, items: Mapping[str, Sequence[Any]]) -> None:
        for test, group in groupby(self.job.variations, key=lambda variation: variation[1]):
            if test in items:
                self._run_test(items[test][0], list(group))

    def _run_test(self, item: Any, given: Sequence[tuple[int, str, str, bool]]) -> None:
        variations = [(index, text) for index, _, text, _ in given]
        function = _own_function(getattr(item, "function", None), getattr(item, "originalname", ""))
        if function is None:  # a doctest has no function, and its variations need nothing of it
            for index, text in variations:
                if not text and self._begin(item, None, index, is_unchanged=True):
                    with self.probe.running():
                        self._run_item(item)
                    self._end(None, index)
            self._run_together(item, None, [(index, text) for index, text in variations if text], {})
            return
        original = function.__code__
        whole = self.rewritten.get((selection.relative(original.co_filename, self.root), original.co_firstlineno))
        is_plain = not (original.co_flags & _NOT_PLAIN or original.co_freevars)
        light = [(index, text) for index, _, text, uses_fixtures in given if is_plain and not uses_fixtures]
        for index, text in variations:
            if (index, text) not in light and self._begin(item, function, index, is_unchanged=not text):
                if code := _compiled(text or whole or "", original):
                    self._run_with(item, function, code)
                self._end(function, index)
        if light:
            # One set-up serves them all, which saves the time of pytest and of decorators such as `freeze_time`.
            self.probe.run_together = partial(self._run_together, item, function, light)
            header = re.match(r"(?s).*?def .*?:\n( +)", light[0][1])
            if header and (code := _compiled(f"{header[0]}_reviewbot.run_together(locals())", original)):
                self._run_with(item, function, code)

    def _run_with(self, item: Any, function: FunctionType, code: CodeType) -> None:
        original, function.__code__ = function.__code__, code
        self._run_item(item)
        function.__code__ = original

    def _run_item(self, item: Any) -> None:
        with suppress(BaseException), self.fence:
            self._run(item)

    def _run_together(
        self, item: Any, function: FunctionType | None, variations: Sequence[tuple[int, str]], given: dict[str, Any]
    ) -> None:
        for index, text in variations:
            if self._begin(item, function, index, is_unchanged=False):
                if code := _compiled(text, function and function.__code__):
                    with suppress(BaseException), self.fence:
                        FunctionType(code, function.__globals__ if function else {"__builtins__": builtins})(**given)
                self._end(function, index)

    def _begin(self, item: Any, function: object, index: int, is_unchanged: bool) -> bool:
        if self.slow.count(function) >= _MOST_SLOW:
            return False
        self.events.send(Started(str(index)))
        self.probe.reset(item, is_unchanged)
        return True

    def _end(self, function: object, index: int) -> None:
        if self.fence.was_slow:
            self.slow.append(function)
        self.events.send(Observed(self.probe.take()))


def _own_function(outermost: object, name: str) -> FunctionType | None:
    """Return the function that the test file defines, inside whatever its decorators have wrapped it in."""
    found = [outermost]
    for candidate in found:
        function = getattr(candidate, "__func__", candidate)
        if type(function) is FunctionType and function.__code__.co_name == name:
            return function
        found += [inner for inner in _wrapped_by(function) if callable(inner) and len(found) < 20]
    return None


def _wrapped_by(function: Any) -> Iterator[object]:
    yield getattr(function, "__wrapped__", None)
    for cell in getattr(function, "__closure__", None) or ():
        with suppress(ValueError):
            yield cell.cell_contents


def _compiled(text: str, original: CodeType | None) -> CodeType | None:
    """Return the code of the one function in a text, if it can take the place of the original."""
    flags = original.co_flags & __future__.annotations.compiler_flag if original else 0
    with suppress(SyntaxError, ValueError, StopIteration), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code = compile(text, original.co_filename if original else "<doctest variation>", "exec", flags, True)
        while not code.co_flags & inspect.CO_OPTIMIZED:
            code = next(inner for inner in code.co_consts if isinstance(inner, CodeType))
        return code if code.co_freevars == (original.co_freevars if original else ()) else None
    return None
