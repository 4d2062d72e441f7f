"""Putting sites back, with the imports and deleted helpers that the old code needs."""

import builtins
from collections.abc import Iterable, Sequence

import libcst as cst

from mutators.model import Edit, Edits
from mutators.python.diff.differences import DeletedDefinition, Diff, Difference, Versions
from mutators.python.diff.namespaces import import_text
from mutators.python.diff.placing import restore
from mutators.python.diff.renames import FilePair
from mutators.python.syntax import splices
from mutators.python.syntax.files import FileVersion, Import, flat_statements
from mutators.python.syntax.nodes import IMPORTS, Node, fingerprint, members, statements, walk
from mutators.python.syntax.parameters import parameters
from mutators.python.syntax.scopes import (
    attributes_of,
    block_around,
    bound_by,
    bound_names,
    locals_of,
    reads_of,
    scope_of,
    statement_of,
)
from mutators.python.syntax.splices import Splice


def revert(diff: Diff, pairs: Sequence[FilePair], differences: Iterable[Difference]) -> Edits:
    builder = _RevertBuilder(diff, pairs)
    for difference in differences:
        builder.put_back(difference)
    return builder.edits()


class _RevertBuilder:
    """Collects the edits of one revert. To "supply" a name is to bring back its import or its definition."""

    def __init__(self, diff: Diff, pairs: Sequence[FilePair]) -> None:
        self.diff = diff
        self.modules = {base.module: (base, head) for base, head in pairs if base.exists}
        self.splices: dict[tuple[FileVersion, Splice], None] = {}  # a set that keeps its order
        self.files: dict[str, bytes] = {}  # deleted ones to create again
        self.seen: set[object] = set()

    def edits(self) -> Edits:
        ordered = sorted(self.splices, key=lambda entry: (entry[0].path, entry[1].start, entry[1].end, entry[1].order))
        edits = [file.source.edit(file.path, start, end, text) for file, (start, end, text, _) in ordered]
        return (*edits, *(Edit(path, 0, 0, data) for path, data in self.files.items()))

    def put_back(self, difference: Difference) -> None:
        versions = Versions(difference.base, difference.head, self.diff)
        for splice in difference.splices:
            self._add(difference.head, splice)
        names = reads_of(difference.old) - bound_by(difference.old)
        for function in _functions_around(difference.base, difference.old_parent):
            for imported in difference.base.imports_in(function.body):
                if imported.name in names and not _has_local(difference, imported.name):
                    self._import_locally(versions, imported, difference)
            defaults = self._supply_parameters(function, names)
            names = (names - locals_of(function)) | defaults
        self._supply(versions, names, difference.old, difference)

    def _supply_parameters(self, function: cst.FunctionDef, names: set[str]) -> set[str]:
        """Turn each parameter that a kept signature has lost into a local that holds its default.

        Returns the names that those defaults read.
        """
        signature = self.diff.kept_signatures.get(function)
        if signature is None or type(signature.new.body) is not cst.IndentedBlock:
            return set()
        base, head = signature.base.source, signature.head.source
        first = head.span((statements(signature.new.body) or members(signature.new.body))[0]).start
        lost = names - locals_of(signature.new)
        defaults = {
            name: parameter.default
            for name, parameter in parameters(function).items()
            if name in lost and parameter.default
        }
        for name, default in defaults.items():
            value = splices.parenthesised_if_needed(
                splices.moved_text(base, base.span(default), head, ""), default, head, signature.new
            )
            self._add(signature.head, splices.insert_before(head, first, f"{name} = {value}", order=-1))
        return reads_of(defaults.values())

    def _add(self, file: FileVersion, splice: Splice) -> None:
        self.splices[file, splice] = None

    def _is_first_time(self, *key: object) -> bool:
        is_new = key not in self.seen
        self.seen.add(key)
        return is_new

    def _supply(self, versions: Versions, names: set[str], nodes: Sequence[Node], site: Difference | None) -> None:
        for name in sorted(names):
            self._supply_name(versions, name, site)
        wanted = attributes_of(nodes)
        for deleted in self.diff.deleted:
            if type(deleted.block) is cst.Module:
                is_wanted = bound_names(deleted.node) & wanted and self._imports_module(
                    versions.base, names, deleted.base
                )
            else:
                is_wanted = bound_names(deleted.node) & (wanted | names if deleted.base is versions.base else wanted)
            if is_wanted:
                self._restore(deleted)
        for node in nodes:
            for statement in walk(node):
                for imported in versions.base.imports_of(statement):
                    self._supply_from_module(imported)

    def _imports_module(self, file: FileVersion, names: set[str], module: FileVersion) -> bool:
        targets = [file.imports[name].target for name in names if name in file.imports]
        return any(f"{module.module}.".startswith(f"{target}.") for target in targets)

    def _supply_name(self, versions: Versions, name: str, site: Difference | None) -> None:
        base, head = versions.base, versions.head
        imported = base.imports.get(name)
        binders = [
            deleted for deleted in self.diff.deleted if deleted.base is base and name in bound_names(deleted.node)
        ]
        binders = [deleted for deleted in binders if scope_of(base.source, deleted.node) is base.source.module]
        if name in head.names:
            self._supply_submodules(versions, name)
        elif binders and binders[0].head is head:
            for deleted in binders:
                self._restore(deleted)
        elif imported:
            self._import(versions, imported, site)
        elif name in base.names:
            # It lives in another file now, or the old code does.
            self._import(versions, Import(base.source.module, name, base.module, name, False), site)
        elif not hasattr(builtins, name):
            self._supply_star_imports(versions)

    def _supply_star_imports(self, versions: Versions) -> None:
        present = {
            fingerprint(node) for node in flat_statements(versions.head.source.module) if type(node) is cst.ImportFrom
        }
        for node in members(versions.base.source.module):
            if type(node) is cst.ImportFrom and type(node.names) is cst.ImportStar and fingerprint(node) not in present:
                self._add(versions.head, _after_the_imports(versions.head, versions.base.source.code(node)))

    def _supply_submodules(self, versions: Versions, name: str) -> None:
        """Bring back `import a.b` where the head has only `import a.c`, which binds the same name."""
        present = {imported.module for imported in versions.head.imports_in(versions.head.source.module)}
        for imported in versions.base.imports_in(versions.base.source.module):
            is_submodule = "." in imported.module and not imported.member and not imported.aliased
            if imported.name == name and is_submodule and imported.module not in present:
                self._import(versions, imported, None)

    def _import(self, versions: Versions, imported: Import, site: Difference | None) -> None:
        base, head = versions.base, versions.head
        stood_here = type(imported.statement) in IMPORTS and self.modules[base.module][1] is head
        if site and not stood_here and _functions_around(head, site.new_parent):
            self._import_locally(versions, imported, site)  # at the top, it might close a circle of imports
            return
        if not self._is_first_time(head, imported.name, imported.module):
            return
        text = import_text(versions, imported)
        if stood_here and block_around(base.source, imported.statement) is base.source.module:
            self._add(head, restore(versions, [imported.statement], head.source.module, text)._replace(order=-1))
        else:
            self._add(head, _after_the_imports(head, text))
        self._supply_from_module(imported)

    def _import_locally(self, versions: Versions, imported: Import, site: Difference) -> None:
        source = site.head.source
        statement = statement_of(source, site.new[0] if site.new else site.new_parent)
        text = import_text(versions, imported)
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
        self._supply_from_module(imported)

    def _supply_from_module(self, imported: Import) -> None:
        """Bring back what an import asks of another changed file."""
        for module in (imported.module, f"{imported.module}.{imported.member}"):
            if module not in self.modules:
                continue
            base, head = self.modules[module]
            has_moved = self.diff.moves.at_head(imported.target) != imported.target and base.module == head.module
            if module == imported.module and has_moved:
                continue
            if not head.exists:
                self._recreate(base)
            elif module == imported.module and imported.member:
                self._supply_name(Versions(base, head, self.diff), imported.member, None)

    def _recreate(self, base: FileVersion) -> None:
        if self._is_first_time(base):
            self.files[base.path] = base.source.data
            for statement in walk(base.source.module):
                for imported in base.imports_of(statement):
                    self._supply_from_module(imported)

    def _restore(self, deleted: DeletedDefinition) -> None:
        if self._is_first_time(deleted):
            versions = Versions(deleted.base, deleted.head, self.diff)
            self._add(deleted.head, restore(versions, [deleted.node], deleted.block))
            self._supply(versions, reads_of([deleted.node]), [deleted.node], None)


def _functions_around(file: FileVersion, node: Node) -> list[cst.FunctionDef]:
    return [outer for outer in file.source.ancestors(node) if type(outer) is cst.FunctionDef]


def _has_local(site: Difference, name: str) -> bool:
    """Whether the head has the name at that place, and keeps it when the site is put back."""
    source = site.head.source
    for function in _functions_around(site.head, site.new_parent):
        for statement in flat_statements(function.body):
            if name in bound_names(statement) and source.span(statement).end <= site.new_span.start:
                return True
        if name in locals_of(function):
            return False
    return name in site.head.names


def _after_the_imports(file: FileVersion, text: str) -> Splice:
    source = file.source
    for statement in statements(source.module):
        if type(statement) not in IMPORTS:
            return splices.insert_before(source, source.span(statement).start, text, order=-1)
    return splices.insert_after(source, source.span(source.module), text, order=-1)
