"""The places in a seed that a variation can change while the test binary runs.

A slot is an expression whose value passes through the guest's table. Within a composite literal, a place is the slot
and the steps that lead there, which the guest follows by reflection: so no place needs to know its own type.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import arguments, callee, child, declared_names, enclosing, operator, shape, unwrap
from mutators.go.syntax.source import Source, find, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.values import struct_fields
from mutators.go.tests.variations.constants import Scalar, constant_named, literal_value
from mutators.go.tests.variations.seeds import SEE, Seed

Step = int | str | tuple[Scalar]  # a position, a field's name, or a map's key
Kind = Literal["string", "bool", "number", "list", "map", "struct", "other"]
PLAIN_COLLECTION = re.compile(r"(\[\]|map\[string\])(string|bool|u?int\d*|float\d+)")
_NUMBER = re.compile(r"u?int\d*|float\d+|byte|rune|time\.Duration")
_DEFAULT_TYPES = {str: "string", bool: "bool", int: "int", float: "float64"}
_MOST_STEPS = 6  # through names for types


@dataclass(frozen=True)
class GoType:
    """A type as some file of the module writes it."""

    package: PackageUnderTest
    source: Source
    node: Node

    @property
    def text(self) -> str:
        return self.source.text(self.node)

    @property
    def underlying(self) -> "GoType":
        """Follow names and pointers as far as the module's own source goes."""
        found = self
        for _ in range(_MOST_STEPS):
            found = found._definition() or found
        return found

    @property
    def kind(self) -> Kind:
        underlying = self.underlying
        if _NUMBER.fullmatch(underlying.text):
            return "number"
        kinds: dict[str, Kind] = {"slice_type": "list", "map_type": "map", "struct_type": "struct"}
        predeclared: dict[str, Kind] = {"string": "string", "bool": "bool"}
        return kinds.get(underlying.node.type) or predeclared.get(underlying.text, "other")

    @property
    def fields(self) -> dict[str, "GoType"]:
        own = self.underlying
        return {name: replace(own, node=node) for name, (_, node) in struct_fields(own.source, own.node).items()}

    def part(self, field: str) -> "GoType | None":
        own = self.underlying
        node = own.node.child_by_field_name(field)
        return replace(own, node=node) if node else None

    def _definition(self) -> "GoType | None":
        if self.node.type == "pointer_type":
            return replace(self, node=parts(self.node)[0])
        package: PackageUnderTest | None = self.package
        if self.node.type == "qualified_type":
            package = imported_package(self.package, self.source, self.source.field(self.node, "package"))
        elif self.node.type != "type_identifier":
            return None
        name = self.text.rpartition(".")[2]
        function = enclosing(self.node, "function_declaration", "method_declaration")
        for spec in find(function, "type_spec") if function else ():
            if self.source.field(spec, "name") == self.text:
                return replace(self, node=child(spec, "type"))
        for declared in package.declared(name) if package else ():
            if package and declared.keyword == "type":
                return GoType(package, declared.source, child(declared.node, "type"))
        return None


def imported_package(package: PackageUnderTest, source: Source, name: str) -> PackageUnderTest | None:
    paths = [imported.path for imported in source.imports if imported.name == name]
    return package.imported(paths[0]) if paths else None


@dataclass(frozen=True)
class Slot:
    form: Literal["scalar", "literal", "arguments", "variable", "end"]
    start: int
    end: int
    type: str  # as the test can write it; for a scalar it is a guess. For a variable, also at the end, its name.


@dataclass(frozen=True)
class Place:
    """A scalar, or a list, map or struct literal."""

    slot: int
    steps: tuple[Step, ...]
    node: Node
    context: str  # the same for places whose values fit one another: the name of a field or a parameter
    value: Scalar | None = None
    enum: str = ""  # the type of the named constant that stands here
    type: GoType | None = None  # of a literal
    elements: Sequence[Node] = ()


