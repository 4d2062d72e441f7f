"""Which tests are skipped with no condition, so that no machine would run them."""

import ast
import doctest
from collections.abc import Collection, Iterator, Mapping
from itertools import starmap

from mutators.model import Sources
from mutators.python.tests.reach.index import OutlineIndex
from mutators.python.tests.reach.outline import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    Definition,
    Outline,
    callee,
    imported_names,
    keyword,
    parse_tree,
    reference,
)

_SKIP_MARKS = {"pytest.mark.skip", "unittest.skip", "unittest.case.skip"}
_SKIP_EXCEPTIONS = {"unittest.SkipTest", "unittest.case.SkipTest", "pytest.skip.Exception", "pytest.skip"}
_SKIP_CALLS = {"pytest.skip", "self.skipTest"}
CLASS_SET_UP = ("setUp", "asyncSetUp", "setUpClass", "setup_method", "setup_class")
MODULE_SET_UP = ("setUpModule", "setup_module")
_MOST_ALIASES = 6  # from one name to the next


def switched_off(sources: Sources, tests: Collection[str]) -> frozenset[str]:
    reader = _SkipReader(OutlineIndex(sources))
    return frozenset(test for test in tests if reader.is_switched_off(test))


class _SkipReader:
    def __init__(self, index: OutlineIndex) -> None:
        self._index = index

    def is_switched_off(self, test: str) -> bool:
        path, *names = test.split("::")
        module = self._index.outline(path)
        if module is None:
            text = (self._index.tree.read(path) or b"").decode(errors="replace")
            return not path.endswith(".py") and _is_skipped_doctest(text)
        if self._skips(module, module.tree.body) or self._has_skip_in_pytestmark(module.statements):
            return True
        if any(
            self._function_skips(hook) and not hook.guards for name in MODULE_SET_UP for hook in module.find([name])
        ):
            return True
        # A name may be defined once for each platform.
        if definitions := module.find(names):
            return all(map(self._is_skipped, definitions))
        return bool(names) and _is_skipped_doctest(_docstring(module, names[-1].split(".")))

    def _is_skipped(self, test: Definition) -> bool:
        if self._has_skip_mark(test) or self._function_skips(test) or self._skips_only_rows(test):
            return True
        owner = test.owner
        if owner and any(self._set_up_skips(owner, name) for name in CLASS_SET_UP):
            return True
        while owner:
            for base in self._index.lineage(owner)[0]:
                if self._has_skip_mark(base) or self._has_skip_in_pytestmark(base.statements):
                    return True
            owner = owner.owner
        return False

    def _set_up_skips(self, owner: Definition, name: str) -> bool:
        hooks = [member for base in self._index.lineage(owner)[0] for member in base.members if member.name == name]
        if not hooks or hooks[0].guards or not self._function_skips(hooks[0]):
            return False
        # An abstract class skips itself in a `setUp` that the classes which inherit its tests replace.
        return not any(member.name == name for heir in self._index.heirs(owner) for member in heir.members)

    def _has_skip_mark(self, definition: Definition) -> bool:
        return any(self._is_skip_mark(definition.module, decorator) for decorator in definition.decorators)

    def _has_skip_in_pytestmark(self, statements: list[Definition]) -> bool:
        found = False
        for statement in statements:
            if "pytestmark" in statement.bound_names or "pytestmark.append" in statement.uses.references:
                value = getattr(statement.node, "value", None)
                adds = not isinstance(statement.node, ast.Assign | ast.AnnAssign)
                marks = value.args if isinstance(statement.node, ast.Expr) and isinstance(value, ast.Call) else [value]
                skips = any(mark and self._is_skip_mark(statement.module, mark) for mark in marks)
                found = (found and adds) or (skips and not statement.guards)
        return found

    def _is_skip_mark(self, module: Outline, mark: ast.expr) -> bool:
        """Whether a mark, or any mark of a list, skips with no condition."""
        module, mark = self._value(module, mark)
        if isinstance(mark, ast.List | ast.Tuple):
            return any(self._is_skip_mark(module, element) for element in mark.elts)
        names = self._full_names(module, mark, {})
        if names & _SKIP_MARKS or not isinstance(mark, ast.Call):
            return bool(names & _SKIP_MARKS)
        conditions = mark.args or list(filter(None, [keyword(mark, "condition")]))
        if "pytest.mark.skipif" in names:
            return not conditions or any(self._truth(module, _evaluated(condition)) for condition in conditions)
        truth = self._truth(module, conditions[0]) if conditions else None
        return ("unittest.skipIf" in names and truth is True) or ("unittest.skipUnless" in names and truth is False)

    def _skips_only_rows(self, test: Definition) -> bool:
        """Whether rows of its table are skipped outright, and no other mark, fixture or call could skip a row."""
        module = test.module
        if test.owner or "pytestmark" in module.bindings or _names_a_skip(test):
            return False
        columns: set[str] = set()
        marks: list[tuple[Outline, ast.expr]] = []
        for decorator in test.decorators:
            arguments = decorator.args if isinstance(decorator, ast.Call) else []
            if len(arguments) < 2 or "pytest.mark.parametrize" not in self._full_names(module, decorator, {}):
                return False
            for header in ast.walk(arguments[0]):
                if isinstance(header, ast.Constant):
                    columns.update(str(header.value).replace(",", " ").split())
            home, table = self._value(module, arguments[1])
            marks += [(home, mark) for row in ast.walk(table) if (mark := keyword(row, "marks"))]
        return bool(marks) and columns.issuperset(test.parameters) and all(starmap(self._is_skip_mark, marks))

    def _function_skips(self, function: Definition) -> bool:
        return isinstance(function.node, FUNCTIONS) and self._skips(function.module, function.node.body)

    def _skips(self, module: Outline, block: list[ast.stmt]) -> bool:
        """Whether a block always comes to a statement that skips."""
        imports: dict[str, str] = {}
        for statement in self._always_run(module, block):
            if isinstance(statement, IMPORTS):
                imports.update(imported_names(statement, module.path))
            elif isinstance(statement, ast.Raise) and statement.exc:
                return bool(self._full_names(module, statement.exc, imports) & _SKIP_EXCEPTIONS)
            value = statement.value if isinstance(statement, ast.Expr | ast.Return) else None
            if isinstance(value, ast.Call) and self._full_names(module, value, imports) & _SKIP_CALLS:
                return True
            if _may_return(statement):
                break
        return False

    def _always_run(self, module: Outline, block: list[ast.stmt]) -> Iterator[ast.stmt]:
        for statement in block:
            truth = self._truth(module, statement.test) if isinstance(statement, ast.If) else None
            if isinstance(statement, ast.If) and truth is not None:
                yield from self._always_run(module, statement.body if truth else statement.orelse)
            else:
                yield statement

    def _truth(self, module: Outline, condition: ast.expr, depth: int = 0) -> bool | None:
        """Return the value of a condition that is the same everywhere, and None for a real one."""
        module, condition = self._value(module, condition)
        if isinstance(condition, ast.Constant):
            return bool(condition.value)
        if depth >= _MOST_ALIASES:
            return None
        if isinstance(condition, ast.UnaryOp) and isinstance(condition.op, ast.Not):
            truth = self._truth(module, condition.operand, depth + 1)
            return None if truth is None else not truth
        if isinstance(condition, ast.BoolOp):
            decisive = isinstance(condition.op, ast.Or)  # one true operand decides `or`, and one false operand `and`
            truths = {self._truth(module, operand, depth + 1) for operand in condition.values}
            if decisive in truths:
                return decisive
            return None if None in truths else not decisive
        return None

    def _value(self, module: Outline, expression: ast.expr) -> tuple[Outline, ast.expr]:
        """Follow aliases from a name to its value, and return that with the module where it stands."""
        for _ in range(_MOST_ALIASES):
            module, expression = self._alias(module, reference(expression)) or (module, expression)
        return module, expression

    def _alias(self, module: Outline, name: str) -> tuple[Outline, ast.expr] | None:
        """Return the value of a name and its module, if test code binds the name once and under no condition."""
        found = self._index.definitions(module, name)
        if len(found) != 1 or any(getattr(step, "guards", ()) for step in self._index.resolve(module, name)):
            return None
        [alias] = found
        is_whole_name = "." not in name or alias.bound_names == [name.rpartition(".")[2]]
        if not is_whole_name or not self._index.is_test(alias.module.path) or _is_set_elsewhere(alias):
            return None
        value = alias.node.value if isinstance(alias.node, ast.Assign | ast.AnnAssign) else None
        return (alias.module, value) if value else None

    def _full_names(self, module: Outline, node: ast.expr, local_imports: Mapping[str, str]) -> set[str]:
        """Return what a call or a mark uses, through imports and aliases such as `mark = pytest.mark`."""
        name = callee(node)
        first, dot, rest = name.partition(".")
        if first in local_imports:
            return {local_imports[first] + dot + rest}
        for start, tail in ((name, ""), (first, dot + rest)):
            if alias := self._alias(module, start):
                module, value = self._value(*alias)
                return self._index.full_names(module, reference(value) + tail)
        return self._index.full_names(module, name)


