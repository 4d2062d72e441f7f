"""Where the values in a test come from, what they are made of, and which objects they hold."""

from collections.abc import Iterator, Sequence

import libcst as cst

from mutators.names import parts
from mutators.python.syntax.nodes import COMPREHENSIONS, STRINGS, Node, children, dotted, fingerprint, last_name, walk
from mutators.python.syntax.queries import CONSTANTS, SCOPES, first_name, reference
from mutators.python.tests.assertions import is_assertion
from mutators.python.tests.function import SELF, SuiteFunction
from mutators.python.tests.mocks import makes_mock
from mutators.python.tests.suite import names_in

# A name with its attributes and subscripts: `case.rows[0]` is ("case", "rows", the fingerprint of 0).
AccessPath = tuple[str | int, ...]

DISPLAYS = (cst.List, cst.Tuple, cst.Set, cst.Dict)
_GIVES_IMMUTABLE = {
    *("str", "bytes", "int", "float", "bool", "complex", "len", "repr", "range", "frozenset", "object", "type", "hash"),
    *("Path", "PurePath", "Decimal", "Fraction", "UUID", "uuid4", "date", "datetime", "time", "timedelta", "now"),
    *("dedent", "join", "format", "encode", "decode", "strip", "lower", "upper", "dumps", "read_text", "read_bytes"),
}
_BUILDS_FROM = {"list", "dict", "tuple", "set", "sorted", "reversed", "call", "approx", "copy", "replace", "asdict"}
_ONLY_READS = _BUILDS_FROM - {"replace"} | {
    *("deepcopy", "print", "isinstance", "id", "len", "str", "repr", "type", "sum", "min", "max", "all", "any"),
    *("zip", "enumerate", "range", "int", "float", "bool", "round", "abs", "dumps", "subTest", "raises"),
}
_VIEWS = {"items", "keys", "values", "copy", "get", "tolist", "to_dict", "as_dict", "_asdict", "model_dump", "dict"}


def path_of(node: Node) -> AccessPath:
    if type(node) is cst.Name:
        return () if node.value in CONSTANTS else (node.value,)
    if type(node) is cst.Attribute:
        owner = path_of(node.value)
        return (*owner, node.attr.value) if owner else ()
    if type(node) is cst.Subscript:
        owner = path_of(node.value)
        return owner if not owner or type(node.slice[0].slice) is cst.Slice else (*owner, fingerprint(node.slice[0]))
    return ()


def base_variable(node: Node) -> Node:
    """Return the variable that a path starts from. `self.name` and `module.CONSTANT` each count as one."""
    if isinstance(node, cst.Attribute) and (reference(node.value) in SELF or node.attr.value.isupper()):
        return node
    return base_variable(node.value) if isinstance(node, cst.Attribute | cst.Subscript) else node


def overlaps(one: AccessPath, other: AccessPath) -> bool:
    """Whether one path is the other, or leads to a part of it."""
    return bool(one and other) and one[: len(other)] == other[: len(one)]


def mentioned_paths(node: Node) -> Iterator[AccessPath]:
    if path := path_of(node):
        yield path
    elif type(node) is not cst.Call or last_name(node) != "deepcopy":
        for child in [node.value] if isinstance(node, cst.Arg | cst.Attribute) else children(node):
            yield from mentioned_paths(child)


def held_objects(node: Node, constructors: bool = True) -> Iterator[Node]:
    """Yield the named objects that a value is, is built around, or is read from."""
    if path_of(node):
        yield node
        return
    inner_values: Sequence[Node] = []
    if isinstance(node, cst.Call):
        if isinstance(node.func, cst.Attribute) and node.func.attr.value in _VIEWS and not node.args:
            inner_values = [node.func.value]
        elif last_name(node) in _BUILDS_FROM | {"len", "str"} or (constructors and last_name(node)[:1].isupper()):
            inner_values = [argument.value for argument in node.args]
    elif type(node) in COMPREHENSIONS:
        inner_values = [inner.iter for inner in walk(node) if type(inner) is cst.CompFor][:1]
    elif isinstance(node, cst.Subscript | cst.DictElement):
        inner_values = [node.value]
    elif isinstance(node, (*DISPLAYS, cst.BaseElement, cst.StarredDictElement, cst.BinaryOperation)):
        inner_values = children(node)
    for value in inner_values:
        yield from held_objects(value, constructors)


