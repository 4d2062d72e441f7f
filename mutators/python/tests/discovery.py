"""Which functions are meant as tests, and which of those the change adds or edits."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import libcst as cst

from mutators.model import ChangedFile
from mutators.python.syntax.nodes import Node, fingerprint, statements, walk
from mutators.python.syntax.queries import first_name, references, scope_statements, words
from mutators.python.syntax.source import UnreadableError
from mutators.python.tests.assertions import is_assertion
from mutators.python.tests.function import SELF, Function
from mutators.python.tests.suite import Module, Suite, is_fixture

_HOOK = re.compile(
    r"_|(async)?(set_?up|tear_?down)|pytest_|assert|do\w*Cleanups|(main|run|load_tests|runtest)$", re.IGNORECASE
)
_SWITCHED_OFF = {"x", "xtest", "no", "not", "notest", "dont", "skip", "skipped", "disabled", "todo", "manual", "broken"}
_BY_HAND = {"bench", "benchmark", "profile", "debug", "demo", "example", "helper"}


def changed_tests(files: Sequence[ChangedFile], head: Suite, base: Suite) -> Iterator[tuple[Function, Function | None]]:
    """Each new test, with its version at the merge base if it had one."""
    before = {file.path: _functions(base.module(file.base_path) if file.base else None) for file in files}
    after = {file.path: _functions(head.module(file.path) if file.head else None) for file in files}
    for path in after:  # text is far quicker to compare than syntax, and settles nearly every test of a large file
        before[path], after[path] = _without_twins(before[path], after[path], _text)
        before[path], after[path] = _without_twins(before[path], after[path], _name_and_meaning)
    gone = [function for functions in before.values() for function in functions]
    come = [function for functions in after.values() for function in functions]
    gone, come = _without_twins(gone, come, _meaning)
    names = {function.name for function in come}
    for test in filter(_is_meant_as_test, come):
        yield test, _earlier(test, before[test.module.path], gone, names)


def is_named_as_test(function: Function) -> bool:
    return function.module.suite.naming.is_function(function.name) or (
        bool(function.owners) and function.name.startswith(("test", "runTest"))  # unittest ignores pytest's settings
    )


def is_stray_test(function: Function, node: Node) -> bool:
    """A test that stands inside another function by a slip of indentation."""
    return (
        type(node) is cst.FunctionDef
        and node.name.value.startswith("test_")
        and function.module.source.parent(node) is function.node.body
        and _has_only_marks(Function(function.module, node))
        and not {node.name.value, "locals"} & set(map(first_name, _uses(function.node.body, but=node)))
        and any(map(is_assertion, walk(node)))
    )


def _uses(block: Node, but: Node) -> Iterator[str]:
    return (name for statement in statements(block) if statement is not but for name in references(statement))


def _functions(module: Module | None) -> list[Function]:
    return list(_functions_in(module, module.source.module, ())) if module else []


def _functions_in(module: Module, block: Node, owners: tuple[cst.ClassDef, ...]) -> Iterator[Function]:
    for statement in scope_statements(block):
        if type(statement) is cst.ClassDef:
            yield from _functions_in(module, statement.body, (*owners, statement))
        elif type(statement) is cst.FunctionDef:
            yield (function := Function(module, statement, owners))
            strays = (inner for inner in statements(statement.body) if is_stray_test(function, inner))
            if is_named_as_test(function):
                yield from (Function(module, stray, owners) for stray in strays if type(stray) is cst.FunctionDef)


def _without_twins(
    before: Iterable[Function], after: Iterable[Function], key: Callable[[Function], object]
) -> tuple[list[Function], list[Function]]:
    """What is left of each side when functions with equal keys cancel out, one for one."""
    waiting: dict[object, list[Function]] = {}
    for function in before:
        waiting.setdefault(key(function), []).append(function)
    unmatched = [function for function in after if not (twins := waiting.get(key(function))) or not twins.pop(0)]
    return [function for twins in waiting.values() for function in twins], unmatched


def _text(function: Function) -> object:
    source = function.module.source
    around = [source.text[source.span(owner).start : source.header(owner).start] for owner in function.owners]
    return _name(function), source.code(function.node), *around, *_prints(function, function.outside_tables)


def _name(function: Function) -> str:
    return function.id.partition("::")[2]


def _name_and_meaning(function: Function) -> object:
    return _name(function), _meaning(function)


def _meaning(function: Function) -> object:
    """A name counts only in whether it makes the function a test."""
    node = function.node
    parts = (*function.decorator_nodes, *function.outside_tables, node.params, node.body)
    return is_named_as_test(function), bool(node.asynchronous), *_prints(function, parts)


def _prints(function: Function, nodes: Sequence[Node]) -> tuple[object, ...]:
    try:
        return tuple(map(fingerprint, nodes))
    except RecursionError:  # such as a sum of a thousand strings
        return (function.module.source.code(function.node),)


def _earlier(test: Function, same_file: list[Function], gone: list[Function], names: set[str]) -> Function | None:
    """By its name; else the test that it was moved or renamed from, going by their statements."""
    namesakes = [old for old in same_file if _name(old) == _name(test)]
    if namesakes:
        return max(namesakes, key=lambda old: _likeness(old, test))
    free = [old for old in gone if old.name == test.name or old.name not in names]
    best = max(free, key=lambda old: _likeness(old, test), default=None)
    return best if best and _likeness(best, test) >= (0.5 if best.name == test.name else 0.7) else None


def _likeness(one: Function, other: Function) -> float:
    left, right = (_prints(function, statements(function.node.body)) for function in (one, other))
    return SequenceMatcher(None, left, right, autojunk=False).ratio()


def _is_meant_as_test(function: Function) -> bool:
    try:
        return not is_fixture(function.node) and (is_named_as_test(function) or _is_misnamed(function))
    except (UnreadableError, RecursionError):
        return False


def _is_misnamed(function: Function) -> bool:
    """It has the shape of a test, in a file of tests, and nothing refers to it."""
    module, name = function.module, function.name
    return (
        module.suite.naming.is_file(module.path)
        and not _HOOK.match(name)
        and not _SWITCHED_OFF.intersection(words(name)[:1])
        and not _BY_HAND.intersection(words(name))
        and _has_only_marks(function)
        and all(_is_supplied(function, parameter) for parameter in function.parameters)
        and any(is_assertion(node) and not function.is_nested(node) for node in function.nodes)
        and not any(type(node) is cst.Yield or (type(node) is cst.Return and node.value) for node in function.nodes)
        and _stands_among_tests(function)
        and not _may_be_looked_up(function)
        and not module.is_used(name)
    )


def _has_only_marks(function: Function) -> bool:
    own = function.decorators[: len(function.node.decorators)]
    return all(name.startswith("pytest.mark.") or "patch" in name.split(".") for name in own)


def _is_supplied(function: Function, parameter: str) -> bool:
    built_in = ("tmp_path", "monkeypatch", "capsys", "caplog", "mocker")
    return parameter in (*SELF, *built_in, *function.table) or function.fixture(parameter) is not None


def _stands_among_tests(function: Function) -> bool:
    """Not a method of a fake, nor a hook of a base class that cannot be read."""
    if not function.owners:
        return True
    owner = function.owners[-1]
    bases = function.module.lineage(owner)[1]
    if bases:
        return all(base.startswith("unittest.") for base in bases)
    return function.module.suite.naming.is_class(owner.name.value)


def _may_be_looked_up(function: Function) -> bool:
    """By a name that is put together at run time."""
    text = function.module.source.text
    if re.search(r"\b(globals|locals|vars|getmembers)\(|\bdir\((self|cls)\b|testMethodPrefix", text):
        return True
    starts = re.findall(r"""["'](\w{3,})(?:["']\s*[+)]|%s|\{)""", text)
    return bool(re.search(r"getattr\(", text)) and function.name.startswith(tuple(starts))
