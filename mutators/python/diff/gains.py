"""What the new code of a site has gained over its old code: one decision, more branches, a call into the project."""

from collections.abc import Iterator, Sequence

import libcst as cst

from mutators.model import Sources
from mutators.python.decisions import BRANCHING, OldLogic, Side, chain_of, deciding, entered, having
from mutators.python.diff.differences import Difference, by_scope
from mutators.python.syntax.files import FileVersion, module_path
from mutators.python.syntax.nodes import BLOCKS, COMPREHENSIONS, Node, fingerprint, operands, statements, walk
from mutators.python.syntax.queries import reference
from mutators.python.syntax.source import Source, Span

_CLAUSES = (cst.Else, cst.ExceptHandler, cst.ExceptStarHandler, cst.MatchCase)


def old_logic(sites: Sequence[Difference]) -> dict[Node, OldLogic]:
    """Return what the old code of these sites decided, for each scope at head."""
    return {
        scope: OldLogic(node for site in own for node in _both_sides(site)[0]) for scope, own in by_scope(sites).items()
    }


def added_side(site: Difference) -> Side | None:
    """Return the side that the revert takes away, if the new code is the old code and one more decision."""
    source, old = site.head.source, site.old
    if type(site.new_parent) is cst.MatchCase and site.new[1:] == (site.new_parent.guard,):
        return having(source, site.new[1], False) if _same(old, site.new[:1]) else None
    if len(site.new) != 1:
        return None
    new = site.new[0]
    if not old:
        return _side_of_addition(source, new, site.new_parent)
    if isinstance(new, cst.If | cst.Try):
        return _side_around_statements(source, old, new)
    return _side_around_expression(source, old[0], new) if len(old) == 1 else None


def _side_of_addition(source: Source, new: Node, parent: Node) -> Side | None:
    if type(new) is cst.If:
        is_a_whole_statement = type(parent) in BLOCKS
        return None if is_a_whole_statement and new.orelse else entered(source, new)
    if type(parent) is cst.BooleanOperation:
        return deciding(source, new, chain_of(source, parent))
    return entered(source, new) if type(new) in _CLAUSES else None


def _side_around_statements(source: Source, old: Sequence[Node], new: cst.If | cst.Try) -> Side | None:
    holds_the_old = _same(old, statements(new.body))
    if isinstance(new, cst.Try):
        only_handles = len(new.handlers) == 1 and not new.orelse and not new.finalbody
        return entered(source, new.handlers[0]) if holds_the_old and only_handles else None
    if holds_the_old:
        return having(source, new.test, False)
    otherwise = statements(new.orelse.body) if type(new.orelse) is cst.Else else [new.orelse or new]
    return entered(source, new) if _same(old, otherwise) else None


def _side_around_expression(source: Source, old: Node, new: Node) -> Side | None:
    if type(new) is cst.BooleanOperation:
        added = [operand for operand in operands(new) if not _same([old], [operand])]
        return deciding(source, added[0], chain_of(source, new)) if len(added) == 1 else None
    if type(new) is cst.IfExp and (_same([old], [new.body]) or _same([old], [new.orelse])):
        return having(source, new.test, _same([old], [new.orelse]))
    for part in walk(new) if type(new) in COMPREHENSIONS else ():
        if type(part) is cst.CompIf and isinstance(rest := new.deep_remove(part), Node) and _same([old], [rest]):
            return having(source, part.test, False)
    return None


def _same(old: Sequence[Node], new: Sequence[Node]) -> bool:
    return [*map(fingerprint, old)] == [*map(fingerprint, new)]


def branches_gained(site: Difference) -> int:
    old, new = ([node for node in nodes if type(node) in BRANCHING] for nodes in _both_sides(site))
    return len(new) - len(old)


def adds_own_call(site: Difference, sources: Sources) -> bool:
    old, new = ({_callee(node) for node in nodes} - {""} for nodes in _both_sides(site))
    return any(_is_own(site.head, name, sources) for name in new - old)


def _both_sides(site: Difference) -> tuple[Iterator[Node], Iterator[Node]]:
    return _nodes(site.base.source, site.old, site.old_span), _nodes(site.head.source, site.new, site.new_span)


def _nodes(source: Source, roots: Sequence[Node], span: Span | None) -> Iterator[Node]:
    """Yield all in these nodes but the arms that follow an `elif`, which lie beyond the site."""
    for root in roots:
        following = root.orelse if type(root) is cst.If else None
        if type(root) is cst.If and following and span and source.span(following).start >= span.end:
            yield from (root, *walk(root.test), *walk(root.body))
        else:
            yield from walk(root)


def _callee(node: Node) -> str:
    if type(node) is cst.Decorator:
        return reference(node.decorator)
    return reference(node.func) if type(node) is cst.Call else ""


def _is_own(file: FileVersion, callee: str, sources: Sources) -> bool:
    """Whether the file defines the function or method, or imports it from another module of the project."""
    first, _, rest = callee.partition(".")
    if first in file.imports:
        imported = file.imports[first]
        return any(module_path(module, sources) for module in (imported.module, imported.target))
    if first in ("self", "cls"):
        return any(
            name.endswith(f".{rest}") and type(node) is cst.FunctionDef for name, node in file.definitions.items()
        )
    definition = file.definitions.get(callee)
    # One that is defined under an `if`, as for each version of Python, may do something new only on another machine.
    return type(definition) in (cst.FunctionDef, cst.ClassDef) and definition in file.source.module.body
