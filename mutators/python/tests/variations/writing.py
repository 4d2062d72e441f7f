"""Writes an example as a test, after an existing one and in its style."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256

import libcst as cst

from mutators.examples import Argument, Example, WrittenTest
from mutators.model import Edit, Tree
from mutators.python.syntax.nodes import DEFINITIONS, dotted, is_filler, members
from mutators.python.syntax.source import Source, UnreadableError, parse
from mutators.python.tests.variations.calls import argument_texts, show_call, with_names, with_quotes

_WIDTH = 88
_LONGEST_NAME = 60
_EMPTY_VALUES = {"''": "empty_text", "[]": "empty_list", "()": "empty_tuple", "{}": "empty_dict"}
_PLAIN_VALUE = re.compile(r"-?\d+(\.\d+)?|True|False|None|'[a-z]+'|datetime\.timedelta\([a-z]+=\d+\)")


class _ImportSpeller:
    """Spells names as a test file has imported them, and collects the imports that the file lacks."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.missing: list[str] = []  # statements
        self.bound: dict[str, str] = {}  # each name, and the dotted name of what it stands for
        self.end = 0  # of the imports at the top
        at_top = True
        for member in members(source.module):
            at_top &= isinstance(member, (cst.Import, cst.ImportFrom)) or is_filler(member)
            if at_top:
                self.end = source.next_line_start(source.span(member).end - 1)
            self._bind(member)
        if not self.end and source.module.body:
            self.end = source.line_start(source.span(source.module.body[0]).start)

    def spell(self, module: str, name: str) -> str:
        if module == "builtins":
            return name
        first, dot, rest = name.partition(".")
        # A package often offers what its modules define. If this one does not, the test fails and is dropped.
        homes = [module.rsplit(".", cut)[0] for cut in range(module.count(".") + 1)]
        for home in homes:
            for local, target in self.bound.items():
                if target == f"{home}.{first}":
                    return local + dot + rest
            for local, target in self.bound.items():
                if target == home and (home == module or f"{local}.{first}" in self.source.text):
                    return f"{local}.{name}"
        if first in self.bound or module in ("pytest", "datetime"):
            self.missing.append(f"import {module}")
            return f"{module}.{name}"
        self.missing.append(f"from {module} import {first}")
        return name

    def _bind(self, node: cst.CSTNode) -> None:
        if isinstance(node, DEFINITIONS):
            self.bound[node.name.value] = ""
        elif isinstance(node, cst.Assign):
            self.bound.update((dotted(target.target), "") for target in node.targets)
        elif isinstance(node, (cst.Import, cst.ImportFrom)) and not isinstance(node.names, cst.ImportStar):
            origin = f"{dotted(node.module)}." if isinstance(node, cst.ImportFrom) else ""
            for alias in node.names:
                self.bound[dotted(alias.asname.name if alias.asname else alias.name)] = origin + dotted(alias.name)


def write_test(example: Example, beside: str, head: Tree, project: str) -> WrittenTest | None:
    path, *names = beside.split("::")
    name = _test_name(example)
    try:
        source = parse(head.read(path) or b"") if path.endswith(".py") else None
    except UnreadableError:
        return None
    chain = _enclosing_definitions(source, names) if source else []
    if not source or not chain:  # the existing test is a doctest
        path, source = _new_file_path(name, head, project), parse(b"")
        if head.read(path) is not None:
            return None
    if re.search(rf"\b{name}\b", source.text):
        return None
    owners = [node.name.value for node in chain[:-1]]
    imports = _ImportSpeller(source)
    body = _body(example, imports, unittest=bool(owners) and "self.assert" in source.code(chain[-2]))
    parameters = "self" if owners else ""
    returns = " -> None" if chain and getattr(chain[-1], "returns", None) else ""
    indent = source.indent_at(source.span(chain[-1]).start) if chain else ""
    lines = [indent + line for line in (f"def {name}({parameters}){returns}:", *_in_style_of(source, body))]
    gap = [""] if owners else ["", ""]
    end = source.next_line_start(source.span(chain[-1]).end - 1) if chain else 0
    if end and source.text[end - 1] not in "\r\n":
        gap.append("")

    def insertion(position: int, rows: list[str]) -> Edit:
        return source.edit(path, position, position, "".join(row + source.newline for row in rows))

    edits = [insertion(imports.end, [statement]) for statement in sorted(set(imports.missing))]
    edits.append(insertion(end, [*gap, *lines]))
    return WrittenTest("::".join([path, *owners, name]), tuple(edits))


