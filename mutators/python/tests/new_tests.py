"""The tests that a change adds or edits: what they check, whether they can run, and how a snapshot would mend them."""

import string
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from mutators.model import Check, NewTest, Repair, Sources
from mutators.prose import spans
from mutators.python.syntax.nodes import Node, fingerprint, last_name
from mutators.python.syntax.source import UnreadableError
from mutators.python.tests.checks.absence import calls_for_effect, checks_an_absence
from mutators.python.tests.checks.errors import expected_errors
from mutators.python.tests.checks.reading import read_checks
from mutators.python.tests.discovery import changed_tests
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.mocks import mocked_subject
from mutators.python.tests.production import reads_production
from mutators.python.tests.repairs.aliasing import repairs
from mutators.python.tests.suite import SuiteIndex
from mutators.python.tests.unrunnable import why_unrunnable

Item = TypeVar("Item", Check, Repair)


def read_tests(sources: Sources) -> tuple[NewTest, ...]:
    head, base = (SuiteIndex(tree, sources.project, sources.is_test) for tree in (sources.head, sources.base))
    tests = []
    for test, earlier in changed_tests(sources.tests, head, base):
        try:
            tests.append(_read_test(test, earlier))
        except (UnreadableError, RecursionError):
            edited = earlier is not None
            tests.append(NewTest(test.id, test.lines, (), edited, hidden_checks=True, reads_production=True))
    return tuple(tests)


def _read_test(test: SuiteFunction, earlier: SuiteFunction | None) -> NewTest:
    reading = read_checks(test)
    checks, found = reading.checks, list(repairs(test, reading))
    if earlier:
        old = read_checks(earlier)
        checks = _marked_at_base(checks, old.checks, _kind_of_flaw)
        found = _marked_at_base(found, list(repairs(earlier, old)), lambda repair: repair.subject)
    unrunnable, errors = why_unrunnable(test), expected_errors(test, reading.helpers)
    return NewTest(
        id=test.id,
        lines=test.lines,
        checks=tuple(check for _, check in checks),
        edited=earlier is not None,
        hidden_checks=reading.hidden,
        unrunnable=unrunnable,
        unrunnable_at_base=bool(unrunnable and earlier and why_unrunnable(earlier)),
        mocked_subject=mocked_subject(test),
        repairs=_most_telling_first([repair for _, repair in found]),
        expects_errors=errors,
        reads_production=reads_production(test, reading.helpers, errors),
        checks_an_absence=checks_an_absence(test),
        ignores_results_of=tuple(map(last_name, calls_for_effect(test))),
    )


def _marked_at_base(
    at_head: list[tuple[Node, Item]], in_base: list[tuple[Node, Item]], kind_of: Callable[[Item], object]
) -> list[tuple[Node, Item]]:
    """Set `at_base` on each item that the merge base had unchanged, or had in an edited form of the same kind."""
    old = {(fingerprint(node), kind_of(item)) for node, item in in_base}
    new = {(fingerprint(node), kind_of(item)) for node, item in at_head}
    edited = [kind for _, kind in old - new if kind]
    marked = []
    for node, item in at_head:
        at_base = (fingerprint(node), kind_of(item)) in old
        if not at_base and kind_of(item) in edited:
            edited.remove(kind_of(item))
            at_base = True
        marked.append((node, replace(item, at_base=at_base)))
    return marked


def _most_telling_first(found: list[Repair]) -> tuple[Repair, ...]:
    """Order the repairs so that each object gets a turn before any gets a second, as the lab tries only so many."""
    turns: dict[Repair, int] = {}
    subjects: Counter[str] = Counter()
    for repair in found:
        turns[repair] = subjects[repair.subject]
        subjects[repair.subject] += 1
    return tuple(sorted(turns, key=lambda repair: (not repair.own_alias, turns[repair])))


def _kind_of_flaw(check: Check) -> object:
    """Return what may be wrong with a check, without the code and line numbers that an edit changes."""
    reason = check.dead or check.if_unreached or ""
    return "".join(text for text, is_code in spans(reason) if not is_code).rstrip(string.digits)
