"""What the new code of a site has gained over its old code: one decision, more branches, a call into the project."""

from collections.abc import Callable, Iterable, Sequence

from tree_sitter import Node

from mutators.go.decisions import CHAINS, OldLogic, Side, deciding, entered, having, is_branching, operands
from mutators.go.diff.differences import Difference
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.imports import module_setting
from mutators.go.syntax.nodes import CASES, Shape, child, operator, shape, unwrap
from mutators.go.syntax.source import Source, find, statements, walk
from mutators.model import Sources

Lookup = Callable[[str, str], Sequence[Declaration]]  # from a folder and a name to its declarations at head


def old_logic(sites: Iterable[Difference]) -> dict[Declaration | None, OldLogic]:
    """Return what the old code of these sites decided, for each declaration at head."""
    old: dict[Declaration | None, list[tuple[Source, Node]]] = {}
    for site in sites:
        old.setdefault(site.after, []).extend((site.base, node) for node in site.old)
    return {declaration: OldLogic(nodes) for declaration, nodes in old.items()}


def added_side(site: Difference) -> Side | None:
    """Return the side that the revert takes away, if the new code is the old code and one more decision."""
    if len(site.new) != 1 or site.new[0].has_error:
        return None
    new, old = unwrap(site.new[0]), _code(site.base, site.old)
    if new.type == "if_statement":
        otherwise = new.child_by_field_name("alternative")
        if old == _code(site.source, [otherwise] if otherwise else []):
            return entered(new)
        if not old or new.child_by_field_name("initializer") or old != _code(site.source, [child(new, "consequence")]):
            return None
        return having(site.source, child(new, "condition"), False)
    if not site.old:
        is_else = new.parent is not None and new == new.parent.child_by_field_name("alternative")
        return entered(new) if is_else or new.type in CASES else None
    return _added_operand(site, new) if operator(new) in CHAINS and len(site.old) == 1 else None


def _added_operand(site: Difference, chain: Node) -> Side | None:
    old = unwrap(site.old[0])
    before = _code(site.base, operands(old) if operator(old) == operator(chain) else [old])
    after = operands(chain)
    for operand in after:
        if _code(site.source, [other for other in after if other != operand]) == before:
            return deciding(site.source, operand)
    return None


def _code(source: Source, nodes: Sequence[Node]) -> list[Shape]:
    """Return the shapes of statements or operands, without a block or parentheses around them."""
    inside = statements(nodes[0]) if len(nodes) == 1 and nodes[0].type == "block" else nodes
    return [shape(source, unwrap(node)) for node in inside]


def branches_gained(site: Difference) -> int:
    old, new = ([node for root in side for node in walk(root) if is_branching(node)] for side in (site.old, site.new))
    return len(new) - len(old)


def adds_own_call(site: Difference, declared: Lookup, sources: Sources) -> bool:
    old = {shape(site.base, function) for function in _called(site.old)}
    added = [function for function in _called(site.new) if shape(site.source, function) not in old]
    return any(site.after and _is_own(site.after, function, declared, sources) for function in added)


def _called(nodes: Sequence[Node]) -> list[Node]:
    return [child(call, "function") for node in nodes for call in find(node, "call_expression")]


def _is_own(caller: Declaration, function: Node, declared: Lookup, sources: Sources) -> bool:
    """Whether the package declares the function or a method of its name, or takes it from its own module."""
    source = caller.source
    if function.type == "identifier":
        found = [] if caller.scopes.binding(function) else declared(caller.folder, source.text(function))
        return any(declaration.is_function and not declaration.receiver for declaration in found)
    if function.type != "selector_expression":
        return False
    owner = child(function, "operand")
    for imported in source.imports:
        if imported.name == source.text(owner) and not caller.scopes.binding(owner):
            return f"{imported.path}/".startswith(f"{module_setting(sources.head, sources.project, 'module')}/")
    return any(declaration.receiver for declaration in declared(caller.folder, source.field(function, "field")))
