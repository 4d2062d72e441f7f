"""Rewriting a test to compare against a snapshot that the code under test cannot reach."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import zip_longest

from tree_sitter import Node

from mutators.go.syntax import imports
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import callee, child, contains, operator
from mutators.go.syntax.source import Source, find
from mutators.go.tests.checks.reading import Reading
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.repairs.aliasing import ExposedValue, exposed_values, is_own_alias
from mutators.go.tests.repairs.comparisons import Comparison, is_comparing
from mutators.go.tests.repairs.copies import CopyCode, copies
from mutators.go.tests.repairs.flow import Flow
from mutators.go.tests.repairs.showing import showing
from mutators.go.tests.repairs.value_types import type_of
from mutators.model import Edit, Repair


def repairs(
    test: Declaration, package: PackageUnderTest, reading: Reading, at_base: Collection[str]
) -> Iterator[Repair]:
    """Yield the repairs of a test, and then those of the helpers that make the call and compare for it.

    `at_base` has the texts of the checks that the test had at the merge base.
    """
    yield from _own_repairs(test, package, reading, at_base)
    for helper, helper_reading, check in reading.helpers:
        for repair in _own_repairs(helper, package, helper_reading, ()):
            yield replace(repair, line=check.lines.first, own_alias=False, at_base=check.text in at_base)


def _own_repairs(
    test: Declaration, package: PackageUnderTest, reading: Reading, at_base: Collection[str]
) -> Iterator[Repair]:
    if not reading.assertions:
        return
    flow = Flow(test, package, [node for node, _ in reading.assertions if is_comparing(test.source, node)])
    alternatives = [_alternatives(flow, value, at_base) for value in exposed_values(flow, reading.assertions)]
    # The lab tries only so many, so the best repair of every value goes before any second best.
    for same_rank in zip_longest(*alternatives):
        yield from (repair for repair in same_rank if repair)


def _alternatives(flow: Flow, value: ExposedValue, at_base: Collection[str]) -> Iterator[Repair]:
    """Yield one repair for every way to copy a value."""
    name, text = _free_name(flow.test), flow.source.text(value.subject)
    _, first = value.uses[0]
    value_type = type_of(flow, value.subject, value.binding)
    for copy in copies(flow, value.subject, value.binding, value_type, name):
        edits = _edits(flow, value, copy, name)
        # Insertions at one place keep their order: imports go before the repair's, and the rest after its snapshot.
        imported, *shown = showing(flow, value, first)
        yield Repair(
            line=first.check.lines.first,
            subject=text,
            edits=edits,
            showing_values=(imported, *edits, *shown),
            own_alias=all(is_own_alias(flow, value, comparison) for _, comparison in value.uses),
            at_base=first.check.text in at_base,
        )


def _free_name(test: Declaration) -> str:
    names = (
        "expected",
        "snapshot",
        "original",
        *(f"snapshot{number}" for number in range(2, len(test.identifiers) + 3)),
    )
    return next(name for name in names if name not in test.identifiers)


def _edits(flow: Flow, value: ExposedValue, copy: CopyCode, name: str) -> tuple[Edit, ...]:
    source, start = flow.source, value.passed_in.start_byte
    indent = source.indent(start)
    text = "".join(f"{line}\n{indent}" for line in copy.lines)
    present = {imported.name for imported in source.imports}
    missing = [
        f'"{package}"' for package in ("maps", "slices") if f"{package}.Clone(" in text and package not in present
    ]
    places = set()
    for use, comparison in value.uses:
        places |= {use, *_uses_in_message(flow, value, use, comparison)}
    replacements = sorted(_replacement(source, place, name, copy) for place in places)
    return (*imports.additions(source, missing), source.insert(start, text), *replacements)


def _uses_in_message(flow: Flow, value: ExposedValue, use: Node, comparison: Comparison) -> Iterator[Node]:
    """Yield the mentions of a value in the check's failure message, which should show what was compared."""
    guard = comparison.assertion.parent
    if not guard or guard.type != "if_statement" or not contains(guard, use):
        return
    for call in find(child(guard, "consequence"), "call_expression"):
        if re.search(r"\.(Error|Fatal)f?$", callee(flow.source, call)):
            for subject, binding in flow.subjects(child(call, "arguments")):
                if binding is value.binding and flow.source.text(subject) == flow.source.text(use):
                    yield subject


def _replacement(source: Source, place: Node, name: str, copy: CopyCode) -> Edit:
    parent = place.parent
    if not copy.is_pointee or not parent or parent.type == "selector_expression":
        return source.replace(place, name)
    if parent.type == "unary_expression" and operator(parent) == "*":
        return source.replace(parent, name)
    return source.replace(place, f"&{name}")
