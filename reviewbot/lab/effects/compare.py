"""Finds where two observations differ. What cannot be told for sure is marked as uncertain, and proves nothing."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from reviewbot.model.effect import Incidental
from reviewbot.model.experiment import Place
from reviewbot.runners.observing import Call, Observation, Seen, Value

ValuePath = tuple[str, ...]  # a key of `Seen`, then the way down through the parts
CallKey = tuple[str, str, int]  # a call's place, its function, and how many such calls came before

ABSENT = Value("absent", "nothing")
_DOUBLES = ("mock", "fake")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ValueDifference:
    path: ValuePath
    at_head: Value
    altered: Value
    certain: bool = True

    @property
    def is_reordering(self) -> bool:
        return sorted(self.at_head.text) == sorted(self.altered.text)

    @property
    def identity(self) -> object:
        """Return what a repeat of this difference must share. The parts are left out, as there may be noise in them."""
        return self.path, self.at_head.kind, self.at_head.key, self.altered.kind, self.altered.key

    def touches(self, other: "ValueDifference") -> bool:
        """Tell whether the two are at the same place, or one is inside the other."""
        return all(one == two for one, two in zip(self.path, other.path, strict=False))


@dataclass(frozen=True)
class CallDifference:
    key: CallKey
    call: Call
    values: ValueDifference
    is_seen: bool = True  # else it is an inner one
    incidental: Incidental | None = None

    @property
    def identity(self) -> object:
        return self.key, self.values.identity

    def touches(self, other: "CallDifference") -> bool:
        return self.key == other.key and self.values.touches(other.values)


def in_both(first: Sequence[CallDifference], second: Sequence[CallDifference]) -> list[CallDifference]:
    repeated = {difference.identity for difference in second}
    return [difference for difference in first if difference.identity in repeated]


def lasting_differences(function: Place, heads: Sequence[Observation], altered: Observation) -> list[CallDifference]:
    """Return what an edit of `function` changed against every one of these runs at head, the most telling first."""
    found = call_differences(heads[0], altered)
    for head in heads[1:]:
        found = in_both(found, call_differences(head, altered))
    return found


def call_differences(head: Observation | None, altered: Observation | None) -> list[CallDifference]:
    """Return the certain differences, in the order of the calls."""
    if not (head and altered):
        return []
    found = []
    for key, call, other in _pairs(head, altered):
        for difference in value_differences(call.seen, other.seen):
            # What differed before the call, such as a default, is not what the call did to an argument.
            if difference.certain and not any(map(difference.touches, value_differences(_given(call), _given(other)))):
                found.append(CallDifference(key, call, difference))
    return found


def are_alike(head: Observation, altered: Observation) -> bool:
    pairs = list(_pairs(head, altered))
    if not len(pairs) == len(head.calls) == len(altered.calls):
        return False
    return not any(one.pure != two.pure or any(value_differences(one.seen, two.seen)) for _, one, two in pairs)


def value_differences(head: Seen, altered: Seen) -> Iterator[ValueDifference]:
    for name in dict.fromkeys([*head, *altered]):
        one, two = head.get(name, ABSENT), altered.get(name, ABSENT)
        if ABSENT in (one, two):  # but for a mock that was not called, a name is missing only if it was changed
            yield ValueDifference((name,), one, two, certain=name.startswith("mock "))
        else:
            yield from _compare((name,), one, two)


def _pairs(head: Observation, altered: Observation) -> Iterator[tuple[CallKey, Call, Call]]:
    ours, theirs = _by_key(head), _by_key(altered)
    counts = [Counter(key[:2] for key in calls) for calls in (ours, theirs)]
    for key, call in ours.items():
        # A cache can spare some of a line's calls, and then the nth is not the same call.
        if (other := theirs.get(key)) and (counts[0][key[:2]] == counts[1][key[:2]] or _given(call) == _given(other)):
            yield key, call, other


def _given(call: Call) -> Seen:
    """Return the arguments as they were before the call."""
    return {f"argument {name}": value for name, _, value in call.arguments}


def _by_key(observation: Observation) -> dict[CallKey, Call]:
    earlier: Counter[tuple[str, str]] = Counter()
    keyed = {}
    for call in observation.calls:
        keyed[call.place, call.function, earlier[call.place, call.function]] = call
        earlier[call.place, call.function] += 1
    return keyed


def _compare(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    if one == two:
        return
    if one.kind != two.kind or one.kind in ("unknown", "unseen"):
        yield ValueDifference(path, one, two, certain=_are_plainly_unlike(one, two))
    elif one.key != two.key:
        may_be_incidental = one.kind in ("fake", "object") or _differ_by_rounding(one.key, two.key)
        yield ValueDifference(path, one, two, certain=not may_be_incidental)
    elif not (inner := list(_compare_parts(path, one, two))) or not _have_the_same_parts(one, two):
        yield from inner
    elif one.kind in _DOUBLES:  # the same calls in another order
        yield ValueDifference(path, one, two, certain=False)
    elif one.kind in ("list", "tuple") and one.text != two.text and any(part.certain for part in inner):
        yield ValueDifference(path, replace(one, key=one.text), replace(two, key=two.text))
    else:
        yield from inner


def _compare_parts(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    if one.kind == "call" and one.parts.keys() != two.parts.keys() and len(one.parts) == len(two.parts):
        yield ValueDifference(path, one, two, certain=False)  # passed by name in place of by position
        return
    for label in dict.fromkeys([*one.parts, *two.parts]):
        first, second = one.parts.get(label, ABSENT), two.parts.get(label, ABSENT)
        if ABSENT not in (first, second):
            yield from _compare((*path, label), first, second)
        else:  # an attribute may have become a property
            yield ValueDifference((*path, label), first, second, certain=one.kind != "object")


def _are_plainly_unlike(one: Value, two: Value) -> bool:
    """Tell whether values of two kinds must be unequal. An object may equal anything, and stand in for a list."""
    kinds = {one.kind, two.kind}
    if "unseen" in kinds:
        return False
    return kinds.isdisjoint(["object", "unknown"]) or not kinds.isdisjoint(["none", "raised"])


def _have_the_same_parts(one: Value, two: Value) -> bool:
    """Compare the parts in any order. The texts would not tell, since a long one is cut short."""
    ours, theirs = list(one.parts.values()), list(two.parts.values())
    return len(ours) == len(theirs) and all(ours.count(part) == theirs.count(part) for part in ours)


def _differ_by_rounding(one: object, two: object) -> bool:
    if not (isinstance(one, int | float) and isinstance(two, int | float)) or type(one) is type(two) is int:
        return False
    return math.isclose(one, two, rel_tol=_ROUNDING, abs_tol=_ROUNDING**1.5)
