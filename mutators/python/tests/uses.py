"""Whether other code uses a definition in test code: by calling it, naming it, or inheriting from it."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

import libcst as cst

from mutators.names import has_part
from mutators.python.syntax.nodes import IMPORTS, Node, children, dotted, last_name, walk
from mutators.python.syntax.queries import first_name, reference, references, scope_statements, string_text
from mutators.python.tests.function import SELF
from mutators.python.tests.suite import SuiteModule, Symbol

Definition = cst.FunctionDef | cst.ClassDef


@lru_cache(maxsize=256)
def heirs(module: SuiteModule, owner: cst.ClassDef) -> tuple[Symbol, ...]:
    """Return the classes in test code that inherit from this one, directly or not."""
    family = [(module, owner)]
    for home, parent in family:
        for other in _test_modules_naming(home, parent.name.value):
            for node in _classes(other):
                if (other, node) not in family and _inherits(other, node, parent):
                    family.append((other, node))
    return tuple(Symbol(home, heir) for home, heir in family[1:])


def is_used(module: SuiteModule, definition: Definition, owners: tuple[cst.ClassDef, ...]) -> bool:
    """Whether any code may refer to this very definition. A comment or a namesake elsewhere does not."""
    name = definition.name.value
    paths = [path for path in module.suite.mentioning(name) if path.endswith(".py") and path != module.path]
    if any(module.suite.module(path) is None for path in paths if module.suite.is_test(path)):
        return True
    if owners:
        return _is_member_used(module, definition, owners[-1], paths)
    if any(_is_named(node, name) for node in _mentions(module.source.module, definition)):
        return True
    return any(_imports(other, module, definition) for other in _test_modules_naming(module, name)[1:])


def _test_modules_naming(module: SuiteModule, word: str) -> list[SuiteModule]:
    """Return this module, and then the others in test code that hold the word."""
    suite = module.suite
    if not suite.may_be_imported(module.path):  # one search for the file spares one for each of its classes
        return [module]
    paths = [path for path in suite.mentioning(word) if path != module.path and suite.is_test(path)]
    return [module, *filter(None, map(suite.module, paths))]


@lru_cache(maxsize=256)
def _classes(module: SuiteModule) -> list[cst.ClassDef]:
    found = scope_statements(module.source.module, enter_definitions=True)
    return [node for node in found if type(node) is cst.ClassDef]


def _inherits(module: SuiteModule, node: cst.ClassDef, parent: cst.ClassDef) -> bool:
    name = parent.name.value
    for base in node.bases:
        found = module.find(dotted(base.value))
        if found and found.node is parent:
            return True
        # A name that leads to no other class may be this one's, as in `class B(Outer.A)` or `class A(A)`.
        is_other_class = found and found.node is not node and reference(getattr(found.node, "name", None)) == name
        if last_name(base.value) == name and not is_other_class:
            return True
    return False


def _mentions(root: Node, definition: Definition) -> Iterator[Node]:
    """Yield the names, attributes and strings outside a definition, but none that an import or a patch holds."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node is definition or type(node) in IMPORTS:
            continue
        yield node
        if type(node) is cst.Attribute or type(node) is cst.Arg:
            stack.append(node.value)
        elif type(node) is cst.Call and has_part(dotted(node), {"patch", "setattr"}):
            stack += (argument for argument in node.args if not string_text(argument.value))
        else:
            stack += (child for child in children(node) if child is not getattr(node, "name", None))


def _is_named(node: Node, name: str) -> bool:
    return name in (reference(node), string_text(node))


def _imports(other: SuiteModule, home: SuiteModule, definition: Definition) -> bool:
    name = definition.name.value
    if f"{posixpath.basename(home.path).removesuffix('.py')}.{name}" in other.source.text:
        return True
    names = {*other.imports, *(used for used in references(other.source.module) if name in used.split("."))}
    found = (other.find(used) for used in names if name in other.qualified(used).split("."))
    return any(symbol and symbol.node is definition for symbol in found)


def _is_member_used(module: SuiteModule, member: Definition, owner: cst.ClassDef, other_paths: list[str]) -> bool:
    name = member.name.value
    family = [
        base for heir in (Symbol(module, owner), *heirs(module, owner)) for base in heir.module.lineage(heir.node)[0]
    ]
    for relative in family:
        for node in _mentions(relative.node, member):
            if string_text(node) == name or _receiver(node, name) in (*SELF, "super", "type", "self.__class__"):
                return True
    outside_methods = walk(owner.body, (cst.FunctionDef, cst.ClassDef))
    if any(reference(node) == name for node in outside_methods):
        return True
    class_names = {dotted(getattr(relative.node, "name", None)) for relative in family}
    is_handed_on = any(_hands_on_self(relative.node) for relative in family)
    paths = [path for path in other_paths if is_handed_on or module.suite.is_test(path)]
    for other in filter(None, (module, *map(module.suite.module, paths))):
        for receiver in filter(None, (_receiver(node, name) for node in _mentions(other.source.module, member))):
            if {*class_names, "instance", "cls"}.intersection(receiver.split(".")):  # as in `request.instance`
                return True
            if is_handed_on and first_name(receiver) not in other.imports:
                return True
    return False


def _receiver(node: Node, name: str) -> str:
    return dotted(node.value) if type(node) is cst.Attribute and node.attr.value == name else ""


def _hands_on_self(owner: Node) -> bool:
    """Whether the class gives its instance to other code, which may then call any of its methods."""
    holders = (node for node in walk(owner) if isinstance(node, cst.Arg | cst.Assign | cst.Element | cst.Return))
    return any(reference(node.value) in SELF for node in holders)
