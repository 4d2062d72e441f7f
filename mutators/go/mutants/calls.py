"""Dropping a call or a copy that passes its argument on."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from mutators.go.mutants.keeping import helper_name, names_to_keep, uses_header_variable
from mutators.go.mutants.mutation import Mutation
from mutators.go.mutants.written_types import Types, results
from mutators.go.syntax import declarations
from mutators.go.syntax.nodes import FUNCTIONS, arguments, child, enclosing, statement_of, unwrap
from mutators.go.syntax.source import Source, find, parts
from mutators.model import Edit
from mutators.prose import quote

_TEXT = r"To(Lower|Upper|Title|ValidUTF8)|Title|Trim\w*|Replace(All)?"
_PATHS = "Clean|ToSlash|FromSlash"
# By import path, the functions whose result has the type of their first argument.
_PASS_ON = {
    "maps": "Clone",
    "slices": "Clone|Compact",
    "golang.org/x/exp/maps": "Clone",
    "golang.org/x/exp/slices": "Clone|Compact",
    "strings": _TEXT,
    "bytes": f"Clone|{_TEXT}",
    "path": _PATHS,
    "path/filepath": _PATHS,
    "net/url": "(Query|Path)Escape",
    "html": "(Une|E)scapeString",
    "regexp": "QuoteMeta",
    "math": "Abs|Ceil|Floor|Round|Trunc",
}
_COPYING_METHODS = ("clone", "copy", "deepcopy")
_EMPTY_SLICE = re.compile(r"\[\].+(\(nil\)|\{\})|.+\[:0:0\]|make\(\[\].+, 0(, .+)?\)")
_PRIMARY = ("identifier", "selector_expression", "index_expression", "slice_expression", "call_expression")
# `x.DeepCopy()` gives a pointer whether `x` is a pointer or a struct, and only the compiler knows which.
_UNCOPIED = """
func {name}[T any](copied T, address any) T {{
\tif pointer, ok := address.(*T); ok {{
\t\treturn *pointer
\t}}
\tif same, ok := address.(T); ok {{
\t\treturn same
\t}}
\treturn copied
}}
"""


def dropped_call(types: Types, call: Node) -> Iterator[Mutation]:
    if call.type != "call_expression" or not (statement := statement_of(call)):
        return
    if call.parent and call.parent.type in ("expression_statement", "defer_statement", "go_statement"):
        return
    if found := _copied_receiver(types, call):
        kept, edits = found
    elif passed := _passed_on(types, call):
        kept, text = passed
        edits = [types.source.replace(call, text)]
        if names_to_keep(types.declaration, call) - names_to_keep(types.declaration, kept):
            if uses_header_variable(types.declaration, call, statement):
                return
            edits.insert(
                0, types.source.insert(statement.start_byte, f"if false {{ _ = {types.source.text(call)} }}; ")
            )
    else:
        return
    new = types.source.text(kept)
    action = f"{quote(types.source.text(call))} replaced by {quote(new)}"
    yield Mutation(kind="term", form="call", node=call, action=action, new_text=new, edits=tuple(edits))


def _passed_on(types: Types, call: Node) -> tuple[Node, str] | None:
    """Return the argument that can stand for the call, and how to write it there."""
    source, function, given = types.source, child(call, "function"), arguments(call)
    if not given:
        return None
    if source.text(function) == "append" and len(given) == 2 and given[1].type == "variadic_argument":
        return _appended(types, given[0], parts(given[1])[0])
    kept = given[0]
    if kept.type == "variadic_argument" or not any(find(kept, "identifier")):
        return None
    if function.type == "selector_expression":
        package = child(function, "operand")
        paths = [imported.path for imported in source.imports if imported.name == source.text(package)]
        pattern = _PASS_ON.get(paths[0]) if paths and not types.declaration.scopes.binding(package) else None
        if not pattern or not re.fullmatch(pattern, source.field(function, "field")):
            return None
        return kept, _as_operand(source, kept)
    return _through_own_function(types, function, kept) if len(given) == 1 else None


def _appended(types: Types, empty: Node, kept: Node) -> tuple[Node, str] | None:
    source = types.source
    if not _EMPTY_SLICE.fullmatch(source.text(empty)):
        return None
    if "[]byte" not in source.text(empty):
        return kept, _as_operand(source, kept)
    # A string can be appended to bytes too, and is then no copy that could be dropped.
    written = types.of(kept)
    if written and types.kind(written) == "string":
        return None
    return kept, f"[]byte({source.text(kept)})"


def _through_own_function(types: Types, function: Node, kept: Node) -> tuple[Node, str] | None:
    source = types.source
    is_global = function.type == "identifier" and not types.declaration.scopes.binding(function)
    if not is_global or not (declared := types.declared(source.text(function))) or not declared.is_function:
        return None
    taken, returned = (declarations.types(declared.source, declared.node, field) for field in ("parameters", "result"))
    if len(taken) != 1 or taken != returned:
        return None
    [result], own = results(declared.source, declared.node), types.of(kept)
    if declared.node.child_by_field_name("type_parameters") or (own and own.text == result.text):
        return kept, _as_operand(source, kept)
    # The argument may be a constant, or only implement the parameter's interface.
    spelling = types.spelling(result, kept)
    return (kept, f"({spelling})({source.text(kept)})") if spelling else None


def _copied_receiver(types: Types, call: Node) -> tuple[Node, list[Edit]] | None:
    source, function = types.source, child(call, "function")
    method = source.field(function, "field")
    if function.type != "selector_expression" or arguments(call) or method.lower() not in _COPYING_METHODS:
        return None
    receiver = child(function, "operand")
    text, written = source.text(receiver), types.of(receiver)
    if not types.declaration.scopes.binding(receiver) and any(imported.name == text for imported in source.imports):
        return None
    if written and (declared := types.declared(method, written.target.text)):
        returned = [result.text for result in results(declared.source, declared.node)]
        if returned == [written.text]:
            return receiver, [source.replace(call, text)]
        if returned != [f"*{written.text}"]:
            return None
    elif method not in ("Clone", "DeepCopy") or not _is_single_value(call):
        return None
    elif (written and types.kind(written) in ("pointer", "map", "slice")) or _is_temporary(receiver):
        return receiver, [source.replace(call, text)]
    if not re.fullmatch(r"[\w.]+", text) or not types.package.has_clone:
        return None
    name = helper_name(source, "uncopied")
    helper = source.insert(len(source.data), _UNCOPIED.format(name=name))
    return receiver, [source.replace(call, f"{name}({source.text(call)}, &{text})"), helper]


def _is_temporary(receiver: Node) -> bool:
    """Whether it has no address, so that its method takes it as it is."""
    return unwrap(receiver).type in ("call_expression", "type_assertion_expression")


def _is_single_value(call: Node) -> bool:
    """Whether nothing shows that the call gives an error too, or an interface."""
    parent = call.parent or call
    statement = parent.parent or parent
    if parent.type != "expression_list":
        return parent.type != "type_assertion_expression"
    if left := statement.child_by_field_name("left"):
        return len(parts(left)) == len(parts(parent))
    function = enclosing(call, *FUNCTIONS)
    listed = function.child_by_field_name("result") if function and statement.type == "return_statement" else None
    return not listed or listed.type != "parameter_list" or len(parts(listed)) <= len(parts(parent))


def _as_operand(source: Source, node: Node) -> str:
    return source.text(node) if node.type in _PRIMARY else f"({source.text(node)})"
