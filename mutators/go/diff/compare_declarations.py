"""Comparing what stands at the top level: signatures, types, constants, directives, imports and build constraints."""

from collections.abc import Callable, Iterator

from tree_sitter import Node

from mutators.go.diff.compare import Differ
from mutators.go.diff.differences import Difference, text_of
from mutators.go.diff.pairing import Pairing
from mutators.go.syntax import imports
from mutators.go.syntax.declarations import Declaration, member_type, members, signature
from mutators.go.syntax.nodes import child
from mutators.go.syntax.platforms import constraint
from mutators.go.syntax.source import Import, Source, find, parts


def in_declaration(old: Declaration, new: Declaration) -> Iterator[Difference]:
    differ = Differ(old, new)
    yield from _directives(differ)
    if old.source.raw(old.node) == new.source.raw(new.node) or old.shape == new.shape:
        return
    if old.keyword != new.keyword:
        yield from _changed_keyword(differ)
    elif new.is_function:
        yield from _function(differ)
    elif new.keyword == "type":
        yield from _type(differ)
    elif not _in_iota_group(old) and not _in_iota_group(new):
        if differ.same([old.node.child_by_field_name("type")], [new.node.child_by_field_name("type")]):
            yield from differ.nodes(old.node, new.node)
        else:
            yield differ.replaced([old.node], [new.node], declares=new.name)


def _directives(differ: Differ) -> Iterator[Difference]:
    old, new = differ.before.directives, differ.after.directives
    text = "".join(f"{differ.base.text(directive).strip()}\n" for directive in old)
    if text != "".join(f"{differ.head.text(directive).strip()}\n" for directive in new):
        if old and new:
            yield differ.replaced(old, new)
        elif new:
            yield differ.difference(imports.line_removal(differ.head, new[0], new[-1].end_byte), [], new, new[0])
        else:
            edit = differ.head.insert(differ.after.outer.start_byte, text)
            yield differ.difference(edit, old, [], differ.after.node)


def _changed_keyword(differ: Differ) -> Iterator[Difference]:
    """Compare, say, a constant with the variable that it became. Within a group, only its value can go back."""
    old, new = differ.before, differ.after
    old_value, new_value = old.node.child_by_field_name("value"), new.node.child_by_field_name("value")
    if old_value and new_value:
        if not _in_iota_group(old) and not _in_iota_group(new):
            yield from differ.nodes(old_value, new_value)
    elif new.is_function or new.outer != new.node:
        edit = differ.head.replace(new.outer, old.standalone())
        yield differ.difference(edit, [old.node], [new.node], new.node, declares=new.name)


def _function(differ: Differ) -> Iterator[Difference]:
    old, new = differ.before.node, differ.after.node
    old_body, new_body = old.child_by_field_name("body"), new.child_by_field_name("body")
    if not old_body or not new_body:
        yield differ.replaced([old], [new], declares=differ.after.name)
        return
    if signature(differ.base, old) != signature(differ.head, new):
        yield differ.replaced(old.children[:-1], new.children[:-1], declares=differ.after.name)
    elif _parameters(differ.before) != _parameters(differ.after):
        yield differ.replaced(old.children[:-1], new.children[:-1])
    yield from differ.nodes(old_body, new_body)


def _parameters(function: Declaration) -> tuple[object, ...]:
    """Return what the body depends on besides types: the parameters' names, and if the receiver is a pointer."""
    receiver = function.node.child_by_field_name("receiver")
    own = [binding for binding in function.scopes.bindings if binding.is_parameter and binding.scope == function.node]
    names = [binding.name for binding in sorted(own, key=lambda binding: binding.node.start_byte)]
    return names, bool(receiver and any(find(receiver, "pointer_type")))


def _type(differ: Differ) -> Iterator[Difference]:
    """Compare the members that both sides have. New ones stay, and deleted ones come back with code that uses them."""
    old, new = differ.before, differ.after
    old_kind, new_kind = child(old.node, "type").type, child(new.node, "type").type
    have_members = old_kind == new_kind and new_kind in ("struct_type", "interface_type")
    old_generics, new_generics = (side.node.child_by_field_name("type_parameters") for side in (old, new))
    if not have_members or not differ.same([old_generics], [new_generics]):
        yield differ.replaced([old.node], [new.node], declares=new.name)
        return
    old_members = members(old)
    for name, after in members(new).items():
        before = old_members.get(name)
        if not before or any(len(member.children_by_field_name("name")) > 1 for member in (before, after)):
            continue
        if member_type(old.source, before) != member_type(new.source, after):
            yield differ.replaced([before], [after], declares=name)
        elif old.source.field(before, "tag") != new.source.field(after, "tag"):
            yield differ.replaced([before], [after])


