"""A difference in words, cut to the part that differs."""

from mutators.examples import Argument, ExampleWriter
from mutators.prose import code
from reviewbot.lab.witnesses.comparing import Difference, Sighting
from reviewbot.model.experiment import Witness

_LONGEST_VALUE, _CONTEXT, _LONGEST_ARGUMENT = 80, 20, 50


def witness_of(test: str, sighting: Sighting, writer: ExampleWriter) -> Witness:
    call = sighting.call
    arguments = [Argument(name, how, _cut(value.text, 0, _LONGEST_ARGUMENT)) for name, how, value in call.arguments]
    return described(test, writer.show_call(call.function, arguments), sighting.difference)


def described(test: str, call: str, difference: Difference) -> Witness:
    one, two = difference.at_head.text, difference.altered.text
    shared = next((at for at, (a, b) in enumerate(zip(one, two, strict=False)) if a != b), 0)
    start = max(0, shared - _CONTEXT) if max(len(one), len(two)) > _LONGEST_VALUE else 0
    return Witness(
        test=test,
        call=call,
        aspect=_aspect(difference),
        at_head=_cut(one, start, _LONGEST_VALUE),
        under_experiment=_cut(two, start, _LONGEST_VALUE),
    )


def _cut(text: str, start: int, length: int) -> str:
    return "…" * (start > 0) + text[start : start + length] + "…" * (len(text) > start + length)


def _aspect(difference: Difference) -> str:
    root, *parts = difference.path
    kind, _, name = root.partition(" ")
    if kind == "result":
        return code("result" + "".join(parts)) if parts else "the result"
    if kind == "argument":
        return f"{code((name + ''.join(parts)).replace('.__self__', ''))} after the call"
    if len(parts) < 2:
        return f"what {code(name)} received"
    label = parts[1].strip("[]'")
    argument = f"argument {int(label) + 1}" if label.isdigit() else code(label)
    inner = f"{code(''.join(parts[2:]))} of " if parts[2:] else ""
    return f"{inner}{argument} in the call of {code(name)}"
