"""The tests that a change adds or edits: what they check, whether they can run, and how a snapshot would mend them."""

from dataclasses import replace

from mutators.model import Lines, NewTest, Sources
from mutators.python.checks.aliasing import repairs
from mutators.python.checks.discovery import changed_tests
from mutators.python.checks.function import Function
from mutators.python.checks.mocks import mocked_subject
from mutators.python.checks.reading import read_checks
from mutators.python.checks.suite import Suite
from mutators.python.checks.unrunnable import why_unrunnable
from mutators.python.source import UnreadableError
from mutators.python.syntax import fingerprint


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
    old_reading = read_checks(earlier) if earlier else None
    old_checks = {(fingerprint(node), check.dead) for node, check in old_reading.checks} if old_reading else set()
    old_repairs = {fingerprint(node) for node, _ in repairs(earlier, old_reading)} if earlier and old_reading else set()
    unrunnable = why_unrunnable(test)
    return NewTest(
        id=test.id,
        lines=_lines(test),
        checks=tuple(
            replace(check, at_base=(fingerprint(node), check.dead) in old_checks) for node, check in reading.checks
        ),
        edited=earlier is not None,
        hidden_checks=reading.hidden,
        unrunnable=unrunnable,
        unrunnable_at_base=bool(unrunnable and earlier and why_unrunnable(earlier)),
        mocked_subject=mocked_subject(test),
        repairs=tuple(
            replace(repair, at_base=fingerprint(node) in old_repairs) for node, repair in repairs(test, reading)
        ),
    )


def _lines(test: Function) -> Lines:
    return Lines(test.module.path, test.line, test.source.lines(test.node)[1])
