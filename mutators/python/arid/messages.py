"""Text for people to read, known by where it goes: into an exception, a warning, an assertion, a log or help."""

import libcst as cst

from mutators.python.arid.calls import why_arid_call
from mutators.python.arid.origins import public_names
from mutators.python.syntax.files import FileVersion
from mutators.python.syntax.nodes import STRINGS, Node, children, dotted, last_name, walk
from mutators.python.syntax.scopes import assigned_targets, scope_of, statement_of, variables
from mutators.python.syntax.source import Source

_TRANSLATIONS = ("_", "gettext", "gettext_lazy", "ngettext")
_ASSIGNMENTS = (cst.Assign, cst.AnnAssign, cst.AugAssign)


def is_text(node: Node) -> bool:
    """Whether the node is a string, which may be formatted, joined or translated."""
    if type(node) is cst.BinaryOperation:
        return is_text(node.left) or (type(node.operator) is cst.Add and is_text(node.right))
    if type(node) is cst.Call:
        if type(node.func) is cst.Attribute and node.func.attr.value == "format":
            return is_text(node.func.value)
        return dotted(node.func) in _TRANSLATIONS
    return type(node) in STRINGS


def is_raised(file: FileVersion, call: Node) -> bool:
    """Whether the node is a call that makes an exception or a warning."""
    if type(call) is not cst.Call:
        return False
    if type(file.source.parent(call)) is cst.Raise:
        return True
    if type(call.func) is cst.Attribute:
        called = set() if call.func.attr.value.startswith("_") else {call.func.attr.value}
    else:
        called = public_names(file, call.func, call)
    return any(name == "warn" or name.endswith(("Error", "Exception", "Warning")) for name in called)


def is_message(file: FileVersion, node: Node) -> bool:
    source = file.source
    if type(node) is cst.Arg and dotted(node.keyword) in ("", "help"):
        node = node.value
    if not is_text(node):
        return False
    parent, has_words = source.parent(node), " " in source.code(node)
    if type(parent) is cst.Arg and (call := source.parent(parent)):
        if dotted(parent.keyword) == "help" or dotted(call) in _TRANSLATIONS:
            return True
        is_first = parent is children(call)[1] and not parent.keyword
        return (is_first or has_words) and is_raised(file, call)
    if type(parent) is cst.Assert:
        return node is parent.msg
    if parent is None or type(parent) not in _ASSIGNMENTS:
        return False
    # One word in a constant or an attribute is more likely a code, which callers elsewhere compare.
    targets = _targets(parent)
    is_local = all(type(target) is cst.Name for target in targets) and type(scope_of(source, parent)) is cst.FunctionDef
    return (is_local or has_words) and _is_only_shown(file, targets)


def _is_only_shown(file: FileVersion, targets: list[Node]) -> bool:
    """Whether the file does nothing with these variables, or with those that they flow into, but raise or log them."""
    source, pending, seen, is_shown = file.source, list(targets), set(targets), False
    while pending:
        if not (reads := _reads(source, pending.pop())):
            return False
        for read in reads:
            statement = statement_of(source, read)
            if why_arid_call(file, statement) or any(is_raised(file, outer) for outer in source.ancestors(read)):
                is_shown = True
            elif type(statement) in _ASSIGNMENTS:
                pending += [target for target in _targets(statement) if target not in seen]
                seen.update(pending)
            else:
                return False
    return is_shown


def _targets(assignment: Node) -> list[Node]:
    return [target for part in (assignment, *children(assignment)) for target in assigned_targets(part)]


def _reads(source: Source, target: Node) -> list[Node]:
    """Return the places in the file that read a variable, or any attribute of a target's name."""
    if type(target) not in (cst.Name, cst.Attribute):
        return []
    name, scope = last_name(target), scope_of(source, target)
    is_attribute = type(target) is cst.Attribute or type(scope) is cst.ClassDef
    if type(scope) is cst.FunctionDef and not is_attribute:
        pieces: list[Node] = [scope.body]
    else:
        pieces = [piece for piece in source.module.body if name in source.code(piece)]
    uses: list[Node] = []
    for piece in pieces:
        source.place(piece)
        found = (node for node in walk(piece) if type(node) is cst.Attribute) if is_attribute else variables(piece)
        uses += [node for node in found if last_name(node) == name]
    return [use for use in uses if use not in assigned_targets(source.parent(use) or use)]
