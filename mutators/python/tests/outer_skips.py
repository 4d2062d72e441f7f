"""The code outside a test that may skip it: in its module, its classes and their set-up."""

from collections.abc import Iterator
from functools import lru_cache

import libcst as cst

from mutators.python.syntax.nodes import DEFINITIONS, IMPORTS, Node, members
from mutators.python.syntax.queries import first_name, references
from mutators.python.syntax.scopes import bound_names
from mutators.python.tests.skips import CLASS_SET_UP, MODULE_SET_UP
from mutators.python.tests.suite import SuiteModule

_SKIPS = {"skip", "skipif", "skipIf", "skipUnless", "skipTest", "SkipTest", "xfail", "expectedFailure"}


@lru_cache(maxsize=256)
def outer_skips(module: SuiteModule, owners: tuple[cst.ClassDef, ...]) -> tuple[Node, ...]:
    """Return the statements and decorators that may skip every test of a module or of a class in it."""
    if not owners:
        return tuple(_skips_in(module, module.source.module))
    found = list(outer_skips(module, owners[:-1]))
    for base in module.lineage(owners[-1])[0]:
        if isinstance(base.node, cst.ClassDef):
            found += [decorator for decorator in base.node.decorators if _may_skip(base.module, decorator)]
            found += _skips_in(base.module, base.node.body)
    return tuple(found)


def _skips_in(module: SuiteModule, block: Node) -> Iterator[Node]:
    for statement in members(block):
        if isinstance(statement, DEFINITIONS):
            applies = statement.name.value in (*CLASS_SET_UP, *MODULE_SET_UP)
        else:  # a statement that binds another name only makes a mark, or a table
            applies = type(statement) not in IMPORTS and bound_names(statement) <= {"pytestmark"}
        if applies and _may_skip(module, statement):
            yield statement
            yield from filter(None, (module.names.get(first_name(name)) for name in _aliases(module, statement)))


def _aliases(module: SuiteModule, node: Node) -> list[str]:
    """Return the names in some code that stand for a skip mark, as after `later = pytest.mark.skip`."""
    found = []
    for name in sorted(set(references(node))):
        symbol = module.find(name)
        if symbol and isinstance(symbol.node, cst.BaseExpression) and _names_a_skip(symbol.module, symbol.node):
            found.append(name)
    return found


def _may_skip(module: SuiteModule, node: Node) -> bool:
    return _names_a_skip(module, node) or bool(_aliases(module, node))


def _names_a_skip(module: SuiteModule, node: Node) -> bool:
    return any(_SKIPS.intersection(module.qualified(name).split(".")) for name in references(node))
