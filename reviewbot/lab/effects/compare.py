"""Finds where an edit's observation differs from the head's: first which calls belong together, then which values."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from reviewbot.lab.effects.incidental import incidental_in_text, is_part_of_message, shows_constant
from reviewbot.lab.effects.noise import NOISE, has_noise, without_noise
from reviewbot.model.effect import Incidental
from reviewbot.model.experiment import Place
from reviewbot.runners.observing import MESSAGE, MORE, Call, Observation, Seen, Value, digest

ValuePath = tuple[str, ...]  # a key of `Seen`, then the way down through the parts
CallKey = tuple[str, str, int]  # a call's place, its function, and how many such calls came before

ABSENT = Value("absent", "nothing")
_DOUBLES = ("mock", "fake")
_SEQUENCES = ("list", "tuple", "deque", "iterator")
_ROUNDING = 1e-12  # of a value; a second is 6e-10 of a time stamp


@dataclass(frozen=True)
class ValueDifference:
    path: ValuePath
    at_head: Value
    altered: Value
    certain: bool = True  # else one of the two cannot be read, and may be as good as the other
    is_hidden: bool = False  # it is no part of what a caller relies on, as a private field is not
    incidental: Incidental | None = None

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
    call: Call  # at head; it has no function where the difference is in `Observation.state`
    values: ValueDifference
    is_seen: bool  # else it is an inner one
    incidental: Incidental | None
    is_own: bool  # the call is the test's own, and not one from `Observation.inner`

    @property
    def identity(self) -> object:
        return self.key, self.values.identity

    @property
    def rank(self) -> tuple[bool, bool, bool, bool, float]:
        """Return a key that sorts the most telling first."""
        size = sum(len(value.text) for _, _, value in self.call.arguments) if self.call.function else math.inf
        is_public_result = self.values.path[0] == "result" and not self.values.is_hidden
        return self.incidental is not None, not self.is_seen, self.values.is_reordering, not is_public_result, size

    def touches(self, other: "CallDifference") -> bool:
        return self.key == other.key and self.values.touches(other.values)


@dataclass(frozen=True)
class Comparison:
    """This is what one test showed of one edit."""

    differences: list[CallDifference]  # the most telling first
    doubts: list[CallDifference]  # those that are not certain
    calls: int  # of the edited function, that were compared
    own_calls: int
    is_unpaired: bool  # it was called at head, and never with the same input under the edit
    has_noise: bool  # some of the calls differ between the runs at head
    is_all_noise: bool  # so does every result of the edited function


@dataclass(frozen=True)
class _Steady:
    """This is a call, with what all runs of its code agree on."""

    key: CallKey
    call: Call
    given: Seen
    seen: Seen


def in_both(first: Sequence[CallDifference], second: Sequence[CallDifference]) -> list[CallDifference]:
    repeated = {difference.identity for difference in second}
    return [difference for difference in first if difference.identity in repeated]


def compare(function: Place, heads: Sequence[Observation], altered: Observation) -> Comparison:
    def calls_of_function(observation: Observation) -> list[Call]:
        return [call for call in observation.inner if (call.place, call.function) == function]

    own = _pair_own(_steady([head.calls for head in heads]), _steady([altered.calls]))
    inner_at_head = _steady([calls_of_function(head) for head in heads])
    inner = _pair_by_arguments(inner_at_head, _steady([calls_of_function(altered)]))
    found = [difference for pair in own for difference in _call_differences(*pair, is_own=True)]
    found += [difference for pair in inner for difference in _call_differences(*pair, is_own=False)]
    in_state = _state_differences(heads, altered)
    if not inner_at_head:  # the edit is in no function, so what it changes in the module is a constant
        constants = [difference.values for difference in in_state]
        found = [blaming(constants, difference) for difference in found]
        in_state = [replace(difference, incidental="constant") for difference in in_state]
    found = sorted(found + in_state, key=lambda difference: difference.rank)
    return Comparison(
        differences=[difference for difference in found if difference.values.certain],
        doubts=[difference for difference in found if not difference.values.certain],
        calls=len(inner),
        own_calls=len(own),
        is_unpaired=bool(inner_at_head) and not inner,
        has_noise=any(has_noise(head.given) or has_noise(head.seen) for head, _ in own + inner),
        is_all_noise=bool(inner) and all(head.seen.get("result") is NOISE for head, _ in inner),
    )


def blaming(constants: Sequence[ValueDifference], difference: CallDifference) -> CallDifference:
    one, two = difference.values.at_head, difference.values.altered
    if any(shows_constant(one, two, constant.at_head, constant.altered) for constant in constants):
        return replace(difference, incidental=difference.incidental or "constant")
    return difference


def _state_differences(heads: Sequence[Observation], altered: Observation) -> list[CallDifference]:
    state = heads[0].state
    for head in heads[1:]:
        state = without_noise(state, head.state)
    shared = {name: value for name, value in altered.state.items() if name in state}
    found = value_differences({name: state[name] for name in shared}, shared)
    call = Call("", seen=heads[0].state)
    return [CallDifference(("", "", 0), call, values, False, values.incidental, False) for values in found]


def _steady(runs: Sequence[Sequence[Call]]) -> list[_Steady]:
    """Return the calls of the first run that every run has, without their noise."""
    first, *others = map(_numbered, runs)
    for other in others:
        # Threads make their calls in any order, so equal arguments say more than an equal position.
        partners = {ours.key: theirs for ours, theirs in _pair_by_arguments(first, other)}
        taken = {theirs.key for theirs in partners.values()}
        left = _by_site([call for call in other if call.key not in taken])
        agreed = []
        for ours in first:
            unpaired = left[ours.key[:2]]
            if theirs := partners.get(ours.key) or (unpaired and unpaired.pop(0)):
                given, seen = without_noise(ours.given, theirs.given), without_noise(ours.seen, theirs.seen)
                agreed.append(replace(ours, given=given, seen=seen))
        first = agreed
    return first


def _numbered(calls: Sequence[Call]) -> list[_Steady]:
    earlier: Counter[tuple[str, str]] = Counter()
    numbered = []
    for call in calls:
        site = call.place, call.function + call.closure
        given = {f"argument {name}": value for name, passing, value in call.arguments if passing != "default"}
        numbered.append(_Steady((*site, earlier[site]), call, given, call.seen))
        earlier[site] += 1
    return numbered


def _by_site(calls: Sequence[_Steady]) -> defaultdict[tuple[str, str], list[_Steady]]:
    by_site = defaultdict(list)
    for call in calls:
        by_site[call.key[:2]].append(call)
    return by_site


def _pair_own(head: Sequence[_Steady], altered: Sequence[_Steady]) -> list[tuple[_Steady, _Steady]]:
    """Pair the test's own calls in order, since the test makes the same ones whatever state they have left."""
    pairs: list[tuple[_Steady, _Steady]] = []
    theirs = _by_site(altered)
    for site, ours in _by_site(head).items():
        # A cache can spare some of a line's calls, and then the nth is not the same call.
        is_aligned = [call.key for call in ours] == [call.key for call in theirs[site]]
        alike = _pair_by_arguments(ours, theirs[site])
        # A Go test whose table is a map makes the same calls in another order each time.
        pairs += zip(ours, theirs[site], strict=True) if is_aligned and len(alike) < len(ours) else alike
    return pairs


