"""A normal form of code, which is equal for two spellings of one behaviour."""

from collections.abc import Callable, Mapping, Sequence

from tree_sitter import Node

from mutators.go.diff.spelling import trees
from mutators.go.diff.spelling.trees import BREAK, CONTINUE, EMPTY, RETURN, Tree, children, kind
from mutators.go.diff.spelling.values import fixed_value, is_known_nil, is_needless_conversion, literal
from mutators.go.syntax.declarations import Declaration, signature, types
from mutators.go.syntax.nodes import FUNCTIONS, arguments, cases, child, is_field_name, operator
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import find, parts, statements

_PUNCTUATION = ("comment", ",", ";", "\n", "(", ")", "{", "}", ".", "empty_statement")
_WRAPPERS = (
    "parenthesized_expression",
    "literal_element",
    "expression_list",
    "expression_statement",
    "var_declaration",
)
_WRITES = ("assignment_statement", "inc_statement", "dec_statement")


def normal_form(declaration: Declaration, inlined: Mapping[str, Declaration], rewrite: Callable[[Tree], Tree]) -> Tree:
    return trees.numbered(Former(declaration, inlined, rewrite).of(declaration.node), {})


class Former:
    def __init__(
        self, declaration: Declaration, inlined: Mapping[str, Declaration], rewrite: Callable[[Tree], Tree]
    ) -> None:
        """`inlined` has the constants and functions whose uses stand for their values and bodies."""
        self.declaration, self.source, self.inlined, self.rewrite = declaration, declaration.source, inlined, rewrite
        self.locals: dict[Binding, Tree] = {}

    def of(self, node: Node) -> Tree:
        return self.rewrite(self._plain(node))

    def _plain(self, node: Node) -> Tree:
        inside = [part for part in node.children if part.type not in _PUNCTUATION]
        if (value := literal(self.source, node)) is not None:
            return value
        if not node.child_count:
            return self._name(node)
        if node.type in _WRAPPERS and len(parts(node)) == 1:
            return self.of(parts(node)[0])
        if node.type in FUNCTIONS and (body := node.child_by_field_name("body")):
            return self._function(node, body)
        if node.type == "block":
            return self.block(statements(node))
        if node.type == "for_statement":
            return ("for", *map(self.of, inside[1:-1]), trees.without_last(self.of(inside[-1]), CONTINUE))
        if node.type == "for_clause":
            fields = (node.child_by_field_name(name) for name in ("initializer", "condition", "update"))
            return ("for_clause", *(self.of(part) if part else "" for part in fields))
        if node.type == "binary_expression":
            return trees.binary(self.of(inside[0]), operator(node), self.of(inside[-1]))
        if node.type == "unary_expression" and operator(node) == "!":
            operand = self.of(inside[-1])
            # Whoever writes `!(a > b)` for `a <= b` means NaN.
            return ("unordered", operand) if kind(operand) in ("<", "<=") else trees.negated(operand)
        if node.type == "call_expression":
            if is_needless_conversion(self.declaration, node):
                return self.of(arguments(node)[0])
            done = self._called(node)
            if [kind(part) for part in done] == ["return_statement"] and len(children(done[0])) == 2:
                return children(done[0])[1]
        return (node.type, *map(self.of, inside))

    def _name(self, node: Node) -> Tree:
        name = self.source.text(node)
        if is_known_nil(self.source, node):
            return "nil"
        if binding := self.declaration.scopes.binding(node):
            if value := fixed_value(self.declaration, binding):
                return self.of(value)
            return "_" if name == "_" else self.locals.setdefault(binding, object())
        known = self.inlined.get(name) if node.type == "identifier" and not is_field_name(node) else None
        value = known.node.child_by_field_name("value") if known and known.names != self.declaration.names else None
        return self._within(known).of(value) if known and value and not any(find(value, "iota")) else name

    def _within(self, other: Declaration) -> "Former":
        return Former(other, {name: known for name, known in self.inlined.items() if known is not other}, self.rewrite)

    def _function(self, node: Node, body: Node) -> Tree:
        receiver = types(self.source, node, "receiver")
        given = [
            self.of(parameter) if parameter else "_"
            for parameter in _parameters(node, "receiver", "parameters", "result")
        ]
        code = trees.without_last(self.of(body), RETURN)
        used = [
            (str(place), parameter)
            for place, parameter in enumerate(given)
            if parameter != "_" and trees.occurrences(code, parameter)
        ]
        return ("func", *receiver, *signature(self.source, node), *used, code)

    def _called(self, call: Node) -> tuple[Tree, ...]:
        """The statements of the inlined function that this calls, if it is one, with its arguments in place."""
        function, given = child(call, "function"), arguments(call)
        name = self.source.text(function) if not self.declaration.scopes.binding(function) else ""
        if function.type == "selector_expression":
            name, given = f".{self.source.field(function, 'field')}", [child(function, "operand"), *given]
        helper = self.inlined.get(name)
        body = helper.node.child_by_field_name("body") if helper else None
        if not helper or not body or any(find(helper.node, "defer", "...")):
            return ()
        inner, names = self._within(helper), _parameters(helper.node, "receiver", "parameters")
        for parameter, argument in zip(names, given, strict=False):
            if parameter and (binding := helper.scopes.binding(parameter)):
                inner.locals[binding] = self.of(argument)
        return children(inner.of(body)) if len(names) == len(given) else ()

    def block(self, nodes: Sequence[Node]) -> Tree:
        return self._sequence([tree for node in nodes for tree in self._statement(node)])

    def _statement(self, node: Node) -> Sequence[Tree]:
        start = node.child_by_field_name("initializer")
        first = [self.of(start)] if start else []
        if node.type == "if_statement":
            other = node.child_by_field_name("alternative")
            arms = self.of(child(node, "consequence")), self.block([other]) if other else EMPTY
            return [*first, trees.choice(self.of(child(node, "condition")), *arms)]
        if node.type == "expression_switch_statement" and (chain := self._chain(node)):
            return [*first, *children(chain)]
        if any(
            binding.declaration == node and fixed_value(self.declaration, binding)
            for binding in self.declaration.scopes.bindings
        ):
            return []
        if node.type in ("block", "empty_statement"):
            return children(self.block(statements(node)))
        if node.type in ("expression_statement", "return_statement") and (call := _lone_call(node)):
            body = ("block", *self._called(call))
            if node.type == "expression_statement":
                body = ("block", *children(trees.without_last(body, RETURN)))
            if body != EMPTY and not trees.occurrences(body, RETURN):
                return children(body)
        return [self.of(node)]

    def _chain(self, switch: Node) -> Tree | None:
        """A switch as `if` and `else`, unless a `break` or a `fallthrough` needs it to be a switch."""
        subject, chain = switch.child_by_field_name("value"), self.block([])
        for case in sorted(cases(switch), key=lambda case: (case.type != "default_case", -case.start_byte)):
            body = trees.without_last(self.block(statements(case)), BREAK)
            if trees.occurrences(body, BREAK) or any(find(case, "fallthrough_statement")):
                return None
            tests = [self.of(value) for value in parts(case.child_by_field_name("value"))]
            if subject:
                tests = [self.rewrite(trees.binary(self.of(subject), "==", value)) for value in tests]
            chain = self._sequence([trees.choice(trees.joined("||", tests), body, chain)]) if tests else body
        return chain

    def _sequence(self, items: Sequence[Tree]) -> Tree:
        """What follows a guard becomes its `else`, and a variable that only the next statement reads is inlined."""
        rest: Tree = EMPTY
        for item in reversed(items):
            if kind(item) == "if" and rest != EMPTY and any(map(trees.jumps, children(item)[1:])):
                condition, *arms = children(item)
                arms = [arm if trees.jumps(arm) else self._sequence([*children(arm), *children(rest)]) for arm in arms]
                item, rest = trees.choice(condition, *arms), EMPTY
            rest = self.rewrite(_with_value_in_place(item, rest) or ("block", self.rewrite(item), *children(rest)))
        return rest


