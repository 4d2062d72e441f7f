"""Whether a test uses production code in a way that need not run a line of it."""

from collections.abc import Collection, Iterator

import libcst as cst

from mutators.python.syntax.nodes import IMPORTS, Node, children, last_name, walk
from mutators.python.syntax.queries import first_name, is_generator, reference
from mutators.python.syntax.scopes import bound_names
from mutators.python.tests.function import BUILT_IN_FIXTURES, SELF, SuiteFunction
from mutators.python.tests.suite import SuiteModule, Symbol, is_fixture
from mutators.python.tests.support import implicit_support, support_of
from mutators.python.tests.uses import heirs

_READS_SOURCE = {"getsource", "getsourcelines", "getsourcefile", "getfile", "findsource"}
_TEST_TOOLS = {"pytest", "mock", "unittest", "hypothesis", "parameterized"}
# These get at code by its name, or in another process.
_INDIRECT = {
    *("importlib", "pkgutil", "runpy", "doctest", "pickle", "ctypes", "subprocess", "multiprocessing", "socket"),
    *("exec", "eval", "__import__", "globals", "sys.modules", "sys.executable", "os.system", "os.popen"),
    *("pytest.importorskip", "urllib.request", "http.client"),
}


def reads_production(test: SuiteFunction, helpers: Collection[SuiteFunction], errors: Collection[str]) -> bool:
    """Whether a run of the test that shows no production line may still depend on production code."""
    if _has_unknown_support(test):
        return True
    # A call that is meant to be refused for its arguments tests the signature, and runs no line.
    traced = () if "TypeError" in errors else (test.node, *(helper.node for helper in helpers))
    support = support_of(test, implicit_support(test, in_conftests=False))
    marks = [Symbol(test.module, decorator) for decorator in test.decorator_nodes]
    for symbol in (Symbol(test.module, test.node), *marks, *support):
        local = _local_names(symbol)
        for name, is_called in _uses(symbol.node):
            if first_name(name) not in local and _may_read(symbol.module, name, is_called and symbol.node in traced):
                return True
        if _imports_for_its_own_sake(symbol):
            return True
    return False


def _has_unknown_support(test: SuiteFunction) -> bool:
    """Whether a plugin's fixture, a base class or an heir may hand the test something of production code."""
    if any(first_name(base) != "unittest" for owner in test.owners for base in test.module.lineage(owner)[1]):
        return True
    if test.owners and heirs(test.module, test.owners[-1]):
        return True
    fixtures = (SuiteFunction.of(symbol) for symbol in support_of(test, {}) if is_fixture(symbol.node))
    for function in filter(None, (test, *fixtures)):
        known = (*SELF, *BUILT_IN_FIXTURES, *test.table, *function.own_parameters)
        if any(name not in known and not test.module.fixture(name, test.owners) for name in function.parameters):
            return True
    return False


def _local_names(symbol: Symbol) -> set[str]:
    function = SuiteFunction.of(symbol)
    names = {function.name, *function.bound, *function.parameters} if function else set()
    return names - set(symbol.module.imports)


def _uses(root: Node) -> Iterator[tuple[str, bool]]:
    """Yield each name in some code, and whether it is called. Imports and reading of source text are left out."""
    stack = [root]
    while stack:
        node = stack.pop()
        if name := reference(node):
            if not name.endswith(".__file__"):
                yield name, False
        elif type(node) is cst.Call and reference(node.func):
            if last_name(node) not in _READS_SOURCE:
                yield reference(node.func), True
                stack += node.args
        elif type(node) is cst.Attribute or type(node) is cst.Arg:
            stack.append(node.value)
        elif type(node) not in IMPORTS:
            stack += children(node)


def _imports_for_its_own_sake(symbol: Symbol) -> bool:
    """Whether a function imports a name that it does not use, as a test of what a package exports does."""
    imported = {name for node in walk(symbol.node) if type(node) in IMPORTS for name in bound_names(node)}
    used = {node.value for node in walk(symbol.node, IMPORTS) if type(node) is cst.Name}
    return not imported <= used


def _may_read(module: SuiteModule, name: str, is_traced_call: bool) -> bool:
    first, full_name = first_name(name), module.qualified(name)
    if any(f"{full_name}.".startswith(f"{indirect}.") for indirect in _INDIRECT):
        return True
    origin = module.origin(name)
    if origin == "production":
        return not (is_traced_call and _is_plain_function(module, name))
    if origin == "support":
        return module.find(name) is None
    is_imported = first in module.imports or bool(module.star_imports)
    return origin == "foreign" and is_imported and first_name(full_name) not in _TEST_TOOLS


def _is_plain_function(module: SuiteModule, name: str) -> bool:
    """Whether a call of this name is sure to run a line, unlike that of a cached function or a generator."""
    function = SuiteFunction.of(module.find(name, in_production=True))
    if function is None or function.name != module.qualified(name).rpartition(".")[2]:
        return False
    node = function.node
    is_lazy = node.asynchronous or is_generator(node)
    return not (node.decorators or is_lazy or function.name in function.module.conditional_names)