def _pair_by_arguments(head: Sequence[_Steady], altered: Sequence[_Steady]) -> list[tuple[_Steady, _Steady]]:
    """Pair calls that got the same input. Once two runs diverge, their later calls find no partner."""
    pairs, unpaired = [], _by_site(altered)
    for ours in head:
        candidates = unpaired[ours.key[:2]]
        for index, theirs in enumerate(candidates):
            if not any(map(_changes_the_input, value_differences(ours.given, theirs.given))):
                pairs.append((ours, candidates.pop(index)))
                break
    return pairs


def _changes_the_input(difference: ValueDifference) -> bool:
    """Tell whether two calls got other input. A field that only one version has, or a deque for a list, is none."""
    is_new_field = difference.path[-1].startswith(".") and ABSENT in (difference.at_head, difference.altered)
    return difference.certain and difference.incidental != "container" and not is_new_field


def _call_differences(head: _Steady, altered: _Steady, is_own: bool) -> Iterator[CallDifference]:
    ours, theirs = head.seen, altered.seen
    if ours == theirs:
        return
    results = ours.get("result", ABSENT), theirs.get("result", ABSENT)
    kinds = {result.kind for result in results}
    if "iterator" in kinds and (len(kinds) > 1 or None in (result.key for result in results)):
        # A generator does its work later than a function does, among whatever the test does in between.
        ours, theirs = {"result": results[0]}, {"result": results[1]}
    before = list(value_differences(head.given, altered.given))
    for values in value_differences(ours, theirs, [value for _, _, value in head.call.arguments]):
        if not any(map(values.touches, before)):  # what differed before is not what the call did to an argument
            is_public = values.path[0].partition(" ")[0] in ("result", "argument", *_DOUBLES) and not values.is_hidden
            yield CallDifference(head.key, head.call, values, is_own and is_public, values.incidental, is_own)


