"""Finding the checks of one test function."""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    FUNCTIONS,
    SWITCHES,
    arguments,
    callee,
    child,
    header_lines,
    holds,
    opening,
    reach,
)
from mutators.go.syntax.scopes import Binding
from mutators.go.syntax.source import Source, ancestors, parts, statements, walk
from mutators.go.tests.checks.dead import dead_check
from mutators.go.tests.package import Package
from mutators.model import Check

_FAILURES = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow")
_EXITS = re.compile(r"panic|os\.Exit|k?log\.(Fatal|Panic)\w*|(\w+\.)?Fail")
_MATCHED = ("To", "ToNot", "NotTo", "Should", "ShouldNot")
_TESTIFY = re.compile(r"(^|\.)(assert|require|Assert|Require)\.(?!New$|ObjectsAre)[A-Z]\w*$")
_SUITE = re.compile(r"(Not|No)?(Equal|Nil|Error|True|False|Len|Empty|Contains|Zero|Same|Panics|ElementsMatch|Fail)\w*")
_TESTING_TYPE = re.compile(r"\*?(\w+\.)?(T|B|F|TB|[tT]estingTB?)")


@dataclass
class Reading:
    checks: list[Check] = field(default_factory=list)
    # The condition or call that each live check stands on, with that check.
    assertions: list[tuple[Node, Check]] = field(default_factory=list)
    # The helpers that check, each with the check that its call stands for.
    helpers: list[tuple[Declaration, "Reading", Check]] = field(default_factory=list)
    hidden: bool = False


