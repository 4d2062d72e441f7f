"""Writes a varied row for the table that it came from, with the head's values as its expectations."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from mutators.edits import apply
from mutators.examples import Snapshot
from mutators.go.syntax.nodes import arguments, callee, child, operator, unwrap
from mutators.go.syntax.source import decode, find, parts, statements
from mutators.go.tests.tables import Table, field_values
from mutators.go.tests.variations.changes import insertion
from mutators.go.tests.variations.constants import as_code
from mutators.go.tests.variations.pins import Pin, is_writable, untyped
from mutators.go.tests.variations.seeds import FAILURE, Point
from mutators.go.tests.variations.slots import GoType, Slots
from mutators.model import Edit

NAME = "@REVIEWBOT_NAME@"  # stands for the row's name until one is chosen
_WANTS_NIL = {"NoError": True, "Nil": True, "Error": False, "NotNil": False}  # testify's
_ZEROS = {"string": '""', "number": "0", "bool": "false", "list": "nil", "map": "nil"}


def new_row(slots: Slots, edits: Sequence[Edit], seen: Mapping[int, Snapshot], point: int, pin: Pin) -> str | None:
    """Return the text of a row, or None unless the table's own checks would see that `pin` holds.

    `edits` are the variation's, and `seen` has the head's values by the number of their point.
    """
    seed, source = slots.seed, slots.source
    table, whole = seed.table, slots.table
    if not table or not whole or table.calls or not edits or not table.columns:
        return None
    element = whole.elements[0]
    place = slots.place_at(whole.slot, (slots.step(element, 0) or 0,))
    if not place or not place.type or not all(element.start_byte < edit.start < element.end_byte for edit in edits):
        return None
    given = field_values(source, place.node, table.columns)
    values = _expectations(slots, place.type.fields, given, seen, point, pin)
    if values is None:
        return None
    if name := _name_column(table):
        values[name] = NAME
    replaced = {given[name].start_byte for name in values if name in given}
    own_edits = [edit for edit in edits if edit.start not in replaced]
    if not name and element.type == "keyed_element":
        own_edits.append(source.replace(parts(element)[0], NAME))
    for name, text in values.items():
        if name in given:
            own_edits.append(source.replace(given[name], text))
        elif text not in _ZEROS.values():
            own_edits.append(insertion(slots, place, len(place.elements), f"{name}: {text}"))
    edited = apply(source.data, own_edits)
    return decode(edited[element.start_byte : len(edited) - (len(source.data) - element.end_byte)])


def _expectations(
    slots: Slots,
    types: Mapping[str, GoType],
    given: Mapping[str, Node],
    seen: Mapping[int, Snapshot],
    point: int,
    pin: Pin,
) -> dict[str, str] | None:
    """Return the code for each field of a row that the head's values decide."""
    seed = slots.seed
    assert seed.table
    checks = _Checks(seed.table, seed.points, seen)
    before = {name: slots.source.text(given.get(name)) or "false" for name in types if types[name].kind == "bool"}
    if (flags := checks.settled(before)) is None:
        return None
    values = {name: text for name, text in flags.items() if text != before[name]}
    is_flipped, now_fails = bool(values), bool(values and checks.errors)
    sees_it = pin.relation in ("error", "no error") and checks.see(point, flags)
    for number, own in enumerate(seed.points):
        if own.column not in types:
            continue
        if now_fails and own.expression not in checks.errors:  # what the old row expected of a success means nothing
            if zero := _ZEROS.get(types[own.column].kind):
                values.setdefault(own.column, zero)
        elif number in seen and (text := _expectation(seen[number], types[own.column], slots)):
            values[own.column] = text
            sees_it |= pin.expression.startswith(own.expression)
        elif number in seen or is_flipped:
            return None
    return values if sees_it else None


def _expectation(value: Snapshot, column: GoType, slots: Slots) -> str | None:
    if column.kind == "string" and value.kind in ("error", "none"):
        message = value.parts.get(":message")
        return '""' if not message else message.text if message.literal else None
    if value.literal and column.kind in ("number", "string") and column.node.type != "pointer_type":
        return untyped(value)
    return value.text if is_writable(value, slots.source) else None


def _name_column(table: Table) -> str | None:
    owner, loop = table.loop
    for call in find(loop, "call_expression"):
        if callee(owner.source, call).endswith(".Run") and arguments(call):
            name = owner.source.field(arguments(call)[0], "field")
            uses = [node for node in find(child(loop, "body"), "field_identifier") if owner.source.text(node) == name]
            return name if name and all(_only_names(table, use, call) for use in uses) else None
    return None


