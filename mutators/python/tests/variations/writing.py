"""Writes an example as a test, after an existing one and in its style."""

import posixpath
import re
from dataclasses import replace
from hashlib import sha256

import libcst as cst

from mutators.examples import Argument, Example, WrittenTest
from mutators.model import Tree
from mutators.python.syntax.nodes import DEFINITIONS, dotted, is_filler, members
from mutators.python.syntax.source import Source, UnreadableError, parse
from mutators.python.tests.variations.calls import passed, show_call, with_names, with_quotes

_WIDTH = 88
_LONGEST = 60
_WORDS = {"''": "empty_text", "[]": "empty_list", "()": "empty_tuple", "{}": "empty_dict"}
_PLAIN = re.compile(r"-?\d+(\.\d+)?|True|False|None|'[a-z]+'|datetime\.timedelta\([a-z]+=\d+\)")


class Imports:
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
            self.bound.update((dotted(each.target), "") for each in node.targets)
        elif isinstance(node, (cst.Import, cst.ImportFrom)) and not isinstance(node.names, cst.ImportStar):
            origin = f"{dotted(node.module)}." if isinstance(node, cst.ImportFrom) else ""
            for alias in node.names:
                self.bound[dotted(alias.asname.name if alias.asname else alias.name)] = origin + dotted(alias.name)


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


def name_for(example: Example) -> str:
    given = [each for each in example.input.arguments if each.passing != "default"]
    subject = _slug(f"{example.input.function} {example.argument or ''} {example.part}")
    name = f"test_{subject}_with_{'_and_'.join(map(_words, given)) or 'defaults'}"
    if len(name) <= _LONGEST and all(each.text in _WORDS or _PLAIN.fullmatch(each.text) for each in given):
        return name
    if len(name) > _LONGEST - 5:
        outcome = f"raises {example.expected.partition(':')[2]}" if example.raises else f"gives {example.expected}"
        name = f"test_{subject}_{_slug(outcome)}_"[:_LONGEST].rpartition("_")[0]
    return f"{name}_{sha256(ascii(example).encode()).hexdigest()[:4]}"


def _words(argument: Argument) -> str:
    text = re.sub(r"datetime\.timedelta\(([a-z]+)=(\d+)\)", r"\2 \1", argument.text).replace("datetime.", "")
    value = _WORDS.get(text) or _slug(re.sub(r"(?<![\w'])-(?=\d)", "minus ", text)) or argument.name
    return _slug(f"{argument.name} {value}" if argument.passing == "keyword" else value)


def _slug(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))
