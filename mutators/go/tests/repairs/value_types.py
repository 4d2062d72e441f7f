"""Guessing a value's type from how the test makes it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments, child, operator
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow
from mutators.go.tests.values import struct_fields

_SCALARS = ("string", "bool", "int", "uint", "float", "byte", "rune", "error", "complex", "uintptr")


@dataclass(frozen=True)
class ValueType:
    """As much of a Go type as it takes to copy a value of it."""

    form: Literal["pointer", "map", "slice", "struct", "scalar", "unknown"]
    spelling: str = ""  # the type as the test can write it, where known
    has_deep_copy: bool = False
    collections: dict[str, "ValueType"] = field(default_factory=dict)  # the maps and slices among a struct's fields


UNKNOWN = ValueType("unknown")
UNCOPIED = ValueType("scalar")  # what no call can write to, or no test would take a snapshot of


def type_of(flow: Flow, subject: Node, binding: Binding) -> ValueType:
    source = flow.source
    if subject.type == "selector_expression":
        declared = flow.row_fields(binding).get(source.field(subject, "field"))
        return _of_written_type(*declared, flow.package) if declared else UNKNOWN
    if written := binding.declaration.child_by_field_name("type"):
        return _of_written_type(source, written, flow.package)
    if flow.table(binding):
        table = flow.table_literal(binding)
        return _of_written_type(table.source, table.row_type, flow.package) if table.row_type else UNCOPIED
    if binding.declaration.type == "range_clause":
        return UNCOPIED
    return _of_value(flow, subject)


def _of_value(flow: Flow, node: Node) -> ValueType:
    value = flow.origin(node)
    for subject, binding in flow.subjects(value):
        if subject == value != node:  # a field of a table, or a variable that only has a type
            return type_of(flow, subject, binding)
    if value.type in ("composite_literal", "type_conversion_expression"):
        return _of_written_type(flow.source, child(value, "type"), flow.package)
    if value.type == "unary_expression" and operator(value) in ("&", "*"):
        inner = _of_value(flow, child(value, "operand"))
        return replace(inner, form="pointer" if operator(value) == "&" else "struct")
    if value.type == "slice_expression":
        return ValueType("slice")
    if (
        value.type.endswith("_literal")
        or value.type in ("true", "false", "binary_expression")
        or operator(value) == "!"
    ):
        return UNCOPIED
    return _of_result(flow, value) if value.type == "call_expression" else UNKNOWN


def _of_result(flow: Flow, call: Node) -> ValueType:
    name, given = flow.source.field(call, "function"), arguments(call)
    if given and given[0].type == "func_literal":
        return UNCOPIED
    if name in ("make", "new") and given:
        made = _of_written_type(flow.source, given[0], flow.package)
        return made if name == "make" else replace(made, form="pointer")
    if name.rstrip("0123456789") in (*_SCALARS, "len") or name.startswith(("errors.", "fmt.", "context.", "time.")):
        return UNCOPIED
    for function in flow.package.declared(name):
        result = function.node.child_by_field_name("result")
        if function.is_function and not function.receiver and result and result.type != "parameter_list":
            return _of_written_type(function.source, result, flow.package)
    return UNKNOWN


def _of_written_type(source: Source, node: Node, package: PackageUnderTest, depth: int = 0) -> ValueType:
    text = source.text(node)
    if node.type in ("map_type", "slice_type"):
        return ValueType("map" if node.type == "map_type" else "slice", text)
    if node.type == "pointer_type":
        return replace(_of_written_type(source, parts(node)[0], package, depth), form="pointer", spelling=text)
    if node.type == "struct_type":
        return _of_struct(source, node, package, depth)
    if node.type == "qualified_type":
        return _of_imported(source, node, package, depth)
    if text.rstrip("0123456789") in _SCALARS or node.type in ("function_type", "channel_type"):
        return UNCOPIED
    return _of_named(text, package, depth) if node.type == "type_identifier" else UNKNOWN


def _of_struct(source: Source, struct: Node, package: PackageUnderTest, depth: int) -> ValueType:
    collections = {}
    if depth < 3:  # a struct may refer to itself
        for name, (_, written) in struct_fields(source, struct).items():
            field_type = _of_written_type(source, written, package, depth + 1)
            if field_type.form in ("map", "slice"):
                collections[name] = field_type
    return ValueType("struct", collections=collections)


def _of_named(name: str, package: PackageUnderTest, depth: int) -> ValueType:
    declared = next((spec for spec in package.declared(name) if spec.keyword == "type"), None)
    if not declared or depth > MOST_STEPS:
        return UNKNOWN
    is_alias = declared.node.type == "type_alias"
    underlying = _of_written_type(declared.source, child(declared.node, "type"), package, depth + 1)
    has_deep_copy = any(method.receiver == name for method in package.declared("DeepCopy"))
    return replace(underlying, spelling=name, has_deep_copy=has_deep_copy or (is_alias and underlying.has_deep_copy))


def _of_imported(source: Source, node: Node, package: PackageUnderTest, depth: int) -> ValueType:
    path = next((imported.path for imported in source.imports if imported.name == source.field(node, "package")), "")
    name = source.field(node, "name")
    if path and (other := package.imported(path)):
        named = _of_named(name, other, depth)
        exported = {
            name: replace(member, spelling="") for name, member in named.collections.items() if name[0].isupper()
        }
        return replace(named, spelling=source.text(node), collections=exported)
    if f"{path}.{name}" in ("net/http.Header", "net/url.Values"):
        return ValueType("map", source.text(node))
    # Kubernetes API types, wherever they are defined, have generated DeepCopy methods.
    is_api = any(part in ("api", "apis") for part in path.split("/")) and ("k8s.io" in path or "/v" in path)
    return ValueType("unknown", source.text(node), has_deep_copy=is_api)
