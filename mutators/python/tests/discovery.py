"""Which functions are meant as tests, and which of those the change adds or edits."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import libcst as cst

from mutators.model import ChangedFile
from mutators.names import has_part, parts
from mutators.python.syntax.nodes import Node, fingerprint, statements, walk
from mutators.python.syntax.queries import first_name, references, scope_statements
from mutators.python.syntax.source import UnreadableError
from mutators.python.tests.assertions import is_assertion
from mutators.python.tests.function import BUILT_IN_FIXTURES, SELF, SuiteFunction
from mutators.python.tests.outer_skips import outer_skips
from mutators.python.tests.suite import SuiteIndex, SuiteModule, is_fixture, names_in
from mutators.python.tests.uses import is_used

_HOOK = re.compile(
    r"_|(async)?(set_?up|tear_?down)|pytest_|assert|do\w*Cleanups|(main|run|load_tests|runtest)$", re.IGNORECASE
)
_SWITCHED_OFF = {"x", "xtest", "no", "not", "notest", "dont", "skip", "skipped", "disabled", "todo", "manual", "broken"}
_BY_HAND = {"bench", "benchmark", "profile", "debug", "demo", "example", "helper"}


def changed_tests(
    files: Sequence[ChangedFile], head: SuiteIndex, base: SuiteIndex
) -> Iterator[tuple[SuiteFunction, SuiteFunction | None]]:
    """Yield each added or edited test, with its version at the merge base if it had one."""
    before = {file.path: functions_of(base.module(file.base_path) if file.base else None) for file in files}
    after = {file.path: functions_of(head.module(file.path) if file.head else None) for file in files}
    for path in after:  # text is far quicker to compare than syntax, and settles nearly every test of a large file
        before[path], after[path] = _without_equals(before[path], after[path], name_and_text)
        before[path], after[path] = _without_equals(before[path], after[path], _name_and_meaning)
    unmatched_old = [function for functions in before.values() for function in functions]
    unmatched_new = [function for functions in after.values() for function in functions]
    unmatched_old, unmatched_new = _without_equals(unmatched_old, unmatched_new, _meaning)
    names = {function.name for function in unmatched_new}
    for test in filter(_is_meant_as_test, unmatched_new):
        yield test, _base_version(test, before[test.module.path], unmatched_old, names)


def is_named_as_test(function: SuiteFunction) -> bool:
    return function.module.suite.naming.is_function(function.name) or (
        bool(function.owners) and function.name.startswith(("test", "runTest"))  # unittest ignores pytest's settings
    )


def is_mark(decorator: str) -> bool:
    """Whether a decorator of this full name leaves it to pytest to find and call the function."""
    return bool({"mark", "patch", "skip", "skipIf", "skipUnless", "expectedFailure"}.intersection(decorator.split(".")))


def is_stray_test(function: SuiteFunction, node: Node) -> bool:
    """Whether the node is a test that stands inside the function by a slip of indentation."""
    return (
        type(node) is cst.FunctionDef
        and node.name.value.startswith("test_")
        and function.module.source.parent(node) is function.node.body
        and _has_only_marks(SuiteFunction(function.module, node))
        and not {node.name.value, "locals"} & set(map(first_name, _uses(function.node.body, but=node)))
        and any(map(is_assertion, walk(node)))
    )


def _uses(block: Node, but: Node) -> Iterator[str]:
    return (name for statement in statements(block) if statement is not but for name in references(statement))


def functions_of(module: SuiteModule | None) -> list[SuiteFunction]:
    return list(_functions_in(module, module.source.module, ())) if module else []


def _functions_in(module: SuiteModule, block: Node, owners: tuple[cst.ClassDef, ...]) -> Iterator[SuiteFunction]:
    for statement in scope_statements(block):
        if type(statement) is cst.ClassDef:
            yield from _functions_in(module, statement.body, (*owners, statement))
        elif type(statement) is cst.FunctionDef:
            function = SuiteFunction(module, statement, owners)
            yield function
            strays = (inner for inner in statements(statement.body) if is_stray_test(function, inner))
            if is_named_as_test(function):
                yield from (SuiteFunction(module, stray, owners) for stray in strays if type(stray) is cst.FunctionDef)


def _without_equals(
    before: Iterable[SuiteFunction], after: Iterable[SuiteFunction], key: Callable[[SuiteFunction], object]
) -> tuple[list[SuiteFunction], list[SuiteFunction]]:
    """Return what is left of each side when functions with equal keys cancel out, one for one."""
    waiting: dict[object, list[SuiteFunction]] = {}
    for function in before:
        waiting.setdefault(key(function), []).append(function)
    unmatched = []
    for function in after:
        if equals := waiting.get(key(function)):
            equals.pop(0)
        else:
            unmatched.append(function)
    return [function for equals in waiting.values() for function in equals], unmatched


def name_and_text(function: SuiteFunction) -> object:
    source = function.module.source
    around = [source.text[source.span(owner).start : source.header(owner).start] for owner in function.owners]
    return (
        name_in_file(function),
        source.code(function.node),
        _is_replaced(function),
        *around,
        *_fingerprints(function, [*function.decorator_constants, *outer_skips(function.module, function.owners)]),
    )


def name_in_file(function: SuiteFunction) -> str:
    return function.id.partition("::")[2]


def _name_and_meaning(function: SuiteFunction) -> object:
    return name_in_file(function), _meaning(function)


def _meaning(function: SuiteFunction) -> object:
    """Return a key for what a function does. Its name counts only in whether it makes the function a test."""
    node = function.node
    skips = outer_skips(function.module, function.owners)
    nodes = (*skips, *function.decorator_nodes, *function.decorator_constants, node.params, node.body)
    return is_named_as_test(function), _is_replaced(function), bool(node.asynchronous), *_fingerprints(function, nodes)


def _is_replaced(function: SuiteFunction) -> bool:
    """Whether a later definition takes the name of the function, or of a class around it."""
    blocks = [function.module.source.module, *(owner.body for owner in function.owners)]
    definitions: list[cst.FunctionDef | cst.ClassDef] = [*function.owners, function.node]
    return any(
        names_in(block).get(node.name.value) is not node for block, node in zip(blocks, definitions, strict=True)
    )


def _fingerprints(function: SuiteFunction, nodes: Sequence[Node]) -> tuple[object, ...]:
    try:
        return tuple(map(fingerprint, nodes))
    except RecursionError:  # such as a sum of a thousand strings
        return (function.module.source.code(function.node),)


def _base_version(
    test: SuiteFunction, same_file: list[SuiteFunction], unmatched_old: list[SuiteFunction], new_names: set[str]
) -> SuiteFunction | None:
    """Find the test of the same name, or else the one that this was moved or renamed from, by its statements."""
    namesakes = [old for old in same_file if name_in_file(old) == name_in_file(test)]
    if namesakes:
        return max(namesakes, key=lambda old: _similarity(old, test))
    free = [old for old in unmatched_old if old.name == test.name or old.name not in new_names]
    best = max(free, key=lambda old: _similarity(old, test), default=None)
    return best if best and _similarity(best, test) >= (0.5 if best.name == test.name else 0.7) else None


def _similarity(one: SuiteFunction, other: SuiteFunction) -> float:
    left, right = (_fingerprints(function, statements(function.node.body)) for function in (one, other))
    return SequenceMatcher(None, left, right, autojunk=False).ratio()


def _is_meant_as_test(function: SuiteFunction) -> bool:
    try:
        return not is_fixture(function.node) and (is_named_as_test(function) or _is_misnamed(function))
    except (UnreadableError, RecursionError):
        return False


def _is_misnamed(function: SuiteFunction) -> bool:
    """Whether the function has the shape of a test, stands in a file of tests, and is named by no other code."""
    module, name = function.module, function.name
    return (
        module.suite.naming.is_file(module.path)
        and not _HOOK.match(name)
        and not _SWITCHED_OFF.intersection(parts(name)[:1])
        and not has_part(name, _BY_HAND)
        and _has_only_marks(function)
        and all(_is_supplied(function, parameter) for parameter in function.parameters)
        and any(is_assertion(node) and not function.is_nested(node) for node in function.nodes)
        and not any(type(node) is cst.Yield or (type(node) is cst.Return and node.value) for node in function.nodes)
        and _stands_among_tests(function)
        and not _may_be_looked_up(function)
        and not is_used(module, function.node, function.owners)
    )


def _has_only_marks(function: SuiteFunction) -> bool:
    own = function.decorators[: len(function.node.decorators)]
    return all(map(is_mark, own))


def _is_supplied(function: SuiteFunction, parameter: str) -> bool:
    known = (*SELF, *BUILT_IN_FIXTURES, *function.table, *function.own_parameters)
    return parameter in known or function.fixture(parameter) is not None


def _stands_among_tests(function: SuiteFunction) -> bool:
    """Whether it is neither a method of a fake nor a possible hook of a base class that cannot be read."""
    if not function.owners:
        return True
    owner = function.owners[-1]
    bases = function.module.lineage(owner)[1]
    if bases:
        return all(base.startswith(("unittest.", "django.test.")) for base in bases)
    return function.module.suite.naming.is_class(owner.name.value)


def _may_be_looked_up(function: SuiteFunction) -> bool:
    """Whether the module may find the function by a name that it puts together at run time."""
    text = function.module.source.text
    if re.search(r"\b(globals|locals|vars|getmembers)\(|\bdir\((self|cls)\b|testMethodPrefix", text):
        return True
    starts = re.findall(r"""["'](\w{3,})(?:["']\s*[+)]|%s|\{)""", text)
    return bool(re.search(r"getattr\(", text)) and function.name.startswith(tuple(starts))
