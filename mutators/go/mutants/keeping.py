"""What keeps a mutant compiling: Go refuses an unused variable or import, and a name that is declared twice."""

import zlib

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import is_qualifier
from mutators.go.syntax.nodes import contains
from mutators.go.syntax.source import Source, find


def names_to_keep(declaration: Declaration, *nodes: Node) -> set[str]:
    """Return the variables and imports in some code, which the compiler wants to stay in use."""
    found = set()
    for node in nodes:
        for name in find(node, "identifier", "package_identifier"):
            binding = declaration.scopes.binding(name)
            must_stay = binding.must_be_read if binding else is_qualifier(name)
            if must_stay:
                found.add(declaration.source.text(name))
    return found


def uses_header_variable(declaration: Declaration, expression: Node, statement: Node) -> bool:
    """Whether an expression uses a variable that its own statement declares, and so cannot move before that."""
    for name in find(expression, "identifier"):
        binding = declaration.scopes.binding(name)
        if binding and contains(statement, binding.node) and not contains(expression, binding.node):
            return True
    return False


def helper_name(source: Source, stem: str) -> str:
    """Name a function that a mutant adds to a file, so that another file of the package can get it too."""
    return f"{stem}{zlib.crc32(source.path.encode(errors='surrogateescape'))}"