class Reader:
    def __init__(self, function: Declaration, package: Package, known: dict[Declaration, Reading | None]) -> None:
        """`known` holds the helpers read so far, and None for those being read."""
        self.function, self.source, self.package, self.known = function, function.source, package, known
        self.reading = Reading()
        self._imported = {each.name for each in self.source.imports}
        self._understood: set[Node] = set()  # the calls whose use of `t` is accounted for
        self._testers = _testers(function)

    def read(self) -> Reading:
        for node in walk(self.function.node):
            if dead := dead_check(self.source, node):
                self._add(Check(header_lines(self.source, node), _header(self.source, node), dead[0], advice=dead[1]))
            elif node.type == "call_expression":
                self._call(node)
        for use in (use for each in self._testers for use in each.uses):
            # Whatever gets hold of `t` can fail the test.
            parent = use.parent
            calls_method = (
                parent and parent.type == "selector_expression" and self.source.field(parent, "field") not in _FAILURES
            )
            if not calls_method and not (parent and parent.parent in self._understood):
                self.reading.hidden = True
        return self.reading

    def _add(self, check: Check, assertion: Node | None = None) -> None:
        if check not in self.reading.checks:
            self.reading.checks.append(check)
            if assertion:
                self.reading.assertions.append((assertion, check))

    def _call(self, call: Node) -> None:
        name = callee(self.source, call)
        owner, _, last = name.rpartition(".")
        on_t = any(each.name == owner for each in self._testers) or owner.endswith((".T", ".t"))
        if (on_t and last in _FAILURES) or _EXITS.fullmatch(name) or last in ("Fatal", "Fatalf", "FailNow"):
            self._failure(call)
        elif on_t and last in ("Run", "Fuzz", "Cleanup"):
            for body in arguments(call)[-1:]:
                self._subtest(call, body)
        elif _TESTIFY.search(name) or last in _MATCHED or self._is_on_an_asserter(owner, last):
            self._assertion(call, by_design=last.startswith("Fail"))
        elif not on_t and not name.endswith(("assert.New", "require.New", "NewWithT", "NewGomegaWithT")):
            self._helper(call, owner, last)

    def _is_on_an_asserter(self, owner: str, method: str) -> bool:
        """Whether a method is called on what `assert.New` returned, or on a suite."""
        declared = (self.source.text(each.declaration) for each in self.function.scopes.bindings if each.name == owner)
        if any(re.search(r"= (assert|require)\.New\(", each) for each in declared):
            return True
        receiver = self.function.node.child_by_field_name("receiver")
        own = bool(
            receiver
            and owner == self.source.field(parts(receiver)[0], "name")
            and self.function.name.startswith("Test")
        )
        return own and bool(_SUITE.fullmatch(method))

    def _failure(self, call: Node) -> None:
        """`t.Fatal` and its like. The check is the condition that leads there."""
        self._understood.add(call)
        guards = self._guards(call)
        if not guards:
            self._add(Check(reach(self.source, call), self.source.text(call), if_unreached=None))
        elif not dead_check(self.source, guards[0]):
            guard, condition = guards[0], guards[0].child_by_field_name("condition")
            unreached = (
                None if len(guards) > 1 or self._may_be_idle(guard) or self._is_other_arm(guard) else "never runs"
            )
            check = Check(header_lines(self.source, guard), _header(self.source, guard), if_unreached=unreached)
            self._add(check, condition)

    def _guards(self, node: Node) -> list[Node]:
        """The conditionals that decide whether a node runs, innermost first."""
        found = []
        for each in ancestors(node):
            if each.type in FUNCTIONS:
                break
            brace = opening(each) if each.type in ("if_statement", *SWITCHES) else None
            if brace and brace.start_byte < node.start_byte:
                found.append(each)
        return found

    def _is_other_arm(self, node: Node) -> bool:
        """Whether it follows a branch that checks and leaves, as `if tt.wantErr { …; return }` does."""
        for each in (each for outer in (node, *ancestors(node)) for each in parts(outer.parent)):
            if each.type == "if_statement" and each.end_byte <= node.start_byte:
                arm = child(each, "consequence")
                leaves = [self.source.text(last) for last in statements(arm)[-1:]] in (["return"], ["continue"])
                if leaves and any(holds(arm, call) for call in self._understood):
                    return True
        return False

    def _may_be_idle(self, node: Node) -> bool:
        """Whether it stands in a callback, such as a fake's handler, that a passing test need not trigger."""
        for literal in (each for each in ancestors(node) if each.type == "func_literal"):
            call = (
                literal.parent.parent if literal.parent and literal.parent.type == "argument_list" else literal.parent
            )
            if (
                not call
                or call.type != "call_expression"
                or not (callee(self.source, call).endswith(".Run") or call == literal.parent)
            ):
                return True
        return False

    def _assertion(self, call: Node, by_design: bool = False) -> None:
        self._understood.add(call)
        idle = by_design or self._may_be_idle(call) or bool(self._guards(call)) or self._is_other_arm(call)
        self._add(
            Check(reach(self.source, call), self.source.text(call), if_unreached=None if idle else "never runs"), call
        )

    def _subtest(self, call: Node, body: Node) -> None:
        if body.type == "identifier" and not self.function.scopes.binding(body):
            self._helper(call, "", self.source.text(body), gets_t=True)
        elif body.type != "func_literal":
            self.reading.hidden = True

    def _helper(self, call: Node, owner: str, name: str, gets_t: bool = False) -> None:
        function = child(call, "function")
        if self.function.scopes.binding(function) and not gets_t:
            return  # a local closure, whose body is read where it stands
        is_foreign = owner.partition(".")[0] in self._imported and "." not in owner
        helpers = [] if is_foreign or not name else self.package.helpers(name, is_method=bool(owner))
        if not helpers:
            checks_by_name = re.match(r"(?i)assert|require|expect|must|verify|check", name) and (is_foreign or owner)
            self.reading.hidden |= gets_t or bool(checks_by_name)
            return
        self._understood.add(call)
        passes_t = any(use in arguments(call) for each in self._testers for use in each.uses)
        for helper in (each for each in helpers if each is not self.function):
            if helper not in self.known:
                self.known[helper] = None
                self.known[helper] = Reader(helper, self.package, self.known).read()
            inner = self.known[helper] or Reading(hidden=True)
            # It may take `t` as an interface of its own.
            self.reading.hidden |= passes_t and not _testers(helper)
            self.reading.hidden |= inner.hidden or not helper.is_function or helper.node.has_error
            if live := [each for each in inner.checks if not each.dead]:
                self._assertion(call, by_design=all(each.if_unreached is None for each in live))
                if all(helper is not known for known, _, _ in self.reading.helpers):
                    self.reading.helpers.append((helper, inner, self.reading.checks[-1]))
            else:
                for each in inner.checks:
                    self._add(each)


def _testers(function: Declaration) -> list[Binding]:
    """The parameters, its closures' too, that are a `*testing.T` or the like."""
    parameters = (each for each in function.scopes.bindings if each.is_parameter)
    return [each for each in parameters if _TESTING_TYPE.fullmatch(function.source.field(each.declaration, "type"))]


def _header(source: Source, node: Node) -> str:
    brace = opening(node) if node.type in ("if_statement", *SWITCHES) else None
    return source.data[node.start_byte : brace.start_byte if brace else node.end_byte].decode(errors="replace").strip()
