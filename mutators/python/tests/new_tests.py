"""The tests that a change adds or edits: what they check, whether they can run, and how a snapshot would mend them."""

import string
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from mutators.model import Check, Lines, NewTest, Repair, Sources
from mutators.prose import spans
from mutators.python.syntax.nodes import Node, fingerprint
from mutators.python.syntax.source import UnreadableError
from mutators.python.tests.checks.reading import read_checks
from mutators.python.tests.discovery import changed_tests
from mutators.python.tests.function import Function
from mutators.python.tests.mocks import mocked_subject
from mutators.python.tests.repairs.aliasing import repairs
from mutators.python.tests.suite import Suite
from mutators.python.tests.unrunnable import why_unrunnable

Item = TypeVar("Item", Check, Repair)


def read_tests(sources: Sources) -> tuple[NewTest, ...]:
    head, base = (Suite(tree, sources.project, sources.is_test) for tree in (sources.head, sources.base))
    tests = []
    for test, earlier in changed_tests(sources.tests, head, base):
        try:
            tests.append(_read(test, earlier))
        except (UnreadableError, RecursionError):
            tests.append(NewTest(test.id, _lines(test), (), edited=earlier is not None, hidden_checks=True))
    return tuple(tests)


def _read(test: Function, earlier: Function | None) -> NewTest:
    reading = read_checks(test)
    checks, found = reading.checks, list(repairs(test, reading))
    if earlier:
        old = read_checks(earlier)
        checks = _with_past(checks, old.checks, _nature)
        found = _with_past(found, list(repairs(earlier, old)), lambda repair: repair.subject)
    unrunnable = why_unrunnable(test)
    return NewTest(
        id=test.id,
        lines=_lines(test),
        checks=tuple(check for _, check in checks),
        edited=earlier is not None,
        hidden_checks=reading.hidden,
        unrunnable=unrunnable,
        unrunnable_at_base=bool(unrunnable and earlier and why_unrunnable(earlier)),
        mocked_subject=mocked_subject(test),
        repairs=_most_telling_first([repair for _, repair in found]),
    )


def _with_past(
    now: list[tuple[Node, Item]], before: list[tuple[Node, Item]], nature: Callable[[Item], object]
) -> list[tuple[Node, Item]]:
    """Marks what the merge base had: the very same check, or one of its nature that has since been edited."""
    old = {(fingerprint(node), nature(item)) for node, item in before}
    new = {(fingerprint(node), nature(item)) for node, item in now}
    edited = [kind for _, kind in old - new if kind]
    marked = []
    for node, item in now:
        at_base = (fingerprint(node), nature(item)) in old
        if not at_base and nature(item) in edited:
            edited.remove(nature(item))
            at_base = True
        marked.append((node, replace(item, at_base=at_base)))
    return marked


def _most_telling_first(found: list[Repair]) -> tuple[Repair, ...]:
    """The lab tries only so many, so each object gets a turn before any gets a second."""
    turns = {repair: [each.subject for each in found[:at]].count(repair.subject) for at, repair in enumerate(found)}
    return tuple(sorted(turns, key=lambda repair: (not repair.own_alias, turns[repair])))


def _nature(check: Check) -> object:
    """What may be wrong with it, without the code and line numbers that an edit changes."""
    reason = check.dead or check.if_unreached or ""
    return "".join(text for text, is_code in spans(reason) if not is_code).rstrip(string.digits)


def _lines(test: Function) -> Lines:
    return Lines(test.module.path, test.line, test.module.source.lines(test.node)[1])