def may_write(function: SuiteFunction, call: cst.Call) -> bool:
    """Whether the call may change its arguments, unlike those that a test uses to look at a value."""
    name = dotted(call.func)
    if is_assertion(call) and not last_name(call).startswith(("assertRaises", "assertWarns", "raises")):
        return False
    if isinstance(call.func, cst.Attribute) and call.func.attr.value in ("items", "keys", "values", "copy"):
        return False
    is_tool = function.module.origin(name) in ("standard", "foreign") and first_name(name) not in function.bound
    return not (is_tool and last_name(call) in _ONLY_READS and (len(call.args) < 2 or last_name(call) != "raises"))


def possible_values(function: SuiteFunction, name: str) -> list[tuple[SuiteFunction, Node]]:
    """Return the expressions that a name may stand for, each with its function, or nothing if that is unknown."""
    if name in function.bound:
        return [(function, value) for bound in function.bound[name] for value in _loop_items(function, bound)]
    if name in function.table:
        return [(function, cell) for cell in function.table[name]]
    if fixture := function.fixture(name):
        given = (node for node in walk(fixture.node.body, SCOPES) if isinstance(node, cst.Return | cst.Yield))
        return [(fixture, node.value) for node in given if node.value]
    if first_name(name) in SELF:
        set_up = [(owner, value) for owner in function.set_up for value in owner.bound.get(name, ())]
        return set_up or [(function, found.node) for found in function.members(name.partition(".")[2])[:1]]
    found = None if function.is_local(name) else function.module.find(name, in_production=True)
    return [(function, found.node)] if found and found.module.names.get(name.rpartition(".")[2]) is found.node else []


def _loop_items(function: SuiteFunction, value: Node) -> list[Node]:
    """Return the items of a loop's iterable where they are written out, and any other value as it is."""
    loop = function.source.parent(value)
    if isinstance(loop, cst.For | cst.CompFor) and loop.iter is value and isinstance(value, cst.List | cst.Tuple):
        return [element.value for element in value.elements]
    return [value]


def is_worth_copying(function: SuiteFunction, node: Node, depth: int = 0) -> bool:
    """Whether the value may change, and may equal a copy of itself, which a mock or a function never does."""
    if type(node) in (*STRINGS, *SCOPES) or isinstance(node, cst.BaseNumber | cst.Comparison | cst.Ellipsis):
        return False
    if isinstance(node, cst.Call):
        name = last_name(node)
        return not (name in _GIVES_IMMUTABLE or makes_mock(node) or name.endswith(("Error", "Exception")))
    if isinstance(node, cst.UnaryOperation):
        return is_worth_copying(function, node.expression, depth)
    if isinstance(node, cst.BinaryOperation):
        return type(node.left) not in STRINGS and any(
            is_worth_copying(function, side, depth) for side in (node.left, node.right)
        )
    if isinstance(node, cst.Tuple):
        return any(is_worth_copying(function, element.value, depth) for element in node.elements)
    name = reference(node)
    if not name or depth > 4:
        return True
    if found := possible_values(function, name):
        return any(is_worth_copying(owner, value, depth + 1) for owner, value in found)
    return function.is_local(name) and first_name(name) not in ("tmp_path", "tmpdir")


def is_plain_data(function: SuiteFunction, node: Node, depth: int = 0) -> bool:
    """Whether the value is sure to equal its own deep copy."""
    if type(node) in STRINGS or isinstance(node, cst.BaseNumber) or reference(node) in CONSTANTS:
        return True
    if isinstance(node, cst.UnaryOperation):
        return is_plain_data(function, node.expression, depth)
    if isinstance(node, (*DISPLAYS, cst.BaseElement, cst.BaseDictElement)):
        return all(is_plain_data(function, child, depth) for child in children(node))
    if isinstance(node, cst.Call):
        plain = all(is_plain_data(function, argument.value, depth) for argument in node.args)
        return plain and _compares_by_value(function, reference(node.func))
    found = possible_values(function, reference(node)) if reference(node) and depth <= 4 else []
    return bool(found) and all(is_plain_data(owner, value, depth + 1) for owner, value in found)


def _compares_by_value(function: SuiteFunction, name: str) -> bool:
    found = function.module.find(name, in_production=True) if name and not function.is_local(name) else None
    if found is None:
        containers = ("list", "dict", "set", "tuple", "range", "bytearray", "types.SimpleNamespace")
        full_name = function.module.qualified(name)
        return full_name in containers or full_name.startswith("collections.")
    if not isinstance(found.node, cst.ClassDef) or found.node.name.value != name.rpartition(".")[2]:
        return False
    decorators = [decorator.decorator for decorator in found.node.decorators]
    return "__eq__" in names_in(found.node.body) or any(
        "dataclass" in parts(dotted(node)) and "eq" not in {reference(part) for part in walk(node)}
        for node in decorators
    )
