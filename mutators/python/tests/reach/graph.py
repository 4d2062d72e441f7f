"""Which definitions a test may run, going by the names that it and they use.

No types are known. A method is taken to run when a test reaches both its class and its name as an attribute.
"""

import ast
import builtins
import gc
import posixpath
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

from mutators.model import Lines, Sources
from mutators.python.syntax.files import PLAIN_DECORATORS, is_special
from mutators.python.tests.naming import folders_up
from mutators.python.tests.reach.index import OutlineIndex, Target
from mutators.python.tests.reach.outline import FUNCTIONS, IMPORTS, Definition, Outline, callee, keyword
from mutators.python.tests.reach.registrations import Registrations
from mutators.reaching import EVERYTHING, Edge, spans_reached

_SET_UP = re.compile(r"(async)?(set_?up|tear_?down)|pytest_generate_tests$|pytestmark$", re.IGNORECASE)
_BASES_WITHOUT_HOOKS = re.compile(r"(abc|enum|typing|typing_extensions|unittest)\.(?!.*(Mapping|Sequence|Set|IO)$)")
# The standard library calls these on any object that it is given as a file or a mapping.
_DUCK_METHODS = {"read", "readinto", "readline", "write", "flush", "close", "seek", "tell", "fileno", "keys", "items"}
_STARTS_A_PROCESS = ("subprocess.", "os.system", "os.popen", "os.exec", "asyncio.create_subprocess", "pexpect.")
_RUNS_ANY_CODE = ("sys.executable", "runpy.", "importlib.util.spec_from_file_location", "importlib.machinery.")
# Django calls views, middleware, commands and receivers by what its settings say, and no test names them.
_STARTS_DJANGO = ("django.test.", "rest_framework.test.", "pytest.mark.django_db")
_DOTTED_NAME = re.compile(r"\w+([.:]\w+)*")
_NAME_IN_STRING = re.compile(r"\w+(?=$|[%{])")  # "close", or the start of "visit_%s"
_ENTRY_POINT = re.compile(r"""([\w.-]+)["']?\s*=\s*["']?([\w.]+):([\w.]+)""")


class _Fact(NamedTuple):
    """A node of the graph that is no definition."""

    kind: Literal[
        "attribute",  # this name is looked up on some object
        "fixture",  # a fixture of this name is asked for
        "word",  # a string in test code starts with this word, which may be a program
        "process",  # test code starts a program
        "loaded",  # the module at this path is imported
        "module",  # it is also passed around as a value
        "global",  # this "path:name" is taken from such a module
        "fixtures",  # the fixtures and set-up of the module at this path apply
    ]
    name: str = ""


class _Searched(NamedTuple):
    """Any member of this class may be looked up, by a name that is computed."""

    owner: Definition


def may_reach(sources: Sources, tests: Collection[str], spans: Collection[Lines]) -> Mapping[str, frozenset[Lines]]:
    was_collecting = gc.isenabled()
    gc.disable()  # it would scan the growing heap of syntax trees again and again, which doubles the time
    try:
        graph = _Graph(sources, {test.partition("::")[0] for test in tests})
        starts = {test: graph.start(test) for test in tests}
        return spans_reached(starts, {span: graph.holders(span) for span in spans}, graph.edges)
    finally:
        if was_collecting:
            gc.enable()


