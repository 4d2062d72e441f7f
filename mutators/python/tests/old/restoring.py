"""The edits that give the head the merge base's tests and test support."""

from collections.abc import Iterator

import libcst as cst

from mutators.edits import apply
from mutators.model import Edit, Edits, Sources
from mutators.python.syntax.nodes import dotted, members
from mutators.python.syntax.splices import has_own_lines
from mutators.python.tests.suite import SuiteIndex, SuiteModule


def restoring_edits(sources: Sources, base: SuiteIndex, head: SuiteIndex) -> Edits:
    # An edit cannot delete a file, and an empty conftest or test file does as little as none.
    texts = {file.path: b"" for file in sources.tests if file.head}
    for file in sources.tests:
        if file.base is not None:
            module = base.module(file.base_path)
            mended = _mended_imports(module, head, head.module(file.path)) if module else ()
            texts[file.base_path] = apply(file.base, mended)
    at_head = {path: sources.head.read(path) for path in texts}
    return tuple(
        Edit(path, 0, len(at_head[path] or b""), text) for path, text in texts.items() if text != at_head[path]
    )


def _mended_imports(module: SuiteModule, head: SuiteIndex, successor: SuiteModule | None) -> Iterator[Edit]:
    """Keep a name that production code has lost from failing the whole file. Every line keeps its number."""
    source = module.source
    for statement in members(source.module):
        if not isinstance(statement, cst.Import | cst.ImportFrom) or isinstance(statement.names, cst.ImportStar):
            continue
        package = "." * len(statement.relative) + dotted(statement.module) if type(statement) is cst.ImportFrom else ""
        kept, is_mended = [], False
        for alias in statement.names:
            name = dotted(alias.name)
            bound = dotted(alias.asname.name) if alias.asname else name
            if not _is_lost(module, head, module.qualified(bound)):
                kept.append(_import(package, name, bound))
                continue
            is_mended = True
            # Where the name has only moved, the file at head knows its new home.
            if successor and bound in successor.imports and successor.origin(bound) == "production":
                home, _, member = successor.imports[bound].rpartition(".")
                kept.append(_import(home, member, bound))
        if is_mended and has_own_lines(source, statement):
            first, last = source.lines(statement)
            text = ("; ".join(kept) or "pass") + source.newline * (last - first)
            yield source.edit(module.path, *source.span(statement), text)


def _import(package: str, name: str, bound: str) -> str:
    text = f"import {name}" if name == bound else f"import {name} as {bound}"
    return f"from {package} {text}" if package else text


def _is_lost(importer: SuiteModule, head: SuiteIndex, name: str) -> bool:
    located = importer.suite.locate(name, importer.path)
    if located is None or importer.suite.is_test(located[0]):
        return False
    return _exists(importer.suite, name, importer.path) and not _exists(head, name, importer.path)


def _exists(suite: SuiteIndex, name: str, importer: str) -> bool:
    path, rest = suite.locate(name, importer) or ("", "")
    if not rest:
        return bool(path)
    module = suite.module(path)
    if module is None or "__getattr__" in module.names:
        return True
    return rest in module.imports or ("." not in rest and module.find(rest, in_production=True) is not None)
