"""Writes checks into the test files, in the style of their neighbours."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from mutators.examples import Added, Fix, NewCheck
from mutators.model import Edit
from mutators.prose import code
from mutators.python.tests.variations.checks import PythonCheck
from mutators.python.tests.variations.code import STRING_BREAK, Code, File, bound_names, indented, used_names
from mutators.python.tests.variations.spelling import import_edits, is_local
from mutators.python.tests.variations.steps import read_steps
from mutators.python.tests.variations.suite import Test


def write_fix(checks: Sequence[PythonCheck], taken: Collection[str], own: Collection[str], width: int) -> Fix:
    """`own` has the top-level packages of the project."""
    edits: list[Edit] = []
    added: dict[NewCheck, Added] = {}
    imports: dict[File, set[str]] = {}
    names, by_body = {test.rpartition("::")[2] for test in taken}, dict[tuple[str, str], Added]()
    for check in checks:
        test, name = check.test, code(check.test.node.name)
        if not check.body:
            continue
        local = [statement for statement in check.imports if is_local(test.file, statement)]
        is_used = test.id in taken or any(other.test == test.id for other in added.values())
        if (test.id, check.body) in by_body:
            added[check] = by_body[test.id, check.body]
            continue
        if check.line and not local:
            edits.append(_line(test, *check.line, width))
            added[check] = Added(test.id, f"a check in {name}")
        elif check.row and not local and (row := _row(test, check.row, width, is_used)):
            edits.append(row)
            added[check] = Added(test.id, f"a new row in {name}")
        else:
            new = _unused_name(check.name, test.file, names)
            names.add(new)
            edits.append(_new_test(check, new, local, width))
            added[check] = Added(f"{test.id.rpartition('::')[0]}::{new}", f"the new test {code(new)}")
        by_body[test.id, check.body] = added[check]
        imports.setdefault(test.file, set()).update(set(check.imports) - set(local))
    at_the_top = [edit for file, statements in imports.items() for edit in import_edits(file, statements, own)]
    return Fix((*at_the_top, *edits), added)


def _line(test: Test, index: int, check: str, width: int) -> Edit:
    file, node = test.file, list(read_steps(test.node.body))[index].node
    indent = file.indent(node)
    return _after(file, node, indented(_wrapped(check, width - len(indent)), indent))


def _row(test: Test, cells: Sequence[str], width: int, is_used: bool) -> Edit | None:
    """Add a row in the table's layout. A table on one line takes only one, as two fixes must not edit one line."""
    file, table = test.file, test.tables[0].literal
    assert table
    if table not in ast.walk(test.tables[0].call):  # other tests may share it
        return None
    last = table.elts[-1]
    row = f"[{', '.join(cells)}]" if isinstance(last, ast.List) else f"({', '.join(cells)})"
    end, indent = file.span(last)[1], file.indent(last)
    if last.end_lineno != table.end_lineno and file.text[end : end + 1] == "," and last.lineno != table.lineno:
        return _after(file, last, indented(_wrapped(row, width - len(indent) - 1) + ",", indent))
    fits = len(file.lines[last.lineno - 1]) + len(row) + 2 <= width and last.lineno == last.end_lineno
    return file.edit(end, end, f", {row}") if fits and not is_used else None


def _new_test(check: PythonCheck, name: str, imports: Sequence[str], width: int) -> Edit:
    test, file, node = check.test, check.test.file, check.test.node
    indent = file.indent(node) if test.is_real else ""
    unit = file.indent(node.body[0]).removeprefix(indent) or "    " if test.is_real else "    "
    statements = Code(check.body).tree.body
    # A name that the body binds before it uses it needs no fixture or column.
    rebound = {
        bound
        for at, first in enumerate(statements)
        for bound in bound_names(first)
        if bound not in used_names(statements[: at + 1])
    }
    used = used_names(statements) - rebound
    tables = [table for table in test.tables if used.isdisjoint(table.columns)]
    dropped = {column for table in tables for column in table.columns} | rebound
    kept = [decorator for decorator in node.decorator_list if decorator not in [table.call for table in tables]]
    parameters = [file.piece(given) for given in (*node.args.args, *node.args.kwonlyargs) if given.arg not in dropped]
    parameters += [fixture for fixture in check.fixtures if fixture not in test.parameters]
    keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
    header = f"{keyword} {name}({', '.join(parameters)}){' -> None' if node.returns else ''}:"
    if len(indent + header) > width:
        header = header.replace("(", f"(\n{unit}", 1).replace(
            ")" + header.rpartition(")")[2], f"\n){header.rpartition(')')[2]}"
        )
    body = _spaced(_wrapped_lines(check.body, width - len(indent + unit)))
    body = "\n".join([*imports, "", body]) if imports else body
    lines = [*(f"@{file.piece(decorator)}" for decorator in kept), header, indented(body, unit)]
    text = ("\n" if test.owners else "\n\n") + indented("\n".join(lines), indent)
    return _after(file, node, text) if test.is_real else file.edit(0, 0, text + "\n")


def _after(file: File, node: ast.AST, text: str) -> Edit:
    position = file.line_after(node)
    return file.edit(position, position, f"{text}\n" if file.text[position - 1] == "\n" else f"\n{text}\n")


def _unused_name(name: str, file: File, taken: Collection[str]) -> str:
    candidate, number = name, 1
    while candidate in taken or re.search(rf"\b{candidate}\b", file.text):
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def _spaced(body: str) -> str:
    """Put an empty line around each definition and after the imports, as formatters do."""
    parsed, pieces, after_definition = Code(body), list[str](), False
    for statement in parsed.tree.body:
        is_definition = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        if pieces and (is_definition or after_definition):
            pieces.append("")
        pieces.append(parsed.piece(statement))
        after_definition = is_definition or isinstance(statement, ast.Import | ast.ImportFrom)
    return "\n".join(pieces)


def _wrapped_lines(text: str, width: int) -> str:
    lines = []
    for line in text.split("\n"):
        indent = line[: len(line) - len(line.lstrip())]
        lines.append(indented(_wrapped(line.lstrip(), width - len(indent)), indent))
    return "\n".join(lines)


def _wrapped(line: str, width: int) -> str:
    """Break a long line at its last brackets, as black does."""
    if len(line) <= width or "\n" in line or STRING_BREAK in line:
        return line
    with suppress(SyntaxError, ValueError):
        parsed = Code(line)
        for node in ast.walk(parsed.tree):
            if (items := list(_items(parsed, node))) and parsed.span(node)[1] == len(line) and line[-1] in ")]}":
                opening, texts = line[: items[0][0]], [line[start:end] for start, end in items]
                inside = ", ".join(texts)
                if not isinstance(node, ast.Call) or len(inside) + 4 > width:
                    inside = "\n".join(f"{_wrapped(text, width - 5)}," for text in texts)
                broken = f"{opening}\n{indented(inside, '    ')}\n{line[-1]}"
                # An item's span leaves out any brackets around it.
                return broken if ast.dump(Code(broken).tree) == ast.dump(parsed.tree) else line
    return line


def _items(parsed: Code, node: ast.AST) -> Iterator[tuple[int, int]]:
    match node:
        case ast.Call(_, arguments, keywords):
            yield from sorted(map(parsed.span, (*arguments, *keywords)))
        case ast.List(elements) | ast.Tuple(elements) | ast.Set(elements):
            yield from map(parsed.span, elements)
        case ast.Dict(keys, values) if all(keys):
            yield from ((parsed.span(key)[0], parsed.span(value)[1]) for key, value in zip(keys, values, strict=True))
