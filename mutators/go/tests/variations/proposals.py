"""The single changes that are worth trying in a seed, given the hints of one edit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import child, declared_names
from mutators.go.syntax.source import find, parts
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.constants import Scalar, as_code, constants_of_type
from mutators.go.tests.variations.hints import Hints
from mutators.go.tests.variations.slots import PLAIN_COLLECTION, GoType, Place, Slots, Step, imported_package
from mutators.go.tests.variations.values import Candidate, candidates

_BASES: Mapping[str, Scalar] = {"string": "x", "number": 1, "bool": False}
_MOST_NEW = 5  # values for a new element, field or argument
_MOST_POSITIONS = 4  # in a list, at which an element is added or removed


class _New(NamedTuple):
    data: Any
    code: str
    cost: int
    label: str = ""


class Proposals:
    def __init__(
        self, number: int, slots: Slots, hints: Hints, function: str, siblings: Mapping[str, Sequence[Scalar]]
    ) -> None:
        """`function` is the edited one. `siblings` has the scalars of all seeds, by their context."""
        self._number, self._slots, self._hints = number, slots, hints
        self._function, self._siblings = function, siblings

    def changes(self, types: Mapping[str, str], given: Sequence[str]) -> Iterator[Change]:
        """`types` names the type of each variable. `given` has the scalars that were seen to reach the function."""
        for place in self._slots.places:
            if place.value is not None:
                text = as_code(place.value).strip('`"')
                extra = 0 if any(text in own or (len(own) - 2 > 0 and own.strip('"') in text) for own in given) else 2
                yield from (replace(change, cost=change.cost + extra) for change in self._of_scalar(place))
            elif place.type and place.type.kind == "struct":
                yield from self._of_struct(place, place.type)
            elif place is not self._slots.table:
                yield from self._of_collection(place)
        for number, slot in enumerate(self._slots.slots):
            if slot.form in ("variable", "end") and (declared := self._type_named(types.get(slot.type, ""))):
                yield from self._of_variable(number, declared)

    def _change(
        self, slot: int, steps: Sequence[Step], action: Literal["set", "insert", "remove", "call"], new: _New
    ) -> Change:
        return Change(self._number, slot, tuple(steps), action, new.data, new.code, new.label, new.cost)

    def _of_scalar(self, place: Place) -> Iterator[Change]:
        name = place.context if place.context.isidentifier() else ""
        for new in self._members(place.enum) if place.enum else self._near(place.value, place.context):
            if new.data != place.value:
                words = f"{new.label} {name}" if new.label else name + " " + new.code.strip('`"')
                yield self._change(place.slot, place.steps, "set", new._replace(label=words.strip()))

    def _near(self, value: Scalar | None, context: str) -> list[_New]:
        found = [] if value is None else candidates(value, self._hints, self._siblings.get(context, ()))
        return [_New(own.value, self._code(own), own.cost, own.label) for own in found]

    def _code(self, candidate: Candidate) -> str:
        """Write a string by its name, if the edited code has one for it that the test can use too."""
        constant = self._hints.constants.get(candidate.value) if isinstance(candidate.value, str) else None
        if constant and not constant.type and self._is_in_package(constant.name):
            return constant.name
        return as_code(candidate.value)

    def _is_in_package(self, name: str) -> bool:
        own = self._slots.source.package
        return any(declared.source.package == own for declared in self._slots.package.declared(name))

    def _members(self, enum: str) -> Iterator[_New]:
        owner, dot, name = enum.rpartition(".")
        package = imported_package(self._slots.package, self._slots.source, owner) if owner else self._slots.package
        for constant in constants_of_type(name, package) if package else ():
            is_named = self._hints.constants.get(constant.value) == constant
            if not owner or constant.name[0].isupper():
                yield _New(constant.value, f"{owner}{dot}{constant.name}", 1 if is_named else 4)

    def _of_collection(self, place: Place) -> Iterator[Change]:
        steps = [self._slots.step(element, index) for index, element in enumerate(place.elements)]
        is_map = any(isinstance(step, tuple) for step in steps) or bool(place.type and place.type.kind == "map")
        if not all(isinstance(step, tuple if is_map else int) for step in steps):
            return
        if not is_map and place.type and place.type.kind != "list":  # an array, or a struct of another module
            return
        for step in steps[-_MOST_POSITIONS:]:
            label = "one element less" if len(steps) > 1 else "no elements"
            yield self._change(place.slot, (*place.steps, step or 0), "remove", _New(None, "", 3, label))
        elements = self._new_elements(place, steps)
        if is_map:
            for key in self._new_keys(steps):
                for new in elements[:3]:
                    entry = new._replace(cost=new.cost + key.cost, label="another entry")
                    yield self._change(place.slot, (*place.steps, (key.value,)), "set", entry)
            return
        for rank, position in enumerate(range(len(steps), -1, -1)[:_MOST_POSITIONS]):
            for new in elements:
                yield self._change(place.slot, (*place.steps, position), "insert", new._replace(cost=new.cost + rank))

    def _new_elements(self, place: Place, steps: Sequence[Step | None]) -> list[_New]:
        """Return elements that are like the last one, with one of its scalars changed or with none."""
        if not steps:
            element = place.type and (place.type.part("element") or place.type.part("value"))
            kind = element.kind if element else self._slots.slots[place.slot].type.removeprefix("[]")
            return [new._replace(label="one element") for new in self._fresh(kind, place.context)]
        last = place.elements[-1]
        model = parts(last)[-1] if last.type == "keyed_element" else last
        data, text, found = self._slots.data(model), self._slots.source.raw(model), []
        prefix = (*place.steps, steps[-1])
        for inner in self._slots.places if data is not None else ():
            if inner.slot == place.slot and inner.steps[: len(prefix)] == prefix and inner.value is not None:
                start, end = (offset - model.start_byte for offset in inner.node.byte_range)
                for new in list(self._members(inner.enum)) if inner.enum else self._near(inner.value, inner.context):
                    code = text[:start].decode(errors="replace") + new.code + text[end:].decode(errors="replace")
                    label = new.code.strip('`"') if start == 0 and new.data else "another element"
                    found.append(_New(_with(data, inner.steps[len(prefix) :], new.data), code, new.cost + 1, label))
        found.sort(key=lambda new: new.cost)
        repeated = [] if data is None else [_New(data, self._slots.source.text(model), 3, "a repeated element")]
        return found[: _MOST_NEW * 2] + repeated

    def _new_keys(self, steps: Sequence[Step | None]) -> list[Candidate]:
        keys = [step[0] for step in steps if isinstance(step, tuple)]
        return [new for new in candidates(keys[-1] if keys else "x", self._hints, ()) if new.value not in keys][
            :_MOST_NEW
        ]

    def _fresh(self, kind: str, context: str) -> list[_New]:
        """Return values of a kind, for a place that has none."""
        if kind not in _BASES:
            return []
        base = _BASES[kind]
        found = [new for new in self._near(base, context) if new.data and new.cost <= 3]
        plain = [] if base is False else [_New(base, as_code(base), 0)]
        return sorted([*plain, *found], key=lambda new: new.cost)[:_MOST_NEW]

    def _of_struct(self, place: Place, struct: GoType) -> Iterator[Change]:
        given = [self._slots.step(element, index) for index, element in enumerate(place.elements)]
        if not all(isinstance(step, str) for step in given):
            return
        text = self._slots.source.text(self._slots.seed.function.node)
        is_row = struct.underlying.source.path.endswith("_test.go")
        sets_private = any(str(step)[0].islower() for step in given)
        for name, written in struct.fields.items():
            distance = self._hints.fields.get(name, 2 if is_row and re.search(rf"\.{name}\b", text) else None)
            if name not in given and distance is not None and (name[0].isupper() or is_row or sets_private):
                yield from self._settings(place.slot, place.steps, name, written, distance)

    def _settings(
        self, slot: int, steps: Sequence[Step], name: str, written: GoType, distance: int
    ) -> Iterator[Change]:
        for new in self._of_type(written, name):
            yield self._change(
                slot, (*steps, name), "set", new._replace(cost=new.cost + distance - 1, label=f"with {name}")
            )

    def _of_type(self, written: GoType, context: str) -> Iterator[_New]:
        element = written.part("element") or written.part("value")
        if written.node.type == "pointer_type":
            return
        if written.kind in _BASES:
            members = list(self._members(written.text)) if self._is_in_package(written.text) else []
            yield from members or self._fresh(written.kind, context)
        elif element and PLAIN_COLLECTION.fullmatch(written.text):
            values = self._fresh(element.kind, context)
            if written.kind == "list":
                yield from (_New([[0, new.data]], f"{written.text}{{{new.code}}}", new.cost) for new in values)
            keys = self._fresh("string", "")
            if read := self._hints.keys.get(context):
                keys = [_New(read, self._code(Candidate(read, 0)), 0)]
            for key in keys if written.kind == "map" else ():
                code = f"{written.text}{{{key.code}: {values[0].code}}}"
                yield _New([[[key.data], values[0].data]], code, key.cost)

    def _type_named(self, name: str) -> Declaration | None:
        owner, _, last = name.lstrip("*").rpartition(".")
        package = imported_package(self._slots.package, self._slots.source, owner) if owner else self._slots.package
        found = [own for own in package.declared(last) if own.keyword == "type"] if package and last else []
        return found[0] if found else None

    def _of_variable(self, number: int, declared: Declaration) -> Iterator[Change]:
        """Call the edited method at the end. Before, set the fields that it reads, directly or by a method."""
        package = self._slots.package.beside(declared)
        is_end = self._slots.slots[number].form == "end"
        for method in package.users(declared.name):
            if method.receiver != declared.name or not method.name[0].isupper():
                continue
            distance = (0 if method.dotted == self._function else None) if is_end else self._distance_of_setter(method)
            if distance is not None:
                for new in self._arguments(method, GoType(package, method.source, method.node)):
                    call = new._replace(cost=new.cost + distance, label="with " + method.name.removeprefix("Set"))
                    yield self._change(number, (method.name,), "call", call)
        is_literal = any(
            slot.form == "literal" and slot.end == self._slots.slots[number].end for slot in self._slots.slots
        )
        for name, written in GoType(package, declared.source, child(declared.node, "type")).fields.items():
            if not is_end and not is_literal and name[0].isupper() and name in self._hints.fields:
                yield from self._settings(number, (), name, written, self._hints.fields[name] + 1)

    def _distance_of_setter(self, method: Declaration) -> int | None:
        source = method.source
        assigned = [source.field(node, "left").rpartition(".")[2] for node in find(method.node, "assignment_statement")]
        distances = [self._hints.fields[name] for name in assigned if name in self._hints.fields]
        return min(distances) if distances and not source.field(method.node, "result") else None

    def _arguments(self, method: Declaration, within: GoType) -> Iterator[_New]:
        """Yield lists of arguments, each of which differs from the first in one."""
        choices = []
        for entry in parts(child(method.node, "parameters")):
            values = list(self._of_type(replace(within, node=child(entry, "type")), ""))
            used = [value for value in self._used_strings() if values and isinstance(values[0].data, str)]
            zero = [_New(False, "false", 2)] if values and values[0].data is True else []
            choices += [[*used, *values, *zero]] * max(len(declared_names(entry)), 1)
        if not all(choices):
            return
        first = [values[0] for values in choices]
        lists = [first, *([*first[:at], new, *first[at + 1 :]] for at, own in enumerate(choices) for new in own[1:])]
        for given in lists:
            cost = max((new.cost for new in given), default=0)
            yield _New([new.data for new in given], ", ".join(new.code for new in given), cost)

    def _used_strings(self) -> list[_New]:
        words = [place.value for place in self._slots.places if isinstance(place.value, str) and " " not in place.value]
        return [_New(word, as_code(word), 2) for word in dict.fromkeys(words) if word][:_MOST_NEW]


def _with(data: Any, steps: Sequence[Step], value: Any) -> Any:
    """Return a copy of a literal's data with another value at these steps."""
    if not steps:
        return value
    return [[step, _with(inner, steps[1:], value) if step == steps[0] else inner] for step, inner in data]