class _Graph:
    def __init__(self, sources: Sources, test_files: Collection[str]) -> None:
        self._project = sources.project
        self._index = OutlineIndex(sources)
        self._registrations = Registrations(self._index, test_files)
        self._heirs_of = cache(self._index.heirs)
        # Fixtures outside a file of tests or a conftest are loaded by `pytest_plugins`, an entry point or an import.
        self._plugins = [
            path
            for path in self._index.may_register_with("fixture")
            if not (self._index.naming.is_file(path) or path.endswith("conftest.py")) and self._index.outline(path)
        ]

    def start(self, test: str) -> list[Hashable]:
        """Return the nodes that pytest itself reaches when it runs a test, or all the tests of a file."""
        path, *names = test.partition("[")[0].split("::") if "::" in test else [test]
        module = self._index.outline(path)
        found = module.find(names) if module else []
        if module and not names:
            found = [statement for statement in module.statements if not isinstance(statement.node, IMPORTS)]
        if not found:
            return [EVERYTHING]
        conftests = [posixpath.join(folder, "conftest.py") for folder in folders_up(posixpath.dirname(path))]
        scopes = self._index.paths.intersection([path, *conftests, *self._plugins])
        nodes: list[Hashable] = [*found, *(_Fact("fixtures", scope) for scope in scopes)]
        for definition in found:
            if definition.owner:  # the test also runs in each class that inherits it
                nodes += self._heirs_of(definition.owner)
            if isinstance(definition.node, ast.ClassDef):
                nodes.append(_Searched(definition))
        return nodes

    def holders(self, span: Lines) -> list[Hashable]:
        module = self._index.outline(span.path)
        if module is None:
            return []
        return [*_holders(span, module.statements)] or [_Fact("loaded", span.path)]

    def edges(self, node: Hashable) -> Iterator[Edge]:
        if isinstance(node, Definition):
            yield from self._of_definition(node)
        elif isinstance(node, _Searched):
            for owner in self._index.lineage(node.owner)[0]:
                yield from map(Edge, owner.members)
                yield from (Edge(_Searched(member)) for member in owner.members if member.members)
        elif isinstance(node, _Fact) and node.kind == "process":
            yield from self._of_process()
        elif isinstance(node, _Fact) and node.kind in ("loaded", "module", "global", "fixtures"):
            path, _, name = node.name.rpartition(":") if node.kind == "global" else (node.name, "", "")
            if (module := self._index.outline(path)) is None:
                yield Edge(EVERYTHING)
            elif node.kind == "global":
                yield from _edges_to(self._index.resolve(module, name))
            elif node.kind == "loaded":
                yield from self._of_loading(module)
            elif node.kind == "module":
                yield from self._of_module(module)
            else:
                yield from self._of_fixtures(module)

    def _of_definition(self, definition: Definition) -> Iterator[Edge]:
        yield Edge(definition.owner or _Fact("loaded", definition.module.path))
        if isinstance(definition.node, IMPORTS):
            return
        yield from self._of_names(definition)
        yield from self._of_strings(definition)
        yield from self._of_computed_names(definition)
        if self._is_test(definition) or _fixture_decorator(definition):
            yield from (Edge(_Fact("fixture", name)) for name in definition.parameters)
        if isinstance(definition.node, ast.ClassDef):
            yield from self._of_members(definition)
            yield from self._of_overrides(definition)
        if not definition.owner:
            yield from map(Edge, self._registrations.held_by(definition))

    def _of_names(self, definition: Definition) -> Iterator[Edge]:
        index, module, uses = self._index, definition.module, definition.uses
        yield from (Edge(_Fact("attribute", name)) for name in uses.attributes)
        # In a class's own statements and in the decorators of its methods, a bare name may be a method.
        owner = definition.owner if definition.owner and definition.decorators else definition
        yield from (Edge(member) for member in owner.members if member.name in uses.references)
        is_test_code = index.is_test(module.path)
        for name in uses.references:
            first, dot, rest = name.partition(".")
            full_names = {full_name + dot + rest for bound, full_name in uses.imports if bound == first}
            yield from _edges_to(index.resolve(module, name))
            yield from _edges_to(
                target for full_name in full_names for target in index.imported(full_name, module.path)
            )
            for full_name in full_names | index.full_names(module, name):
                if full_name.startswith(_STARTS_DJANGO) or (is_test_code and full_name.startswith(_RUNS_ANY_CODE)):
                    yield Edge(EVERYTHING)
                elif is_test_code and full_name.startswith(_STARTS_A_PROCESS):
                    yield Edge(_Fact("process"))

    def _of_strings(self, definition: Definition) -> Iterator[Edge]:
        """A string may name an attribute, a fixture, a program, or something to import."""
        path = definition.module.path
        is_test_code = self._index.is_test(path)
        if definition.bound_names == ["__all__"]:
            return
        for text in definition.uses.strings:
            if name := _NAME_IN_STRING.match(text):
                yield Edge(_Fact("attribute", name[0]))
            if _DOTTED_NAME.fullmatch(text) and (is_test_code or not text.isidentifier()):
                yield from _edges_to(self._index.imported(text.replace(":", "."), path))
                yield Edge(_Fact("attribute", re.split("[.:]", text)[-1]))
            if is_test_code or _fixture_decorator(definition):
                yield Edge(_Fact("fixture", text))
                yield Edge(_Fact("word", text.partition(" ")[0]))
                if text.endswith((".py", ".sh")):
                    yield Edge(EVERYTHING, _Fact("process"))

    def _of_computed_names(self, definition: Definition) -> Iterator[Edge]:
        index, module, uses = self._index, definition.module, definition.uses
        searched: list[Target] = [module.path] if "globals" in uses.references else []
        for name in uses.searched:
            searched += (
                [definition.owner] if definition.owner and name in ("self", "cls") else index.resolve(module, name)
            )
        for target in searched:
            if isinstance(target, Definition):
                yield Edge(_Searched(target))
            elif outline := index.outline(target):
                yield from (Edge(_Fact("global", f"{target}:{name}")) for name in outline.bindings)
        if uses.imports_by_computed_name:
            named = (re.match(r"[\w.]*\w(?=\.(%|\{|$))", text) for text in uses.strings)  # as in f"app.plugins.{name}"
            packages = [path for name in named if name and (path := index.path_of(name[0], module.path))]
            for package in packages or [module.path]:
                yield from (Edge(_Fact("module", path)) for path in self._submodules(package).values())

    def _of_members(self, owner: Definition) -> Iterator[Edge]:
        classes, foreign_bases = self._index.lineage(owner)
        for base in classes:
            yield Edge(_Searched(owner), _Searched(base))
            # A base is reached too, and its methods with it. Only a foreign base beside it may call more of them.
            for member in base.members if base is owner or foreign_bases != self._index.lineage(base)[1] else ():
                if self._is_test(member):
                    continue
                if _fixture_decorator(member):
                    yield _edge_to_fixture(member)
                elif self._is_called_implicitly(member, foreign_bases):
                    yield Edge(member)
                else:
                    # `getattr(visitor, f"visit_{kind}")` gives only the start of the name.
                    starts = [member.name[: found.end()] for found in re.finditer(r"(?<=[^_])_", member.name)]
                    yield from (Edge(member, _Fact("attribute", name)) for name in (member.name, *starts))

    def _is_called_implicitly(self, member: Definition, foreign_bases: Collection[str]) -> bool:
        name = member.name
        if is_special(name) or name in _DUCK_METHODS or not isinstance(member.node, FUNCTIONS):
            return True
        if self._index.is_test(member.module.path) and _SET_UP.match(name):
            return True
        if any(callee(decorator).rpartition(".")[2] not in PLAIN_DECORATORS for decorator in member.decorators):
            return True
        return any(
            hasattr(getattr(builtins, base), name) if hasattr(builtins, base) else not _BASES_WITHOUT_HOOKS.match(base)
            for base in foreign_bases
        )

    def _of_overrides(self, base: Definition) -> Iterator[Edge]:
        """Code that has an object of some class may have been given one of a class that it never names."""
        if self._index.is_test(base.module.path):
            return
        names = {member.name for member in base.members}
        for heir in self._heirs_of(base):
            if self._index.is_test(heir.module.path):
                continue
            yield Edge(heir, None if "__init_subclass__" in names else _Fact("attribute", "__subclasses__"))
            for member in heir.members:
                if member.name in names and not is_special(member.name):
                    yield Edge(member, _Fact("attribute", member.name))

    def _of_loading(self, module: Outline) -> Iterator[Edge]:
        """Importing a module runs its package and those of its statements that are there for their effect."""
        for folder in folders_up(posixpath.dirname(module.path)):
            if (package := posixpath.join(folder, "__init__.py")) in self._index.paths:
                yield Edge(_Fact("loaded", package))
        for statement in module.statements:
            if statement.decorators and not self._index.is_test(module.path):  # a plugin's hook is called by its name
                yield Edge(statement, _Fact("attribute", statement.name))
            has_effect = not statement.bound_names or isinstance(statement.node, ast.For | ast.While | ast.With)
            if has_effect and not _is_for_main(statement) and not self._registrations.has_receiver(statement):
                yield Edge(statement)

    def _of_module(self, module: Outline) -> Iterator[Edge]:
        yield Edge(_Fact("loaded", module.path))
        for name in module.bindings:
            yield Edge(_Fact("global", f"{module.path}:{name}"), _Fact("attribute", name))
        for star in module.bindings.get("*", ()):
            for _, name in star.uses.imports:
                yield from _edges_to(self._index.imported(name, module.path))
        if module.path.endswith("__init__.py"):
            yield from map(Edge, module.bindings.get("__getattr__", ()))
            for name, path in self._submodules(module.path).items():
                yield Edge(_Fact("module", path), _Fact("attribute", name))

    def _of_fixtures(self, module: Outline) -> Iterator[Edge]:
        for statement in module.statements:
            if _fixture_decorator(statement):
                yield _edge_to_fixture(statement)
            elif any(map(_SET_UP.match, statement.bound_names)) and self._index.is_test(module.path):
                yield from _edges_to(self._index.resolve(module, statement.bound_names[0]))
            elif not statement.name:  # an import or an assignment may bind a fixture too
                for name in statement.bound_names:
                    yield Edge(_Fact("global", f"{module.path}:{name}"), _Fact("fixture", name))

    def _of_process(self) -> Iterator[Edge]:
        yield from (Edge(EVERYTHING, _Fact("word", program)) for program in ("python", "python3"))
        for name in ("pyproject.toml", "setup.cfg", "setup.py"):
            path = posixpath.join(self._project, name)
            settings = (self._index.tree.read(path) or b"").decode(errors="replace")
            for program, module, function in _ENTRY_POINT.findall(settings):
                for edge in _edges_to(self._index.imported(f"{module}.{function}", path)):
                    yield Edge(edge.target, _Fact("word", program))

    def _is_test(self, definition: Definition) -> bool:
        if not self._index.is_test(definition.module.path) or _fixture_decorator(definition):
            return False
        if isinstance(definition.node, ast.ClassDef):
            return self._index.naming.is_class(definition.name)
        return self._index.naming.is_function(definition.name) or definition.name.startswith("test")

    def _submodules(self, neighbour: str) -> dict[str, str]:
        """Return the paths of the modules and packages in a file's folder, by their names."""
        return self._index.modules_by_folder.get(posixpath.dirname(neighbour), {})


