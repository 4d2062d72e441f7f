"""Every difference between the two sides of a change, declaration by declaration."""

from collections.abc import Callable, Iterator

from mutators.go.diff.compare import Differ
from mutators.go.diff.differences import Difference, span
from mutators.go.diff.pairing import Pairing
from mutators.go.syntax import imports
from mutators.go.syntax.declarations import Declaration, member_type, members, signature
from mutators.go.syntax.nodes import child
from mutators.go.syntax.platforms import constraint
from mutators.go.syntax.source import Source, find, parts


def in_declaration(old: Declaration, new: Declaration) -> Iterator[Difference]:
    differ = Differ(old, new)
    yield from _directives(differ)
    if old.source.raw(old.node) == new.source.raw(new.node) or old.shape == new.shape:
        return
    if old.keyword != new.keyword:
        yield from _other_kind(differ)
    elif new.is_function:
        yield from _function(differ)
    elif new.keyword == "type":
        yield from _type(differ)
    elif not _is_counted(old) and not _is_counted(new):
        retyped = not differ.same([old.node.child_by_field_name("type")], [new.node.child_by_field_name("type")])
        yield from [differ.replaced([old.node], [new.node], new.name)] if retyped else differ.nodes(old.node, new.node)


def _directives(differ: Differ) -> Iterator[Difference]:
    old, new = differ.before.directives, differ.after.directives
    text = "".join(f"{differ.base.text(each).strip()}\n" for each in old)
    if text != "".join(f"{differ.head.text(each).strip()}\n" for each in new):
        if old and new:
            yield differ.replaced(old, new)
        elif new:
            yield differ.difference(imports.line_removal(differ.head, new[0], new[-1].end_byte), [], new, new[0])
        else:
            edit = differ.head.insert(differ.after.outer.start_byte, text)
            yield differ.difference(edit, old, [], differ.after.node)


def _other_kind(differ: Differ) -> Iterator[Difference]:
    """A constant that became a variable, say. Within a group, only its value can go back."""
    old, new = differ.before, differ.after
    values = old.node.child_by_field_name("value"), new.node.child_by_field_name("value")
    if values[0] and values[1]:
        yield from differ.nodes(values[0], values[1]) if not _is_counted(old) and not _is_counted(new) else ()
    elif new.is_function or new.outer != new.node:
        edit = differ.head.replace(new.outer, old.standalone())
        yield differ.difference(edit, [old.node], [new.node], new.node, new.name)


def _function(differ: Differ) -> Iterator[Difference]:
    old, new = differ.before.node, differ.after.node
    bodies = old.child_by_field_name("body"), new.child_by_field_name("body")
    if not bodies[0] or not bodies[1]:
        yield differ.replaced([old], [new], differ.after.name)
        return
    retyped = signature(differ.base, old) != signature(differ.head, new)
    if retyped or _parameters(differ.before) != _parameters(differ.after):
        yield differ.replaced(old.children[:-1], new.children[:-1], differ.after.name if retyped else None)
    yield from differ.nodes(bodies[0], bodies[1])


def _parameters(function: Declaration) -> tuple[object, ...]:
    """What the body depends on, but for their types: its parameters' names, and how it gets its receiver."""
    receiver = function.node.child_by_field_name("receiver")
    own = [each for each in function.scopes.bindings if each.is_parameter and each.scope == function.node]
    names = [each.name for each in sorted(own, key=lambda each: each.node.start_byte)]
    return names, bool(receiver and any(find(receiver, "pointer_type")))


