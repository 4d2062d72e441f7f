"""Masks what differs between two runs of the same code, such as times, ids and random numbers."""

from msgspec.structs import replace

from reviewbot.runners.observing import MORE, Seen, Value

NOISE = Value("unseen", "noise", whole=False)


def without_noise(one: Seen, two: Seen) -> Seen:
    """Keep what the two agree on. If they do not even have the same names, no name can be said to be missing."""
    agreed = {name: _agreed(value, two[name]) for name, value in one.items() if name in two}
    if one.keys() != two.keys():
        agreed[MORE] = NOISE
    return agreed


def _agreed(one: Value, two: Value) -> Value:
    if one == two:
        return one
    if (one.kind, one.key) != (two.kind, two.key) or one.kind == "set":
        return NOISE
    return replace(one, parts=without_noise(one.parts, two.parts), literal=False, whole=False)


def has_noise(seen: Seen) -> bool:
    return any(value is NOISE or (not value.whole and has_noise(value.parts)) for value in seen.values())
