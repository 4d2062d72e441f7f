"""Guessing a value's type from how the test makes it."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments, child, operator
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, parts
from mutators.go.tests.package import Package
from mutators.go.tests.repairs.flow import MOST_STEPS, Flow, struct_fields

_SCALARS = ("string", "bool", "int", "uint", "float", "byte", "rune", "error", "complex", "uintptr")


@dataclass(frozen=True)
class Kind:
    form: Literal["pointer", "map", "slice", "struct", "scalar", "unknown"]
    spelling: str = ""  # the type as the test can write it, where known
    has_deep_copy: bool = False
    collections: dict[str, "Kind"] = field(default_factory=dict)  # the maps and slices among a struct's fields


UNKNOWN = Kind("unknown")
UNCOPIED = Kind("scalar")  # what no call can write to, or no test would take a snapshot of


def kind_of(flow: Flow, subject: Node, binding: Binding) -> Kind:
    source = flow.source
    if subject.type == "selector_expression":
        declared = flow.row_fields(binding).get(source.field(subject, "field"))
        return of_type(*declared, flow.package) if declared else UNKNOWN
    if written := binding.declaration.child_by_field_name("type"):
        return of_type(source, written, flow.package)
    if flow.table(binding):
        table, row, _ = flow.rows(binding)
        return of_type(table, row, flow.package) if row else UNCOPIED
    if binding.declaration.type == "range_clause":
        return UNCOPIED
    return _of_value(flow, subject)


def _of_value(flow: Flow, node: Node) -> Kind:
    source, value = flow.source, flow.origin(node)
    for subject, binding in flow.subjects(value):
        if subject == value != node:  # a field of a table, or a variable that only has a type
            return kind_of(flow, subject, binding)
    if value.type in ("composite_literal", "type_conversion_expression"):
        return of_type(source, child(value, "type"), flow.package)
    if value.type == "unary_expression" and operator(value) in ("&", "*"):
        inner = _of_value(flow, child(value, "operand"))
        return replace(inner, form="pointer" if operator(value) == "&" else "struct")
    if value.type == "slice_expression":
        return Kind("slice")
    if (
        value.type.endswith("_literal")
        or value.type in ("true", "false", "binary_expression")
        or operator(value) == "!"
    ):
        return UNCOPIED
    if value.type != "call_expression":
        return UNKNOWN
    name = source.field(value, "function")
    if any(each.type == "func_literal" for each in arguments(value)[:1]):
        return UNCOPIED
    if name in ("make", "new") and arguments(value):
        made = of_type(source, arguments(value)[0], flow.package)
        return made if name == "make" else replace(made, form="pointer")
    if name.rstrip("0123456789") in (*_SCALARS, "len") or name.startswith(("errors.", "fmt.", "context.", "time.")):
        return UNCOPIED
    for function in (each for each in flow.package.declared(name) if each.is_function and not each.receiver):
        result = function.node.child_by_field_name("result")
        if result and result.type != "parameter_list":
            return of_type(function.source, result, flow.package)
    return UNKNOWN


def of_type(source: Source, node: Node, package: Package, depth: int = 0) -> Kind:
    text = source.text(node)
    if node.type in ("map_type", "slice_type"):
        return Kind("map" if node.type == "map_type" else "slice", text)
    if node.type == "pointer_type":
        return replace(of_type(source, parts(node)[0], package, depth), form="pointer", spelling=text)
    if node.type == "struct_type":
        fields = {
            name: of_type(*each, package, depth + 1) for name, each in struct_fields(source, node).items() if depth < 3
        }
        return Kind(
            "struct", collections={name: each for name, each in fields.items() if each.form in ("map", "slice")}
        )
    if node.type == "qualified_type":
        return _of_imported(source, node, package, depth)
    if text.rstrip("0123456789") in _SCALARS or node.type in ("function_type", "channel_type"):
        return UNCOPIED
    return _of_named(text, package, depth) if node.type == "type_identifier" else UNKNOWN


def _of_named(name: str, package: Package, depth: int) -> Kind:
    declared = next((each for each in package.declared(name) if each.keyword == "type"), None)
    if not declared or depth > MOST_STEPS:
        return UNKNOWN
    is_alias = declared.node.type == "type_alias"
    kind = of_type(declared.source, child(declared.node, "type"), package, depth + 1)
    has_deep_copy = any(each.receiver == name for each in package.declared("DeepCopy"))
    return replace(kind, spelling=name, has_deep_copy=has_deep_copy or (is_alias and kind.has_deep_copy))


def _of_imported(source: Source, node: Node, package: Package, depth: int) -> Kind:
    path = next((each.path for each in source.imports if each.name == source.field(node, "package")), "")
    name = source.field(node, "name")
    if path and (other := package.imported(path)):
        kind = _of_named(name, other, depth)
        exported = {name: replace(each, spelling="") for name, each in kind.collections.items() if name[0].isupper()}
        return replace(kind, spelling=source.text(node), collections=exported)
    if f"{path}.{name}" in ("net/http.Header", "net/url.Values"):
        return Kind("map", source.text(node))
    # Kubernetes API types, wherever they are defined, have generated DeepCopy methods.
    is_api = any(part in ("api", "apis") for part in path.split("/")) and ("k8s.io" in path or "/v" in path)
    return Kind("unknown", source.text(node), has_deep_copy=is_api)
