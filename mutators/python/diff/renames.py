"""Consistent renames. The base is rewritten in the head's names, so that nothing after this has to know of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

import libcst as cst

from mutators.python.syntax.files import FileVersion, definitions_in, inherits, is_private, is_special
from mutators.python.syntax.nodes import IMPORTS, Node, decorator_names, dotted, last_name, walk
from mutators.python.syntax.scopes import (
    assigned_targets,
    attributes_of,
    bound_by,
    inner_names,
    scope_of,
    shape,
    variables,
)
from mutators.python.syntax.source import parse

_MOST_TOKENS = 5_000  # in a function; lining up more takes too long
FilePair = tuple[FileVersion, FileVersion]


@dataclass
class _Renames:
    everywhere: dict[str, str] = field(default_factory=dict)  # definitions and private attributes
    keywords: dict[tuple[str, str], str] = field(default_factory=dict)  # by callee and parameter
    names: dict[Node, str] = field(default_factory=dict)  # each mention of a local


def in_head_names(pairs: Sequence[FilePair]) -> list[FilePair]:
    """Return the pairs with each base rewritten to use the names that the head gives to the same things."""
    renames = _Renames()
    for base, head in pairs:
        if base.exists and head.exists:
            renames.everywhere |= _renamed_definitions(base, head)
    for base, head in pairs:
        _find_local_renames(base, head, renames)
    return [(_rewritten(base, head, renames), head) for base, head in pairs]


def _mentions(file: FileVersion, word: str) -> bool:
    return word in file.source.text and bool(re.search(rf"\b{re.escape(word)}\b", file.source.text))


def callee_name(name: str) -> str:
    """Return the name by which a function is called, which for a constructor is its class."""
    return name.removesuffix(".__init__").removesuffix(".__new__").rpartition(".")[2]


def _renamed_definitions(base: FileVersion, head: FileVersion) -> dict[str, str]:
    deleted, added = _only_in(base, head), _only_in(head, base)
    if not deleted or not added:
        return {}
    by_shape: dict[object, list[str]] = {}
    for name in added:
        by_shape.setdefault(_place_and_shape(head, name), []).append(name)
    renamed = {}
    for name in deleted:
        if candidates := by_shape.get(_place_and_shape(base, name)):
            renamed[name.rpartition(".")[2]] = candidates.pop(0).rpartition(".")[2]
    return renamed


def _place_and_shape(file: FileVersion, name: str) -> object:
    return name.rpartition(".")[0], shape(file.definitions[name])


def _only_in(file: FileVersion, other: FileVersion) -> list[str]:
    """List the definitions that the other version lacks, except those whose name a framework may rely on."""
    found = []
    for name, node in file.definitions.items():
        owner, _, own = name.rpartition(".")
        if name in other.definitions or is_special(own) or (owner and owner not in other.definitions):
            continue
        scope = scope_of(file.source, node)
        if (is_private(own) or not (inherits(scope) or decorator_names(scope))) and not _in_code(other, own):
            found.append(name)
    return found


def _in_code(file: FileVersion, word: str) -> bool:
    return any(
        type(node) is cst.Name and node.value == word
        for statement in _statements_mentioning(file, [word])
        for node in walk(statement)
    )


def _statements_mentioning(file: FileVersion, words: Sequence[str]) -> Iterator[Node]:
    if words:
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b")
        yield from (line for line in file.source.module.body if pattern.search(file.source.code(line)))


def _find_local_renames(base: FileVersion, head: FileVersion, renames: _Renames) -> None:
    attribute_votes: Counter[tuple[str, str]] = Counter()
    for name, old, new in _changed_functions(base, head, renames):
        old_labels, new_labels = _node_labels(old), _node_labels(new)
        new_only = set(new_labels) - set(old_labels)
        if not new_only or len(old_labels) + len(new_labels) > 2 * _MOST_TOKENS:
            continue
        old_only = (inner_names(old) - inner_names(new)) | _private_attributes_not_in(old, head)
        new_only &= inner_names(new) | _private_attributes_not_in(new, base)
        imported = bound_by(node for node in (*walk(old), *walk(new)) if type(node) in IMPORTS)
        old_only, new_only = old_only - imported, new_only - imported
        votes = _rename_votes(old_labels, new_labels, old_only, new_only)
        attribute_votes.update({pair: count for pair, count in votes.items() if pair[0].startswith(".")})
        chosen = _unambiguous(votes)
        renames.names |= {node: chosen[dotted(node)] for node in variables(old) if dotted(node) in chosen}
        for parameter in walk(old.params):
            if type(parameter) is cst.Param and parameter.name.value in chosen:
                renames.keywords[callee_name(name), parameter.name.value] = chosen[parameter.name.value]
    if attribute_votes:
        # A helper that gives way to another is no rename: only what the file sets as data counts here.
        targets = [target for node in walk(base.source.module) for target in assigned_targets(node)]
        data = {last_name(target) for target in targets if "." in dotted(target)}
        for old_label, new_label in _unambiguous(attribute_votes).items():
            if old_label.removeprefix(".") in data:
                renames.everywhere[old_label.removeprefix(".")] = new_label.removeprefix(".")


def _changed_functions(
    base: FileVersion, head: FileVersion, renames: _Renames
) -> Iterator[tuple[str, cst.FunctionDef, cst.FunctionDef]]:
    at_head = _by_name(head)
    for name, olds in _by_name(base).items():
        news = at_head.get(".".join(renames.everywhere.get(part, part) for part in name.split(".")), [])
        # Namesakes, such as a property's setter or one function for each platform, pair in their order.
        if len(olds) != len(news):
            continue
        for old, new in zip(olds, news, strict=True):
            if base.source.code(old) != head.source.code(new):
                yield name, old, new


def _by_name(file: FileVersion) -> dict[str, list[cst.FunctionDef]]:
    found: dict[str, list[cst.FunctionDef]] = {}
    for name, node in definitions_in(file.source.module):
        if type(node) is cst.FunctionDef:
            found.setdefault(name, []).append(node)
    return found


def _node_labels(function: Node) -> list[str]:
    """Label each node of a function: a variable by its name, an attribute as `.name`, anything else by its kind."""
    named = set(variables(function))
    labels = []
    for node in walk(function):
        if node in named:
            labels.append(dotted(node))
        elif type(node) is cst.Attribute:
            labels.append(f".{node.attr.value}")
        else:
            labels.append(str(type(node)))
    return labels


def _private_attributes_not_in(function: Node, other: FileVersion) -> set[str]:
    return {f".{name}" for name in attributes_of([function]) if is_private(name) and not _mentions(other, name)}


def _rename_votes(old: list[str], new: list[str], old_only: set[str], new_only: set[str]) -> Counter[tuple[str, str]]:
    """Count how often each new name stands where an old name stood, keeping the pairs for which it mostly does."""
    if not old_only or not new_only:
        return Counter()

    def masked(labels: list[str], names: set[str]) -> list[object]:
        """Hide these names, but for whether each is an attribute, so that renamed code lines up."""
        return [label.startswith(".") if label in names else label for label in labels]

    votes: Counter[tuple[str, str]] = Counter()
    matcher = SequenceMatcher(None, masked(old, old_only), masked(new, new_only))
    for old_start, new_start, size in matcher.get_matching_blocks():
        aligned = zip(old[old_start : old_start + size], new[new_start : new_start + size], strict=True)
        votes.update((before, after) for before, after in aligned if before in old_only)
    for (before, after), count in list(votes.items()):
        if 2 * count <= min(old.count(before), new.count(after)):
            del votes[before, after]
    return votes


def _unambiguous(votes: Counter[tuple[str, str]]) -> dict[str, str]:
    olds, news = Counter(old for old, _ in votes), Counter(new for _, new in votes)
    return {old: new for old, new in votes if olds[old] == news[new] == 1}


def _rewritten(base: FileVersion, head: FileVersion, renames: _Renames) -> FileVersion:
    source = base.source
    everywhere = {
        old: new for old, new in renames.everywhere.items() if _mentions(base, old) and not _in_code(head, old)
    }
    words = [*everywhere, *(word for _, word in renames.keywords), *{dotted(node) for node in renames.names}]
    changes: dict[Node, str] = {}
    for statement in _statements_mentioning(base, words):
        if found := dict(_changes_in(statement, everywhere, renames)):
            source.place(statement)
            changes |= found
    if not changes:
        return base
    pieces, position = [], 0
    for node in sorted(changes, key=source.span):
        start = source.text.index(dotted(node), source.span(node).start)
        pieces += [source.text[position:start], changes[node]]
        position = start + len(dotted(node))
    text = "".join([*pieces, source.text[position:]])
    return replace(base, source=parse(text.encode(source.encoding, "backslashreplace")))


def _changes_in(statement: Node, everywhere: dict[str, str], renames: _Renames) -> Iterator[tuple[Node, str]]:
    keywords = {node.keyword for node in walk(statement) if type(node) is cst.Arg}
    for node in {*walk(statement), *variables(statement)}:
        if node in renames.names:
            yield node, renames.names[node]
        elif type(node) is cst.Name and node.value in everywhere and node not in keywords:
            yield node, everywhere[node.value]
        elif type(node) is cst.Call:
            for argument in node.args:
                new = renames.keywords.get((last_name(node.func), dotted(argument.keyword)))
                if argument.keyword and new:
                    yield argument.keyword, new
