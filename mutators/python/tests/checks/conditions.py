"""Whether a condition may come out otherwise on another machine."""

from collections.abc import Iterator, Sequence

import libcst as cst

from mutators.names import has_part, parts
from mutators.python.syntax.nodes import Node
from mutators.python.syntax.queries import CONSTANTS, first_name, references
from mutators.python.tests.function import SELF, SuiteFunction

_MACHINE = {
    *("platform", "version", "implementation", "environ", "getenv", "env", "ci", "arch", "machine", "system"),
    *("windows", "win", "linux", "darwin", "macos", "posix", "unix", "pypy", "cpython", "py", "locale", "cpu", "gpu"),
    *("available", "installed", "supported", "supports", "support", "feature", "features", "enabled", "optional"),
    *("backend", "backends", "capabilities", "hasattr", "getattr", "which", "spec", "getoption", "random", "cuda"),
}


def depends_on_machine(function: SuiteFunction, node: Node) -> bool:
    """Whether the expression names a platform, a version or a feature, itself or through its variables."""
    return any(
        has_part(name, _MACHINE) or first_name(name) == "sys" or first_name(name) in function.module.conditional_names
        for name in _inputs(function, node)
    )


def depends_on_surroundings(function: SuiteFunction, node: Node) -> bool:
    """Whether the expression rests on more than the test's own data and what production code makes of it."""
    return depends_on_machine(function, node) or not all(_is_own(function, name) for name in _inputs(function, node))


def is_about_production(function: SuiteFunction, node: Node) -> bool:
    """Whether the expression rests on what production code did, called by name or through a fixture."""
    if depends_on_machine(function, node):
        return False
    return any(
        function.fixture(first_name(name)) if function.is_local(name) else function.module.origin(name) == "production"
        for name in _inputs(function, node)
        if not name.isupper()
    )


def _is_own(function: SuiteFunction, name: str) -> bool:
    first, module = first_name(name), function.module
    if first in CONSTANTS or first in function.bound:
        return True
    if first in function.table:  # a row that is skipped here may take the other branch
        return not any("skip" in used or "xfail" in used for used in references(function.node))
    if first in SELF or first in function.parameters or name.rpartition(".")[2].isupper():
        return False
    if module.origin(name) == "production":
        return parts(name.rpartition(".")[2])[:1] not in (("has",), ("have",), ("can",), ("use",))
    return module.origin(name) == "standard" and first not in module.imports


def _inputs(function: SuiteFunction, node: Node) -> Iterator[str]:
    """Yield the names in an expression, and in those that its variables and the module's constants come from."""
    seen: set[str] = set()
    pending = [node]
    while pending:
        for name in set(references(pending.pop())) - seen:
            seen.add(name)
            yield name
            first = first_name(name)
            origins: Sequence[Node | None] = function.bound.get(first) or [function.module.names.get(first)]
            pending += (origin for origin in origins if isinstance(origin, cst.BaseExpression))