def _new_file_path(name: str, head: Tree, project: str) -> str:
    tests = posixpath.join(project, "tests/")
    folder = tests if any(path.startswith(tests) for path in head.paths()) else project
    return posixpath.join(folder, f"{name}.py")


def _in_style_of(source: Source, body: list[str]) -> Iterator[str]:
    """Give the lines of a body the file's indentation and its usual quotes."""
    quote = "'" if source.text.count("'") > source.text.count('"') else '"'
    for line in body:
        depth = 2 if line.startswith(" ") else 1
        yield source.module.default_indent * depth + with_quotes(line.strip(), quote)


def _enclosing_definitions(source: Source, names: list[str]) -> list[cst.FunctionDef | cst.ClassDef]:
    """Return the classes around a test and then the test, or nothing if it is no function of this file."""
    chain: list[cst.FunctionDef | cst.ClassDef] = []
    block: cst.CSTNode = source.module
    for name in names:
        defined = [member for member in members(block) if isinstance(member, (cst.FunctionDef, cst.ClassDef))]
        if not (found := [member for member in defined if member.name.value == name]):
            return []
        chain.append(found[-1])
        block = found[-1].body
    return chain if chain and isinstance(chain[-1], cst.FunctionDef) else []


def _body(example: Example, imports: _ImportSpeller, unittest: bool) -> list[str]:
    """Write the test's lines. One that starts with a space is to be indented below the line before it."""
    given = [argument for argument in example.input.arguments if argument.passing != "default"]
    given = [replace(argument, text=with_names(argument.text, imports.spell)) for argument in given]
    function = imports.spell(example.input.module, example.input.function)
    if example.raises:
        catcher = "self.assertRaises" if unittest else imports.spell("pytest", "raises")
        return [f"with {catcher}({imports.spell(*example.expected.split(':'))}):", f" {show_call(function, given)}"]
    expected = with_names(example.expected, imports.spell)
    if example.argument:
        variable = example.argument if example.argument.isidentifier() else "given"
        before = [f"{variable} = {argument.text}" for argument in given if argument.name == example.argument]
        given = [
            replace(argument, text=variable) if argument.name == example.argument else argument for argument in given
        ]
        return [*before, show_call(function, given), _check(variable + example.part, expected, unittest)]
    call = show_call(function, given)
    room = _WIDTH - (8 if unittest else 4)
    check = _check(call + example.part, expected, unittest)
    if len(check) <= room:
        return [check]
    assignment = [f"result = {call}"]
    if len(assignment[0]) > room:
        assignment = [f"result = {function}(", *(f" {argument}," for argument in argument_texts(given)), ")"]
    return [*assignment, _check(f"result{example.part}", expected, unittest)]


def _check(actual: str, expected: str, unittest: bool) -> str:
    is_singleton = expected in ("None", "True", "False")
    if unittest:
        return f"self.{'assertIs' if is_singleton else 'assertEqual'}({actual}, {expected})"
    return f"assert {actual} {'is' if is_singleton else '=='} {expected}"


def _test_name(example: Example) -> str:
    """Name a test after its input, so that two tests have one name only if they are the same test."""
    given = [argument for argument in example.input.arguments if argument.passing != "default"]
    subject = _slug(f"{example.input.function} {example.argument or ''} {example.part}")
    name = f"test_{subject}_with_{'_and_'.join(map(_argument_slug, given)) or 'defaults'}"
    if len(name) <= _LONGEST_NAME and all(
        argument.text in _EMPTY_VALUES or _PLAIN_VALUE.fullmatch(argument.text) for argument in given
    ):
        return name
    if len(name) > _LONGEST_NAME - 5:
        outcome = f"raises {example.expected.partition(':')[2]}" if example.raises else f"gives {example.expected}"
        name = f"test_{subject}_{_slug(outcome)}_"[:_LONGEST_NAME].rpartition("_")[0]
    return f"{name}_{sha256(ascii(example).encode()).hexdigest()[:4]}"


def _argument_slug(argument: Argument) -> str:
    text = re.sub(r"datetime\.timedelta\(([a-z]+)=(\d+)\)", r"\2 \1", argument.text).replace("datetime.", "")
    value = _EMPTY_VALUES.get(text) or _slug(re.sub(r"(?<![\w'])-(?=\d)", "minus ", text)) or argument.name
    return _slug(f"{argument.name} {value}" if argument.passing == "keyword" else value)


def _slug(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))