class Slots:
    def __init__(self, seed: Seed, package: PackageUnderTest) -> None:
        self.seed, self.source, self.package = seed, seed.function.source, package
        self.slots: list[Slot] = []
        self.places: list[Place] = []
        self._visit(child(seed.function.node, "body"))
        self._add_variables()

    @cached_property
    def table(self) -> Place | None:
        """This is the literal that holds the seed's one row."""
        table = self.seed.table
        written = shape(table.source, child(table.literal.node, "type")) if table else None
        for place in self.places:
            has_one_row = not place.steps and len(place.elements) == 1
            if has_one_row and place.type and shape(self.source, place.type.node) == written:
                return place
        return None

    def place_at(self, slot: int, steps: Sequence[Step]) -> Place | None:
        return next((place for place in self.places if (place.slot, place.steps) == (slot, tuple(steps))), None)

    def data(self, node: Node) -> Any:
        """Return a literal in the form that the guest builds values from, or None if more than literals are in it."""
        node = unwrap(node)
        body = child(node, "body") if node.type == "composite_literal" else node
        if body.type != "literal_value":
            return self._scalar(node)[0]
        pairs = []
        for index, element in enumerate(parts(body)):
            step, value = self.step(element, index), self.data(_value_of(element))
            if step is None or value is None:
                return None
            pairs.append([step, value])
        return pairs

    def _visit(self, node: Node) -> None:
        if node.type in ("const_declaration", "type_declaration") or node.type.endswith("_type"):
            return None
        if node.type == "index_expression":
            return self._visit(child(node, "operand"))
        literal = child(node, "operand") if node.type == "unary_expression" and operator(node) == "&" else node
        if literal.type == "composite_literal":
            written = GoType(self.package, self.source, child(literal, "type"))
            if written.node.type != "implicit_length_array_type":
                number = self._add(Slot("literal", *node.byte_range, ("" if literal == node else "*") + written.text))
                self._literal(number, (), child(literal, "body"), written, written.text)
            return None
        value, enum = self._scalar(node)
        if value is not None:
            default = "rune" if node.type == "rune_literal" else _DEFAULT_TYPES[type(value)]
            number = self._add(Slot("scalar", *node.byte_range, enum or default))
            return self.places.append(Place(number, (), node, self._context(node), value, enum))
        return self._call(node) if node.type == "call_expression" else self._visit_all(parts(node))

    def _visit_all(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self._visit(node)

    def _call(self, call: Node) -> None:
        name, given = callee(self.source, call), arguments(call)
        if name == SEE:
            return self._visit_all(given[1:])
        self._visit(child(call, "function"))
        fixed, element = self._variadic(name) or (len(given), "")
        rest = given[fixed:]
        if not element or len(given) < fixed or any(part.type == "variadic_argument" for part in rest):
            return self._visit_all(given)
        if not given or (len(given) == 1 and given[0].type == "call_expression"):  # it may give several values
            return self._visit_all(given)
        self._visit_all(given[:fixed])
        start = rest[0].start_byte if rest else given[-1].end_byte
        number = self._add(Slot("arguments", start, given[-1].end_byte, f"[]{element}"))
        self.places.append(Place(number, (), child(call, "arguments"), f"{name}...", elements=rest))
        for index, argument in enumerate(rest):
            self._element(number, (index,), argument, None, f"{name}...")
        return None

    def _function(self, name: str) -> Declaration | None:
        """Return the module's function or method that a dotted name may stand for, if there is only one."""
        owner, _, last = name.rpartition(".")
        is_imported = any(imported.name == owner for imported in self.source.imports)
        package = imported_package(self.package, self.source, owner) if is_imported else self.package
        is_method = bool(owner) and not is_imported
        found = [own for own in package.declared(last) if own.is_function] if package and last else []
        found = [own for own in found if bool(own.receiver) == is_method]
        return found[0] if len(found) == 1 else None

    def _variadic(self, name: str) -> tuple[int, str] | None:
        """Return the number of a function's fixed parameters, and the plain type of the rest."""
        if not (function := self._function(name)):
            return None
        source, entries = function.source, parts(child(function.node, "parameters"))
        if not entries or entries[-1].type != "variadic_parameter_declaration":
            return None
        element = source.field(entries[-1], "type")
        fixed = sum(max(len(declared_names(entry)), 1) for entry in entries[:-1])
        return (fixed, element) if element == "string" or _NUMBER.fullmatch(element) else None

    def _literal(self, slot: int, steps: tuple[Step, ...], body: Node, written: GoType | None, context: str) -> None:
        self.places.append(Place(slot, steps, body, context, type=written, elements=parts(body)))
        fields = written.fields if written else {}
        for index, element in enumerate(parts(body)):
            step, value = self.step(element, index), _value_of(element)
            name = list(fields)[step] if isinstance(step, int) and step < len(fields) else step
            inner = written and (fields.get(str(name)) or written.part("element") or written.part("value"))
            if step is None:
                self._visit(value)
            elif not self._is_unread(name, steps):
                self._element(slot, (*steps, step), value, inner, name if isinstance(name, str) else context)

    def _is_unread(self, name: Step | None, steps: tuple[Step, ...]) -> bool:
        """Whether this is a field of the table's row that only checks read, or that names the subtest."""
        table = self.seed.table
        if not table or table.calls or len(steps) != 1 or name not in table.columns:
            return False
        return not re.search(rf"\.{name}\b", self.source.text(self.seed.function.node))

    def _element(self, slot: int, steps: tuple[Step, ...], node: Node, written: GoType | None, context: str) -> None:
        value, enum = self._scalar(node)
        if value is not None:
            self.places.append(Place(slot, steps, node, context, value, enum))
        elif node.type == "literal_value":
            self._literal(slot, steps, node, written, context)
        elif node.type == "composite_literal":
            own = GoType(self.package, self.source, child(node, "type"))
            self._literal(slot, steps, child(node, "body"), own, context)
        else:
            self._visit(node)

    def step(self, element: Node, index: int) -> Step | None:
        if element.type != "keyed_element":
            return index
        key = unwrap(parts(element)[0])
        if key.type == "identifier":
            return self.source.text(key)
        value = literal_value(self.source, key)
        return None if value is None else (value,)

    def _scalar(self, node: Node) -> tuple[Scalar | None, str]:
        """Return the value of a literal or of one of the module's constants, and the type of such a constant."""
        text = self.source.text(node)
        if node.type not in ("identifier", "selector_expression") or not re.fullmatch(r"(\w+\.)?\w+", text):
            return literal_value(self.source, node), ""
        owner, dot, name = text.rpartition(".")
        package = imported_package(self.package, self.source, owner) if owner else self.package
        constant = package and not self.seed.function.scopes.binding(node) and constant_named(name, package)
        if not constant:
            return None, ""
        is_own_type = bool(package and package.declared(constant.type)) if constant.type else False
        return constant.value, f"{owner}{dot}{constant.type}" if is_own_type else ""

    def _context(self, node: Node) -> str:
        """Return the name of the parameter or variable that a scalar is given to, or else a callee and a position."""
        outer = node.parent.parent if node.parent else None
        if not outer or outer.type != "call_expression" or node not in arguments(outer):
            left = self.source.field(outer, "left") or self.source.field(outer, "name") if outer else ""
            return left.partition("[")[0].rpartition(".")[2]
        name, position = callee(self.source, outer), arguments(outer).index(node)
        function = self._function(name)
        entries = parts(child(function.node, "parameters")) if function else []
        names = [own for entry in entries for own in declared_names(entry)]
        return function.source.text(names[position]) if function and position < len(names) else f"{name}#{position}"

    def _add_variables(self) -> None:
        """Add the slots at which a method can be called on a variable: once it is made, and at the end."""
        for number, call in self.seed.observations.items():
            point, statement = self.seed.points[number], call.parent or call
            binding = self.seed.function.scopes.binding(arguments(call)[1])
            if not point.is_state or not binding:
                continue
            if binding.declaration.type == "short_var_declaration":
                self._add(Slot("variable", binding.declaration.end_byte, binding.declaration.end_byte, binding.name))
            self._add(Slot("end", statement.start_byte, statement.start_byte, binding.name))

    def _add(self, slot: Slot) -> int:
        self.slots.append(slot)
        return len(self.slots) - 1


def _value_of(element: Node) -> Node:
    return unwrap(parts(element)[-1] if element.type == "keyed_element" else element)
