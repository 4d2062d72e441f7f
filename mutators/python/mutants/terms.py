"""Term mutants: each removes one operand, branch, argument, entry or statement, or moves one boundary.

An edit keeps the function's names and its `yield`s, so that it changes nothing unless its own lines run.
"""

from collections.abc import Iterator

import libcst as cst

from mutators.model import MutantForm
from mutators.prose import quote
from mutators.python.decisions import Side, chain_of, deciding, entered, having, passed_by
from mutators.python.mutants.mutation import Mutation
from mutators.python.syntax import splices
from mutators.python.syntax.files import blocks_of
from mutators.python.syntax.nodes import Node, children, fingerprint, holds, last_name, operands, statements, walk
from mutators.python.syntax.scopes import assigned_targets, block_around, local_stores, scope_of
from mutators.python.syntax.source import Source, Span
from mutators.python.syntax.splices import Splice

# Removing one of these would change the whole function: what a name means, or whether it is a generator.
SCOPING = (cst.Yield, cst.NamedExpr, cst.Global, cst.Nonlocal)
_BOUNDARIES = {cst.LessThan: "<=", cst.LessThanEqual: "<", cst.GreaterThan: ">=", cst.GreaterThanEqual: ">"}


def terms(source: Source, node: Node) -> Iterator[Mutation]:
    """Yield the term mutations of this node itself, not of the nodes below it."""
    parent = source.parent(node)
    if not holds(node, SCOPING):
        yield from _part_terms(source, node, parent)
    if isinstance(node, cst.BaseSmallStatement):
        yield from _statement_terms(source, node)
    elif type(node) is cst.If:
        yield from _branch_terms(source, node)
    elif type(node) in (cst.Else, cst.Finally, cst.ExceptHandler, cst.ExceptStarHandler, cst.MatchCase):
        yield from _clause_terms(source, node, parent)
    elif type(node) is cst.IfExp and not holds(node.test, SCOPING):
        for arm, value in ((node.body, True), (node.orelse, False)):
            splice = splices.replace(source, source.span(node.test), str(not value))
            action = f"the condition {quote(source.code(node.test))} always {'false' if value else 'true'}"
            name = f"the arm {quote(source.code(arm))} never taken"
            side = having(source, node.test, value)
            yield Mutation(
                node, action, splice, source.span(node), form="arm", removes_node=False, side=side, named_as=name
            )
    elif type(node) is cst.Comparison:
        yield from _boundary_terms(source, node)


def _removal(
    source: Source, node: Node, noun: str, splice: Splice, form: MutantForm, side: Side | None = None
) -> Mutation:
    action = f"the {noun} {quote(source.code(node))} removed"
    return Mutation(node, action, splice, source.span(node), form=form, side=side)


def _part_terms(source: Source, node: Node, parent: Node | None) -> Iterator[Mutation]:
    """Yield the removal of the node, if it is a part that its parent can do without."""
    if isinstance(parent, cst.BooleanOperation) and isinstance(node, cst.BaseExpression):
        chain = chain_of(source, parent)
        items = operands(chain)
        if node in items and not _repeats_previous(items, node):
            splice = splices.without_item(source, items, node)
            yield _removal(source, node, "operand", splice, form="operand", side=deciding(source, node, chain))
    elif type(node) is cst.Arg and type(parent) is cst.Call and (node.keyword or node.star == "**"):
        yield _removal(source, node, "argument", splices.without_item(source, parent.args, node), form="argument")
    elif type(node) is cst.CompIf:
        splice = splices.replace(source, source.span(node.test), "True")
        yield _removal(source, node, "filter", splice, form="guard", side=having(source, node.test, False))
    elif type(parent) is cst.MatchCase and node is parent.guard:
        splice = splices.replace(source, source.span(node), "True")
        yield _removal(source, node, "guard", splice, form="guard", side=having(source, node, False))
    elif parent and _is_entry(source, parent, node):
        yield _removal(source, node, "entry", _without_entry(source, parent, node), form="entry")


def _is_entry(source: Source, display: Node, node: Node) -> bool:
    is_element = isinstance(node, cst.BaseElement | cst.BaseDictElement)
    return is_element and _is_collection(source, display) and not _repeats_previous(children(display), node)


def _repeats_previous(items: list[Node], item: Node) -> bool:
    """Whether the item equals the one before it, so that removing either gives the same code."""
    index = items.index(item)
    return index > 0 and fingerprint(items[index - 1]) == fingerprint(item)


def _without_entry(source: Source, display: Node, entry: Node) -> Splice:
    rest = [item for item in children(display) if item is not entry]
    if type(display) is cst.Set and not rest:
        return splices.replace(source, source.span(display), "set()")
    if type(display) is cst.Tuple and len(rest) < 2:
        return splices.replace(source, source.span(display), f"({source.code(rest[0])},)" if rest else "()")
    return splices.without_item(source, children(display), entry)


def _is_collection(source: Source, display: Node) -> bool:
    """Whether a literal can lose an element. A record tuple or a target would just fail to unpack."""
    user = source.parent(display)
    if user is None or is_target(source, display):
        return False
    if type(display) is not cst.Tuple or type(user) in (cst.ExceptHandler, cst.For, cst.CompFor):
        return True
    if type(user) is cst.ComparisonTarget:
        return type(user.operator) in (cst.In, cst.NotIn)
    if type(user) is cst.Arg:
        return last_name(source.parent(user)) in ("isinstance", "issubclass", "startswith", "endswith", "frozenset")
    is_named = isinstance(user, cst.Assign | cst.AnnAssign) and type(scope_of(source, user)) is not cst.FunctionDef
    return is_named and not any(type(node) is cst.Tuple for node in walk(children(user)[0]))


