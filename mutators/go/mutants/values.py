"""Making a function give something else of the same type: an emptied body, or a wrong value."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from mutators.go.instrument import add_import
from mutators.go.mutants.keeping import helper_name
from mutators.go.mutants.mutation import Mutation
from mutators.go.mutants.written_types import Kind, Types, Written, result_names, results
from mutators.go.syntax.nodes import FUNCTIONS, STRINGS, ZERO, child, enclosing, is_field_name, operator, unwrap
from mutators.go.syntax.source import parts
from mutators.model import Edit
from mutators.prose import code

_ERRORS = "wrongErrors"  # the file may not import `errors`, or may mean another package by it
_BUILT_INS = ("new", "make", "len", "append")
_ZEROS: dict[Kind, str] = {"number": "0", "string": '""', "bool": "false"}
# It panics where it can change nothing, since a value that stays right would count against the test.
_FILL = """
func NAME(pointer interface{}) {
\tvalue, isChanged := wrongReflect.ValueOf(pointer).Elem(), false
\tfor index := 0; index < value.NumField(); index++ {
\t\tfor _, other := range []interface{}{"?", true, 1, int32(1), int64(1), uint(1), uint64(1), 1.0} {
\t\t\tfield, wrong := value.Field(index), wrongReflect.ValueOf(other)
\t\t\tif field.CanSet() && field.Kind() == wrong.Kind() {
\t\t\t\tfield.Set(wrong.Convert(field.Type()))
\t\t\t\tisChanged = true
\t\t\t}
\t\t}
\t}
\tif !isChanged {
\t\tpanic("no field can be made wrong")
\t}
}
"""
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "&&", "||", "!")


def emptied_body(types: Types, function: Node) -> Mutation:
    """Return zero values at once. The rest stays, and keeps its imports in use."""
    source, body = types.source, child(function, "body")
    returned = [] if result_names(source, function) else results(source, function)
    zeros = [_zero(types, written, body) for written in returned]
    edits = []
    if not all(zeros):
        named = ", ".join(f"_ {written.text}" for written in returned)
        edits.append(source.replace(child(function, "result"), f"({named})"))
        zeros = []
    leave = f"return {', '.join(zeros)}".rstrip()
    edits.append(source.insert(body.start_byte + 1, f" if true {{ {leave} }};"))
    action = f"the body of {code(types.declaration.dotted)} emptied"
    return Mutation(kind="term", form="body", node=function, action=action, new_text=leave, edits=tuple(edits))


def _zero(types: Types, written: Written, place: Node) -> str:
    """Return "" where a parameter hides a name that it takes."""
    if (kind := types.kind(written)) != "unknown":
        return _ZEROS.get(kind, "nil")
    spelling = types.spelling(written, place)
    return f"*new({spelling})" if spelling and not types.hides(place, "new") else ""


def returned_values(statement: Node) -> list[Node]:
    return parts(parts(statement)[0]) if parts(statement) else []


def wrong_results(types: Types, statement: Node) -> Iterator[Mutation]:
    if not (function := enclosing(statement, *FUNCTIONS)):
        return
    source = types.source
    declared, values = results(source, function), returned_values(statement)
    if len(values) == len(declared):
        for value, written in zip(values, declared, strict=True):
            yield from _replaced(types, value, written, f"the result {code(source.text(value))}")
    elif values:
        yield from _wrong_among_several(types, values[0], declared)
    elif "_" not in (names := result_names(source, function)):
        for index, written in enumerate(declared):
            if wrong := _wrong(types, names[index], written, statement):
                text = "return " + ", ".join([*names[:index], wrong, *names[index + 1 :]])
                yield _mutation(types, statement, text, f"the result {code(names[index])}")


def _wrong_among_several(types: Types, call: Node, declared: Sequence[Written]) -> Iterator[Mutation]:
    """Alter one result of `return f(x)` at a time."""
    spellings = [types.spelling(written, call) or "" for written in declared]
    if not all(spellings):
        return
    names = [f"result{number}" for number in range(1, len(declared) + 1)]
    parameters = ", ".join(f"{name} {spelling}" for name, spelling in zip(names, spellings, strict=True))
    original = types.source.text(call)
    for index, written in enumerate(declared):
        if wrong := _wrong(types, names[index], written, call):
            altered = ", ".join([*names[:index], wrong, *names[index + 1 :]])
            text = f"func({parameters}) ({', '.join(spellings)}) {{ return {altered} }}({original})"
            yield _mutation(types, call, text, f"result {index + 1} of {code(original)}")


def wrong_stores(types: Types, node: Node) -> Iterator[Mutation]:
    """Alter what an assignment puts in a field or an element, or what a literal gives to a key."""
    source = types.source
    if node.type == "assignment_statement" and operator(node) == "=":
        targets, values = parts(child(node, "left")), parts(child(node, "right"))
        for target, value in zip(targets, values, strict=True) if len(targets) == len(values) else ():
            if target.type in ("selector_expression", "index_expression"):
                yield from _replaced(types, value, types.of(target), f"the value of {code(source.text(target))}")
    elif node.type == "keyed_element" and node.parent and node.parent.parent:
        key, value = unwrap(parts(node)[0]), unwrap(parts(node)[-1])
        owner = types.of(node.parent.parent) if node.parent.parent.type == "composite_literal" else None
        member = owner and types.field(owner, source.text(key)) if is_field_name(key) else None
        if value.type != "literal_value":
            written = member or (owner and types.element(owner))
            yield from _replaced(types, value, written, f"the value of {code(source.text(key))}")


def _replaced(types: Types, value: Node, declared: Written | None, subject: str) -> Iterator[Mutation]:
    """Where the declared type is unknown or an interface, the value's own may do."""
    text = types.source.text(value)
    wrong = declared and _wrong(types, text, declared, value)
    if not wrong and (own := types.of(value)):
        wrong = _wrong(types, text, own, value)
    if wrong := wrong or _wrong_by_its_look(value, text):
        yield _mutation(types, value, wrong, subject)


