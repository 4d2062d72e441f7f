"""Seeds that call an edited function themselves, for when the tests only reach it through other code."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mutators.examples import ObservedCall, Snapshot
from mutators.go.syntax.declarations import Declaration, declarations, types
from mutators.go.syntax.nodes import child, declared_names
from mutators.go.syntax.source import Source, parts
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.values import t_parameters
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.constants import as_code
from mutators.go.tests.variations.hints import Hints
from mutators.go.tests.variations.pruning import parse_function
from mutators.go.tests.variations.seeds import Cutter, Seed
from mutators.go.tests.variations.slots import PLAIN_COLLECTION, GoType, Slots
from mutators.go.tests.variations.values import candidates, from_hints
from mutators.model import Sources

_ZEROS = {"string": '""', "number": "0", "bool": "false"}
_MOST_CALLS = 4  # that were seen, and whose arguments are varied
_COST = 6  # a test of what callers see is the better one


def changed_functions(sources: Sources) -> Iterator[Declaration]:
    for file in sources.production:
        if file.path.endswith(".go") and file.head:
            for declared in declarations(Source(file.path, file.head)):
                is_plain = declared.is_function and not declared.receiver and declared.name not in ("init", "main")
                if is_plain and declared.source.raw(declared.node) not in (file.base or b""):
                    yield declared


def calling_seed(function: Declaration, tests: Sequence[Declaration], package: PackageUnderTest) -> Seed | None:
    """Make a seed that stands beside one of these tests, if all the function's parameters are plain data."""
    is_exported, own_file = function.name[0].isupper(), function.source.path.removesuffix(".go") + "_test.go"
    beside = [test for test in tests if test.folder == function.folder and not test.receiver and t_parameters(test)]
    beside = [test for test in beside if is_exported or test.source.package == function.source.package]
    given = []
    for entry in parts(child(function.node, "parameters")):
        written = GoType(package, function.source, child(entry, "type"))
        is_list = written.kind == "list" and PLAIN_COLLECTION.fullmatch(written.text)
        zero = f"{written.text}{{}}" if is_list else _ZEROS.get(written.kind)
        if not zero or entry.type != "parameter_declaration" or written.node.type == "pointer_type":
            return None
        given += [zero] * max(len(declared_names(entry)), 1)
    results = types(function.source, function.node, "result")
    if not (beside and given and results):
        return None
    test = min(beside, key=lambda test: test.source.path != own_file)
    names = ["err" if written == "error" else f"got{index or ''}" for index, written in enumerate(results)]
    owner = "" if test.source.package == function.source.package else f"{function.source.package}."
    header = (
        f"func Test{function.name[0].upper()}{function.name[1:]}({test.source.text(t_parameters(test)[0].declaration)})"
    )
    text = f"{header} {{\n{', '.join(names)} := {owner}{function.name}({', '.join(given)})\n}}"
    seeds = Cutter(parse_function(test.source, text), package).seeds("", 1)
    return replace(seeds[0], test=test) if seeds else None


def calls_near(
    number: int, slots: Slots, calls: Sequence[ObservedCall], hints: Hints, is_exported: bool
) -> Iterator[list[Change]]:
    """Yield the arguments that the function was seen to get, and those with one of them changed.

    A private function may count on its callers, so it only gets what its own edited lines name.
    """
    places = [place for place in slots.places if not place.steps]
    seen = {tuple(value.text for _, _, value in call.arguments): call for call in calls}
    for call in list(seen.values())[:_MOST_CALLS]:
        values = [value for _, _, value in call.arguments]
        data = [_data(value) for value in values]
        if len(values) != len(places) or None in data:
            continue
        base = []
        for place, own in zip(places, data, strict=True):
            elements = ", ".join(as_code(element) for _, element in own) if isinstance(own, list) else ""
            code = f"{{{elements}}}" if isinstance(own, list) else as_code(own)
            base.append(Change(number, place.slot, (), "set", own, code, "", 0))
        yield [replace(base[0], cost=_COST, label=base[0].code.strip('`"{}') or "empty"), *base[1:]]
        for index, (place, own) in enumerate(zip(places, data, strict=True)):
            if not isinstance(own, list):
                for new in candidates(own, hints, ()) if is_exported else from_hints(own, hints.nearest()):
                    code = as_code(new.value)
                    label = new.label or code.strip('`"')
                    changed = Change(number, place.slot, (), "set", new.value, code, label, _COST + new.cost)
                    yield [*base[:index], changed, *base[index + 1 :]]


def _data(value: Snapshot) -> Any:
    if value.kind == "list" and value.literal:
        return [[index, _data(part)] for index, part in enumerate(value.parts.values())]
    if value.text in ("true", "false"):
        return value.text == "true"
    return value.key if value.literal and value.kind in ("text", "number") else None
