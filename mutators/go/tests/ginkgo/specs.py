"""Finding the specs that a file defines, and naming them."""

import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from mutators.go.syntax.nodes import arguments, callee, child, operator, unwrap
from mutators.go.syntax.source import Source, ancestors, find, parts

IMPORT_PATH = "github.com/onsi/ginkgo/v2"
BLANKS = r"[\x00-\x20]+"
ADDRESS = r"0x[0-9a-f]{6,}"  # Ginkgo prints one for an entry that has a pointer and no description
ANY_ADDRESS = "0x…"
BEFORE = ("BeforeAll", "BeforeEach", "JustBeforeEach")  # in the order in which they run
AFTER = ("JustAfterEach", "AfterEach", "AfterAll")

_NODE = re.compile(r"([FPX]?)(It|Specify|Entry|Describe|Context|When|DescribeTable|DescribeTableSubtree)")
_LEAVES = ("It", "Specify", "Entry")
_GO_NAME = re.compile(r"((Test|Fuzz|Example)(?![a-z])\w*(/(\(varying name \d+\)|[^ ])*)?)?")


@dataclass(frozen=True)
class SpecNode:
    """A call of one of Ginkgo's containers or subjects."""

    call: Node
    kind: str  # its function's name without the letter that marks it: "It", "Describe"
    text: str  # the source of its description, where that is no literal
    pending: bool
    focused: bool


@dataclass(frozen=True)
class Spec:
    """One `It`, `Specify` or `Entry` as it is written. In a loop or a function it may make many specs."""

    source: Source
    nodes: tuple[SpecNode, ...]  # its containers, the outermost first, and then itself
    number: int  # among those of its file that have the same text, from 1

    @property
    def call(self) -> Node:
        return self.nodes[-1].call

    @property
    def text(self) -> str:
        return " ".join(node.text for node in self.nodes)

    @property
    def name(self) -> str:
        return spec_name(self.text, self.number)

    @property
    def is_pending(self) -> bool:
        return any(node.pending for node in self.nodes)

    @property
    def is_focused(self) -> bool:
        return any(node.focused for node in self.nodes)

    @property
    def table(self) -> str | None:
        """This is the full text of the table in which it stands as an entry."""
        is_entry = [node.kind for node in self.nodes[-2:]] == ["DescribeTable", "Entry"]
        return " ".join(node.text for node in self.nodes[:-1]) if is_entry else None

    @property
    def id(self) -> str:
        return f"{self.source.path}::{self.name}"

    @property
    def body(self) -> Node | None:
        """This is the function that it runs, if that is written on the spot. An entry runs its table's."""
        owner = self.nodes[-2 if self.table else -1]
        if owner.kind == "Entry":
            return None
        literals = [argument for argument in arguments(owner.call)[1:] if argument.type == "func_literal"]
        # A function that has a result describes the table's entries.
        return next((literal for literal in literals if not literal.child_by_field_name("result")), None)

    def hooks(self, kinds: Collection[str]) -> tuple[Node, ...]:
        """Return the calls of these kinds, such as `BeforeEach`, in the containers around it, kind by kind."""
        blocks = [outer for outer in ancestors(self.call) if outer.type == "statement_list"]
        own = [statement for block in reversed(blocks) for statement in parts(block)]
        calls = [parts(statement)[0] for statement in own if statement.type == "expression_statement"]
        return tuple(call for kind in kinds for call in calls if ginkgo_name(self.source, call) == kind)


def spec_name(text: str, number: int = 1) -> str:
    """Make a name from a spec's full text. A number tells it from a namesake, or from a Go test."""
    name = re.sub(ADDRESS, ANY_ADDRESS, re.sub(BLANKS, " ", text).strip(" "))
    return name if number == 1 and is_spec_name(name) else f"{name} #{number}"


def is_spec_name(name: str) -> bool:
    return not _GO_NAME.fullmatch(name)


def is_ginkgo(import_path: str) -> bool:
    return f"{import_path}/".startswith(f"{IMPORT_PATH}/")


def ginkgo_name(source: Source, call: Node) -> str:
    """Return the name that a call has in Ginkgo, or "" if the file's imports show that it is not Ginkgo's."""
    owner, _, name = callee(source, call).rpartition(".")
    is_imported = any(is_ginkgo(imported.path) and imported.name == (owner or ".") for imported in source.imports)
    return name if is_imported else ""


@lru_cache(maxsize=64)
def specs_in(source: Source) -> tuple[Spec, ...]:
    if not any(is_ginkgo(imported.path) for imported in source.imports):
        return ()
    nodes: dict[Node, SpecNode] = {}
    seen = Counter[str]()
    specs = []
    for call in find(source.root, "call_expression"):
        if not (node := _spec_node(source, call)):
            continue
        containers = [nodes[outer] for outer in ancestors(call) if outer in nodes]
        # The entries of a subtree are containers, for the specs in its function.
        is_container = node.kind == "Entry" and containers and containers[0].kind == "DescribeTableSubtree"
        if node.kind not in _LEAVES:
            nodes[call] = node
        elif not is_container:
            path = (*reversed(containers), node)
            name = Spec(source, path, 1).name
            seen[name] += 1
            specs.append(Spec(source, path, seen[name]))
    return tuple(specs)


def _spec_node(source: Source, call: Node) -> SpecNode | None:
    found = _NODE.fullmatch(ginkgo_name(source, call))
    if not found or not (given := arguments(call)):
        return None
    mark, kind = found.groups()
    text = _description(source, given[0])
    if given[0].type == "nil":
        text = "Entry: " + ", ".join(_description(source, argument) for argument in given[1:])
    decorators = {ginkgo_name(source, argument) for argument in given[1:]}
    return SpecNode(
        call=call,
        kind=kind,
        text=f"when {text}" if kind == "When" else text,
        pending=mark in ("P", "X") or "Pending" in decorators,
        focused=mark == "F" or "Focus" in decorators,
    )


def _description(source: Source, node: Node) -> str:
    node = unwrap(node)
    text = source.text(node)
    if operator(node) == "+" and node.type == "binary_expression":
        return _description(source, child(node, "left")) + _description(source, child(node, "right"))
    if node.type == "interpreted_string_literal":
        try:
            return str(json.loads(text, strict=False))
        except ValueError:  # it has an escape that only Go knows
            return text[1:-1]
    return text[1:-1] if node.type == "raw_string_literal" else text
