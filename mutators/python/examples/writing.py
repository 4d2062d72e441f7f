"""Writes an example as a test, after an existing one and in its style."""

import posixpath
import re
from dataclasses import replace

import libcst as cst

from mutators.examples import Example, WrittenTest
from mutators.model import Tree
from mutators.python.examples.calls import passed, show_call, with_names, with_quotes
from mutators.python.examples.imports import Imports
from mutators.python.examples.naming import name_for
from mutators.python.source import Source, UnreadableError, parse
from mutators.python.syntax import members

_WIDTH = 88


def write_test(example: Example, beside: str, head: Tree, project: str) -> WrittenTest | None:
    path, *names = beside.split("::")
    name = name_for(example)
    try:
        source = parse(head.read(path) or b"") if path.endswith(".py") else None
    except UnreadableError:
        return None
    if not source or not (chain := _definitions(source, names)):  # a doctest
        has_folder = any(each.startswith(posixpath.join(project, "tests/")) for each in head.paths())
        path, source, chain = posixpath.join(project, "tests" * has_folder, f"{name}.py"), parse(b""), []
        if head.read(path) is not None:
            return None
    if re.search(rf"\b{name}\b", source.text):
        return None
    owners = [node.name.value for node in chain[:-1]]
    imports = Imports(source)
    body = _body(example, imports, unittest=bool(owners) and "self.assert" in source.code(chain[-2]))
    quote = "'" if source.text.count("'") > source.text.count('"') else '"'
    step, indent = source.module.default_indent, source.indent_at(source.span(chain[-1]).start) if chain else ""
    returns = " -> None" if chain and getattr(chain[-1], "returns", None) else ""
    lines = [f"def {name}({'self' * bool(owners)}){returns}:"]
    lines += [step * (1 + line.startswith(" ")) + with_quotes(line.strip(), quote) for line in body]
    gap = [""] * (1 if owners else 2)
    end = source.next_line_start(source.span(chain[-1]).end - 1) if chain else 0
    if end and source.text[end - 1] not in "\r\n":
        gap.append("")

    def block(rows: list[str]) -> str:
        return "".join(row + source.newline for row in rows)

    edits = [source.edit(path, imports.end, imports.end, block([each])) for each in sorted(set(imports.missing))]
    edits.append(source.edit(path, end, end, block([*gap, *(indent + line for line in lines)])))
    return WrittenTest("::".join([path, *owners, name]), tuple(edits))


def _definitions(source: Source, names: list[str]) -> list[cst.FunctionDef | cst.ClassDef]:
    """A test and the classes around it; empty if it is no function of this file."""
    chain: list[cst.FunctionDef | cst.ClassDef] = []
    block: cst.CSTNode = source.module
    for name in names:
        defined = [each for each in members(block) if isinstance(each, (cst.FunctionDef, cst.ClassDef))]
        if not (found := [each for each in defined if each.name.value == name]):
            return []
        chain.append(found[-1])
        block = found[-1].body
    return chain if chain and isinstance(chain[-1], cst.FunctionDef) else []


def _body(example: Example, imports: Imports, unittest: bool) -> list[str]:
    """A line that starts with a space belongs to the block before it."""
    given = [each for each in example.input.arguments if each.passing != "default"]
    given = [replace(each, text=with_names(each.text, imports.spell)) for each in given]
    function = imports.spell(example.input.module, example.input.function)
    if example.raises:
        catcher = "self.assertRaises" if unittest else imports.spell("pytest", "raises")
        return [f"with {catcher}({imports.spell(*example.expected.split(':'))}):", f" {show_call(function, given)}"]
    expected = with_names(example.expected, imports.spell)
    if example.argument:
        variable = example.argument if example.argument.isidentifier() else "given"
        before = [f"{variable} = {each.text}" for each in given if each.name == example.argument]
        given = [replace(each, text=variable) if each.name == example.argument else each for each in given]
        return [*before, show_call(function, given), _check(variable + example.part, expected, unittest)]
    call = show_call(function, given)
    if len(check := _check(call + example.part, expected, unittest)) + 4 * (1 + unittest) <= _WIDTH:
        return [check]
    assignment = [f"result = {call}"]
    if len(assignment[0]) + 4 * (1 + unittest) > _WIDTH:
        assignment = [f"result = {function}(", *(f" {each}," for each in passed(given)), ")"]
    return [*assignment, _check(f"result{example.part}", expected, unittest)]


def _check(actual: str, expected: str, unittest: bool) -> str:
    is_singleton = expected in ("None", "True", "False")
    if unittest:
        return f"self.{'assertIs' if is_singleton else 'assertEqual'}({actual}, {expected})"
    return f"assert {actual} {'is' if is_singleton else '=='} {expected}"