def _edges_to(targets: Iterable[Target]) -> Iterator[Edge]:
    return (Edge(_Fact("module", target) if isinstance(target, str) else target) for target in targets)


def _holders(span: Lines, definitions: list[Definition]) -> Iterator[Definition]:
    """Yield the innermost definitions that a span lies in. A span on an `if` is held by all that is under it."""

    def overlaps(first: int, last: int | None) -> bool:
        return first <= span.last and span.first <= (last or first)

    found = [definition for definition in definitions if overlaps(definition.first_line, definition.node.end_lineno)]
    for definition in found:
        members = list(_holders(span, definition.members))
        yield from members
        if not members or span.first < members[0].first_line:
            yield definition
    for definition in () if found else definitions:
        if any(overlaps(guard.lineno, guard.end_lineno) for guard in definition.guards):
            yield definition


def _fixture_decorator(definition: Definition) -> ast.expr | None:
    return next((decorator for decorator in definition.decorators if callee(decorator).endswith("fixture")), None)


def _edge_to_fixture(fixture: Definition) -> Edge:
    decorator = _fixture_decorator(fixture) or fixture.node
    autouse, name = keyword(decorator, "autouse"), keyword(decorator, "name")
    if autouse and getattr(autouse, "value", True):
        return Edge(fixture)
    return Edge(fixture, _Fact("fixture", str(name.value) if isinstance(name, ast.Constant) else fixture.name))


def _is_for_main(statement: Definition) -> bool:
    return bool(statement.guards) and "__name__" in statement.uses.references and "__main__" in statement.uses.strings
