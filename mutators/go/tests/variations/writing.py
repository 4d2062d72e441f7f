"""Writes a difference as a row, as a check in the test that sees it, or as a new test. gofmt lays the text out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from mutators.examples import Added, Difference, Snapshot
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, contains
from mutators.go.syntax.source import parts
from mutators.go.tests.collection import id_of
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.tables import Table
from mutators.go.tests.values import initial_value, t_parameters
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.cutting import cut
from mutators.go.tests.variations.pins import Pin, Style, pin_for, style_of
from mutators.go.tests.variations.pruning import with_edits
from mutators.go.tests.variations.rows import NAME, new_row, unique_name
from mutators.go.tests.variations.seeds import SEE, Point
from mutators.go.tests.variations.slots import Slots
from mutators.model import Edit
from mutators.prose import code

_COST_OF_A_TEST = 4
_ADDED = -1  # the number of a point that a variation brings


@dataclass(frozen=True)
class Addition:
    """This is a row if it has a `table`, a check if it stands `after` a statement, and else a test."""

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
    seed = slots.seed
    number, *result = map(int, difference.call.place.split(".")[1:])
    if result:
        point, edits = _result_of_a_method(slots, changes, number, *result)
        number = _ADDED
    else:
        point = seed.points[number]
        changes = [own for own in changes if own.edit(slots).start < seed.observations[number].end_byte]
        edits = [change.edit(slots) for change in changes]
    pin = pin_for(point.expression, difference.call.seen[difference.path[0]], difference, slots)
    if not point.is_once or not pin:
        return None
    cost = pin.cost + sum(change.cost + 1 for change in changes)
    if not changes and not seed.table:
        init, shown = _with_only(point.init, pin.expression), point.call or point.expression
        text, imports = _style(seed.test, point.statement).check(pin, _subject(point, pin), init)
        return Addition(seed.test, text, shown, cost, imports=tuple(imports), after=point.statement)

    varied = replace(seed, function=with_edits(seed.function, edits))
    if not (target := varied.observations.get(number)):
        return None
    if not result:  # a change may have been made in the expression itself
        expression = varied.function.source.text(arguments(target)[1])
        pin = replace(pin, expression=pin.expression.replace(point.expression, expression, 1))
        point = replace(point, expression=expression, init="", call=_call_before(varied.function, target, point))
    shown = _shown(slots, changes, point)
    label = " and ".join(dict.fromkeys(change.label for change in changes if change.label))
    if not result and (row := new_row(slots, edits, _values_at_points(difference), number, pin)):
        return Addition(seed.test, row, shown, cost, label, table=seed.table)
    text, imports = _style(seed.test).check(pin, _subject(point, pin), point.init)
    test = cut(varied, target, text, slots.package)
    name = seed.function.name + (f"With{_in_camel_case(label.replace('with ', ''))}" if label else _aspect(pin))
    cost += _COST_OF_A_TEST + test.count("\n") // 8
    return Addition(seed.test, test, shown, cost, name, tuple(imports))


def _result_of_a_method(
    slots: Slots, changes: Sequence[Change], slot: int, index: int, count: int
) -> tuple[Point, list[Edit]]:
    """Return a point for one of a call's results, and the variation's edits with that point in place of the call."""
    called = next(change for change in changes if change.slot == slot and change.action == "call")
    variable, offset = slots.slots[slot].type, slots.slots[slot].start
    names = ", ".join("got" if own == index else "_" for own in range(count))
    call = f"{variable}.{called.steps[0]}({called.code})"
    edits = [change.edit(slots) for change in changes if change != called]
    edits.append(slots.source.insert(offset, f"{SEE}({_ADDED}, {variable})\n"))
    return Point("got", slots.seed.test.node, 0, call, init=f"{names} := {call}"), edits


def _values_at_points(difference: Difference) -> dict[int, Snapshot]:
    """Return all that the seed of a difference saw at head, by the number of the point."""
    values = {}
    for call in difference.calls:
        seed, _, point = call.place.partition(".")
        if difference.call.place.startswith(f"{seed}.") and point.isdigit():
            (values[int(point)],) = call.seen.values()
    return values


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
        if name.isidentifier() and "(" in text and re.search(rf"\b\w+\.{name}\b", text):
            text = re.sub(rf"\b\w+\.{name}\b", change.code.replace("\\", r"\\"), text)
        elif (change.code not in text or not change.code) and change.describe(slots) != text:
            in_place_of = f" for {slots.source.text(place.node)}" if place and change.action == "set" else ""
            notes.append(f"{name}: {change.code}" if name.isidentifier() else change.describe(slots) + in_place_of)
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
    return "".join(piece[0].upper() + piece[1:] for piece in pieces)[:48] or "OtherInput"
