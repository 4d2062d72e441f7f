"""The additions of a change, and who refers to them."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from mutators.go.diff.differences import Difference
from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.nodes import NAMES, any_contains, body_lines, is_field_name
from mutators.go.syntax.platforms import is_built_elsewhere
from mutators.go.syntax.source import Source, find, statements
from mutators.model import Addition, Sources

# Methods that the standard library calls through an interface, even when changed code calls them by name too.
_WELL_KNOWN = re.compile(r"String|Error|Unwrap|Is|As|Format|Len|Less|Swap|Read|Write|Close|ServeHTTP|(Unm|M)arshal\w+")
_PLAIN_RESULT = re.compile(r'return ([\w.]+|"[^"]*")')


class Usage:
    """Finds the declarations that mention a new name.

    It reads the changed files, and the unchanged ones of the name's own package, which may be generated.
    """

    def __init__(self, sources: Sources, head: dict[str, Source], names: Collection[tuple[str, str]]) -> None:
        """`names` has the folder and the name of all that will be asked about."""
        self._sources, self._head, self._names = sources, head, names

    @cached_property
    def _files(self) -> list[Source]:
        folders = {folder for folder, _ in self._names}
        mentioning = self._sources.head.mentioning({name for _, name in self._names}) if self._names else ()
        paths = [path for path in mentioning if posixpath.dirname(path) in folders]
        paths += [file.path for file in self._sources.tests]
        others = [path for path in dict.fromkeys(paths) if path.endswith(".go") and path not in self._head]
        return [*self._head.values(), *(Source(path, self._sources.head.read(path) or b"") for path in others)]

    @cached_property
    def _declarations(self) -> list[Declaration]:
        return [declaration for source in self._files for declaration in declarations(source)]

    def users(self, folder: str, name: str, tests: bool) -> list[Declaration]:
        """Return the declarations that can see and do mention a name, either in tests or in production code."""
        return [
            user
            for user in self._declarations
            if (user.folder == folder or name[0].isupper())
            and name.encode() in user.source.raw(user.node)
            and self._sources.is_test(user.source.path) == tests
            and name in user.identifiers
        ]


def depends_on_new_form(changed: Difference, usage: Usage, added: Sequence[Declaration]) -> bool:
    """Whether code that is never reverted, a test or an addition, uses a changed signature or type."""
    owner, name = changed.after, changed.declares
    if not owner or not name:
        return False
    users = usage.users(owner.folder, name, tests=True)
    users += [user for user in added if name in user.identifiers and (user.folder == owner.folder or name[0].isupper())]
    if name in owner.names:
        return any(any(_references(user, owner)) for user in users)
    return any(_uses_member(user, name) for user in users)


def _uses_member(user: Declaration, name: str) -> bool:
    mentions = (node for node in find(user.node, *NAMES) if user.source.text(node) == name)
    return any(node.type == "field_identifier" or is_field_name(node) for node in mentions)


def additions(pairing: Pairing, sites: Sequence[Difference], usage: Usage) -> Iterator[Addition]:
    added = {
        (addition.source.path, addition.node.start_byte): addition for addition in pairing.added if addition.name != "_"
    }
    users = {addition: _users(addition, usage, tests=False) for addition in added.values()}
    reached = _reached_without(sites, users, added)
    for addition in added.values():
        yield Addition(
            name=addition.dotted,
            lines=addition.source.lines(addition.node),
            body=body_lines(addition.source, addition.node) if _should_be_run(addition) else None,
            private=not addition.name[0].isupper(),
            used_by_production=bool(users[addition]) or _is_implicit(addition),
            used_by_tests=bool(_users(addition, usage, tests=True)),
            used_without_sites=addition in reached,
        )


def _should_be_run(function: Declaration) -> bool:
    """Whether an addition is a function that a test should run. A getter or an `Error` method is not."""
    if not function.is_function or is_built_elsewhere(function.source):
        return False
    inside = statements(function.node.child_by_field_name("body"))
    if not function.receiver or len(inside) != 1 or inside[0].type != "return_statement":
        return True
    return function.name != "Error" and not _PLAIN_RESULT.fullmatch(function.source.text(inside[0]))


def _users(addition: Declaration, usage: Usage, tests: bool) -> list[Declaration]:
    found = [user for name in addition.names for user in usage.users(addition.folder, name, tests)]
    others = [user for user in found if user.node != addition.node and user.receiver != addition.dotted]
    return [user for user in others if any(_references(user, addition))]


def _references(user: Declaration, addition: Declaration) -> Iterator[Node]:
    """Yield the names in `user` that refer to `addition`. Without types, any selector of a method's name counts."""
    source = user.source
    same_package = user.folder == addition.folder and source.package == addition.source.package
    has_dot_import = any(imported.alias == "." for imported in source.imports)
    for name in find(user.node, *NAMES):
        if source.text(name) not in addition.names:
            continue
        parent = name.parent or name
        if addition.receiver:
            refers = name.type == "field_identifier"
        elif parent.type in ("selector_expression", "qualified_type") and parent.children[0] != name:
            qualifier = source.text(parent.children[0])
            refers = not same_package and any(
                imported.name == qualifier and addition.is_in(imported) for imported in source.imports
            )
        else:
            refers = (same_package or has_dot_import) and not user.scopes.binding(name)
        if refers:
            yield name


def _is_implicit(addition: Declaration) -> bool:
    """Whether an addition may run without being named: at start-up, through an interface, or from another language."""
    if addition.receiver:
        return addition.name[0].isupper()
    if addition.name in ("init", "main"):
        return True
    return any("embed" not in addition.source.text(directive) for directive in addition.directives)


def _reached_without(
    sites: Sequence[Difference],
    users: dict[Declaration, list[Declaration]],
    added: dict[tuple[str, int], Declaration],
) -> set[Declaration]:
    """Return the additions that production code still reaches when all these sites are reverted."""
    new_types = {(addition.folder, addition.name): addition for addition in users if addition.keyword == "type"}
    callers: dict[Declaration, list[Declaration | None]] = {}  # None is code that was there before
    for addition, found in users.items():
        lasting = [user for user in found if _refers_outside(sites, user, addition)]
        callers[addition] = [added.get((user.source.path, user.node.start_byte)) for user in lasting]
        if _is_implicit(addition) and (not found or _WELL_KNOWN.fullmatch(addition.name)):
            callers[addition].append(new_types.get((addition.folder, addition.receiver or "")))
    reached: set[Declaration | None] = {None}
    while more := {addition for addition in callers if reached.intersection(callers[addition])} - reached:
        reached |= more
    return {addition for addition in reached if addition}


def _refers_outside(sites: Sequence[Difference], user: Declaration, addition: Declaration) -> bool:
    """Whether `user` refers to `addition` anywhere outside these sites."""
    replaced = [node for site in sites if site.after and site.after.node == user.node for node in site.new]
    return any(not any_contains(replaced, name) for name in _references(user, addition))