def _with_value_in_place(statement: Tree, rest: Tree) -> Tree | None:
    if kind(statement) != "short_var_declaration" or rest == EMPTY:
        return None
    (name, _, value), following = children(statement), children(rest)[0]
    at_once = children(following)[0] if kind(following) == "if" else following
    # Where it is written to, it is a copy and not the value itself.
    is_copy = trees.occurrences(at_once, ("unary_expression", "&", name)) or (
        kind(at_once) in _WRITES and trees.occurrences(children(at_once)[0], name)
    )
    if (
        is_copy
        or not trees.is_simple(at_once)
        or not trees.occurrences(at_once, name) == trees.occurrences(rest, name) == 1
    ):
        return None
    return trees.substituted(rest, name, value)


def _parameters(function: Node, *fields: str) -> list[Node | None]:
    """The name of each, where it has one."""
    lists = (function.child_by_field_name(field) for field in fields)
    found: list[Node | None] = []
    for entry in (entry for group in lists if group and group.type == "parameter_list" for entry in parts(group)):
        named = [name for name in entry.children_by_field_name("name") if name.is_named]
        found += named if named else [None]
    return found


def _lone_call(statement: Node) -> Node | None:
    values = [value for part in parts(statement) for value in (parts(part) if part.type in _WRAPPERS else [part])]
    return values[0] if [value.type for value in values] == ["call_expression"] else None
