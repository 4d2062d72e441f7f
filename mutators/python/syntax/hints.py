"""Code that is there for the type checker alone."""

import libcst as cst

from mutators.python.syntax.nodes import Node, decorator_names, dotted, fingerprint, last_name, without_cast

_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType")
_GENERICS = (
    *("Union", "Optional", "Callable", "Literal", "Annotated", "Dict", "List", "Tuple", "Set", "Type"),
    *("Mapping", "Sequence", "Iterable", "Iterator", "Generator", "Awaitable", "dict", "list", "tuple", "set", "type"),
)


def is_hint(statement: Node) -> bool:
    """Whether the statement is an overload, is `x = cast(T, x)`, or annotates an attribute and gives it no value."""
    if type(statement) is cst.Assign and without_cast(statement.value) is not statement.value:
        return all(fingerprint(target.target) == fingerprint(statement.value) for target in statement.targets)
    if type(statement) is cst.AnnAssign:
        return statement.value is None and type(statement.target) is not cst.Name
    return "overload" in decorator_names(statement)


def is_bare_annotation(statement: Node) -> bool:
    return type(statement) is cst.AnnAssign and statement.value is None


def defines_a_type(statement: Node) -> bool:
    if type(statement) is cst.AnnAssign and last_name(statement.annotation.annotation) == "TypeAlias":
        return True
    value = statement.value if isinstance(statement, cst.Assign | cst.AnnAssign) else None
    if type(value) is cst.Call:
        return last_name(value.func) in _TYPE_MAKERS
    return type(statement) is cst.TypeAlias or (type(value) is cst.Subscript and last_name(value) in _GENERICS)


def runtime_decorators(definition: cst.FunctionDef | cst.ClassDef) -> list[Node]:
    hints = ("override", "final", "no_type_check")
    return [decorator for decorator in definition.decorators if last_name(decorator.decorator) not in hints]


def runtime_bases(definition: cst.ClassDef) -> list[str | int]:
    """Return comparable values for a class's bases and keywords, ignoring type arguments."""
    bases = [
        dotted(base.value) if type(base.value) in (cst.Subscript, cst.Name, cst.Attribute) else fingerprint(base)
        for base in definition.bases
        if last_name(base.value) not in ("object", "Generic")
    ]
    return [*bases, *map(fingerprint, definition.keywords)]
