"""Consistent renames. The base is rewritten in the head's names, so that nothing after this has to know of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

import libcst as cst

from mutators.python.syntax.files import File, definitions_in, inherits, is_private, is_special
from mutators.python.syntax.nodes import IMPORTS, Node, decorator_names, dotted, last_name, walk
from mutators.python.syntax.scopes import assigned, attributes_of, bound, inner_names, scope_of, shape, variables
from mutators.python.syntax.source import parse

_MOST_TOKENS = 5_000  # in a function; lining up more takes too long
Pair = tuple[File, File]


@dataclass
class _Renames:
    everywhere: dict[str, str] = field(default_factory=dict)  # definitions and private attributes
    keywords: dict[tuple[str, str], str] = field(default_factory=dict)  # by callee and parameter
    names: dict[Node, str] = field(default_factory=dict)  # each mention of a local


def in_head_names(pairs: Sequence[Pair]) -> list[Pair]:
    renames = _Renames()
    for base, head in pairs:
        if base.exists and head.exists:
            renames.everywhere |= _renamed_definitions(base, head)
    for base, head in pairs:
        _find_in_functions(base, head, renames)
    return [(_rewritten(base, head, renames), head) for base, head in pairs]


def mentions(file: File, word: str) -> bool:
    return word in file.source.text and bool(re.search(rf"\b{re.escape(word)}\b", file.source.text))


def callee_name(name: str) -> str:
    """What calls of the function with this dotted name say: the class, for a constructor."""
    return name.removesuffix(".__init__").removesuffix(".__new__").rpartition(".")[2]


def _renamed_definitions(base: File, head: File) -> dict[str, str]:
    gone, come = _only_in(base, head), _only_in(head, base)
    if not gone or not come:
        return {}
    by_shape: dict[object, list[str]] = {}
    for name in come:
        by_shape.setdefault(_place_and_shape(head, name), []).append(name)
    found = {}
    for name in gone:
        if candidates := by_shape.get(_place_and_shape(base, name)):
            found[name.rpartition(".")[2]] = candidates.pop(0).rpartition(".")[2]
    return found


def _place_and_shape(file: File, name: str) -> object:
    return name.rpartition(".")[0], shape(file.definitions[name])


def _only_in(file: File, other: File) -> list[str]:
    """The definitions that the other version lacks, short of those whose name may mean something to a framework."""
    found = []
    for name, node in file.definitions.items():
        owner, _, own = name.rpartition(".")
        if name in other.definitions or is_special(own) or (owner and owner not in other.definitions):
            continue
        scope = scope_of(file.source, node)
        if (is_private(own) or not (inherits(scope) or decorator_names(scope))) and not _in_code(other, own):
            found.append(name)
    return found


def _in_code(file: File, word: str) -> bool:
    return any(
        type(node) is cst.Name and node.value == word
        for statement in _statements_mentioning(file, [word])
        for node in walk(statement)
    )


def _statements_mentioning(file: File, words: Sequence[str]) -> Iterator[Node]:
    if words:
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, words))})\b")
        yield from (line for line in file.source.module.body if pattern.search(file.source.code(line)))


def _find_in_functions(base: File, head: File, renames: _Renames) -> None:
    attribute_votes: Counter[tuple[str, str]] = Counter()
    for name, old, new in _changed_functions(base, head, renames):
        old_words, new_words = _words(old), _words(new)
        come = set(new_words) - set(old_words)
        if not come or len(old_words) + len(new_words) > 2 * _MOST_TOKENS:
            continue
        gone = (inner_names(old) - inner_names(new)) | _own_attributes(old, head)
        come &= inner_names(new) | _own_attributes(new, base)
        imported = {name for node in (*walk(old), *walk(new)) if type(node) in IMPORTS for name in bound(node)}
        gone, come = gone - imported, come - imported
        votes = _votes(old_words, new_words, gone, come)
        attribute_votes.update({pair: count for pair, count in votes.items() if pair[0].startswith(".")})
        chosen = _chosen(votes)
        renames.names |= {node: chosen[dotted(node)] for node in variables(old) if dotted(node) in chosen}
        for parameter in walk(old.params):
            if type(parameter) is cst.Param and parameter.name.value in chosen:
                renames.keywords[callee_name(name), parameter.name.value] = chosen[parameter.name.value]
    if attribute_votes:
        # A helper that gives way to another is no rename: only what the file sets as data counts here.
        data = {
            last_name(target) for node in walk(base.source.module) for target in assigned(node) if "." in dotted(target)
        }
        renames.everywhere |= {old[1:]: new[1:] for old, new in _chosen(attribute_votes).items() if old[1:] in data}


def _changed_functions(
    base: File, head: File, renames: _Renames
) -> Iterator[tuple[str, cst.FunctionDef, cst.FunctionDef]]:
    theirs = _by_name(head)
    for name, olds in _by_name(base).items():
        news = theirs.get(".".join(renames.everywhere.get(part, part) for part in name.split(".")), [])
        # Namesakes, such as a property's setter or one function for each platform, pair in their order.
        for old, new in zip(olds, news, strict=True) if len(olds) == len(news) else ():
            if base.source.code(old) != head.source.code(new):
                yield name, old, new


def _by_name(file: File) -> dict[str, list[cst.FunctionDef]]:
    found: dict[str, list[cst.FunctionDef]] = {}
    for name, node in definitions_in(file.source.module):
        if type(node) is cst.FunctionDef:
            found.setdefault(name, []).append(node)
    return found


def _words(function: Node) -> list[str]:
    """Its nodes in a row: a variable as its name, an attribute as `.name`, anything else as its kind."""
    named = set(variables(function))
    return [
        dotted(node) if node in named else f".{node.attr.value}" if type(node) is cst.Attribute else str(type(node))
        for node in walk(function)
    ]


def _own_attributes(function: Node, other: File) -> set[str]:
    return {f".{name}" for name in attributes_of([function]) if is_private(name) and not mentions(other, name)}


def _votes(old: list[str], new: list[str], gone: set[str], come: set[str]) -> Counter[tuple[str, str]]:
    """How often a name that has come stands where one that has gone stood, if it mostly does."""
    if not gone or not come:
        return Counter()

    def masked(words: list[str], names: set[str]) -> list[object]:
        return [word.startswith(".") if word in names else word for word in words]

    blocks = SequenceMatcher(None, masked(old, gone), masked(new, come)).get_matching_blocks()
    votes = Counter((old[i + k], new[j + k]) for i, j, size in blocks for k in range(size) if old[i + k] in gone)
    return Counter({pair: n for pair, n in votes.items() if 2 * n > min(old.count(pair[0]), new.count(pair[1]))})


def _chosen(votes: Counter[tuple[str, str]]) -> dict[str, str]:
    olds, news = Counter(old for old, _ in votes), Counter(new for _, new in votes)
    return {old: new for old, new in votes if olds[old] == news[new] == 1}


def _rewritten(base: File, head: File, renames: _Renames) -> File:
    source = base.source
    everywhere = {
        old: new for old, new in renames.everywhere.items() if mentions(base, old) and not _in_code(head, old)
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