def _is_set_elsewhere(constant: Definition) -> bool:
    declared = (node.names for node in ast.walk(constant.module.tree) if isinstance(node, ast.Global))
    return any(set(names).intersection(constant.bound_names) for names in declared)


def _evaluated(condition: ast.expr) -> ast.expr:
    """Parse a condition that is given as a string, which pytest evaluates."""
    if isinstance(condition, ast.Constant) and isinstance(condition.value, str):
        parsed = parse_tree(f"({condition.value})")
        return getattr(parsed.body[0], "value", ast.Name("")) if parsed else ast.Name("")
    return condition


def _names_a_skip(function: Definition) -> bool:
    nodes = (node for statement in getattr(function.node, "body", ()) for node in ast.walk(statement))
    return any("skip" in reference(node).lower() for node in nodes)


def _may_return(statement: ast.AST) -> bool:
    if isinstance(statement, DEFINITIONS):
        return False
    blocks = (part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.expr))
    return isinstance(statement, ast.Return) or any(map(_may_return, blocks))


def _docstring(module: Outline, full_name: list[str]) -> str:
    """Return the docstring that pytest names by the module's name followed by the definition's."""
    for start in range(len(full_name)):
        for definition in module.find(full_name[start:]):
            if isinstance(definition.node, DEFINITIONS):
                return ast.get_docstring(definition.node) or ""
    is_module = module.path.removesuffix(".py").removesuffix("/__init__").endswith(full_name[-1])
    return (ast.get_docstring(module.tree) or "") if is_module else ""


def _is_skipped_doctest(text: str) -> bool:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:  # an unknown option, or uneven indentation
        return False
    return bool(examples) and all(example.options.get(doctest.SKIP) for example in examples)
