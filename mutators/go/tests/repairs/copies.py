"""The ways to take a snapshot of a value, the plainest first."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.nodes import child, contains
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import decode, find, parts
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow
from mutators.go.tests.repairs.value_types import ValueType
from mutators.go.tests.values import without_address


@dataclass(frozen=True)
class CopyCode:
    """Go code that declares a variable as a copy of the subject."""

    lines: tuple[str, ...]
    is_pointee: bool = False  # the copy is of what the subject points to


def copies(flow: Flow, subject: Node, binding: Binding, value_type: ValueType, name: str) -> Iterator[CopyCode]:
    """Yield the ways to copy the subject into a new variable `name`."""
    form = value_type.form
    if form == "scalar" or (form == "unknown" and _is_operand(subject)):
        return
    text = flow.source.text(subject)
    if value_type.has_deep_copy and form in ("pointer", "struct", "unknown"):
        yield CopyCode((f"{name} := {'' if form == 'pointer' else '*'}{text}.DeepCopy()",))
    if copy := _copy_by_type(flow, subject, binding, value_type, name):
        yield copy
    literal = None if flow.writes(subject, binding) else _literal(flow, subject)
    is_copied_deeply = value_type.has_deep_copy and form == "pointer"
    if literal and (literal.count("{") > 1 or form == "unknown") and not is_copied_deeply:
        yield CopyCode(tuple(f"{name} := {literal}".split("\n")))
    elif form == "unknown" and not value_type.spelling:
        yield from _guessed_copies(flow, subject, name)


def _copy_by_type(flow: Flow, subject: Node, binding: Binding, value_type: ValueType, name: str) -> CopyCode | None:
    """Return a copy that is one level deep, and for a struct also has clones of its maps and slices."""
    text, form = flow.source.text(subject), value_type.form
    field_clones = {}
    for field, field_type in value_type.collections.items():
        clone = _clone(flow, f"{text}.{field}", field_type.form)
        if clone and _is_set(flow, subject, binding, field):
            field_clones[field] = clone

    def cloning_fields(target: str) -> list[str]:
        return [f"{target}.{field} = {clone}" for field, clone in field_clones.items()]

    if form == "pointer" and subject.type == "selector_expression":
        # Some rows of a table expect nil.
        body = (f"copied := *{text}", *cloning_fields("copied"), f"{name} = &copied")
        return CopyCode((f"{name} := {text}", f"if {text} != nil {{", *(f"\t{line}" for line in body), "}"))
    if form == "pointer" and not value_type.has_deep_copy:
        return CopyCode((f"{name} := *{text}", *cloning_fields(name)), is_pointee=True)
    if form == "struct" and field_clones:
        return CopyCode((f"{name} := {text}", *cloning_fields(name)))
    if clone := _clone(flow, text, form):
        return CopyCode((f"{name} := {clone}",))
    if form == "map" and value_type.spelling:
        making = (f"{name} := {text}", f"if {text} != nil {{", f"\t{name} = {value_type.spelling}{{}}", "}")
        filling = (f"for key, value := range {text} {{", f"\t{name}[key] = value", "}")
        return CopyCode((*making, *filling))
    return None


def _guessed_copies(flow: Flow, subject: Node, name: str) -> Iterator[CopyCode]:
    """Yield copies of a value of unknown type as a pointer, a slice and a map, as far as its use allows."""
    text = flow.source.text(subject)
    used_in = subject.parent.type if subject.parent else ""
    if used_in not in ("index_expression", "slice_expression"):
        yield CopyCode((f"{name} := *{text}",), is_pointee=True)
    if used_in not in ("selector_expression", "unary_expression"):
        for form in ("slice", "map"):
            if clone := _clone(flow, text, form):
                yield CopyCode((f"{name} := {clone}",))


def _is_operand(subject: Node) -> bool:
    """Whether the subject is an operand. No map or slice is, and a pointer that is gets compared by identity."""
    return bool(subject.parent and subject.parent.type == "binary_expression")


def _clone(flow: Flow, text: str, form: str) -> str | None:
    """Return an expression that clones a slice or a map, if the module's Go version has one."""
    if form == "slice":
        return f"slices.Clone({text})" if flow.package.has_clone else f"append({text}[:0:0], {text}...)"
    return f"maps.Clone({text})" if form == "map" and flow.package.has_clone else None


def _is_set(flow: Flow, subject: Node, binding: Binding, field: str) -> bool:
    """Whether the field may hold something. A keyed literal that leaves it out gives it nil, which needs no clone."""
    literal = without_address(flow.origin(without_address(flow.origin(subject))))
    elements = parts(literal.child_by_field_name("body")) if literal.type == "composite_literal" else None
    if elements is None or flow.writes(subject, binding):
        return True
    return any(element.type != "keyed_element" or flow.source.text(parts(element)[0]) == field for element in elements)


def _literal(flow: Flow, node: Node, depth: int = 0) -> str | None:
    """Return the literal that a value began as, with the literals in it spelt out too. That makes a deep copy."""
    source, value = flow.source, flow.origin(node)
    if source.text(value).startswith("*") and (pointer := _literal(flow, child(value, "operand"), depth + 1)):
        return pointer[1:] if pointer.startswith("&") else None
    if depth > MOST_STEPS or without_address(value).type != "composite_literal":
        return None
    if any(contains(value, call) for call in flow.calls) or any(find(value, "func_literal")):
        return None
    pieces, position = [], value.start_byte
    for part, binding in flow.subjects(value):
        is_whole = bool(part.parent and part.parent.type == "literal_element") and not flow.writes(part, binding)
        if is_whole and (inner := _literal(flow, part, depth + 1)) and "\n" not in inner:
            pieces += [decode(source.data[position : part.start_byte]), inner]
            position = part.end_byte
    text = "".join([*pieces, decode(source.data[position : value.end_byte])]).replace("\r\n", "\n")
    return text.replace(f"\n{source.indent(value.start_byte)}", "\n")
