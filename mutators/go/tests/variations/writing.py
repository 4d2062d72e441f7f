"""Writes a difference as a row, as a check in the test that sees it, or as a new test. gofmt lays the text out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tree_sitter import Node

from mutators.edits import apply
from mutators.examples import Added, Difference
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import line_removal
from mutators.go.syntax.nodes import any_contains, arguments, child, contains, unwrap
from mutators.go.syntax.source import ancestors, decode, find, parts
from mutators.go.tests.collection import id_of
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.tables import Table, field_values
from mutators.go.tests.values import initial_value, t_parameters
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.pins import Pin, Style, pin_for, style_of
from mutators.go.tests.variations.pruning import pruned, with_edits
from mutators.go.tests.variations.rows import NAME, new_row, unique_name
from mutators.go.tests.variations.seeds import SEE, Point
from mutators.go.tests.variations.slots import Slots
from mutators.model import Edit
from mutators.prose import code

_COST_OF_A_TEST, _COST_OF_A_CALL = 4, 10


@dataclass(frozen=True)
class Addition:
    form: Literal["row", "check", "test"]
    test: Declaration  # it gets the row or the check, or stands before the new test
    text: str  # `NAME` stands for the name of a row or a test
    shown: str
    cost: int
    label: str = ""  # the name, before it is made unique
    imports: tuple[str, ...] = ()
    after: Node | None = None  # the statement that a check follows
    table: Table | None = None


def for_a_point(slots: Slots, changes: Sequence[Change], difference: Difference) -> Addition | None:
    """Write the check of a value that a seed observes, or of a result of a method that a change calls at its end."""
    seed, source = slots.seed, slots.source
    number, *result = map(int, difference.call.place.split(".")[1:])
    edits = [change.edit(slots) for change in changes]
    if result:
        called = next(change for change in changes if change.slot == number and change.action == "call")
        edits.remove(called.edit(slots))
        names = ", ".join("got" if index == result[0] else "_" for index in range(result[1]))
        call = f"{slots.slots[number].type}.{called.steps[0]}({called.code})"
        point = Point("got", seed.test.node, 0, call, init=f"{names} := {call}")
        marker = source.insert(slots.slots[number].start, f"{SEE}(-1, {slots.slots[number].type})\n")
        edits, number = [*edits, marker], -1
    else:
        point = seed.points[number]
    pin = pin_for(point.expression, difference.call.seen[difference.path[0]], difference, seed.test.source)
    if not point.is_once or not pin:
        return None
    cost = pin.cost + sum(change.cost + 1 for change in changes)
    label = " and ".join(dict.fromkeys(change.label for change in changes))
    if not changes and not seed.table:
        init = _with_only(point.init, pin.expression)
        text, imports = _style(seed.test, point.statement).check(pin, _subject(point, pin), init)
        return Addition(
            "check", seed.test, text, point.call or point.expression, cost, "", tuple(imports), point.statement
        )

    varied = with_edits(seed.function, edits)
    calls = [call for call in find(varied.node, "call_expression") if varied.source.field(call, "function") == SEE]
    target = next((call for call in calls if varied.source.text(arguments(call)[0]) == str(number)), None)
    if not target:
        return None
    if not result:  # a change may have been made in the expression itself
        expression = varied.source.text(arguments(target)[1])
        pin = replace(pin, expression=pin.expression.replace(point.expression, expression, 1))
        point = replace(point, expression=expression, init="", call=_call_before(varied, target, point))
    shown = _shown(slots, changes, point)
    own_calls = [call for call in difference.calls if call.place.count(".") == 1]
    prefix = difference.call.place.partition(".")[0]
    seen = {
        int(own.place.partition(".")[2]): value
        for own in own_calls
        if own.place.startswith(f"{prefix}.")
        for value in own.seen.values()
    }
    if not result and (row := new_row(slots, edits, seen, number, pin)):
        return Addition("row", seed.test, row, shown, cost, label, table=seed.table)
    text, imports = _style(seed.test).check(pin, _subject(point, pin), point.init)
    test = _cut(varied, target, calls, text, slots)
    name = (
        f"{seed.test.name}With{_in_camel_case(label.replace('with ', '')) or 'OtherInput'}"
        if label
        else seed.test.name + _aspect(pin)
    )
    return Addition(
        "test", seed.test, test, shown, cost + _COST_OF_A_TEST + test.count("\n") // 8, name, tuple(imports)
    )


def direct_call(test: Declaration, difference: Difference, package: PackageUnderTest) -> Addition | None:
    """Write a test that calls the edited function itself, with the plain arguments that it was seen to get."""
    call = difference.call
    found = [own for own in package.declared(call.function.rpartition(".")[2]) if own.dotted == call.function]
    if (
        len(found) != 1
        or found[0].source.package != test.source.package
        or test.receiver
        or difference.path[0] != "result"
    ):
        return None
    function, given = found[0], [value for _, _, value in call.arguments]
    if not all(value.literal for value in given) or call.seen["result"].kind == "raised":
        return None
    texts = [value.text for value in given]
    owner = f"({texts.pop(0)})." if function.receiver else ""
    dots = "..." if any(find(child(function.node, "parameters"), "variadic_parameter_declaration")) else ""
    shown = f"{owner}{function.name}({', '.join(texts)}{dots})"
    names = ["got"]
    if call.seen["result"].kind == "tuple" and len(difference.path) > 1:
        results, chosen = call.seen["result"].parts, difference.path[1]
        names = ["got" if label == chosen else "_" for label in results]
        single = replace(difference, path=("result", *difference.path[2:]))
        pin = pin_for("got", results[chosen], single, test.source)
    else:
        pin = pin_for("got", call.seen["result"], difference, test.source)
    if not pin or pin.expression not in ("got", "len(got)"):  # the recorder sees parts that a test cannot name
        return None
    check, imports = _style(test).check(pin, shown if pin.expression == "got" else pin.expression)
    t = t_parameters(test)[0]
    text = f"func {NAME}({test.source.text(t.declaration)}) {{\n{', '.join(names)} := {shown}\n{check}\n}}"
    name = f"Test{_in_camel_case(function.dotted)}With{_in_camel_case(' '.join(texts)) or 'EmptyInput'}"
    return Addition("test", test, text, shown, pin.cost + _COST_OF_A_CALL, name, tuple(imports))


def inserted(addition: Addition, taken: Sequence[str], package: PackageUnderTest) -> tuple[Edit, Added, str]:
    """Return the edit, what it adds, and the name that it uses up."""
    test, table = addition.test, addition.table
    if table:
        name = unique_name(addition.label, table, taken)
        row, last, source = addition.text.replace(NAME, name), table.rows[-1].node, table.source
        added = Added(id_of(test), f"a new row in {code(test.name)}")
        if last.end_point[0] == table.body.end_point[0]:  # the table ends on the line of its last row
            return source.insert(last.end_byte, f", {row}"), added, name
        return source.insert(source.line_start(table.body.end_byte - 1), f"{row},\n"), added, name
    source = test.source
    if addition.after:
        edit = source.insert(_next_line(source.data, addition.after.end_byte), f"{addition.text}\n")
        return edit, Added(id_of(test), f"a check in {code(test.name)}"), ""
    name, number = addition.label, 1
    while name in taken or package.declared(name):
        number += 1
        name = f"{addition.label}{number}"
    edit = source.insert(_next_line(source.data, test.node.end_byte), f"\n{addition.text.replace(NAME, name)}\n")
    return edit, Added(id_of(test).removesuffix(test.name) + name, f"the new test {code(name)}"), name


def _next_line(data: bytes, offset: int) -> int:
    return data.find(b"\n", offset) + 1 or len(data)


def _cut(varied: Declaration, target: Node, observations: Sequence[Node], check: str, slots: Slots) -> str:
    """Return a seed up to one observation, with a check in its place and no others."""
    source, edits = varied.source, []
    for outer in (target, *ancestors(target)):
        if outer.parent and outer.parent.type == "statement_list" and (later := outer.next_named_sibling):
            edits.append(source.edit(later.start_byte, parts(outer.parent)[-1].end_byte, ""))
    for call in observations:
        if call.end_byte <= target.start_byte:
            edits += [source.edit(call.start_byte, arguments(call)[1].start_byte, "_ = ")]
            edits += [source.edit(call.end_byte - 1, call.end_byte, "")]
    test = pruned(with_edits(varied, [*edits, source.replace(target, check)]))
    test = _without_table(test, slots) or test
    renamed = apply(test.source.data, [test.source.replace(child(test.node, "name"), NAME)])
    text = decode(renamed[test.node.start_byte :]).replace("\r\n", "\n").strip()
    return re.sub(r"(?<=\{\n)\s*\n|(?<=\n)\s*\n(?=\s*\}\n|\s*\}$)", "", text)


def _without_table(test: Declaration, slots: Slots) -> Declaration | None:
    """Turn the loop over a seed's one row into variables, if the loop only reads the row's fields."""
    source, table = test.source, Slots(replace(slots.seed, function=test), slots.package).table
    ranges = [node for node in find(test.node, "range_clause") if table and _leads_to(test, node, table.node)]
    row_type = table and table.type and (table.type.part("element") or table.type.part("value"))
    if not table or not row_type or len(ranges) != 1 or not (loop := ranges[0].parent):
        return None
    variables, body = parts(ranges[0].child_by_field_name("left")), child(loop, "body")
    binding = test.scopes.binding(variables[-1]) if len(variables) == 2 and source.text(variables[0]) == "_" else None
    copies = [
        own
        for own in test.scopes.bindings
        if binding and source.text(own.declaration) == f"{binding.name} := {binding.name}"
    ]
    uses = [
        use
        for own in (binding, *copies)
        if own
        for use in own.uses
        if not any_contains((copy.declaration for copy in copies), use)
    ]
    fields = {use.parent: source.field(use.parent, "field") for use in uses if use.parent}
    taken = {source.text(name) for name in find(body, "identifier")} | {own.name for own in test.scopes.bindings}
    if not binding or not set(fields.values()) <= row_type.fields.keys() - taken or "continue" in source.text(body):
        return None
    element = table.elements[0]
    given = field_values(
        source, unwrap(parts(element)[-1] if element.type == "keyed_element" else element), tuple(row_type.fields)
    )
    lines = ""
    for name, written in row_type.fields.items():
        value = given.get(name)
        is_typed = value and (value.type == "composite_literal" or written.text in ("string", "int", "bool"))
        if name in fields.values():
            declared = f"{name} :=" if is_typed else f"var {name} {written.text}" + (" =" if value else "")
            lines += f"{declared} {source.text(value)}\n"
    edits = [source.edit(loop.start_byte, body.start_byte + 1, "{\n" + lines.rstrip())]
    edits += [line_removal(source, own.declaration) for own in copies]
    return pruned(with_edits(test, [*edits, *(source.replace(node, name) for node, name in fields.items())]))


def _leads_to(test: Declaration, clause: Node, literal: Node) -> bool:
    """Whether a range clause holds a literal, or names a variable that starts as it."""
    binding = test.scopes.binding(child(clause, "right"))
    return contains(binding.declaration if binding else clause, literal)


def _call_before(varied: Declaration, target: Node, point: Point) -> str:
    """Return the call that gives a variable its value, as the variation has it."""
    statement = target.parent
    while point.call and statement and (statement := statement.prev_named_sibling):
        if right := statement.child_by_field_name("right"):
            return varied.source.text(right)
    return point.call


def _shown(slots: Slots, changes: Sequence[Change], point: Point) -> str:
    """Return the call with the values of the row in it, and what else was changed for it."""
    text, notes = point.call or point.expression, []
    for change in changes:
        place = slots.place_at(change.slot, change.steps)
        name = place.context if place else str(change.steps[-1]) if change.action == "set" else ""
        if name.isidentifier() and re.search(rf"\b\w+\.{name}\b", text):
            text = re.sub(rf"\b\w+\.{name}\b", change.code.replace("\\", r"\\"), text)
        elif not change.code or change.code not in text:
            notes.append(f"{name}: {change.code}" if name.isidentifier() else change.describe(slots))
    return " ".join(text.split()) + (f" /* {', '.join(notes)} */" if notes else "")


def _subject(point: Point, pin: Pin) -> str:
    is_whole = pin.expression == point.expression and 0 < len(point.call) <= 50
    if is_whole and pin.relation in ("error", "no error"):
        return f"{point.call} error"
    return point.call if is_whole else pin.expression[:60]


def _with_only(declaration: str, expression: str) -> str:
    """Blank the names of a `:=` that an expression does not use. Return "" if it uses none."""
    left, _, right = declaration.partition(":=")
    names = [name if re.search(rf"(?<!\.)\b{name}\b", expression) else "_" for name in re.findall(r"\w+", left)]
    return f"{', '.join(names)} :={right}" if set(names) - {"_"} else ""


def _style(test: Declaration, place: Node | None = None) -> Style:
    """Return the style for a check at a place in a test, or in a new test beside it."""
    source = test.source
    visible = [own for own in test.scopes.bindings if place and contains(own.scope, place)]
    variables = {own.name: source.text(initial_value(own.declaration, own.node)) for own in visible}
    if receiver := test.node.child_by_field_name("receiver"):
        suite = source.field(parts(receiver)[0], "name")
        return style_of(source, f"{suite}.T()", variables, suite)
    return style_of(source, next((own.name for own in t_parameters(test)), "t"), variables)


def _aspect(pin: Pin) -> str:
    return _in_camel_case(re.findall(r"[A-Za-z]\w*", pin.expression)[-1].replace("got", "result"))


def _in_camel_case(words: str) -> str:
    pieces = re.findall(r"[A-Za-z0-9]+", re.sub(r"(?<![\w-])-(?=\d)", "minus ", words))[:5]
    return "".join(piece[0].upper() + piece[1:] for piece in pieces)[:48]
