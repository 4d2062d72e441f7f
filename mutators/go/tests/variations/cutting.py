"""Cuts a varied seed down to a short test with one check."""

import re
from dataclasses import replace

from tree_sitter import Node

from mutators.edits import apply
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import line_removal
from mutators.go.syntax.nodes import any_contains, arguments, child, contains, unwrap
from mutators.go.syntax.source import ancestors, decode, find, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.tables import field_values
from mutators.go.tests.variations.pruning import pruned, with_edits
from mutators.go.tests.variations.rows import NAME
from mutators.go.tests.variations.seeds import Seed
from mutators.go.tests.variations.slots import GoType, Place, Slots

_BLANK_LINES_AT_BRACES = re.compile(r"(?<=\{\n)\s*\n|(?<=\n)\s*\n(?=\s*\}(\n|$))")


def cut(seed: Seed, target: Node, check: str, package: PackageUnderTest) -> str:
    """Return a seed up to one observation, with a check in its place and no others."""
    source = seed.function.source
    edits = [source.replace(target, check)]
    for outer in ancestors(target):
        if outer.parent and outer.parent.type == "statement_list" and (later := outer.next_named_sibling):
            edits.append(source.edit(later.start_byte, parts(outer.parent)[-1].end_byte, ""))
    for call in seed.observations.values():
        if call.end_byte <= target.start_byte:
            edits.append(source.edit(call.start_byte, arguments(call)[1].start_byte, "_ = "))
            edits.append(source.edit(call.end_byte - 1, call.end_byte, ""))
    test = pruned(with_edits(seed.function, edits))
    if table := Slots(replace(seed, function=test), package).table:
        test = _without_table(test, table) or test
    renamed = apply(test.source.data, [test.source.replace(child(test.node, "name"), NAME)])
    return _BLANK_LINES_AT_BRACES.sub("", decode(renamed[test.node.start_byte :]).replace("\r\n", "\n").strip())


def _without_table(test: Declaration, table: Place) -> Declaration | None:
    """Turn the loop over a seed's one row into variables, if the loop only reads the row's fields."""
    source = test.source
    clauses = [node for node in find(test.node, "range_clause") if _leads_to(test, node, table.node)]
    row_type = table.type and (table.type.part("element") or table.type.part("value"))
    if not row_type or len(clauses) != 1 or not (loop := clauses[0].parent):
        return None
    body, names = child(loop, "body"), {own.name for own in test.scopes.bindings if own.declaration == clauses[0]}
    bindings = [own for own in test.scopes.bindings if own.name in names and contains(loop, own.node)]
    copies = [own.declaration for own in bindings if source.text(own.declaration) == f"{own.name} := {own.name}"]
    uses = [use for own in bindings for use in own.uses if not any_contains(copies, use)]
    fields = {use.parent: source.field(use.parent, "field") for use in uses if use.parent}
    taken = {source.text(name) for name in find(test.node, "identifier") if not contains(table.node, name)}
    if not set(fields.values()) <= row_type.fields.keys() - taken or "continue" in source.text(body):
        return None
    element = table.elements[0]
    row = unwrap(parts(element)[-1] if element.type == "keyed_element" else element)
    given = field_values(source, row, tuple(row_type.fields))
    read = {name: written for name, written in row_type.fields.items() if name in fields.values()}
    variables = [_variable(name, written, source.text(given.get(name))) for name, written in read.items()]
    edits = [source.edit(loop.start_byte, body.start_byte + 1, "\n".join(["{", *variables]))]
    edits += [line_removal(source, copy) for copy in copies]
    return pruned(with_edits(test, [*edits, *(source.replace(node, name) for node, name in fields.items())]))


def _variable(name: str, written: GoType, value: str) -> str:
    if not value:
        return f"var {name} {written.text}"
    has_its_type = written.text in ("string", "int", "bool") or value.startswith(f"{written.text}{{")
    return f"{name} := {value}" if has_its_type else f"var {name} {written.text} = {value}"


def _leads_to(test: Declaration, clause: Node, literal: Node) -> bool:
    """Whether a range clause holds a literal, or names a variable that starts as it."""
    binding = test.scopes.binding(child(clause, "right"))
    return contains(binding.declaration if binding else clause, literal)
