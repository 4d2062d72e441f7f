"""Why nothing can ever run a test."""

import posixpath
import re

import libcst as cst

from mutators.prose import code, listing
from mutators.python.syntax.nodes import DEFINITIONS, Node, dotted, members
from mutators.python.syntax.queries import first_name, is_generator, references, words
from mutators.python.tests.discovery import is_named_as_test
from mutators.python.tests.function import Function
from mutators.python.tests.suite import names_in

# Python files in such folders are what tests read, or what a type checker does.
_DATA = {"data", "testdata", "fixtures", "examples", "example", "samples", "resources", "cases", "typing", "templates"}
_RUNS_METHODS = {"run", "__call__", "_callTestMethod", "__init__", "__init_subclass__", "__getattribute__"}


def why_unrunnable(test: Function) -> str | None:
    """Completes "The test ..."."""
    if _is_switched_off(test) or _DATA.intersection(words(posixpath.dirname(test.module.path))):
        return None
    if not test.module.suite.naming.is_file(test.module.path):
        return _in_misnamed_file(test)
    return _shadowed(test) or _nested(test) or _misnamed(test) or _in_uncollected_class(test) or _undriven(test)


def _is_switched_off(test: Function) -> bool:
    """Skipped, or chosen by hand: either way the author has decided."""
    return any("skip" in name.lower() for name in test.decorators) or "__test__" in test.module.source.text


def _in_misnamed_file(test: Function) -> str | None:
    suite, path = test.module.suite, test.module.path
    stem = posixpath.basename(path).removesuffix(".py")
    if (
        re.fullmatch(r"(tests|tset|tets|Test)[_-]\w+|\w+_(tests|tset|tets)|test-\w+", stem)
        and any(map(suite.naming.is_file, suite.beside(path)))
        and not suite.mentioning(stem)
        and "__main__" not in test.module.source.text
    ):
        return f"is in a file that pytest does not collect: it looks for {listing(suite.naming.python_files)}"
    return None


def _shadowed(test: Function) -> str | None:
    source = test.module.source
    definitions: list[cst.FunctionDef | cst.ClassDef] = [test.node, *reversed(test.owners)]
    for definition in definitions:
        if later := _redefinition(source.parent(definition), definition):
            line = source.line_at(source.header(later).start)
            if definition is test.node:
                return f"is shadowed by another of the same name on line {line}"
            return f"is in the class {code(definition.name.value)}, which another on line {line} shadows"
    return None


def _redefinition(block: Node | None, definition: cst.FunctionDef | cst.ClassDef) -> Node | None:
    """A later definition of the name, if nothing takes hold of the first one before that."""
    name = definition.name.value
    if block is None or not all(_is_mark(dotted(decorator.decorator)) for decorator in definition.decorators):
        return None
    siblings = members(block)
    following = siblings[siblings.index(definition) + 1 :]
    for index, later in enumerate(following):
        if (type(later) is cst.FunctionDef or type(later) is cst.ClassDef) and later.name.value == name:
            between = [part for node in following[: index + 1] for part in _run_on_definition(node)]
            return None if any(first_name(used) == name for part in between for used in references(part)) else later
    return None


def _run_on_definition(node: Node) -> list[Node]:
    return [*getattr(node, "decorators", ()), *getattr(node, "bases", ())] if type(node) in DEFINITIONS else [node]


def _is_mark(decorator: str) -> bool:
    return bool({"mark", "patch"}.intersection(decorator.split(".")))


def _nested(test: Function) -> str | None:
    outer = next((node for node in test.source.ancestors(test.node) if type(node) is cst.FunctionDef), None)
    return f"is indented into {code(outer.name.value)}, which never calls it" if outer else None


def _misnamed(test: Function) -> str | None:
    if is_named_as_test(test):
        return None
    patterns = [pattern.rstrip("*") + "*" for pattern in test.module.suite.naming.python_functions]
    return f"is not named like {listing(patterns)}, so pytest does not collect it, and nothing calls it"


def _in_uncollected_class(test: Function) -> str | None:
    module = test.module
    if not all(map(_is_mark, test.decorators)):
        return None
    for owner in test.owners:
        name = owner.name.value
        classes, other_bases = module.lineage(owner)
        if other_bases or any(getattr(found.node, "keywords", ()) for found in classes):
            return None
        if not module.suite.naming.is_class(name):
            cause = "is neither named as a test class nor a `TestCase`"
        elif any(module.members_named(owner, "__init__")):
            cause = "has an `__init__`"
        else:
            continue
        if not module.is_used(name) and not any(module.members_named(owner, "__init_subclass__")):
            return f"is in {code(name)}, which {cause}, so pytest does not collect it, and nothing inherits from it"
    return None


def _undriven(test: Function) -> str | None:
    """A plain `TestCase` calls each method and drops what it returns."""
    if not test.owners or not (test.node.asynchronous or is_generator(test.node)):
        return None
    owner = test.owners[-1]
    classes, other_bases = test.module.lineage(owner)
    plain = (
        other_bases == {"unittest.TestCase"}
        and all(map(_is_mark, test.decorators))
        and not any(
            isinstance(found.node, cst.ClassDef)
            and (found.node.keywords or _RUNS_METHODS.intersection(names_in(found.node.body)))
            for found in classes
        )
        and not test.module.is_used(owner.name.value)
    )
    if not plain:
        return None
    if test.node.asynchronous:
        return "is `async` in a plain `TestCase`, which never awaits it (`IsolatedAsyncioTestCase` would)"
    return "is a generator, which `TestCase` never drives"