def is_target(source: Source, node: Node) -> bool:
    """Whether the node is, or is part of, what a statement assigns to or deletes."""
    binders = (cst.AssignTarget, cst.AugAssign, cst.For, cst.CompFor, cst.AsName, cst.Del)
    return any(type(outer) in binders and node in walk(children(outer)[0]) for outer in source.ancestors(node))


def _statement_terms(source: Source, node: Node) -> Iterator[Mutation]:
    if type(node) is cst.Expr and type(node.value) is cst.Yield:
        splice = Splice(*source.span(node), f"False and ({source.code(node)})")
        yield _removal(source, node, "statement", splice, form="statement")
    elif _has_effect(source, node) and not holds(node, SCOPING):
        form: MutantForm = "jump" if type(node) in (cst.Return, cst.Break, cst.Continue) else "statement"
        yield _removal(source, node, "statement", Splice(*source.span(node), "pass"), form=form)


def _has_effect(source: Source, node: Node) -> bool:
    if type(node) is cst.Expr:
        return holds(node, (cst.Call, cst.Await))
    if isinstance(node, cst.Assign | cst.AnnAssign):
        targets = [target for part in (node, *children(node)) for target in assigned_targets(part)]
        return node.value is not None and all(_exists_without_assignment(source, target) for target in targets)
    if type(node) in (cst.Return, cst.Continue):
        return not would_end_anyway(source, node)
    return type(node) in (cst.AugAssign, cst.Del, cst.Raise, cst.Break)


def _exists_without_assignment(source: Source, target: Node) -> bool:
    """Whether the target has a value already. Without a name's first assignment, code can only crash."""
    scope = scope_of(source, target)
    if type(target) is not cst.Name:
        return True
    if type(scope) is not cst.FunctionDef:
        return False
    position = source.span(target).start
    stores = [store for store in local_stores(scope) if store.value == target.value]
    return not stores or any(
        source.span(store).start < position < source.span(block_around(source, store)).end for store in stores
    )


def would_end_anyway(source: Source, jump: Node) -> bool:
    """Whether a `return` or `continue` is the last thing that its function or loop does.

    This includes a last `return` with a value, since removing it only shows that the result is not `None`.
    """
    ends = cst.FunctionDef if type(jump) is cst.Return else (cst.For, cst.While)
    statement = jump
    for outer in source.ancestors(jump):
        if type(outer) in (cst.IndentedBlock, cst.SimpleStatementSuite):
            if statements(outer)[-1] is not statement:
                return False
        elif isinstance(outer, ends):
            break
        elif isinstance(outer, cst.For | cst.While):
            return False
        elif type(outer) is not cst.SimpleStatementLine:
            statement = outer
    return True


def _branch_terms(source: Source, node: cst.If) -> Iterator[Mutation]:
    test, span = source.code(node.test), splices.clause_span(source, node)
    must_keep_test = holds(node.test, SCOPING)
    never = splices.replace(source, source.span(node.test), f"({test}) and False" if must_keep_test else "False")
    header = quote(source.text[slice(*splices.header_span(source, node))])
    yield Mutation(node, f"the branch {header} removed", never, span, form="branch", side=entered(source, node))
    has_operand_terms = type(node.test) is cst.BooleanOperation and type(node.test.operator) is cst.And
    if node.orelse is None and not has_operand_terms:
        always = splices.replace(source, source.span(node.test), f"({test}) or True" if must_keep_test else "True")
        action = f"the condition {quote(test)} always true"
        side = passed_by(source, node)
        yield Mutation(node, action, always, source.span(node.test), form="guard", removes_node=False, side=side)


def _clause_terms(source: Source, node: Node, parent: Node | None) -> Iterator[Mutation]:
    header, body = splices.header_span(source, node), blocks_of(node)[0]
    form: MutantForm = "else"
    if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
        form = "handler"
        splice = splices.replace(source, source.span(node.type), "()") if node.type else Splice(*header, "except ()")
    elif not statements(body):
        return
    elif isinstance(node, cst.MatchCase):
        if node.guard and holds(node.guard, SCOPING):
            return
        form = "case"
        splice = Splice(source.span(node.pattern).end, header.end, " if False")
    elif type(parent) is cst.If:
        splice = Splice(*header, "elif False")
    elif holds(body, SCOPING):
        return
    else:
        splice = Splice(*source.span(body), "pass")
    noun = "branch" if form == "else" else form
    action = f"the {noun} {quote(source.text[slice(*header)])} removed"
    side = None if type(node) is cst.Finally else entered(source, node)
    reach = body if statements(body) else node
    yield Mutation(node, action, splice, source.span(node), form=form, reach=reach, side=side)


def _boundary_terms(source: Source, node: cst.Comparison) -> Iterator[Mutation]:
    start, end = source.span(node)
    for target in node.comparisons:
        if moved := _BOUNDARIES.get(type(target.operator)):
            splice = Splice(*source.span(target.operator), moved)
            text = source.text[start : splice.start] + moved + source.text[splice.end : end]
            action = f"the boundary of {quote(source.code(node))} moved to {quote(text)}"
            yield Mutation(node, action, splice, Span(start, end), form="boundary", removes_node=False)