def _only_names(table: Table, use: Node, run: Node) -> bool:
    """Whether a use of a field is as the name of the subtest, or in a message."""
    source = table.loop.owner.source
    call = use.parent.parent.parent if use.parent and use.parent.parent else None
    return bool(call) and (call == run or bool(call and FAILURE.fullmatch(callee(source, call).rpartition(".")[2])))


def unique_name(label: str, table: Table, taken: Sequence[str]) -> str:
    """Return the code for a row's name that no other row has."""
    text, number = as_code(label), 1
    while text in table.source.text(table.body) or text in taken:
        number += 1
        text = as_code(f"{label} {number}")
    return text


class _Checks:
    """Tells whether a table's checks fail, as far as that hangs on a row's flags and on which errors are nil."""

    def __init__(self, table: Table, points: Sequence[Point], seen: Mapping[int, Snapshot]) -> None:
        self._source, self._body, self._points = table.loop.owner.source, child(table.loop.node, "body"), points
        self._is_nil = {
            number: value.kind == "none" for number, value in seen.items() if value.kind in ("none", "error")
        }
        self.errors = {points[number].expression for number, is_nil in self._is_nil.items() if not is_nil}

    def settled(self, flags: Mapping[str, str]) -> Mapping[str, str] | None:
        """Return the flags with which no check fails, such as `wantErr`: as they are, or with one of them flipped."""
        flipped = ({**flags, name: "false" if text == "true" else "true"} for name, text in flags.items())
        return next((own for own in (flags, *flipped) if not self._fails(self._body, own, self._is_nil)), None)

    def see(self, point: int, flags: Mapping[str, str]) -> bool:
        """Whether a check would fail if the error at a point came or went."""
        own = self._points[point]
        assigned = self._assignment(own.expression, own.offset)
        opposite = {} if assigned is None else {assigned: not self._is_nil.get(assigned)}
        return bool(self._fails(self._body, flags, self._is_nil | opposite))

    def _fails(self, node: Node | None, flags: Mapping[str, str], is_nil: Mapping[int, bool]) -> bool | None:
        """Return None if control gets past a statement or a block, and False if it leaves the row without failing."""
        if node is None:
            return None
        if node.type == "block":
            outcomes = (self._fails(statement, flags, is_nil) for statement in statements(node))
            return next((outcome for outcome in outcomes if outcome is not None), None)
        if node.type == "if_statement":
            truth = self._truth(child(node, "condition"), flags, is_nil)
            is_unknown_check = truth is None and self._fails(child(node, "consequence"), flags, is_nil)
            arm = "consequence" if truth else "alternative"
            return (
                self._fails(node.child_by_field_name(arm), flags, is_nil)
                if truth is not None or is_unknown_check
                else None
            )
        if node.type in ("return_statement", "continue_statement"):
            return False
        call = parts(node)[0] if node.type == "expression_statement" else None
        if not call or call.type != "call_expression":
            return None
        name, given = callee(self._source, call), arguments(call)
        owner, _, method = name.rpartition(".")
        if method == "Run" and given and given[-1].type == "func_literal":
            return self._fails(child(given[-1], "body"), flags, is_nil)
        if method in _WANTS_NIL and owner not in ("t", "tb"):
            known = [value for own in given[:2] if (value := self._nil(own, is_nil)) is not None]
            return True if known and known[0] != _WANTS_NIL[method] else None
        return True if FAILURE.fullmatch(method) and owner != "err" else None

    def _truth(self, node: Node, flags: Mapping[str, str], is_nil: Mapping[int, bool]) -> bool | None:
        node = unwrap(node)
        text = flags.get(self._source.field(node, "field"), self._source.text(node))
        if text in ("true", "false"):
            return text == "true"
        sides = [self._truth(part, flags, is_nil) for part in parts(node)] if operator(node) else []
        if operator(node) == "!":
            return None if sides[0] is None else not sides[0]
        if operator(node) in ("&&", "||"):
            decisive = operator(node) == "||"
            return decisive if decisive in sides else None if None in sides else not decisive
        if operator(node) in ("==", "!="):
            if self._source.field(node, "right") == "nil":
                sides = [self._nil(child(node, "left"), is_nil), True]
            return None if None in sides else (sides[0] == sides[1]) == (operator(node) == "==")
        return None

    def _nil(self, node: Node, is_nil: Mapping[int, bool]) -> bool | None:
        assigned = self._assignment(self._source.text(node), node.start_byte)
        return None if assigned is None else is_nil.get(assigned)

    def _assignment(self, variable: str, offset: int) -> int | None:
        """Return the point at which a variable last got the result of a call."""
        points = enumerate(self._points)
        earlier = [number for number, own in points if own.call and own.expression == variable and own.offset <= offset]
        return earlier[-1] if earlier else None
