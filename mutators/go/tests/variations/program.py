"""Writes seeds into a test file of their own, where each slot is read through the guest's table."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from mutators.edits import apply
from mutators.go.instrument import GUEST, GUEST_FOLDER, quoted
from mutators.go.syntax.nodes import arguments, child, enclosing
from mutators.go.syntax.source import Source, decode, find, parts
from mutators.go.tests.values import t_parameters
from mutators.go.tests.variations.pruning import with_edits
from mutators.go.tests.variations.seeds import Point, Seed
from mutators.go.tests.variations.slots import Slots
from mutators.model import Edit

ENTRY = "TestReviewbotVariations"  # any test whose name starts so runs all variations of its package
PREFIX = "reviewbot_varied_"  # of a file's name. Its end stays, as that may name a platform.

_TOP = ("function_declaration", "method_declaration")
_NEEDED_TYPE = re.compile(r"cannot use .* as ([\w.]+) value|mismatched types (?:int and ([\w.]+)|([\w.]+) and int)\)")


def varied_file(seeds: Mapping[int, Slots], tests: Mapping[str, Sequence[int]], module: str) -> Edit:
    """Make the file for the seeds of one test file, by number. `tests` has the numbers that belong to each id."""
    first = min(seeds)
    source = seeds[first].seed.test.source
    body = f"type reviewbotHere{first} struct{{}}\n\n"
    body += f"func {ENTRY}{first}(t *{GUEST}.T) {{ {GUEST}.RunAll(t) }}\n\nfunc init() {{\n"
    for test, numbers in tests.items():
        body += f"{GUEST}.AddTest({', '.join([quoted(test), *map(str, numbers)])})\n"
    for number, slots in seeds.items():
        points = [_point(f"{number}.{index}", point) for index, point in enumerate(slots.seed.points)]
        given = [str(number), f"reviewbotHere{first}{{}}", _starter(number, slots.seed), *points]
        body += f"{GUEST}.AddSeed({', '.join(given)})\n"
    body += "}\n\n" + "\n\n".join(_function(number, slots) for number, slots in seeds.items())
    constraints = re.findall(r"(?m)^//go:build .*\n", decode(source.data))[:1]
    imports = [f'{GUEST} "{module}/{GUEST_FOLDER}"']
    for imported in source.imports:
        if imported.alias == "." or re.search(rf"\b{re.escape(imported.name)}\.", body):
            imports.append(source.text(imported.node))
    text = "".join(constraints) + f"\npackage {source.package}\n\n" + "".join(f"import {spec}\n" for spec in imports)
    folder, name = posixpath.split(source.path)
    return Edit(posixpath.join(folder, PREFIX + name), 0, 0, f"{text}\n{body}\n".encode("utf-8", "surrogateescape"))


def _starter(number: int, seed: Seed) -> str:
    if not seed.test.receiver:
        return f"reviewbotSeed{number}"
    suite = f"s := new({seed.test.receiver}); {GUEST}.SetUp(t, s)"
    return f"func(t *{GUEST}.T) {{ {suite}; s.reviewbotSeed{number}() }}"


def _function(number: int, slots: Slots) -> str:
    seed, source = slots.seed, slots.source
    # Each is an offset, an order among those at one offset so that they nest, and a text.
    insertions: list[tuple[int, int, str]] = []

    def wrap(start: int, end: int, before: str, after: str) -> None:
        insertions.extend([(start, 2 * len(source.data) - end, before), (end, -start, after)])

    edits = [source.replace(child(seed.function.node, "name"), f"reviewbotSeed{number}")]
    for index, call in seed.observations.items():
        expression = arguments(call)[1]
        edits.append(source.edit(call.start_byte, expression.start_byte, f"{GUEST}.See({index}, "))
        insertions.append((expression.start_byte, 1, "func() interface{} { reviewbotValue := "))
        insertions.append((expression.end_byte, 0, "; return &reviewbotValue }"))
    for index, slot in enumerate(slots.slots):
        if slot.form in ("variable", "end"):
            offer = f"{GUEST}.Offer({index}, &{slot.type})"
            insertions.append((slot.start, 0, f"; {offer}" if slot.form == "variable" else f"{offer}\n"))
        elif slot.form == "arguments" and slot.start == slot.end:
            insertions.append((slot.start, 0, f", {GUEST}.Slot({index}, {slot.type}(nil)).({slot.type})..."))
        elif slot.form == "arguments":
            wrap(slot.start, slot.end, f"{GUEST}.Slot({index}, {slot.type}{{", f"}}).({slot.type})...")
        elif slot.form == "scalar":
            wrap(slot.start, slot.end, f"{GUEST}.Slot({index}, {slot.type}(", f")).({slot.type})")
        else:
            wrap(slot.start, slot.end, f"{GUEST}.Slot({index}, ", f").({slot.type})")
    for statement in _calls_of_helpers(seed):
        wrap(*statement.byte_range, f"{GUEST}.Apart(func() {{ ", " })")
    texts: dict[int, str] = {}
    for offset, _, text in sorted(insertions):
        texts[offset] = texts.get(offset, "") + text
    function = with_edits(seed.function, [*edits, *(source.insert(offset, text) for offset, text in texts.items())])
    return function.source.text(function.node)


def _point(place: str, point: Point) -> str:
    call = " ".join((point.call or point.expression).split())[:200]
    key = f"argument {point.expression}" if point.is_state else "result"
    return f"{GUEST}.Point{{{', '.join(map(quoted, (place, call, key)))}}}"


def _calls_of_helpers(seed: Seed) -> Iterator[Node]:
    """Yield the statements that hand `t` to a function, which may end the test with `t.Fatal`."""
    uses = [use for parameter in t_parameters(seed.function) for use in parameter.uses]
    for statement in find(seed.function.node, "expression_statement"):
        call = parts(statement)[0]
        if call.type == "call_expression" and any(given in uses for given in arguments(call)):
            yield statement


def mended(source: Source, errors: Sequence[tuple[int, int, str]]) -> bytes:
    """Return a varied file without what the compiler refused, by line, column and message.

    A scalar is given the type that the message asks for. A slot where Go needs a constant is a slot no more, and a seed
    that is wrong in any other way is emptied.
    """
    edits: dict[Node, list[Edit]] = {}
    for line, column, message in errors:
        node = source.root.descendant_for_point_range((line - 1, column - 1), (line - 1, column - 1)) or source.root
        if imported := next((own for own in source.imports if own.node.start_point[0] == line - 1), None):
            edits[imported.node] = [source.replace(imported.node, f'_ "{imported.path}"')]
        elif function := enclosing(node, *_TOP):
            own = [slot for slot in _slots_in(source, function) if slot.start_point[0] == line - 1]
            if slots := [slot for slot in own if slot.start_byte == node.start_byte] or own:
                edits |= {slot: _mended_slot(source, slot, message) for slot in slots if slot not in edits}
            else:
                edits[function] = [source.replace(child(function, "body"), "{}")]
    outermost = [node for node in edits if enclosing(node, *_TOP) not in edits]
    return apply(source.data, [edit for node in outermost for edit in edits[node]])


def _slots_in(source: Source, function: Node) -> Iterator[Node]:
    for assertion in find(function, "type_assertion_expression"):
        if source.field(child(assertion, "operand"), "function") == f"{GUEST}.Slot":
            yield assertion


def _mended_slot(source: Source, slot: Node, message: str) -> list[Edit]:
    value, asserted = arguments(child(slot, "operand"))[1], child(slot, "type")
    is_scalar = value.type == "call_expression"
    needed = _NEEDED_TYPE.search(message)
    if needed and is_scalar and asserted.type != "parenthesized_type":  # the parentheses mark a second try
        name = needed[needed.lastindex or 0].replace("time.Duration", f"{GUEST}.Duration")
        return [source.replace(child(value, "function"), name), source.replace(asserted, f"({name})")]
    inner = arguments(value)[0] if is_scalar and asserted.type != "slice_type" else value
    return [source.edit(slot.start_byte, inner.start_byte, ""), source.edit(inner.end_byte, slot.end_byte, "")]