def _in_iota_group(declaration: Declaration) -> bool:
    """Whether a declaration is in a group of constants whose values depend on their places."""
    specs = parts(declaration.node.parent) if declaration.keyword == "const" else []
    return any(not spec.child_by_field_name("value") or any(find(spec, "iota")) for spec in specs)


def in_iota_groups(pairing: Pairing) -> Iterator[Difference]:
    """Yield one difference for every `iota` group whose values changed. Its revert spells out all the old values."""
    constants = [(old, new) for old, new in pairing.kept if old.keyword == new.keyword == "const"]
    first_renumbered: dict[Node | None, tuple[Declaration, Declaration]] = {}
    for old, new in constants:
        if old.constant.split() != new.constant.split() and (_in_iota_group(old) or _in_iota_group(new)):
            first_renumbered.setdefault(new.node.parent, (old, new))
    for group, (before, after) in first_renumbered.items():
        old_specs, new_specs = parts(before.node.parent), parts(group)
        at_base = {new: old for old, new in constants if new.node.parent == group}
        specs = [*at_base, *(added for added in pairing.added if added.node.parent == group)]
        specs.sort(key=lambda spec: (spec not in at_base, spec.node.start_byte))
        lines = [f"{', '.join(spec.names)} {_old_value(spec, at_base, len(old_specs))}" for spec in specs]
        edit = after.source.edit(new_specs[0].start_byte, new_specs[-1].end_byte, "\n\t".join(lines))
        yield Differ(before, after).difference(edit, old_specs, new_specs, after.node)


def _old_value(constant: Declaration, at_base: dict[Declaration, Declaration], old_count: int) -> str:
    """Return a constant's value at the base. A new one is numbered past the old ones, or it would equal one."""
    return at_base[constant].constant if constant in at_base else constant.value_at(old_count + constant.index)


def in_file(base: Source, head: Source, can_import: Callable[[str], bool]) -> Iterator[Difference]:
    """Compare build constraints, names that now import something else, and imports that are there for their effect."""
    old, new = constraint(base), constraint(head)
    if old and new and base.text(old).split() != head.text(new).split():
        yield Difference(head, head.replace(new, text_of(base, [old])), base, old=(old,), new=(new,), within=new)
    old_imports = imports.named_imports(base)
    for name, after in imports.named_imports(head).items():
        before = old_imports.get(name)
        if before and before.path != after.path and can_import(before.path):
            edit = head.replace(after.node, base.text(before.node))
            yield Difference(head, edit, base, old=(before.node,), new=(after.node,), within=after.node, declares=name)
    for added in _blank_imports_only_in(head, base):
        yield Difference(head, imports.removal(head, added), base, old=(), new=(added.node,), within=added.node)
    for deleted in _blank_imports_only_in(base, head):
        if can_import(deleted.path):
            [edit] = imports.additions(head, [base.text(deleted.node)])
            yield Difference(head, edit, base, old=(deleted.node,), new=(), within=head.root)


def _blank_imports_only_in(source: Source, other: Source) -> list[Import]:
    # `embed` and `unsafe` run nothing: they are imported to allow a directive.
    ignored = {"embed", "unsafe", *(imported.path for imported in other.imports)}
    return [imported for imported in source.imports if imported.alias == "_" and imported.path not in ignored]


def deleted_initialisers(pairing: Pairing, head: dict[str, Source]) -> Iterator[Difference]:
    """Yield a difference for every deleted `init` function, which ran although nothing names it."""
    for old in pairing.deleted:
        if old.dotted == "init" and (source := head.get(old.source.path)):
            edit = source.insert(len(source.data), f"\n{old.standalone()}\n")
            yield Difference(source, edit, old.source, old=(old.node,), new=(), within=source.root, before=old)