def value_differences(head: Seen, altered: Seen, inputs: Sequence[Value] = ()) -> Iterator[ValueDifference]:
    """Yield where the two differ. The `inputs` are what their call was given."""
    for name in dict.fromkeys([*head, *altered]):
        one, two = head.get(name, ABSENT), altered.get(name, ABSENT)
        kind = name.partition(" ")[0]
        if one is not ABSENT and two is not ABSENT:
            yield from (_with_texts_judged(found, inputs) for found in _compare((name,), one, two))
        elif kind not in ("argument", "result") and MORE not in head and _is_readable(one) and _is_readable(two):
            yield ValueDifference((name,), one, two, is_hidden=kind == "fake")


def _with_texts_judged(found: ValueDifference, inputs: Sequence[Value]) -> ValueDifference:
    one, two = found.at_head, found.altered
    if found.incidental or not one.kind == two.kind == "text":
        return found
    return replace(found, incidental=incidental_in_text(str(one.key), str(two.key), inputs))


def _compare(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    if one == two or "unseen" in (one.kind, two.kind):
        return
    for found in _compare_alike(path, one, two) if one.kind == two.kind else _compare_unlike(path, one, two):
        yield replace(found, is_hidden=True) if one.private or two.private else found


def _compare_alike(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    """Compare two values of one kind."""
    whole = ValueDifference(path, one, two)
    if one.kind == "unknown":
        if one.text != two.text:
            yield replace(whole, certain=False)
    elif one.kind in _DOUBLES:
        yield from _compare_doubles(path, one, two)
    elif one.kind in _SEQUENCES:
        yield from _compare_items(path, one, two)
    elif one.key != two.key:
        # What is hidden hangs on the secrets that a run has met, so one run may show a text that another hides.
        is_one_text = one.key == digest(two.key) or two.key == digest(one.key)
        if not (is_one_text or _differ_by_rounding(one.key, two.key)):
            yield replace(whole, is_hidden=one.kind == "object")  # one class may stand in for another
    elif one.kind == "set":
        if one.parts.keys() != two.parts.keys() and MORE not in one.parts and MORE not in two.parts:
            yield _by_text(path, one, two)
    elif one.kind == "call" and one.parts.keys() != two.parts.keys() and len(one.parts) == len(two.parts):
        if not _have_the_same_parts(one, two):  # else they are only passed by name in place of by position
            yield replace(whole, certain=False)
    else:
        yield from _compare_parts(path, one, two)


def _compare_unlike(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    kinds, whole = {one.kind, two.kind}, ValueDifference(path, one, two)
    if not kinds.isdisjoint(["none", "raised"]):
        yield whole
    elif "unknown" in kinds:
        yield replace(whole, certain=False)
    elif kinds == {"path", "text"} and one.key == two.key:
        yield replace(whole, incidental="path")
    elif kinds <= set(_SEQUENCES):
        yield from list(_compare_items(path, one, two)) or [replace(whole, incidental="container")]
    elif _hold_the_same_items(one, two) or _hold_the_same_items(two, one):
        yield replace(whole, incidental="container")
    else:
        yield replace(whole, is_hidden="object" in kinds)  # an object may equal anything


def _hold_the_same_items(one: Value, two: Value) -> bool:
    """Tell whether a set, an empty map or an object that wraps a container has just the items of another container."""
    if two.kind not in (*_SEQUENCES, "set", "map"):
        return False
    if one.kind == "object":
        inside = [part for part in one.parts.values() if part.kind in (*_SEQUENCES, "set", "map")]
        return any(all(found.incidental for found in _compare((), part, two)) for part in inside)
    is_unordered = one.kind == "set" or (one.kind == "map" and not one.parts)
    return is_unordered and _have_the_same_parts(one, two)


def _compare_items(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    if None not in (one.key, two.key) and one.key != two.key:
        yield ValueDifference(path, one, two)
        return
    labels = [label for label in one.parts if label in two.parts]
    inner = [found for label in labels for found in _compare((*path, label), one.parts[label], two.parts[label])]
    is_reordered = any(found.certain for found in inner) and one.text != two.text and _have_the_same_parts(one, two)
    yield from [_by_text(path, one, two)] if is_reordered else inner


def _compare_doubles(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    def is_among(call: Value, double: Value) -> bool:
        return any(not any(_compare((), call, other)) for other in double.parts.values())

    inner = list(_compare_parts(path, one, two)) if one.key == two.key else []
    if one.key == two.key and not inner:
        return
    if all(is_among(call, two) for call in one.parts.values()) and all(
        is_among(call, one) for call in two.parts.values()
    ):
        yield ValueDifference(path, one, two, incidental="repeats")
    else:  # how often a key function or a hook is asked is up to the algorithm
        yield from inner or [ValueDifference(path, one, two, is_hidden=one.kind == "fake")]


def _compare_parts(path: ValuePath, one: Value, two: Value) -> Iterator[ValueDifference]:
    for label in dict.fromkeys([*one.parts, *two.parts]):
        first, second = one.parts.get(label, ABSENT), two.parts.get(label, ABSENT)
        found = []
        if first is not ABSENT and second is not ABSENT:
            found = list(_compare((*path, label), first, second))
        elif MORE not in one.parts and MORE not in two.parts:
            is_field = label.startswith(".")  # it may have become a property
            if not is_field or (_is_readable(first) and _is_readable(second)):
                found = [ValueDifference((*path, label), first, second, is_hidden=is_field)]
        for difference in found:
            at_head, altered = difference.at_head, difference.altered
            is_message = label == MESSAGE and "text" in (at_head.kind, altered.kind)
            if is_message or (is_part_of_message(at_head, one) and is_part_of_message(altered, two)):
                difference = replace(difference, incidental="wording")
            yield difference


def _by_text(path: ValuePath, one: Value, two: Value) -> ValueDifference:
    """Return a difference between two containers of one size, whose keys would not tell one repeat from another."""
    return ValueDifference(path, msgspec.structs.replace(one, key=one.text), msgspec.structs.replace(two, key=two.text))


def _is_readable(value: Value) -> bool:
    return value.kind not in ("unknown", "unseen")


def _have_the_same_parts(one: Value, two: Value) -> bool:
    """Compare the parts in any order. The texts would not tell, since a long one is cut short."""
    ours, theirs = list(one.parts.values()), list(two.parts.values())
    return len(ours) == len(theirs) and all(ours.count(part) == theirs.count(part) for part in ours)


def _differ_by_rounding(one: object, two: object) -> bool:
    if not (isinstance(one, int | float) and isinstance(two, int | float)) or type(one) is type(two) is int:
        return False
    return math.isclose(one, two, rel_tol=_ROUNDING, abs_tol=_ROUNDING / 10)
