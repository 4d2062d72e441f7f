"""Finds what can be changed in a scenario, and to what."""

import ast
import keyword
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from mutators.examples import Target
from mutators.python.tests.variations.code import (
    NO_VALUE,
    Code,
    File,
    Span,
    bound_names,
    evaluate,
    last_name,
)
from mutators.python.tests.variations.hints import Hints
from mutators.python.tests.variations.scenarios import Scenario, snake_case
from mutators.python.tests.variations.signatures import is_plain, other_signatures
from mutators.python.tests.variations.suite import Position, Suite, positions
from mutators.python.tests.variations.values import for_parameter, near, retyped, spelt
from mutators.turns import in_turn

MOST_OPTIONS = 160
_MOST_SIBLINGS, _LONGEST_VALUE, _LONGEST_LABEL = 12, 200, 20
_SIGN_NAMES = {
    "\n": "newline",
    "\r": "carriage_return",
    "\t": "tab",
    ".": "dot",
    "-": "dash",
    "_": "underscore",
    "/": "slash",
    "\\": "backslash",
}


class Option(NamedTuple):
    text: str
    name: str  # of the parameter or variable, if that is known
    value: object = NO_VALUE
    was: object = NO_VALUE
    words: str = ""  # its label, where the value does not give one

    @property
    def cost(self) -> int:
        """Rank an option as a person would. A negative number or another type is seldom what a function is for."""
        is_odd = self.text.startswith("-") or "\\" in self.text or not self.text.isascii()
        is_retyped = NO_VALUE not in (self.value, self.was) and type(self.value) is not type(self.was)
        size = min(len(repr(self.value)), _LONGEST_LABEL) // 2 if self.value is not NO_VALUE else 4
        return 10 + size + (5 if is_odd else 0) + (4 if is_retyped else 0) + (6 if self.value is None else 0)

    @property
    def label(self) -> str:
        """Return words for a test's name, such as "size_large" or "empty_text"."""
        value, name = self.value, snake_case(self.name)
        if self.words:
            return self.words
        if value is True and "=" in self.text:
            return name
        if isinstance(value, str | bytes | list | tuple | dict) and not value:
            return f"empty_{name or type(value).__name__.replace('str', 'text')}"
        if isinstance(value, dict) and isinstance(self.was, dict) and (added := value.keys() - self.was.keys()):
            return snake_case(str(min(added, key=str))) or "other_key"
        if isinstance(value, int | float) and value < 0:
            return f"negative_{name or 'number'}"
        if isinstance(value, str):
            signs = [sign for sign in value if not sign.isalnum() and value.count(sign) > str(self.was).count(sign)]
            if signs and isinstance(self.was, str):
                words = _SIGN_NAMES.get(signs[0]) or snake_case(unicodedata.name(signs[0], "control character"))
                return f"{words}_in_{name}" if name else words
        words = snake_case(self.text if value is NO_VALUE else str(value)).removeprefix(f"{name}_")
        if not words or len(words) > _LONGEST_LABEL:
            return f"other_{name or 'input'}"
        return f"{name}_{words}" if name else words


class Slot:
    """A slot is a span of a scenario, or several that change alike. Its options are made as they are asked for."""

    def __init__(self, spans: Sequence[Span], weight: float, in_prelude: bool, options: Iterator[Option]) -> None:
        self.spans, self.weight, self.in_prelude = spans, weight, in_prelude
        self._coming = islice(options, MOST_OPTIONS)
        self._options: list[Option] = []
        self._texts: set[str] = set()

    @property
    def known(self) -> int:
        return len(self._options)

    def option(self, index: int) -> Option | None:
        while index >= len(self._options):
            if not (option := next(self._coming, None)):
                return None
            if option.text not in self._texts and len(option.text) <= _LONGEST_VALUE:
                self._texts.add(option.text)
                self._options.append(option)
        return self._options[index]


