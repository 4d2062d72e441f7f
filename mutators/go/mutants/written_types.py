"""The types of expressions, as far as the declarations in their own package spell them out."""

import re
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, child, contains, declared_names, identifiers, operator, unwrap
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, find, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.model import Sources

Kind = Literal["number", "string", "bool", "error", "slice", "map", "pointer", "other nilable", "unknown"]

_NUMBER = re.compile(r"u?int(8|16|32|64)?|uintptr|float(32|64)|byte|rune|time\.Duration")
_KINDS: dict[str, Kind] = {
    "slice_type": "slice",
    "map_type": "map",
    "pointer_type": "pointer",
    "function_type": "other nilable",
    "channel_type": "other nilable",
    "interface_type": "other nilable",
}
_PREDECLARED: dict[str, Kind] = {"string": "string", "bool": "bool", "error": "error", "any": "other nilable"}
_MOST_STEPS = 8  # through names for types


@dataclass(frozen=True)
class Written:
    """A type as some file of the package writes it."""

    source: Source
    node: Node
    is_address: bool = False  # the type is a pointer to this one, as for `&T{}`

    @property
    def text(self) -> str:
        text = self.source.text(self.node)
        return f"*{text}" if self.is_address else text

    def part(self, field: str) -> "Written":
        return Written(self.source, child(self.node, field))

    @property
    def target(self) -> "Written":
        """Return the type that a pointer points to, or any other type itself."""
        is_written_so = self.node.type == "pointer_type" and not self.is_address
        return Written(self.source, parts(self.node)[0] if is_written_so else self.node)


class Packages:
    """Reads each folder of the head once."""

    def __init__(self, sources: Sources) -> None:
        self.at = cache(partial(PackageUnderTest, sources))


