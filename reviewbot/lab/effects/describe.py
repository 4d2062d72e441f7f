"""Puts a difference in words, cut to the part that differs."""

from dataclasses import replace

from mutators.prose import code, shared_start
from reviewbot.lab.effects.compare import ABSENT, ValueDifference
from reviewbot.lab.effects.subjects import ProvedDifference
from reviewbot.model.effect import Witness
from reviewbot.model.ids import TestId
from reviewbot.runners.observing import MESSAGE, Call

_LONGEST_VALUE, _CONTEXT, _LONGEST_ARGUMENT = 80, 20, 50


def describe_witness(proved: ProvedDifference) -> Witness:
    call = proved.difference.call
    shown = _show_call(call) if call.function else proved.test.rpartition("::")[2]
    values = proved.difference.values
    if values.path[0] == "result" and len(values.path) > 1 and call.seen["result"].kind == "raised":
        values = replace(values, path=("error", *values.path[1:]))
    return describe(proved.test, shown, values)


def _show_call(call: Call) -> str:
    """Write a call as source code. A method is shown with the type of its receiver."""
    function, passed = call.function, []
    for name, passing, value in call.arguments:
        text = _cut(value.text, 0, _LONGEST_ARGUMENT)
        if passing in ("positional", "keyword"):
            passed.append(f"{name}={text}" if passing == "keyword" else text)
        elif passing == "receiver" and value.kind == "object" and "." not in function and value.key != function:
            function = f"{value.key}.{function}"
    return f"{function}({', '.join(passed)})"


def describe(test: TestId, call: str, difference: ValueDifference) -> Witness:
    at_head, altered = difference.at_head.text, difference.altered.text
    if len(difference.path) == 1 and difference.path[0].startswith(("global ", "file ", "table ")):
        at_head, altered = (
            "as it was" if value is ABSENT else value.text for value in (difference.at_head, difference.altered)
        )
    alike = shared_start(at_head, altered)
    differ_within_both = alike < min(len(at_head), len(altered))
    is_long = max(len(at_head), len(altered)) > _LONGEST_VALUE
    start = max(0, alike - _CONTEXT) if is_long and differ_within_both else 0
    return Witness(
        test=test,
        call=call,
        aspect=_aspect(difference),
        at_head=_cut(at_head, start, _LONGEST_VALUE),
        under_experiment=_cut(altered, start, _LONGEST_VALUE),
    )


def _cut(text: str, start: int, length: int) -> str:
    before = "…" if start else ""
    after = "…" if len(text) > start + length else ""
    return before + text[start : start + length] + after


def _aspect(difference: ValueDifference) -> str:
    root, *parts = difference.path
    kind, _, name = root.partition(" ")
    if MESSAGE in parts:
        return "the error's message"
    if kind == "output":
        return "the output"
    if kind == "warning":
        return "the warning"
    if kind == "file":
        return f"the file {code(name)}"
    if kind == "table":
        column = parts[1].strip("[]'") if parts[1:] else ""
        return f"the column {code(f'{name}.{column}')}" if column else f"the table {code(name)}"
    if kind == "global":
        return code(name + "".join(parts))
    if kind in ("result", "error"):
        return code(kind + "".join(parts)) if parts else "the result"
    if kind == "argument":
        return code((name + "".join(parts)).replace(".__self__", ""))
    if len(parts) < 2:
        return f"what {code(name)} received"
    label = parts[1].strip("[]'")
    argument = f"argument {int(label) + 1}" if label.isdigit() else code(label)
    inner = f"{code(''.join(parts[2:]))} of " if parts[2:] else ""
    return f"{inner}{argument} in the call of {code(name)}"