def _type(differ: Differ) -> Iterator[Difference]:
    """New members stay, like additions, and deleted ones come back with the code that uses them."""
    old, new = differ.before, differ.after
    kinds = child(old.node, "type").type, child(new.node, "type").type
    generics = [each.node.child_by_field_name("type_parameters") for each in (old, new)]
    if kinds not in (("struct_type",) * 2, ("interface_type",) * 2) or not differ.same(generics[:1], generics[1:]):
        yield differ.replaced([old.node], [new.node], new.name)
        return
    before, after = members(old), members(new)
    for name in (name for name in after if name in before):
        one, other = before[name], after[name]
        if len(one.children_by_field_name("name")) > 1 or len(other.children_by_field_name("name")) > 1:
            continue
        if member_type(old.source, one) != member_type(new.source, other):
            yield differ.replaced([one], [other], name)
        elif old.source.field(one, "tag") != new.source.field(other, "tag"):
            yield differ.replaced([one], [other])


def _is_counted(declaration: Declaration) -> bool:
    """Whether it is in a group of constants whose values depend on their places."""
    specs = parts(declaration.node.parent) if declaration.keyword == "const" else []
    return any(not spec.child_by_field_name("value") or any(find(spec, "iota")) for spec in specs)


def in_counted_groups(pairing: Pairing) -> Iterator[Difference]:
    """A group that counts with `iota` goes back as a whole, with each constant's value spelt out."""
    constants = [(old, new) for old, new in pairing.kept if old.keyword == new.keyword == "const"]
    moved = [(old, new) for old, new in constants if old.constant.split() != new.constant.split()]
    moved = [(old, new) for old, new in moved if _is_counted(old) or _is_counted(new)]
    for group in dict.fromkeys(new.node.parent for _, new in moved):
        here = [(old, new) for old, new in moved if new.node.parent == group]
        at_base = {new: old for old, new in constants if new.node.parent == group}
        specs = [*at_base, *(each for each in pairing.added if each.node.parent == group)]
        specs.sort(key=lambda each: (each not in at_base, each.node.start_byte))
        differ = Differ(*here[0])
        lines = [
            f"{', '.join(each.names)} {_old_value(each, at_base, len(parts(here[0][0].node.parent)))}" for each in specs
        ]
        edit = differ.head.edit(parts(group)[0].start_byte, parts(group)[-1].end_byte, "\n\t".join(lines))
        yield differ.difference(edit, parts(here[0][0].node.parent), parts(group), here[0][1].node)


def _old_value(constant: Declaration, at_base: dict[Declaration, Declaration], old_count: int) -> str:
    """A new constant moves past the old ones, or it would equal one of them."""
    return at_base[constant].constant if constant in at_base else constant.value_at(old_count + constant.index)


def in_file(base: Source, head: Source, still_exists: Callable[[str], bool]) -> Iterator[Difference]:
    """Build constraints, names that now import something else, and imports that are there for their effect."""
    old, new = constraint(base), constraint(head)
    if old and new and base.text(old).split() != head.text(new).split():
        yield Difference(head, head.replace(new, span(base, [old])), base, (old,), (new,), new)
    before, after = imports.named_imports(base), imports.named_imports(head)
    for name, imported in after.items():
        if name in before and before[name].path != imported.path and still_exists(before[name].path):
            edit = head.replace(imported.node, base.text(before[name].node))
            yield Difference(head, edit, base, (before[name].node,), (imported.node,), imported.node, declares=name)
    for each in head.imports:
        if each.alias == "_" and each.path not in ("embed", "unsafe", *(other.path for other in base.imports)):
            yield Difference(head, imports.removal(head, each), base, (), (each.node,), each.node)
    for each in base.imports:
        gone = each.path not in ("embed", "unsafe", *(other.path for other in head.imports))
        if each.alias == "_" and gone and still_exists(each.path):
            [edit] = imports.additions(head, [base.text(each.node)])
            yield Difference(head, edit, base, (each.node,), (), head.root)


def deleted_initialisers(pairing: Pairing, head: dict[str, Source]) -> Iterator[Difference]:
    """Nothing names an `init` function, yet it ran."""
    for old in pairing.deleted:
        if old.dotted == "init" and (source := head.get(old.source.path)):
            edit = source.insert(len(source.data), f"\n{old.standalone()}\n")
            yield Difference(source, edit, old.source, (old.node,), (), source.root, old)
