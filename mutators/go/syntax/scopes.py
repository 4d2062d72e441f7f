"""Which declaration each local name refers to."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from mutators.go.syntax.nodes import (
    CASES,
    COMPOUND,
    FUNCTIONS,
    contains,
    declared_names,
    enclosing,
    is_field_name,
    opening,
    operator,
)
from mutators.go.syntax.source import Source, parts, walk

_PARAMETERS = ("parameter_declaration", "variadic_parameter_declaration", "type_parameter_declaration")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")


@dataclass(eq=False)
class Binding:
    """A local name: a variable, a parameter, or a constant or type that is declared in a function."""

    name: str
    node: Node  # the name where it is declared
    declaration: Node
    scope: Node
    visible_from: int
    uses: list[Node] = field(default_factory=list)

    @property
    def is_parameter(self) -> bool:
        return self.declaration.type in _PARAMETERS

    @property
    def must_be_read(self) -> bool:
        """Whether the compiler reports "declared and not used" if nothing reads it."""
        return self.declaration.type not in (*_PARAMETERS, "const_spec", "type_spec", "type_alias")

    @property
    def reads(self) -> list[Node]:
        return [use for use in self.uses if not is_assigned(use)]


class Scopes:
    """The local names of one top-level declaration."""

    def __init__(self, source: Source, root: Node) -> None:
        self.free: list[Node] = []  # names of the package, of imports and of the language
        self._binding_at: dict[int, Binding] = {}
        by_name: dict[str, list[Binding]] = {}
        for node in walk(root):
            for name, scope, visible_from in _declared(node):
                text = source.text(name)
                binding = next((earlier for earlier in by_name.get(text, ()) if earlier.scope == scope), None)
                if binding:  # `:=` assigns to a name that its scope already has
                    binding.uses.append(name)
                else:
                    binding = Binding(text, name, node, scope, visible_from)
                    by_name.setdefault(text, []).append(binding)
                self._binding_at[name.start_byte] = binding
            if node.type in ("identifier", "type_identifier", "package_identifier"):
                self._resolve(node, by_name.get(source.text(node), []))
        if root.type == "method_declaration" and (generics := source.type_parameters(root)):
            self.free += Scopes(source, generics).free
        by_name.pop("_", None)
        self.bindings = [binding for namesakes in by_name.values() for binding in namesakes]

    def binding(self, name: Node) -> Binding | None:
        """Return the local that an identifier declares or refers to, or None for any other node."""
        return self._binding_at.get(name.start_byte) if not name.child_count else None

    def _resolve(self, name: Node, candidates: list[Binding]) -> None:
        if name.start_byte in self._binding_at:
            return
        visible = [
            binding
            for binding in candidates
            if contains(binding.scope, name) and binding.visible_from <= name.start_byte
        ]
        if not visible:
            self.free.append(name)
        elif not is_field_name(name):
            innermost = max(visible, key=lambda binding: binding.scope.start_byte)
            innermost.uses.append(name)
            self._binding_at[name.start_byte] = innermost


def scope_of(node: Node) -> Node | None:
    """Return the innermost scope around a node. A function's parameters and its outermost block are one scope."""
    scope = enclosing(node, "block", *CASES, *COMPOUND, *FUNCTIONS)
    if scope and scope.type == "block" and scope.parent and scope.parent.type in FUNCTIONS:
        return scope.parent
    return scope


def is_assigned(name: Node) -> bool:
    """Whether a name stands alone on the left of `=` or `:=`."""
    left = name.parent
    statement = left.parent if left and left.type == "expression_list" else None
    return bool(statement and statement.child_by_field_name("left") == left and operator(statement) in ("", "="))


def _declared(node: Node) -> Iterator[tuple[Node, Node, int]]:
    """Yield the names that a node declares, with their scope and the offset from which they can be used."""
    scope, visible_from = None, node.end_byte
    if node.type in _PARAMETERS:
        names = node.children_by_field_name("name")
        owner = node.parent.parent if node.parent else None
        scope = owner if owner and owner.type in FUNCTIONS else node
    elif node.type in _SPECS:
        names = declared_names(node)
    elif node.type in ("short_var_declaration", "range_clause", "receive_statement"):
        names = parts(node.child_by_field_name("left")) if any(token.type == ":=" for token in node.children) else []
    elif node.type == "type_switch_statement":
        names, scope = parts(node.child_by_field_name("alias")), node
        visible_from = (opening(node) or node).start_byte
    else:
        return
    if scope := scope or scope_of(node):
        yield from ((name, scope, visible_from) for name in names)
