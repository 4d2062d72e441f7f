"""The lines that must run for an edit to matter."""

import libcst as cst

from mutators.model import Lines
from mutators.python.diff.differences import Difference
from mutators.python.syntax.files import FileVersion, blocks_of
from mutators.python.syntax.hints import is_bare_annotation
from mutators.python.syntax.nodes import BLOCKS, DEFINITIONS, Node, holds, statements, walk
from mutators.python.syntax.scopes import block_of, bound_by, locals_of, reads, scope_of, statement_of
from mutators.python.syntax.source import Span

_DECLARATIONS = (cst.Global, cst.Nonlocal)


def reach_of(file: FileVersion, node: Node) -> Lines:
    """Return the lines of the simple statement, or of the compound statement's header, that holds the node."""
    source = file.source
    statement = statement_of(source, node)
    if type(statement) in _DECLARATIONS or type(statement) is cst.Module:
        return file.lines_of(block_of(scope_of(source, statement)))
    if not blocks_of(statement) or type(statement) in (cst.Else, cst.Finally, cst.Try, cst.TryStar):
        return file.lines_of(statement)
    if type(statement) is cst.While and type(statement.test) in (cst.Name, cst.Integer):
        return file.lines_of(statement)  # `while True` has no line of its own before Python 3.10
    return file.lines(Span(source.span(statement).start, source.header(statement).end))


def reach_of_site(difference: Difference) -> Lines:
    file, new, parent = difference.head, difference.new, difference.new_parent
    source = file.source
    scope = scope_of(source, new[0] if new else parent)
    if type(scope) is cst.FunctionDef and _changes_the_function(difference, scope):
        return file.lines_of(scope.body)
    if type(parent) in (*BLOCKS, cst.SimpleStatementLine):
        return file.lines(difference.new_span) if new else _reach_of_gap(file, parent, difference.new_span.start)
    if any(map(blocks_of, (*difference.old, *new))):
        # Whether a clause is entered depends on those before it, and on nothing if none of these lines runs.
        only_removes = not difference.old and type(new[0]) is not cst.If
        return file.lines(difference.new_span) if only_removes else file.lines_of(parent)
    return reach_of(file, new[0] if new else parent)


def _changes_the_function(difference: Difference, function: cst.FunctionDef) -> bool:
    """Whether the revert changes what a name means, or whether the function is a generator."""
    old, new = difference.old, difference.new
    if any(holds(node, _DECLARATIONS) for node in (*old, *new)):
        return True
    own = {inner for node in new for inner in walk(node)}
    if any(holds(node, (cst.Yield,)) for node in old) != any(type(inner) is cst.Yield for inner in own):
        others = (inner for inner in walk(function.body, (cst.FunctionDef, cst.Lambda)) if inner not in own)
        if not any(type(inner) is cst.Yield for inner in others):
            return True
    old_names, new_names = bound_by(old), bound_by(new)
    if old_names == new_names:
        return False
    made_local = old_names - locals_of(function)
    hides = made_local and made_local & reads(function.body)
    return bool(hides or (new_names - old_names) & difference.head.names)


def _reach_of_gap(file: FileVersion, block: Node, position: int) -> Lines:
    """Return the reach of deleted statements: the next statement, else the one before, else the block's owner."""
    source = file.source
    traced = [node for node in statements(block) if type(node) not in _DECLARATIONS and not is_bare_annotation(node)]
    later = [node for node in traced if source.span(node).start >= position]
    if traced:
        neighbour = later[0] if later else traced[-1]
        return reach_of(file, neighbour) if type(neighbour) in DEFINITIONS else file.lines_of(neighbour)
    owner = source.parent(block) or block
    if type(owner) in (cst.Else, cst.Finally):
        owner = source.parent(owner) or owner
    return file.lines_of(owner)
