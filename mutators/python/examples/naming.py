"""A test's name says its input, so two tests have one name only if they are the same test."""

import re
from hashlib import sha256

from mutators.examples import Argument, Example

_LONGEST = 60
_WORDS = {"''": "empty_text", "[]": "empty_list", "()": "empty_tuple", "{}": "empty_dict"}
_PLAIN = re.compile(r"-?\d+(\.\d+)?|True|False|None|'[a-z]+'|datetime\.timedelta\([a-z]+=\d+\)")


def name_for(example: Example) -> str:
    given = [each for each in example.input.arguments if each.passing != "default"]
    subject = _slug(f"{example.input.function} {example.argument or ''} {example.part}")
    name = f"test_{subject}_with_{'_and_'.join(map(_words, given)) or 'defaults'}"
    if len(name) <= _LONGEST and all(each.text in _WORDS or _PLAIN.fullmatch(each.text) for each in given):
        return name
    if len(name) > _LONGEST - 5:
        outcome = f"raises {example.expected.partition(':')[2]}" if example.raises else f"gives {example.expected}"
        name = f"test_{subject}_{_slug(outcome)}_"[:_LONGEST].rpartition("_")[0]
    return f"{name}_{sha256(ascii(example).encode()).hexdigest()[:4]}"


def _words(argument: Argument) -> str:
    text = re.sub(r"datetime\.timedelta\(([a-z]+)=(\d+)\)", r"\2 \1", argument.text).replace("datetime.", "")
    value = _WORDS.get(text) or _slug(re.sub(r"(?<![\w'])-(?=\d)", "minus ", text)) or argument.name
    return _slug(f"{argument.name} {value}" if argument.passing == "keyword" else value)


def _slug(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))
