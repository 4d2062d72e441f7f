"""Hooks that hand a function's arguments and results to the recorder. No line moves."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from tree_sitter import Node

from mutators.examples import Passing
from mutators.go.instrument import GUEST, quoted
from mutators.go.syntax.declarations import declarations, signature
from mutators.go.syntax.nodes import child, contains, declared_names
from mutators.go.syntax.scopes import Scopes
from mutators.go.syntax.source import Function, Source, find, parts
from mutators.model import Edit

_CALL = "reviewbotCall"
_PARAMETERS = ("parameter_declaration", "variadic_parameter_declaration")


@dataclass(frozen=True)
class Hook:
    """This describes a function that reports its calls. They name it by its place in a list."""

    path: str
    function: str  # dotted; for a function literal, that of the declaration around it or the name that a test gives it
    parameters: tuple[
        tuple[str, Passing], ...
    ]  # those that a literal has from the function around it come by "default"
    closure: str = ""  # a literal's signature


class Hooks:
    """This makes the edits for one build, and lists the hooks in them."""

    def __init__(self) -> None:
        self.made: list[Hook] = []

    def in_production(self, source: Source, watched: Collection[str], named_by_tests: Collection[str]) -> list[Edit]:
        """Record the watched functions with the literals in them, and the functions that a test may call itself."""
        edits = []
        folder = _folder(source)
        for function in source.functions:
            if not function.body:
                continue
            if function.dotted in watched:
                edits += self._record(source, function.node, function.dotted, "Watch", quoted(function.dotted), folder)
                edits += self._in_literals(source, function.node, function.dotted)
            elif function.name in named_by_tests and function.name != "_" and not function.node.has_error:
                edits += self._record(source, function.node, function.dotted, "Own")
        if "" in watched:
            for node in source.root.children:
                if node.type == "var_declaration" and not node.has_error:
                    edits += self._in_literals(source, node, "")
        return edits

    def in_tests(self, source: Source) -> list[Edit]:
        """Make the methods and function literals of a test file report what production code passes to them."""
        fakes = [(method.node, method.name) for method in source.functions if method.receiver and method.body]
        fakes += [(literal, _given_name(source, literal)) for literal in find(source.root, "func_literal")]
        edits = []
        for node, name in fakes:
            if node.has_error or "*testing." in source.field(node, "parameters"):
                continue
            naming, variables = _named(source, node, "parameters")
            # A method that takes nothing is a command, as `Close() error` is, or else a getter, which tells nothing.
            is_command = node.type == "method_declaration" and source.field(node, "result") in ("", "error")
            if variables or is_command:
                number = self._add(Hook(source.path, name, ()))
                given = ", ".join([str(number), *variables])
                report = f"if {GUEST}.IsFaking({number}) {{ {GUEST}.Fake({given}) }};"
                edits += [*naming, source.insert(child(node, "body").start_byte + 1, report)]
        return edits

    def _in_literals(self, source: Source, declaration: Node, name: str) -> Iterator[Edit]:
        parameters = [
            binding
            for binding in Scopes(source, declaration).bindings
            if binding.scope == declaration and binding.declaration.type in _PARAMETERS
        ]
        for literal in find(declaration, "func_literal"):
            captured = [binding.name for binding in parameters if any(contains(literal, use) for use in binding.uses)]
            arguments = (quoted(name), _folder(source))
            yield from self._record(source, literal, name, "Closure", *arguments, captured=captured)

    def _record(
        self, source: Source, node: Node, name: str, begin: str, *arguments: str, captured: Collection[str] = ()
    ) -> list[Edit]:
        edits: list[Edit] = []
        given: list[str] = []
        parameters: list[tuple[str, Passing]] = []
        fields: tuple[tuple[str, Passing], ...] = (("receiver", "receiver"), ("parameters", "positional"))
        for field, passing in fields:
            naming, variables = _named(source, node, field)
            edits += naming
            given += variables
            parameters += [(variable.removeprefix("reviewbot_"), passing) for variable in variables]
        parameters += [(variable, "default") for variable in captured]
        naming, results = _named(source, node, "result")
        closure = " ".join(signature(source, node)) if node.type == "func_literal" else ""
        number = self._add(Hook(source.path, name, tuple(parameters), closure))
        steps = [f"{_CALL}.Given({', '.join([*given, *captured])})"]
        if _is_iterator(source, node):
            steps.append(f"{_CALL}.Yields({self._add(Hook(source.path, 'yield', ()))}, &{given[0]})")
        steps.append(f"defer {_CALL}.Leave({', '.join(f'&{result}' for result in results)})")
        start = f"{_CALL} := {GUEST}.{begin}({', '.join([str(number), *arguments])})"
        hook = f"if {start}; {_CALL} != nil {{ {'; '.join(steps)} }};"
        return [*edits, *naming, source.insert(child(node, "body").start_byte + 1, hook)]

    def _add(self, hook: Hook) -> int:
        self.made.append(hook)
        return len(self.made) - 1


def words_in(code: bytes) -> set[str]:
    """Return a superset of the names in some code, far more quickly than its syntax tree would."""
    return set(re.findall(r"\w+", code.decode(errors="replace")))


def report_variables(package: Collection[Source], source: Source, path: str, watched: Collection[Function]) -> Edit:
    """Make the edit of `source` that hands over the variables of the package with this import path.

    A variable is in reach if these functions name it, or a function that they name does, at any depth.
    """
    bodies: dict[str, set[str]] = {}
    variables = set[str]()
    for file in package:
        for declaration in declarations(file):
            if declaration.keyword == "var":
                variables.update(declaration.names)
            elif declaration.is_function:
                bodies.setdefault(declaration.name, set()).update(words_in(file.raw(declaration.node)))
    named = {function.name for function in watched}
    pending = list(named)
    while pending:
        new = bodies.get(pending.pop(), set()) - named
        named |= new
        pending += new
    start = f"{GUEST}.Variable({_folder(source)}, {quoted(f'|{path}|{source.package}.')}"
    reports = [f'{start}, "{name}", &{name}, {str(name in named).lower()})' for name in sorted(variables - {"_"})]
    return _at_start_up(source, reports)


def report_state(source: Source, keywords: Collection[str]) -> Edit:
    """Make the edit that reports the first value of each of a file's declarations with one of these keywords."""
    names = [name for found in declarations(source) if found.keyword in keywords for name in found.names]
    reports = [f'{GUEST}.State("{name}", {name})' for name in names if name != "_"]
    return _at_start_up(source, reports)