class Types:
    """Answers for the expressions of one declaration. None means that syntax does not tell."""

    def __init__(self, declaration: Declaration, packages: Packages) -> None:
        self.declaration, self.source = declaration, declaration.source
        self.package = packages.at(declaration.folder)

    def declared(self, name: str, receiver: str | None = None) -> Declaration | None:
        """Return the package's only declaration of a name outside its tests."""
        found = [
            declaration
            for declaration in self.package.declared(name)
            if declaration.receiver == receiver and not declaration.source.path.endswith("_test.go")
        ]
        return found[0] if len(found) == 1 else None

    def kind(self, written: Written) -> Kind:
        if written.is_address:
            return "pointer"
        underlying = self.underlying(written)
        if _NUMBER.fullmatch(underlying.text):
            return "number"
        if underlying.text == "error" and written.text != "error":
            return "other nilable"
        return _KINDS.get(underlying.node.type) or _PREDECLARED.get(underlying.text, "unknown")

    def underlying(self, written: Written) -> Written:
        for _ in range(_MOST_STEPS):
            is_local = written.source is self.source and self.declaration.scopes.binding(written.node)
            named = written.node.type == "type_identifier" and not is_local and self.declared(written.text)
            if not named or named.keyword != "type" or self._is_type_parameter(written):
                break
            written = Written(named.source, child(named.node, "type"))
        return written

    def spelling(self, written: Written, place: Node) -> str | None:
        """Return the type's text if it means the same at this place."""
        is_elsewhere = written.source.path != self.source.path
        if is_elsewhere and any(find(written.node, "qualified_type")):
            imported = {(spec.name, spec.path) for spec in self.source.imports}
            qualifiers = {written.source.text(name) for name in find(written.node, "package_identifier")}
            known = {spec.name for spec in written.source.imports if (spec.name, spec.path) in imported}
            if qualifiers - known:
                return None
        names = identifiers(written.source, written.node)
        is_own = written.source is self.source and contains(self.declaration.node, written.node)
        if self.hides(place, *names) or "\n" in written.text or (not is_own and self._is_type_parameter(written)):
            return None
        return written.text

    def hides(self, place: Node, *names: str) -> bool:
        """Whether a variable has one of these names here, as in `func parse(url string) *url.URL`."""
        return any(
            binding.name in names
            and binding.declaration.type != "type_parameter_declaration"
            and contains(binding.scope, place)
            and binding.visible_from <= place.start_byte
            for binding in self.declaration.scopes.bindings
        )

    def of(self, expression: Node) -> Written | None:
        node = unwrap(expression)
        if node.type == "identifier":
            binding = self.declaration.scopes.binding(node)
            return self._of_variable(binding) if binding else self._of_global(self.source.text(node))
        if node.type in ("composite_literal", "type_conversion_expression", "type_assertion_expression"):
            is_plain = child(node, "type").type != "implicit_length_array_type"
            return Written(self.source, child(node, "type")) if is_plain else None
        if node.type == "call_expression":
            return self._of_call(node)
        operand = node.child_by_field_name("operand")
        if not operand or not (whole := self.of(operand)):
            return None
        if node.type == "selector_expression":
            return self.field(whole, self.source.field(node, "field"))
        if node.type == "index_expression":
            return self.element(whole)
        return Written(whole.source, whole.node, True) if operator(node) == "&" and not whole.is_address else None

    def field(self, owner: Written, name: str) -> Written | None:
        struct = self.underlying(owner.target)
        for member in parts(parts(struct.node)[0]) if struct.node.type == "struct_type" else ():
            if name in map(struct.source.text, declared_names(member)):
                return Written(struct.source, child(member, "type"))
        return None

    def element(self, collection: Written) -> Written | None:
        underlying = self.underlying(collection)
        field = {"map_type": "value", "slice_type": "element", "array_type": "element"}.get(underlying.node.type)
        return underlying.part(field) if field and not collection.is_address else None

    def _of_variable(self, binding: Binding) -> Written | None:
        declaration = binding.declaration
        if declaration.type in ("parameter_declaration", "var_spec") and declaration.child_by_field_name("type"):
            return Written(self.source, child(declaration, "type"))
        if declaration.type == "short_var_declaration":
            names, values = parts(child(declaration, "left")), parts(child(declaration, "right"))
            if len(names) == len(values):
                return self.of(values[names.index(binding.node)])
        return None

    def _of_global(self, name: str) -> Written | None:
        variable = self.declared(name)
        if not variable or variable.keyword != "var":
            return None
        values = [value for value in parts(variable.node.child_by_field_name("value")) if len(variable.names) == 1]
        owners = [variable.node, *(value for value in values if value.type == "composite_literal")]
        for owner in owners:
            if written := owner.child_by_field_name("type"):
                return Written(variable.source, written)
        return None

    def _of_call(self, call: Node) -> Written | None:
        function, given = child(call, "function"), arguments(call)
        if function.type != "identifier" or self.declaration.scopes.binding(function):
            return None
        name = self.source.text(function)
        if declared := self.declared(name):
            is_plain = declared.is_function and not declared.node.child_by_field_name("type_parameters")
            found = results(declared.source, declared.node) if is_plain else []
            return found[0] if len(found) == 1 else None
        if name == "make" and given:
            return Written(self.source, given[0])
        return self.of(given[0]) if name == "append" and given else None

    def _is_type_parameter(self, written: Written) -> bool:
        """Whether the type mentions a parameter of the generic declaration in which it is written."""
        top = written.source.root.first_named_child_for_byte(written.node.start_byte) or written.node
        declared = [name for entry in find(top, "type_parameter_declaration") for name in declared_names(entry)]
        if receiver := top.child_by_field_name("receiver"):
            declared += find(receiver, "type_arguments")
            declared += [name for entry in parts(written.source.type_parameters(top)) for name in declared_names(entry)]
        return bool(identifiers(written.source, *declared) & identifiers(written.source, written.node))


def results(source: Source, function: Node) -> list[Written]:
    """Return one type for every result of a function."""
    listed = function.child_by_field_name("result")
    if not listed:
        return []
    if listed.type != "parameter_list":
        return [Written(source, listed)]
    found = []
    for entry in parts(listed):
        found += [Written(source, child(entry, "type"))] * max(len(declared_names(entry)), 1)
    return found


def result_names(source: Source, function: Node) -> list[str]:
    listed = function.child_by_field_name("result")
    entries = parts(listed) if listed and listed.type == "parameter_list" else []
    return [source.text(name) for entry in entries for name in declared_names(entry)]
