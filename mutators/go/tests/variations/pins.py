"""Chooses what a check should say of a value that differs, and writes that check as its neighbours would."""

import re
from dataclasses import dataclass
from typing import Literal

from mutators.examples import Difference, Snapshot
from mutators.go.syntax.source import Source
from mutators.go.tests.variations.constants import as_code
from mutators.go.tests.variations.slots import Slots

_SHORT = 60  # a value this short is pinned whole
_STEPS = {":message": "{}.Error()", "*": "(*{})", "string": "string({})"}
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_CONVERSION = re.compile(r"[\w.]+\((.*)\)")
_GOMEGA, _TESTIFY = "github.com/onsi/gomega", "github.com/stretchr/testify/"

Relation = Literal["is", "equals", "nil", "not nil", "no error", "error", "contains", "lacks"]


@dataclass(frozen=True)
class Pin:
    expression: str
    relation: Relation  # "is" compares with `==`, and "equals" deeply
    expected: str = ""
    cost: int = 0
    is_untyped: bool = False  # the test cannot name the type of the expected value


def pin_for(expression: str, value: Snapshot, difference: Difference, slots: Slots) -> Pin | None:
    """`value` is what the expression gives at head, and where the difference's path starts."""
    altered, file, cost = difference.altered, slots.source, 0
    for label in difference.path[1:]:
        if label not in value.parts:
            return _pin_of_size(expression, value, file, cost)
        if difference.is_steady and len(value.text) <= _SHORT and is_writable(value, file):
            return _pin_of_value(expression, value, file, cost)
        step = _getter(str(value.key), label, slots) or label
        is_private = step.startswith(".") and not step[1].isupper()
        cost += 12 if is_private else 4 if label == ":message" else 1
        expression = _STEPS[label].format(expression) if label in _STEPS else expression + step
        value = value.parts[label]
    if value.kind == "none":
        return Pin(expression, "no error" if altered.kind == "error" else "nil", cost=cost)
    if altered.kind == "none" or (value.kind == "error" and altered.kind == "raised"):
        return Pin(expression, "error" if value.kind == "error" else "not nil", cost=cost)
    if value.kind == "text" and not value.literal:
        return _pin_of_line(expression, str(value.key), str(altered.key), cost + 2)
    return _pin_of_size(expression, value, file, cost)


def _getter(owner: str, label: str, slots: Slots) -> str | None:
    """Return the call of an exported method that only returns a private field."""
    for method in slots.package.users(label[1:]) if re.fullmatch(r"\.[a-z]\w*", label) else ():
        body = method.source.field(method.node, "body")
        is_plain = method.receiver == owner and method.source.field(method.node, "parameters") == "()"
        if is_plain and method.name[0].isupper() and re.fullmatch(rf"\{{\s*return \w+\{label}\s*\}}", body):
            return f".{method.name}()"
    return None


def is_writable(value: Snapshot, file: Source) -> bool:
    """Whether a value's text is code that this file can hold, with the imports that it has."""
    imported = {spec.name for spec in file.imports}
    names = re.findall(r"([A-Za-z_]\w*)\.(\w)", _STRING.sub("", value.text))
    return value.literal and all(owner in imported and first.isupper() for owner, first in names)


def untyped(value: Snapshot) -> str:
    """Return the code for a number or a text without the conversion to its type."""
    converted = _CONVERSION.fullmatch(value.text) if value.kind in ("number", "text") else None
    return converted[1] if converted else value.text


def _pin_of_value(expression: str, value: Snapshot, file: Source, cost: int) -> Pin | None:
    cost += len(value.text) // 40
    if is_writable(value, file):
        return Pin(expression, "equals" if value.text.endswith("}") else "is", value.text, cost)
    if value.literal and value.kind in ("number", "text"):
        return Pin(expression, "is", untyped(value), cost, is_untyped=True)
    return None


def _pin_of_size(expression: str, value: Snapshot, file: Source, cost: int) -> Pin | None:
    """Pin all of a value if that can be written, or else how many elements it has."""
    if pin := _pin_of_value(expression, value, file, cost):
        return pin
    if value.kind not in ("list", "map"):
        return None
    return Pin(f"len({expression})", "is", str(value.key if value.kind == "list" else len(value.parts)), cost + 1)


def _pin_of_line(expression: str, text: str, altered: str, cost: int) -> Pin | None:
    """Pin a piece of a long text: one that the edit takes away, or else one that it brings."""
    sides: tuple[tuple[Relation, str, str], ...] = (("contains", text, altered), ("lacks", altered, text))
    for relation, one, other in sides:
        for piece in re.split(r"[\n\0]", one):
            if piece.strip() not in other and len(piece) <= 3 * _SHORT:
                return Pin(expression, relation, as_code(piece.strip()), cost)
    return None


