"""Writes a first call of a new function that no test runs, from the calls that tests make of its neighbours."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mutators.examples import Target
from mutators.python.tests.variations.code import FUNCTIONS, File, Function, last_name
from mutators.python.tests.variations.hints import enclosing
from mutators.python.tests.variations.scenarios import Case, Scenario, observing, scenario_from, variable_for
from mutators.python.tests.variations.steps import OBSERVED, with_followers, with_needs
from mutators.python.tests.variations.suite import Suite
from mutators.python.tests.variations.values import samples_of, spelt

_MOST_OF_A_TEST, _MOST_ALONE = 3, 3
_IN_PLACE, _ALONE = 15, 30  # the cost of each kind: a neighbour's input is likelier to make sense than an invented one
_SPECIAL_METHODS = {
    "__bool__": "bool({receiver})",
    "__call__": "{receiver}({arguments})",
    "__contains__": "{arguments} in {receiver}",
    "__getitem__": "{receiver}[{arguments}]",
    "__iter__": "list({receiver})",
    "__len__": "len({receiver})",
    "__str__": "str({receiver})",
}


@dataclass(frozen=True)
class Entry:
    """An entry is a function or method that a test can call."""

    owner: ast.ClassDef | None
    node: Function

    @property
    def is_constructor(self) -> bool:
        return self.node.name == "__init__"

    @property
    def name(self) -> str:
        return self.owner.name if self.owner and self.is_constructor else self.node.name

    @property
    def positional(self) -> list[ast.arg]:
        has_receiver = self.owner is not None and "staticmethod" not in map(last_name, self.node.decorator_list)
        return [*self.node.args.posonlyargs, *self.node.args.args][has_receiver:]

    @property
    def required(self) -> list[ast.arg]:
        given = self.node.args
        named = (name for name, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default)
        return [*self.positional[: len(self.positional) - len(given.defaults)], *named]

    @property
    def form(self) -> str:
        """Return how it is called, or "" if only its own module would."""
        if any(last_name(decorator).endswith("property") for decorator in self.node.decorator_list):
            return "" if self.name.startswith("_") else f"{{receiver}}.{self.name}"
        if self.name.startswith("_"):
            return _SPECIAL_METHODS.get(self.name, "")
        return f"{{receiver}}.{self.name}({{arguments}})" if self.needs_a_receiver else "{receiver}({arguments})"

    @property
    def needs_a_receiver(self) -> bool:
        return self.owner is not None and not self.is_constructor


class FirstCalls:
    def __init__(self, suite: Suite, case: Case, target: Target, source: File) -> None:
        self._suite, self._case, self._source = suite, case, source
        self._classes = [node for node in source.tree.body if isinstance(node, ast.ClassDef)]
        match enclosing(source, target):
            case [ast.ClassDef() as owner, ast.FunctionDef() | ast.AsyncFunctionDef() as node, *_]:
                self._entry: Entry | None = Entry(owner, node)
            case [ast.FunctionDef() | ast.AsyncFunctionDef() as node, *_]:
                self._entry = Entry(None, node)
            case _:
                self._entry = None

    def in_place_of_neighbours(self) -> Iterator[Scenario]:
        """Call it where the test calls a function like it, with the arguments that they have in common."""
        if not (entry := self._entry) or not entry.form:
            return
        case, steps, code = self._case, self._case.test.steps, self._case.test.code
        neighbours = {neighbour.name: neighbour for neighbour in self._neighbours(entry)}
        found = []
        for index, step in enumerate(steps):
            for call in (node for part in step.parts for node in ast.walk(part) if isinstance(node, ast.Call)):
                if not (neighbour := neighbours.get(last_name(call))):
                    continue
                if not entry.needs_a_receiver:
                    receiver = self._spelt(entry.name)
                elif isinstance(call.func, ast.Attribute):
                    receiver = code.expression(call.func.value)
                else:
                    continue
                passed = {name: code.expression(value) for name, value in _passed(call, neighbour).items()}
                if (text := self._call(entry, receiver, passed, 0)) is not None:
                    cut = with_needs(steps, with_followers(steps, index))
                    found.append((observing(case, cut, {code.span(call): text}), len(cut) - cut.index(step)))
        for text, from_the_end in found[:: 1 + len(found) // (_MOST_OF_A_TEST + 1)]:
            yield from scenario_from(case, text, from_the_end, cost=_IN_PLACE)

    def alone(self) -> Iterator[Scenario]:
        """Call it with values that its annotations name, or that tests give to parameters of the same names."""
        if not (entry := self._entry) or isinstance(entry.node, ast.AsyncFunctionDef):
            return
        for choice in range(_MOST_ALONE):
            for lines in self._lines_that_call(entry, choice):
                text = "\n".join([*lines[:-1], f"assert {OBSERVED}({lines[-1]})"])
                yield from scenario_from(self._case, text, 1, cost=_ALONE)

    def _lines_that_call(self, entry: Entry, choice: int) -> Iterator[list[str]]:
        """Yield statements that end with a call. A method that no test could call may yet run under `str`."""
        owner, name = entry.owner, self._spelt(entry.owner.name if entry.owner else entry.name)
        is_static = {"classmethod", "staticmethod"} & set(map(last_name, entry.node.decorator_list))
        if (not owner or is_static or entry.is_constructor) and (direct := self._call(entry, name, {}, choice)):
            yield [direct]
        if not owner or is_static:
            return
        members = {member.node.name: member for member in self._members(owner)}
        made = self._call(members["__init__"], name, {}, choice) if "__init__" in members else f"{name}()"
        variable = variable_for(owner.name, self._case)
        call = entry.needs_a_receiver and self._call(entry, variable, {}, choice)
        if made and call:
            yield [f"{variable} = {made}", call]
        elif made and "__str__" in members:
            yield [f"str({made})"]

    def _call(self, entry: Entry, receiver: str, passed: Mapping[str, str], choice: int) -> str | None:
        """Return None if it is private, or if nothing is known of some argument that it needs."""
        texts = []
        for parameter in dict.fromkeys([*entry.required, *entry.positional, *entry.node.args.kwonlyargs]):
            values = [passed[parameter.arg]] if parameter.arg in passed else []
            if parameter in entry.required and not (values := values or self._values(parameter)):
                return None
            if values:
                is_positional = parameter in entry.required and parameter in entry.positional
                texts.append(("" if is_positional else f"{parameter.arg}=") + values[choice % len(values)])
        return entry.form.format(receiver=receiver, arguments=", ".join(texts)) or None

    def _values(self, parameter: ast.arg) -> list[str]:
        file = self._case.test.file
        siblings = self._suite.siblings(file)
        positions: list[tuple[str, int | str]] = [("", parameter.arg)]
        for other in self._entries():
            names = [own.arg for own in other.positional]
            positions += [(other.name, at) for at, name in enumerate(names) if name == parameter.arg]
            positions.append((other.name, parameter.arg))
        annotation = ast.unparse(parameter.annotation) if parameter.annotation else ""
        named = set(re.findall(r"\w+", annotation))
        heirs = {node.name for node in self._classes if named & {base.name for base in self._lineage(node)}}
        made = [text for texts in siblings.values() for text in texts if _class_called(text) in named | heirs]
        given = [text for position in positions[::-1] for text in siblings.get(position, ())]
        return list(dict.fromkeys([*given, *(spelt(value, file.quote) for value in samples_of(annotation)), *made]))

    def _entries(self) -> Iterator[Entry]:
        for node in self._source.tree.body:
            if isinstance(node, FUNCTIONS):
                yield Entry(None, node)
            elif isinstance(node, ast.ClassDef):
                yield from (Entry(node, member) for member in node.body if isinstance(member, FUNCTIONS))

    def _neighbours(self, entry: Entry) -> Iterator[Entry]:
        """Yield the other methods of its class, the constructors of classes like it, or the other functions."""
        for other in self._entries():
            if other.node is entry.node or type(other.node) is not type(entry.node):
                continue
            if entry.owner and other.owner and entry.is_constructor:
                bases = set(map(last_name, entry.owner.bases))
                is_alike = other.is_constructor and bool(bases & {other.name, *map(last_name, other.owner.bases)})
            elif entry.owner:
                is_alike = other.owner in self._lineage(entry.owner) and other.needs_a_receiver
            else:
                is_alike = other.owner is None
            if is_alike:
                yield other

    def _lineage(self, owner: ast.ClassDef) -> list[ast.ClassDef]:
        """Return a class, and those of its bases that its file defines."""
        found = [owner]
        for node in reversed(self._classes):
            if any(node.name in map(last_name, heir.bases) for heir in found):
                found.append(node)
        return found

    def _members(self, owner: ast.ClassDef) -> Iterator[Entry]:
        """Yield the methods that a class inherits within its file, and then its own."""
        for node in reversed(self._lineage(owner)):
            yield from (Entry(owner, member) for member in node.body if isinstance(member, FUNCTIONS))

    def _spelt(self, name: str) -> str:
        return self._case.imports.spell(self._suite.module_name(self._source.path), name)


def _class_called(text: str) -> str:
    found = re.fullmatch(r"(?:\w+\.)*(\w+)\([^()]*\)", text)
    return found[1] if found else ""


def _passed(call: ast.Call, callee: Entry) -> dict[str, ast.expr]:
    by_place = zip(callee.positional, call.args, strict=False)
    passed = {parameter.arg: value for parameter, value in by_place if not isinstance(value, ast.Starred)}
    return passed | {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
