"""Why nothing can ever run a test."""

import posixpath
import re

import libcst as cst

from mutators.names import has_part
from mutators.prose import code, listing
from mutators.python.syntax.nodes import DEFINITIONS, Node, members
from mutators.python.syntax.queries import first_name, is_generator, references
from mutators.python.tests.discovery import is_mark, is_named_as_test
from mutators.python.tests.function import SuiteFunction
from mutators.python.tests.suite import SuiteModule, Symbol, names_in
from mutators.python.tests.uses import heirs, is_used

# Python files in such folders are what tests read, or what a type checker does.
_DATA_FOLDERS = {
    "data",
    "testdata",
    "fixtures",
    "examples",
    "example",
    "samples",
    "resources",
    "cases",
    "typing",
    "templates",
}
_RUNS_METHODS = {"run", "__call__", "_callTestMethod", "__init__", "__init_subclass__", "__getattribute__"}


def why_unrunnable(test: SuiteFunction) -> str | None:
    """Tell why nothing can run the test, in words that complete "The test ...". None if something may."""
    is_skipped_outright = any(name.rpartition(".")[2] == "skip" for name in test.decorators)
    if is_skipped_outright or has_part(posixpath.dirname(test.module.path), _DATA_FOLDERS):
        return None
    if "__test__" in test.module.source.text:  # the author decides what is collected
        return _shadowed(test)
    if not test.module.suite.naming.is_file(test.module.path):
        return _in_misnamed_file(test)
    return _shadowed(test) or _nested(test) or _misnamed(test) or _in_uncollected_class(test) or _undriven(test)


def _in_misnamed_file(test: SuiteFunction) -> str | None:
    suite, path = test.module.suite, test.module.path
    stem = posixpath.basename(path).removesuffix(".py")
    if (
        re.fullmatch(r"(tests|tset|tets|Test)[_-]\w+|\w+_(tests|tset|tets)|test-\w+", stem)
        and any(map(suite.naming.is_file, suite.files_beside(path)))
        and not suite.mentioning(stem)
        and "__main__" not in test.module.source.text
    ):
        return f"is in a file that is not collected: the runner looks for {listing(suite.naming.python_files)}"
    return None


def _shadowed(test: SuiteFunction) -> str | None:
    source = test.module.source
    definitions: list[cst.FunctionDef | cst.ClassDef] = [test.node, *reversed(test.owners)]
    for definition in definitions:
        if later := _redefinition(test.module, definition):
            line = source.line_at(source.header(later).start)
            if definition is test.node:
                return f"is shadowed by another of the same name on line {line}"
            return f"is in the class {code(definition.name.value)}, which another on line {line} shadows"
    return None


def _redefinition(module: SuiteModule, definition: cst.FunctionDef | cst.ClassDef) -> Node | None:
    """Return a later definition of the same name, unless code uses the first one before that."""
    name, block = definition.name.value, module.source.parent(definition)
    if block is None or not all(is_mark(module.decorator_name(node.decorator)) for node in definition.decorators):
        return None
    siblings = members(block)
    following = siblings[siblings.index(definition) + 1 :]
    for index, later in enumerate(following):
        if (type(later) is cst.FunctionDef or type(later) is cst.ClassDef) and later.name.value == name:
            between = [part for node in following[: index + 1] for part in _evaluated_parts(node)]
            return None if any(first_name(used) == name for part in between for used in references(part)) else later
    return None


def _evaluated_parts(node: Node) -> list[Node]:
    """Return the parts of a statement that run when its block does, which excludes the body of a definition."""
    return [*getattr(node, "decorators", ()), *getattr(node, "bases", ())] if type(node) in DEFINITIONS else [node]


def _nested(test: SuiteFunction) -> str | None:
    outer = next((node for node in test.source.ancestors(test.node) if type(node) is cst.FunctionDef), None)
    return f"is indented into {code(outer.name.value)}, which never calls it" if outer else None


def _misnamed(test: SuiteFunction) -> str | None:
    if is_named_as_test(test):
        return None
    patterns = [pattern.rstrip("*") + "*" for pattern in test.module.suite.naming.python_functions]
    return f"is not named like {listing(patterns)}, so it is not collected, and nothing calls it"


def _in_uncollected_class(test: SuiteFunction) -> str | None:
    module = test.module
    if not all(map(is_mark, test.decorators)):
        return None
    if not test.owners and module.suite.naming.only_test_cases and not is_used(module, test.node, ()):
        return "is in no `TestCase`, so Django does not collect it, and nothing calls it"
    for depth, owner in enumerate(test.owners):
        name = owner.name.value
        classes, other_bases = module.lineage(owner)
        if other_bases or any(getattr(found.node, "keywords", ()) for found in classes):
            return None
        if not module.suite.naming.is_class(name):
            cause = "is neither named as a test class nor a `TestCase`"
        elif module.suite.naming.only_test_cases:
            cause = "is no `TestCase`"
        elif any(module.members_named(owner, "__init__")):
            cause = "has an `__init__`"
        else:
            continue
        if not is_used(module, owner, test.owners[:depth]) and not any(
            module.members_named(owner, "__init_subclass__")
        ):
            return f"is in {code(name)}, which {cause}, so it is not collected, and nothing inherits from it"
    return None


def _undriven(test: SuiteFunction) -> str | None:
    """Explain a coroutine or generator in a plain `TestCase`, which calls each method and drops the result."""
    if not test.owners or not (test.node.asynchronous or is_generator(test.node)):
        return None
    family = [Symbol(test.module, test.owners[-1]), *heirs(test.module, test.owners[-1])]
    if not all(map(is_mark, test.decorators)) or not all(map(_is_plain_test_case, family)):
        return None
    if test.node.asynchronous:
        return "is `async` in a plain `TestCase`, which never awaits it (`IsolatedAsyncioTestCase` would)"
    return "is a generator, which `TestCase` never drives"


def _is_plain_test_case(owner: Symbol) -> bool:
    classes, other_bases = owner.module.lineage(owner.node)
    return other_bases == {"unittest.TestCase"} and not any(
        isinstance(found.node, cst.ClassDef)
        and (found.node.keywords or _RUNS_METHODS.intersection(names_in(found.node.body)))
        for found in classes
    )
