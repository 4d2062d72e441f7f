"""The additions of a change, and who refers to them."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from mutators.go.diff.differences import Difference
from mutators.go.diff.pairing import Pairing
from mutators.go.syntax.declarations import Declaration, declarations
from mutators.go.syntax.nodes import NAMES, any_holds, body_lines, is_field_name
from mutators.go.syntax.platforms import is_built_elsewhere
from mutators.go.syntax.source import Source, find, statements
from mutators.model import Addition, Sources

# Methods that the standard library calls through an interface, even when changed code calls them by name too.
_WELL_KNOWN = re.compile(r"String|Error|Unwrap|Is|As|Format|Len|Less|Swap|Read|Write|Close|ServeHTTP|(Unm|M)arshal\w+")
_PLAIN_RESULT = re.compile(r'return ([\w.]+|"[^"]*")')


class Usage:
    """Only changed files can name something new, but for those in its own package: generated ones, say."""

    def __init__(self, sources: Sources, head: dict[str, Source], names: Collection[tuple[str, str]]) -> None:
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
        return [each for source in self._files for each in declarations(source)]

    def users(self, folder: str, name: str, tests: bool) -> list[Declaration]:
        return [
            each
            for each in self._declarations
            if (each.folder == folder or name[0].isupper())
            and name.encode() in each.source.raw(each.node)
            and self._sources.is_test(each.source.path) == tests
            and name in each.words
        ]


def depends_on_new_form(changed: Difference, usage: Usage, added: Sequence[Declaration]) -> bool:
    """Whether code that is never reverted, a test or an addition, uses a changed signature or type."""
    owner, name = changed.after, changed.declares
    if not owner or not name:
        return False
    near = [each for each in added if name in each.words and (each.folder == owner.folder or name[0].isupper())]
    users = [*usage.users(owner.folder, name, tests=True), *near]
    if name in owner.names:
        return any(any(_references(user, owner)) for user in users)
    return any(
        user.source.text(each) == name and (each.type == "field_identifier" or is_field_name(each))
        for user in users
        for each in find(user.node, *NAMES)
    )


def additions(pairing: Pairing, sites: Sequence[Difference], usage: Usage) -> Iterator[Addition]:
    added = {(each.source.path, each.node.start_byte): each for each in pairing.added if each.name != "_"}
    users = {each: _users(each, usage, tests=False) for each in added.values()}
    reached = _reached_without(sites, users, added)
    for each in added.values():
        yield Addition(
            name=each.dotted,
            lines=each.source.lines(each.node),
            body=body_lines(each.source, each.node) if _should_be_run(each) else None,
            private=not each.name[0].isupper(),
            used_by_production=bool(users[each]) or _is_implicit(each),
            used_by_tests=bool(_users(each, usage, tests=True)),
            used_without_sites=each in reached,
        )


def _should_be_run(function: Declaration) -> bool:
    """A method that returns a field, a constant or an error's wording has nothing to get wrong."""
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
    """Without types, any selector of the right name counts as a use of a method."""
    source = user.source
    near = user.folder == addition.folder and source.package == addition.source.package
    for name in (each for each in find(user.node, *NAMES) if source.text(each) in addition.names):
        parent = name.parent or name
        selects = parent.type in ("selector_expression", "qualified_type") and parent.children[0] != name
        if addition.receiver:
            if name.type == "field_identifier":
                yield name
        elif selects:
            if not near and any(
                each.name == source.text(parent.children[0]) and addition.is_in(each) for each in source.imports
            ):
                yield name
        elif (near or any(each.alias == "." for each in source.imports)) and not user.scopes.binding(name):
            yield name


def _is_implicit(addition: Declaration) -> bool:
    """Whether it may run without being named: at start-up, through an interface, or from another language."""
    if addition.receiver:
        return addition.name[0].isupper()
    return addition.name in ("init", "main") or any(
        "embed" not in addition.source.text(each) for each in addition.directives
    )


def _reached_without(
    sites: Sequence[Difference],
    users: dict[Declaration, list[Declaration]],
    added: dict[tuple[str, int], Declaration],
) -> set[Declaration]:
    new_types = {(each.folder, each.name): each for each in users if each.keyword == "type"}
    callers: dict[Declaration, list[Declaration | None]] = {}  # None is code that was there before
    for addition, found in users.items():
        lasting = [user for user in found if _names_outside(sites, user, addition)]
        callers[addition] = [added.get((user.source.path, user.node.start_byte)) for user in lasting]
        if _is_implicit(addition) and (not found or _WELL_KNOWN.fullmatch(addition.name)):
            callers[addition].append(new_types.get((addition.folder, addition.receiver or "")))
    reached: set[Declaration | None] = {None}
    while more := {each for each in callers if each not in reached and reached.intersection(callers[each])}:
        reached |= more
    return {each for each in reached if each}


def _names_outside(sites: Sequence[Difference], user: Declaration, addition: Declaration) -> bool:
    replaced = [node for each in sites if each.after and each.after.node == user.node for node in each.new]
    return any(not any_holds(replaced, name) for name in _references(user, addition))