def _wrong_by_its_look(value: Node, text: str) -> str | None:
    if value.type in ("int_literal", "float_literal"):
        other = "0" if text.strip("0.") else "1"
        return other if value.type == "int_literal" else f"{other}.0"
    if value.type in STRINGS:
        return f'{text} + "?"'
    return f"!({text})" if value.type in ("true", "false") or operator(value) in _COMPARISONS else None


def _wrong(types: Types, text: str, written: Written, place: Node) -> str | None:
    """Return an expression that differs from this one whatever its value, and that a check can still look into."""
    kind = types.kind(written)
    if kind == "bool":
        return f"!({text})"
    if kind == "string":
        return f'({text}) + "?"'
    spelling = types.spelling(written, place)
    if not spelling or types.hides(place, *_BUILT_INS):
        return None
    if kind == "error":
        steps = f'if given != nil {{ return nil }}; return {_ERRORS}.New("wrong")'
    elif kind == "number":
        steps = "return given + 1"  # in a function, as a constant could overflow
    elif kind == "slice":
        steps = f"return append(make({spelling}, 1), given...)"
    elif kind == "map":
        steps = _wrong_map(types, written, spelling, place)
    elif kind == "pointer" and _is_new_zero(text):
        steps = f"{helper_name(types.source, 'fillIn')}(given); return given"
    elif kind == "pointer" and spelling.startswith("*"):
        steps = f"return new({spelling[1:]})"
    else:
        return None
    return f"func(given {spelling}) {spelling} {{ {steps} }}({text})" if steps else None


def _wrong_map(types: Types, written: Written, spelling: str, place: Node) -> str:
    key, value = (_zero(types, types.underlying(written).part(field), place) for field in ("key", "value"))
    if not key or not value:
        return ""
    return f"if len(given) > 0 {{ return {spelling}{{}} }}; return {spelling}{{{key}: {value}}}"


def _is_new_zero(text: str) -> bool:
    return bool(re.fullmatch(r"new\([\w.]+\)", text)) or (text.startswith("&") and bool(ZERO.fullmatch(text[1:])))


def _mutation(types: Types, node: Node, text: str, subject: str) -> Mutation:
    edits: tuple[Edit, ...] = (types.source.replace(node, text),)
    if f"{_ERRORS}." in text:
        edits = (add_import(types.source, f'{_ERRORS} "errors"'), *edits)
    if (fill := helper_name(types.source, "fillIn")) in text:
        helper = types.source.insert(len(types.source.data), _FILL.replace("NAME", fill))
        edits = (add_import(types.source, 'wrongReflect "reflect"'), *edits, helper)
    return Mutation(
        kind="operator", form="value", node=node, action=f"{subject} made wrong", new_text=text, edits=edits
    )