class SlotFinder:
    def __init__(self, suite: Suite, target: Target, source: File, hints: Hints, scenario: Scenario) -> None:
        self.suite, self.scenario, self.target, self.source, self.hints = suite, scenario, target, source, hints
        self.case, self.code, self.file = scenario.case, scenario.code, scenario.case.test.file
        self.local = {name for step in scenario.steps for name in step.binds} | set(self.case.test.parameters)
        self.constants = {name: value for name, value in self.file.constants.items() if name not in self.local}
        plain = (
            step for step in scenario.steps if isinstance(step.node, ast.Assign) and step.uses.isdisjoint(self.local)
        )
        self.data = {name for step in plain for name in step.binds}  # these are changed where they are bound
        self.in_prelude = self.only_looks = False

    def slots(self) -> Iterator[Slot]:
        seen: set[ast.AST] = set()
        for index, step in enumerate(self.scenario.steps):
            self.in_prelude = index < self.scenario.prelude
            self.only_looks = step.is_check and index > self.scenario.focus
            weight = 0.4 if self.only_looks else 1.0
            for part in (*step.parts, *(header for header in step.headers if isinstance(header, ast.withitem))):
                if part not in seen:
                    seen.add(part)
                    yield from self._within(part, None, weight)
        yield from self._repeated_texts()

    def _repeated_texts(self) -> Iterator[Slot]:
        """Yield one slot for all the places of a short string, since a key or a name only works if they agree."""
        for text, nodes in self._own_texts.items():
            if len(nodes) > 1:
                options = self._values(nodes[0], text, None)
                yield Slot([self.code.span(node) for node in nodes], 1.0, False, options)

    def _within(self, node: ast.AST, position: Position | None, weight: float) -> Iterator[Slot]:
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            return
        if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            value = evaluate(node, self.constants)
            is_bound_to_data = isinstance(node, ast.Name) and node.id in self.data
            if value is not NO_VALUE or (position and not isinstance(node, ast.Starred) and not is_bound_to_data):
                arrives = self._arriving.get(repr(value), 3 if self._arriving_parts(value) else 1)
                own = weight * arrives if value is not NO_VALUE else weight / 3
                yield self._slot(self.code.span(node), own, self._values(node, value, position))
            if isinstance(value, int | float):
                return
        if isinstance(node, ast.Call):
            yield from self._keywords(node, weight)
        if isinstance(node, ast.ClassDef) and all(isinstance(member, ast.Assign | ast.Pass) for member in node.body):
            yield from self._attributes(node, weight)
        if isinstance(node, ast.arguments) and is_plain(node) and self.hints.inspects_functions:
            span = self.code.span(node.args[0])[0], self.code.span(node.args[-1])[1]
            others = other_signatures([self.code.piece(parameter) for parameter in node.args])
            yield self._slot(
                span, 5 * weight, (Option(", ".join(own), "", words=label) for label, own in others.items())
            )
        known = {value: inner for inner, value in positions(node)}
        if isinstance(node, ast.Dict):
            keys = [getattr(key, "value", None) for key in node.keys]
            known = {value: ("", key) for key, value in zip(keys, node.values, strict=True) if isinstance(key, str)}
        elif isinstance(node, ast.List | ast.Tuple) and position:
            known = dict.fromkeys(node.elts, ("", f"{self._parameter_at(position)[0].removesuffix(' item')} item"))
        elements = len(getattr(node, "elts", None) or getattr(node, "keys", ()))
        for child in ast.iter_child_nodes(node):
            child = child.value if isinstance(child, ast.keyword) else child
            if self.only_looks and isinstance(node, ast.Subscript) and child is node.slice:
                continue
            if child not in (getattr(node, "annotation", None), getattr(node, "returns", None)):
                yield from self._within(child, known.get(child), weight / max(1, elements / 3))  # type: ignore[call-overload]

    @cached_property
    def _arriving(self) -> dict[str, float]:
        """Weigh the values that the edited function is given, and most of all those that the edit reads."""
        calls = (call for call in self.case.inner if call.function == self.target.function)
        given = [(name in self.hints.words, value.text) for call in calls for name, _, value in call.arguments]
        return {text: 5 if is_read else 1.5 for is_read, text in sorted(given)}

    @cached_property
    def _arriving_texts(self) -> list[str]:
        return [value for value in map(_value_of, self._arriving) if isinstance(value, str) and value]

    def _arriving_parts(self, value: object) -> list[str]:
        """Return the pieces of a text that the edited function is given, as by a parser that cuts it up."""
        return (
            [part for part in self._arriving_texts if part != value and part in value] if isinstance(value, str) else []
        )

    def _slot(self, span: Span, weight: float, options: Iterable[Option]) -> Slot:
        return Slot([span], weight, self.in_prelude, iter(options))

    def _values(self, node: ast.expr, value: object, position: Position | None) -> Iterator[Option]:
        (name, annotation), text = self._parameter_at(position), self.code.piece(node)
        in_parts = (_with_other_part(str(value), part, self.hints) for part in self._arriving_parts(value))
        neighbours = self._own_texts if isinstance(value, str) and value in self._own_texts else ()
        alike = in_turn(in_turn(*in_parts), near(value, self.hints), neighbours)
        own = (Option(spelt(other, self.file.quote), name, other, value) for other in alike)
        unlike = (
            Option(spelt(other, self.file.quote), name, other, value)
            for other in retyped(value, annotation, self.hints)
        )
        members = []
        if isinstance(node, ast.Attribute) and node.attr.isupper():
            owner = self.code.piece(node.value)
            members = [Option(f"{owner}.{word}", name) for word in self.hints.words if word.isupper()]
        siblings = (Option(sibling, name, _value_of(sibling), value) for sibling in self._siblings(position))
        options = in_turn(own, in_turn(members, unlike), siblings)
        yield from (option for option in options if option.text != text)

    def _parameter_at(self, position: Position | None) -> tuple[str, str]:
        """Return the name and annotation of the parameter or variable that gets a value, as far as they are known."""
        callee, which = position or ("", "")
        if not callee:  # a variable stands for a parameter that it is passed to
            given = (pair for node in ast.walk(self.code.tree) for pair in positions(node))
            passed = [at for at, value in given if at[0] and isinstance(value, ast.Name) and value.id == which]
            name, annotation = self._parameter_at(passed[0]) if passed else ("", "")
            return name or str(which), annotation
        signature = self.case.signatures.get(callee)
        for index, (name, how, value) in enumerate(signature.arguments if signature else ()):
            if which == name or (which == index and how != "keyword"):
                return name, value.parts["annotation"].text + (" | None" if value.text == "None" else "")
        return (which if isinstance(which, str) else ""), ""

    def _siblings(self, position: Position | None) -> list[str]:
        texts = list(dict.fromkeys(self.suite.siblings(self.file).get(position or ("", ""), ())))
        return texts[:: 1 + len(texts) // _MOST_SIBLINGS]

    def _keywords(self, call: ast.Call, weight: float) -> Iterator[Slot]:
        """Yield a slot for each parameter that a call leaves at its default."""
        given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
        given.sort(key=self.code.span)
        if any(isinstance(argument, ast.GeneratorExp) for argument in given):
            return
        signature = self.case.signatures.get(last_name(call))
        listed = list(signature.arguments) if signature else []
        names = [name for name, _, _ in listed]
        passed = {given.arg for given in call.keywords}
        passed.update([name for name, how, _ in listed if how != "keyword"][: len(call.args)])
        parameters = {name: (value.text, value.parts["annotation"].text) for name, _, value in listed if value.text}
        guessed = {name: (default, annotation) for name, default, annotation in self.hints.keywords}
        guessed = {name: guessed[name] for name in guessed if name not in parameters and "**" in names}
        # Only a call that some test gives such a keyword is known to pass its `**` on to the edited code.
        passes_on = any((last_name(call), name) in self.suite.siblings(self.file) for name in guessed)
        parameters |= guessed
        for callee, name in self.suite.siblings(self.file) if not listed else ():  # as for a class that is written in C
            if callee and callee == last_name(call) and isinstance(name, str):
                parameters[name] = "...", type(_value_of(self._siblings((callee, name))[0])).__name__
        at = self.code.span(given[-1])[1] if given else self.code.span(call)[1] - 1
        is_one_a_line = bool(given) and given[-1].lineno > (call.func.end_lineno or 0)
        joint = f",\n{self.code.indent(given[-1])}" if is_one_a_line else ", " if given else ""
        others = max(1, len(parameters) / 6)
        for name, (default, annotation) in parameters.items():
            if name not in passed:
                bare = name.strip("_")
                own = 5 if bare in self.hints.words else 0.8 if bare in self.hints.function_words else 0.3 / others
                own /= 10 if name in guessed and not passes_on else 1
                values = self._keyword_values((last_name(call), name), default, annotation, f"{joint}{name}=")
                yield self._slot((at, at), weight * own, values)

    def _attributes(self, settings: ast.ClassDef, weight: float) -> Iterator[Slot]:
        """Yield a slot for each name that the edit spells out, in a class that holds only settings."""
        last, present = settings.body[-1], {name for member in settings.body for name in bound_names(member)}
        start, end = self.code.span(last)
        span, joint = ((start, end), "") if isinstance(last, ast.Pass) else ((end, end), f"\n{self.code.indent(last)}")
        for name in self.hints.texts if last.lineno > settings.lineno else ():
            if name in self.hints.words and name not in present and not keyword.iskeyword(name):
                yield self._slot(span, 2 * weight, self._keyword_values(("", name), "None", "", f"{joint}{name} = "))

    def _keyword_values(self, position: Position, default: str, annotation: str, prefix: str) -> Iterator[Option]:
        values = for_parameter(_value_of(default), annotation, self._with_own_texts)
        invented = ((spelt(value, self.file.quote), value) for value in values)
        siblings = ((text, _value_of(text)) for text in self._siblings(position))
        for text, value in in_turn(invented, siblings, _functions(annotation)):
            if value is NO_VALUE or repr(value) != default:
                yield Option(prefix + text, str(position[1]), value)

    @cached_property
    def _with_own_texts(self) -> Hints:
        """Return the hints with the scenario's short strings, since a keyword often names something in the input."""
        return Hints(
            self.hints.numbers, tuple(dict.fromkeys(in_turn(self.hints.texts, self._own_texts))), self.hints.words
        )

    @cached_property
    def _own_texts(self) -> dict[str, list[ast.Constant]]:
        """Return the scenario's short strings, each with its places."""
        found: dict[str, list[ast.Constant]] = {}
        nodes = list(ast.walk(self.code.tree))
        parts = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
        for node in (node for node in nodes if isinstance(node, ast.Constant) and node not in parts):
            if isinstance(node.value, str) and 0 < len(node.value) <= _LONGEST_LABEL:
                found.setdefault(node.value, []).append(node)
        return found


def _with_other_part(text: str, part: str, hints: Hints) -> Iterator[object]:
    return (text.replace(part, str(other), 1) for other in near(part, hints))


def _functions(annotation: str) -> list[tuple[str, object]]:
    return [("lambda *args: True", NO_VALUE), ("str", NO_VALUE)] if "Callable" in annotation else []


def _value_of(text: str) -> object:
    with suppress(SyntaxError, ValueError):
        if (body := Code(text).tree.body) and isinstance(body[0], ast.Expr):
            return evaluate(body[0].value, {})
    return NO_VALUE
