"""The ways to take a snapshot of a value, the plainest first."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.go.syntax.nodes import child, holds
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import decode, find, parts
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow, without_address
from mutators.go.tests.repairs.value_types import Kind


@dataclass(frozen=True)
class Copy:
    lines: tuple[str, ...]
    is_pointee: bool = False  # the copy is of what the subject points to


def copies(flow: Flow, subject: Node, binding: Binding, kind: Kind, name: str) -> Iterator[Copy]:
    if kind.form == "scalar" or (kind.form == "unknown" and _is_operand(subject)):
        return
    text, modern = flow.source.text(subject), flow.package.has_clone
    if kind.has_deep_copy and kind.form in ("pointer", "struct", "unknown"):
        yield Copy((f"{name} := {'' if kind.form == 'pointer' else '*'}{text}.DeepCopy()",))
    clones = [
        f"{name}.{field} = {clone}"
        for field, each in kind.collections.items()
        if (clone := _clone(f"{text}.{field}", each.form, modern)) and _is_set(flow, subject, binding, field)
    ]
    if kind.form == "pointer" and subject.type == "selector_expression":
        # Some rows of a table expect nil.
        inner = (
            f"\tcopied := *{text}",
            *(f"\tcopied{each.removeprefix(name)}" for each in clones),
            f"\t{name} = &copied",
        )
        yield Copy((f"{name} := {text}", f"if {text} != nil {{", *inner, "}"))
    elif kind.form == "pointer" and not kind.has_deep_copy:
        yield Copy((f"{name} := *{text}", *clones), is_pointee=True)
    elif kind.form == "struct" and clones:
        yield Copy((f"{name} := {text}", *clones))
    elif clone := _clone(text, kind.form, modern):
        yield Copy((f"{name} := {clone}",))
    elif kind.form == "map" and kind.spelling:
        filling = (f"for key, value := range {text} {{", f"\t{name}[key] = value", "}")
        yield Copy((f"{name} := {text}", f"if {text} != nil {{", f"\t{name} = {kind.spelling}{{}}", "}", *filling))
    literal = _literal(flow, subject) if not flow.writes(subject, binding) else None
    if (
        literal
        and (literal.count("{") > 1 or kind.form == "unknown")
        and not (kind.has_deep_copy and kind.form == "pointer")
    ):
        yield Copy(tuple(f"{name} := {literal}".split("\n")))
    elif kind.form == "unknown" and not kind.spelling:
        reached_by = subject.parent.type if subject.parent else ""
        if reached_by not in ("index_expression", "slice_expression"):
            yield Copy((f"{name} := *{text}",), is_pointee=True)
        if reached_by not in ("selector_expression", "unary_expression"):
            clones = list(filter(None, (_clone(text, form, modern) for form in ("slice", "map"))))
            yield from (Copy((f"{name} := {clone}",)) for clone in clones)


def _is_operand(subject: Node) -> bool:
    """No map or slice is an operand, and a pointer that is one is compared by identity."""
    return bool(subject.parent and subject.parent.type == "binary_expression")


def _clone(text: str, form: str, modern: bool) -> str | None:
    if form == "slice":
        return f"slices.Clone({text})" if modern else f"append({text}[:0:0], {text}...)"
    return f"maps.Clone({text})" if form == "map" and modern else None


def _is_set(flow: Flow, subject: Node, binding: Binding, field: str) -> bool:
    """Whether the field may hold something. A keyed literal that leaves it out gives it nil, which needs no clone."""
    literal = without_address(flow.origin(without_address(flow.origin(subject))))
    elements = parts(literal.child_by_field_name("body")) if literal.type == "composite_literal" else None
    if elements is None or flow.writes(subject, binding):
        return True
    return any(each.type != "keyed_element" or flow.source.text(parts(each)[0]) == field for each in elements)


def _literal(flow: Flow, node: Node, depth: int = 0) -> str | None:
    """The literal that a value began as, with the literals in it spelt out too: a deep copy that needs no library."""
    source, value = flow.source, flow.origin(node)
    if source.text(value).startswith("*") and (pointer := _literal(flow, child(value, "operand"), depth + 1)):
        return pointer[1:] if pointer.startswith("&") else None
    made_by_a_call = any(holds(value, call) for call in flow.calls)
    if (
        without_address(value).type != "composite_literal"
        or made_by_a_call
        or depth > MOST_STEPS
        or any(find(value, "func_literal"))
    ):
        return None
    pieces, position = [], value.start_byte
    for part, binding in flow.subjects(value):
        is_whole = bool(part.parent and part.parent.type == "literal_element") and not flow.writes(part, binding)
        if is_whole and (inner := _literal(flow, part, depth + 1)) and "\n" not in inner:
            pieces += [decode(source.data[position : part.start_byte]), inner]
            position = part.end_byte
    text = "".join([*pieces, decode(source.data[position : value.end_byte])]).replace("\r\n", "\n")
    return text.replace(f"\n{source.indent(value.start_byte)}", "\n")