def _at_start_up(source: Source, statements: list[str]) -> Edit:
    code = "; ".join(statements) or f"_ = {GUEST}.State"  # the file imports the guest, and so must use it
    return source.insert(len(source.data), f"\nfunc init() {{ {code} }}\n")


def _folder(source: Source) -> str:
    return quoted(posixpath.dirname(source.path) + "/")


def _named(source: Source, function: Node, field: str) -> tuple[list[Edit], list[str]]:
    """Give a name to each receiver, parameter or result that has none, and return the edits and all the names."""
    group = function.child_by_field_name(field)
    prefix = f"reviewbot_{field.removesuffix('s')}"
    if group is None:
        return [], []
    if group.type != "parameter_list":  # a single result without parentheses
        return [source.insert(group.start_byte, f"({prefix} "), source.insert(group.end_byte, ")")], [prefix]
    edits: list[Edit] = []
    names: list[str] = []
    for parameter in parts(group):
        if not declared_names(parameter):
            names.append(f"{prefix}{len(names) + 1}")
            edits.append(source.insert(parameter.start_byte, f"{names[-1]} "))
        for name in declared_names(parameter):
            if source.text(name) == "_":
                names.append(f"{prefix}{len(names) + 1}")
                edits.append(source.replace(name, names[-1]))
            else:
                names.append(source.text(name))
    return edits, names


def _is_iterator(source: Source, function: Node) -> bool:
    """Whether this is a literal of the shape `func(yield func(…) bool)`."""
    parameters = parts(function.child_by_field_name("parameters"))
    if function.type != "func_literal" or function.child_by_field_name("result") or len(parameters) != 1:
        return False
    written = child(parameters[0], "type")
    is_single = parameters[0].type == "parameter_declaration" and len(declared_names(parameters[0])) <= 1
    is_plain_function = written.type == "function_type" and "..." not in source.text(written)
    return is_single and is_plain_function and source.field(written, "result") == "bool"


def _given_name(source: Source, literal: Node) -> str:
    """Return the field or variable that a function literal is the value of, or else "func"."""
    holder = literal.parent.parent if literal.parent else None
    if holder and holder.type in ("keyed_element", "short_var_declaration", "assignment_statement", "var_spec"):
        return source.text(parts(holder)[0])
    return "func"