@dataclass(frozen=True)
class Style:
    """How the checks of one test are written."""

    t: str
    testify: str = ""  # the start of a call, with `{}` for its name: "assert.{}(t, "
    expect: str = ""  # Gomega's: "g.Expect"
    matchers: str = ""  # what stands before a matcher's name

    def check(self, pin: Pin, subject: str, init: str = "") -> tuple[str, list[str]]:
        """Return a check, which runs `init` first and names its `subject` if it fails, and the imports it needs."""
        if self.testify or self.expect:
            text = self._with_testify(pin) if self.testify else self._with_gomega(pin)
            return f"{{\n{init}\n{text}\n}}" if init else text, []
        got, want, names, values = pin.expression, pin.expected, [], []
        if "(" in got.removeprefix("len("):
            got, names, values = "got", ["got"], [got]
        if len(want) > _SHORT // 2 and not pin.is_untyped:
            want, names, values = "want", [*names, "want"], [*values, want]
        declared = f"{', '.join(names)} := {', '.join(map(_for_a_header, values))}" if names else ""
        condition, wanted = {
            "is": (f"{got} != {want}", want),
            "equals": (f"!reflect.DeepEqual({got}, {want})", want),
            "nil": (f"{got} != nil", "nil"),
            "no error": (f"{got} != nil", "no error"),
            "not nil": (f"{got} == nil", "a value"),
            "error": (f"{got} == nil", "an error"),
            "contains": (f"!strings.Contains({got}, {want})", f"it to contain {want}"),
            "lacks": (f"strings.Contains({got}, {want})", f"it not to contain {want}"),
        }[pin.relation]
        if pin.relation == "is" and want in ("true", "false"):
            condition = f"!({got})" if want == "true" and " " in got else f"!{got}" if want == "true" else got
        elif pin.relation == "is" and " " in got:
            condition = f"({got}) != {want}"
        verb = "%q" if pin.expected.endswith(('"', "`")) else "%#v" if pin.relation in ("equals", "not nil") else "%v"
        label = " ".join(subject.split()).replace("%", "%%")
        wanted = wanted.replace(want, verb) if want == "want" else wanted.replace("%", "%%")
        message = ", ".join(
            [as_code(f"{label} = {verb}, want {wanted}"), got, *(own for own in names if own == "want")]
        )
        header = "; ".join(part for part in (declared or init, condition) if part)
        text = f"if {header} {{\n{self.t}.Errorf({message})\n}}"
        imports = {"equals": ["reflect"], "contains": ["strings"], "lacks": ["strings"]}.get(pin.relation, [])
        return f"{{\n{init}\n{text}\n}}" if init and declared else text, imports

    def _with_testify(self, pin: Pin) -> str:
        got, want = pin.expression, pin.expected
        name, given = {
            "is": ("EqualValues" if pin.is_untyped else "Equal", f"{want}, {got}"),
            "equals": ("Equal", f"{want}, {got}"),
            "nil": ("Nil", got),
            "no error": ("NoError", got),
            "not nil": ("NotNil", got),
            "error": ("Error", got),
            "contains": ("Contains", f"{got}, {want}"),
            "lacks": ("NotContains", f"{got}, {want}"),
        }[pin.relation]
        if pin.relation == "is" and want in ("true", "false"):
            name, given = want.title(), got
        return f"{self.testify.format(name)}{given})"

    def _with_gomega(self, pin: Pin) -> str:
        verb, matcher = {
            "is": ("To", "BeEquivalentTo" if pin.is_untyped else "Equal"),
            "equals": ("To", "Equal"),
            "nil": ("To", "BeNil"),
            "no error": ("NotTo", "HaveOccurred"),
            "not nil": ("NotTo", "BeNil"),
            "error": ("To", "HaveOccurred"),
            "contains": ("To", "ContainSubstring"),
            "lacks": ("NotTo", "ContainSubstring"),
        }[pin.relation]
        return f"{self.expect}({pin.expression}).{verb}({self.matchers}{matcher}({pin.expected}))"


def _for_a_header(expression: str) -> str:
    """A composite literal in the header of an `if` would be read as its block."""
    return f"({expression})" if re.match(r"&?[\w.]+\{", expression) else expression


def style_of(file: Source, t: str, variables: dict[str, str], suite: str = "") -> Style:
    """`variables` has the code that each variable in scope starts as. `suite` is the receiver of a suite's method."""
    if suite:
        return Style(t, testify=f"{suite}.{{}}(")
    for imported in sorted(file.imports, key=lambda imported: imported.path):
        if imported.path in (f"{_TESTIFY}assert", f"{_TESTIFY}require") and imported.alias not in (".", "_"):
            return Style(t, testify=f"{imported.name}.{{}}(" + ("" if imported.name in variables else f"{t}, "))
        if imported.path == _GOMEGA:
            prefix = "" if imported.alias == "." else f"{imported.name}."
            own = [name for name, value in variables.items() if re.search(r"New(Gomega)?WithT\(", value)]
            return Style(t, expect=f"{own[0] if own else f'{prefix}NewWithT({t})'}.Expect", matchers=prefix)
    return Style(t)
