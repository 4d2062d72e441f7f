"""Putting sites back, with the imports and deleted helpers that the old code needs."""

import builtins
from collections.abc import Iterable, Sequence

import libcst as cst

from mutators.model import Edit, Edits
from mutators.python.diff.differences import Deleted, Diff, Difference, Versions
from mutators.python.diff.namespaces import import_text
from mutators.python.diff.placing import restore
from mutators.python.diff.renames import Pair
from mutators.python.syntax import splices
from mutators.python.syntax.files import File, Import, flat
from mutators.python.syntax.nodes import IMPORTS, Node, fingerprint, is_filler, members, statements, walk
from mutators.python.syntax.parameters import parameters
from mutators.python.syntax.scopes import (
    attributes_of,
    block_around,
    bound,
    locals_of,
    reads_of,
    scope_of,
    statement_of,
)
from mutators.python.syntax.splices import Splice


def revert(diff: Diff, pairs: Sequence[Pair], differences: Iterable[Difference]) -> Edits:
    plan = _Plan(diff, pairs)
    for difference in differences:
        plan.put_back(difference)
    return plan.edits()


class _Plan:
    def __init__(self, diff: Diff, pairs: Sequence[Pair]) -> None:
        self.diff = diff
        self.modules = {base.module: (base, head) for base, head in pairs if base.exists}
        self.splices: dict[tuple[File, Splice], None] = {}
        self.files: dict[str, bytes] = {}
        self.seen: set[object] = set()

    def edits(self) -> Edits:
        ordered = sorted(self.splices, key=lambda entry: (entry[0].path, entry[1].start, entry[1].end, entry[1].order))
        edits = [file.source.edit(file.path, start, end, text) for file, (start, end, text, _) in ordered]
        return (*edits, *(Edit(path, 0, 0, data) for path, data in self.files.items()))

    def put_back(self, difference: Difference) -> None:
        versions = Versions(difference.base, difference.head, self.diff)
        for splice in difference.splices:
            self._add(difference.head, splice)
        names = reads_of(difference.old) - {name for node in difference.old for name in bound(node)}
        for function in _functions_around(difference.base, difference.old_parent):
            for found in difference.base.imports_in(function.body):
                if found.name in names and not _has_local(difference, found.name):
                    self._import_locally(versions, found, difference)
            defaults = self._supply_parameters(function, names)
            names = (names - locals_of(function)) | defaults
        self._supply(versions, names, difference.old, difference)

    def _supply_parameters(self, function: cst.FunctionDef, names: set[str]) -> set[str]:
        """A parameter that a staying signature has lost becomes a local with its default. Gives what those read."""
        signature = self.diff.kept_signatures.get(function)
        if signature is None or type(signature.new.body) is not cst.IndentedBlock:
            return set()
        base, head = signature.base.source, signature.head.source
        first = head.span((statements(signature.new.body) or members(signature.new.body))[0]).start
        lost = names - locals_of(signature.new)
        defaults = {name: one.default for name, one in parameters(function).items() if name in lost and one.default}
        for name, default in defaults.items():
            value = splices.fitted(splices.moved_text(base, base.span(default), head, ""), default, head, signature.new)
            self._add(signature.head, splices.insert_before(head, first, f"{name} = {value}", order=-1))
        return reads_of(defaults.values())

    def _add(self, file: File, splice: Splice) -> None:
        self.splices[file, splice] = None

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new

    def _supply(self, versions: Versions, names: set[str], nodes: Sequence[Node], site: Difference | None) -> None:
        for name in sorted(names):
            self._supply_name(versions, name, site)
        wanted = attributes_of(nodes)
        for deleted in self.diff.deleted:
            if type(deleted.block) is cst.Module:
                is_wanted = bound(deleted.node) & wanted and self._imports_module(versions.base, names, deleted.base)
            else:
                is_wanted = bound(deleted.node) & (wanted | names if deleted.base is versions.base else wanted)
            if is_wanted:
                self._restore(deleted)
        for node in nodes:
            for statement in walk(node):
                for found in versions.base.imports_of(statement):
                    self._follow(found)

    def _imports_module(self, file: File, names: set[str], module: File) -> bool:
        targets = [file.imports[name].target for name in names if name in file.imports]
        return any(f"{module.module}.".startswith(f"{target}.") for target in targets)

    def _supply_name(self, versions: Versions, name: str, site: Difference | None) -> None:
        base, head = versions.base, versions.head
        found = base.imports.get(name)
        binders = [deleted for deleted in self.diff.deleted if deleted.base is base and name in bound(deleted.node)]
        binders = [deleted for deleted in binders if scope_of(base.source, deleted.node) is base.source.module]
        if name in head.names:
            self._supply_submodules(versions, name)
        elif binders and binders[0].head is head:
            for deleted in binders:
                self._restore(deleted)
        elif found:
            self._import(versions, found, site)
        elif name in base.names:
            # It lives in another file now, or the old code does.
            self._import(versions, Import(base.source.module, name, base.module, name, False), site)

        elif not hasattr(builtins, name):
            self._supply_star_imports(versions)

    def _supply_star_imports(self, versions: Versions) -> None:
        present = {fingerprint(node) for node in flat(versions.head.source.module) if type(node) is cst.ImportFrom}
        for node in members(versions.base.source.module):
            if type(node) is cst.ImportFrom and type(node.names) is cst.ImportStar and fingerprint(node) not in present:
                self._add(versions.head, _at_the_top(versions.head, versions.base.source.code(node)))

    def _supply_submodules(self, versions: Versions, name: str) -> None:
        """`import a.b` and `import a.c` bind one name, and neither stands in for the other."""
        present = {found.module for found in versions.head.imports_in(versions.head.source.module)}
        for found in versions.base.imports_in(versions.base.source.module):
            is_submodule = "." in found.module and not found.member and not found.aliased
            if found.name == name and is_submodule and found.module not in present:
                self._import(versions, found, None)

    def _import(self, versions: Versions, found: Import, site: Difference | None) -> None:
        base, head = versions.base, versions.head
        stood_here = type(found.statement) in IMPORTS and self.modules[base.module][1] is head
        if site and not stood_here and _functions_around(head, site.new_parent):
            self._import_locally(versions, found, site)  # at the top, it might close a circle of imports
            return
        if not self._is_new(head, found.name, found.module):
            return
        text = import_text(versions, found)
        if stood_here and block_around(base.source, found.statement) is base.source.module:
            self._add(head, restore(versions, [found.statement], head.source.module, text)._replace(order=-1))
        else:
            self._add(head, _at_the_top(head, text))
        self._follow(found)

    def _import_locally(self, versions: Versions, found: Import, site: Difference) -> None:
        source = site.head.source
        statement = statement_of(source, site.new[0] if site.new else site.new_parent)
        text = import_text(versions, found)
        if not site.new and type(site.new_parent) is cst.IndentedBlock:
            first = site.splices[0]
            indent = source.indent_at(source.span(site.new_parent).start)
            opening = source.newline if first.text.startswith(source.newline) else ""
            self._add(site.head, first._replace(text=opening + indent + text + source.newline, order=first.order - 1))
        else:
            while type(source.parent(statement)) not in (cst.IndentedBlock, cst.Module):
                statement = source.parent(statement) or statement
            position = source.span(statement).start
            self._add(site.head, splices.insert_before(source, position, text, order=len(site.base.source.text)))
        self._follow(found)

    def _follow(self, found: Import) -> None:
        """Bring back what an import asks of another changed file."""
        for module in (found.module, f"{found.module}.{found.member}"):
            if module not in self.modules:
                continue
            base, head = self.modules[module]
            has_moved = self.diff.moves.at_head(found.target) != found.target and base.module == head.module
            if module == found.module and has_moved:
                continue
            if not head.exists:
                self._recreate(base)
            elif module == found.module and found.member:
                self._supply_name(Versions(base, head, self.diff), found.member, None)

    def _recreate(self, base: File) -> None:
        if self._is_new(base):
            self.files[base.path] = base.source.data
            for statement in walk(base.source.module):
                for found in base.imports_of(statement):
                    self._follow(found)

    def _restore(self, deleted: Deleted) -> None:
        if self._is_new(deleted):
            versions = Versions(deleted.base, deleted.head, self.diff)
            self._add(deleted.head, restore(versions, [deleted.node], deleted.block))
            self._supply(versions, reads_of([deleted.node]), [deleted.node], None)


def _functions_around(file: File, node: Node) -> list[cst.FunctionDef]:
    return [outer for outer in file.source.ancestors(node) if type(outer) is cst.FunctionDef]


def _has_local(site: Difference, name: str) -> bool:
    """Whether the head has the name at that place, and keeps it when the site is put back."""
    source = site.head.source
    for function in _functions_around(site.head, site.new_parent):
        for statement in flat(function.body):
            if name in bound(statement) and source.span(statement).end <= site.new_span.start:
                return True
        if name in locals_of(function):
            return False
    return name in site.head.names


def _at_the_top(file: File, text: str) -> Splice:
    source = file.source
    code = next((node for node in members(source.module) if type(node) not in IMPORTS and not is_filler(node)), None)
    if code is None:
        return splices.insert_after(source, source.span(source.module), text, order=-1)
    return splices.insert_before(source, source.span(code).start, text, order=-1)
