"""Finding the checks of one test function."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from tree_sitter import Node

from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    COMPOUND,
    FUNCTIONS,
    SWITCHES,
    arguments,
    callee,
    child,
    contains,
    header_lines,
    opening,
    reach,
)
from mutators.go.syntax.source import Source, ancestors, parts, statements, walk
from mutators.go.tests.checks.always_true import AlwaysTrue
from mutators.go.tests.checks.dead import DeadCheck, dead_check, turned_into_a_skip
from mutators.go.tests.checks.gomega import why_always_true
from mutators.go.tests.checks.lost_rows import lost_rows
from mutators.go.tests.checks.mocks import never_matches
from mutators.go.tests.package import PackageUnderTest
from mutators.go.tests.skips import ways_out
from mutators.go.tests.tables import tables
from mutators.go.tests.values import t_parameters
from mutators.model import Check

_FAILURES = ("Error", "Errorf", "Fatal", "Fatalf", "Fail", "FailNow")
_EXITS = re.compile(r"panic|os\.Exit|k?log\.(Fatal|Panic)\w*|(\w+\.)?Fail")
_GOMEGA_ASSERTIONS = ("To", "ToNot", "NotTo", "Should", "ShouldNot")
_MOCK_ASSERTIONS = ("AssertCalled", "AssertNotCalled", "AssertNumberOfCalls", "AssertExpectations")
_TESTIFY = re.compile(r"(^|\.)(assert|require|Assert|Require)\.(?!New$|ObjectsAre)[A-Z]\w*$")
_SUITE = re.compile(r"(Not|No)?(Equal|Nil|Error|True|False|Len|Empty|Contains|Zero|Same|Panics|ElementsMatch|Fail)\w*")


@dataclass
class Reading:
    """What was found in one test or helper."""

    checks: list[Check] = field(default_factory=list)
    # The condition or call that each live check stands on, with that check.
    assertions: list[tuple[Node, Check]] = field(default_factory=list)
    # The helpers that check, each with the check that its call stands for.
    helpers: list[tuple[Declaration, "Reading", Check]] = field(default_factory=list)
    hidden: bool = False  # it may also check in code that cannot be read


class Reader:
    """Reads one test or helper, and through it the helpers that it calls."""

    def __init__(
        self, function: Declaration, package: PackageUnderTest, known: dict[Declaration, Reading | None]
    ) -> None:
        """`known` holds the helpers read so far, and None for those being read."""
        self.function, self.source, self.package, self.known = function, function.source, package, known
        self.reading = Reading()
        self._imported = {imported.name for imported in self.source.imports}
        self._understood: set[Node] = set()  # the calls whose use of `t` is accounted for
        self._t_parameters = t_parameters(function)
        self._tables = [table for table in tables(function, package) if not table.calls]
        self._table_loops = {table.loop.node for table in self._tables if table.rows}
        self._always_true = AlwaysTrue(function, package)
        self._leaving: dict[Node, bool] = {}  # the statements that were asked whether they may end a passing run

    def read(self) -> Reading:
        for node in walk(self.function.node):
            if dead := self._dead(node):
                self._add_dead(node, dead)
            elif node.type == "call_expression":
                self._call(node)
        for table in self._tables:
            for check in lost_rows(self.function, table, self.package):
                self._add(check)
        if any(self._gives_t_away(use) for parameter in self._t_parameters for use in parameter.uses):
            self.reading.hidden = True
        return self.reading

    def _dead(self, node: Node) -> DeadCheck | None:
        if self.function.name.startswith("Example"):  # what it prints is checked
            return None
        return dead_check(self.source, node) or turned_into_a_skip(self.function, node, self.package)

    def _gives_t_away(self, use: Node) -> bool:
        """Whether a use of `t` lets code that was not read fail the test."""
        parent = use.parent
        if not parent:
            return True
        if parent.type == "selector_expression" and self.source.field(parent, "field") not in _FAILURES:
            return False
        return parent.parent not in self._understood

    def _add(self, check: Check, assertion: Node | None = None) -> None:
        if check not in self.reading.checks:
            self.reading.checks.append(check)
            if assertion:
                self.reading.assertions.append((assertion, check))

    def _add_dead(self, node: Node, dead: DeadCheck) -> None:
        self._understood.add(node)
        self._add(Check(header_lines(self.source, node), _header(self.source, node), dead.reason, advice=dead.advice))

    def _call(self, call: Node) -> None:
        name = callee(self.source, call)
        owner, _, method = name.rpartition(".")
        on_t = any(parameter.name == owner for parameter in self._t_parameters) or owner.endswith((".T", ".t"))
        if (on_t and method in _FAILURES) or _EXITS.fullmatch(name) or method in ("Fatal", "Fatalf", "FailNow"):
            self._failure(call)
        elif on_t and method in ("Run", "Fuzz", "Cleanup"):
            for body in arguments(call)[-1:]:
                self._subtest(call, body)
        elif _TESTIFY.search(name) or self._is_on_an_asserter(owner, method):
            self._testify(call, owner, method)
        elif method == "AssertNotCalled" and (dead := never_matches(self.source, call, self.package)):
            self._add_dead(call, dead)
        elif why := why_always_true(self.source, call, self.package):
            self._add_dead(call, DeadCheck(*why))
        elif method in _GOMEGA_ASSERTIONS or method in _MOCK_ASSERTIONS:
            self._assertion(call)
        elif not on_t and not name.endswith(("assert.New", "require.New", "NewWithT", "NewGomegaWithT")):
            self._helper(call, owner, method)

    def _testify(self, call: Node, owner: str, method: str) -> None:
        # Other libraries, and a project's own helpers, are also called `assert`, and order their arguments otherwise.
        packages = {imported.name for imported in self.source.imports if "stretchr/testify/" in imported.path}
        takes_t = owner in packages and not self.function.scopes.binding(child(child(call, "function"), "operand"))
        is_testify = takes_t or (packages and (owner not in self._imported or owner in packages))
        if is_testify and (dead := self._always_true.assertion(call, arguments(call)[1 if takes_t else 0 :])):
            self._add_dead(call, dead)
        else:
            self._assertion(call, optional=method.startswith("Fail"))

    def _is_on_an_asserter(self, owner: str, method: str) -> bool:
        """Whether a method is called on what `assert.New` returned, or on a suite."""
        for binding in self.function.scopes.bindings:
            if binding.name == owner and re.search(r"= (assert|require)\.New\(", self.source.text(binding.declaration)):
                return True
        receiver = self.function.node.child_by_field_name("receiver")
        if not receiver or not self.function.name.startswith("Test"):
            return False
        return owner == self.source.field(parts(receiver)[0], "name") and bool(_SUITE.fullmatch(method))

    def _failure(self, call: Node) -> None:
        """Read a call such as `t.Fatal`, for which the check is the condition that leads there."""
        self._understood.add(call)
        guards = self._guards(call)
        if not guards:
            self._add(Check(reach(self.source, call), self.source.text(call), if_unreached=None, conditional=True))
        elif dead := self._always_true.guard(guards[0], call):
            self._add_dead(guards[0], dead)
        elif not dead_check(self.source, guards[0]):
            guard = guards[0]
            optional = len(guards) > 1 or self._is_in_callback(guard) or self._follows_checking_branch(guard)
            lines, text = header_lines(self.source, guard), _header(self.source, guard)
            conditional = self._is_conditional(guard)
            check = Check(lines, text, if_unreached=None if optional else "never runs", conditional=conditional)
            self._add(check, guard.child_by_field_name("condition"))

    def _around(self, node: Node) -> list[Node]:
        """Return the nodes around a node within the function, which for a spec is itself a literal in another."""
        return list(takewhile(lambda outer: outer != self.function.node, ancestors(node)))

    def _guards(self, node: Node) -> list[Node]:
        """Return the `if` and switch statements that decide whether a node runs, innermost first."""
        found = []
        for outer in ancestors(node):
            if outer.type in FUNCTIONS:
                break
            brace = opening(outer) if outer.type in ("if_statement", *SWITCHES) else None
            if brace and brace.start_byte < node.start_byte:
                found.append(outer)
        return found

    def _is_conditional(self, node: Node) -> bool:
        """Whether a passing run can leave out a node, by a branch, a loop, a callback or an earlier way out."""
        if self._is_in_callback(node):
            return True
        for outer in (node, *self._around(node)):
            brace = opening(outer) if outer.type in COMPOUND else None
            if brace and brace.start_byte < node.start_byte and outer not in self._table_loops:
                return True
            if outer.parent and outer.parent.type == "statement_list":
                earlier = (sibling for sibling in parts(outer.parent) if sibling.end_byte <= outer.start_byte)
                if any(self._may_leave_passing(sibling) for sibling in earlier):
                    return True
        return False

    def _may_leave_passing(self, statement: Node) -> bool:
        if statement not in self._leaving:
            self._leaving[statement] = False
            for jump in ways_out(self.source, statement):
                before = (parts(sibling)[0] for sibling in parts(jump.parent) if sibling.type == "expression_statement")
                if not any(callee(self.source, call).rpartition(".")[2] in _FAILURES for call in before):
                    self._leaving[statement] = True
        return self._leaving[statement]

    def _follows_checking_branch(self, node: Node) -> bool:
        """Whether a node follows a branch that checks and leaves, as `if tt.wantErr { …; return }` does."""
        for outer in (node, *self._around(node)):
            for sibling in parts(outer.parent):
                if sibling.type == "if_statement" and sibling.end_byte <= node.start_byte:
                    block = child(sibling, "consequence")
                    body = statements(block)
                    leaves = body and self.source.text(body[-1]) in ("return", "continue")
                    if leaves and any(contains(block, call) for call in self._understood):
                        return True
        return False

    def _is_in_callback(self, node: Node) -> bool:
        """Whether a node stands in a callback, such as a fake's handler, that a passing test need not trigger."""
        return any(outer.type == "func_literal" and not self._always_runs(outer) for outer in self._around(node))

    def _always_runs(self, literal: Node) -> bool:
        """Whether a function literal is called on the spot, or is a subtest."""
        parent = literal.parent
        if parent and parent.type == "argument_list":
            call = parent.parent
            return call is not None and call.type == "call_expression" and callee(self.source, call).endswith(".Run")
        return parent is not None and parent.type == "call_expression"

    def _assertion(self, call: Node, optional: bool = False) -> None:
        """Read a call that checks. An `optional` one is not meant to run in every passing test."""
        self._understood.add(call)
        optional = (
            optional or self._is_in_callback(call) or bool(self._guards(call)) or self._follows_checking_branch(call)
        )
        lines, text, conditional = reach(self.source, call), self.source.text(call), self._is_conditional(call)
        check = Check(lines, text, if_unreached=None if optional else "never runs", conditional=conditional)
        self._add(check, call)

    def _subtest(self, call: Node, body: Node) -> None:
        if body.type == "identifier" and not self.function.scopes.binding(body):
            self._helper(call, "", self.source.text(body), gets_t=True)
        elif body.type != "func_literal":
            self.reading.hidden = True

    def _helper(self, call: Node, owner: str, name: str, gets_t: bool = False) -> None:
        """Read a call that may be of a test helper."""
        if self.function.scopes.binding(child(call, "function")) and not gets_t:
            return  # a local closure, whose body is read where it stands
        is_imported = owner.partition(".")[0] in self._imported and "." not in owner
        helpers = [] if is_imported or not name else self.package.helpers(name, is_method=bool(owner))
        if not helpers:
            checks_by_name = re.match(r"(?i)assert|require|expect|must|verify|check", name) and (is_imported or owner)
            self.reading.hidden |= gets_t or bool(checks_by_name)
            return
        self._understood.add(call)
        for helper in helpers:
            if helper is not self.function:
                self._add_checks_of(helper, call)

    def _add_checks_of(self, helper: Declaration, call: Node) -> None:
        """The call of a helper with live checks is one check. A helper with only dead ones hands those on."""
        if helper not in self.known:
            self.known[helper] = None
            self.known[helper] = Reader(helper, self.package, self.known).read()
        inner = self.known[helper] or Reading(hidden=True)
        passes_t = any(use in arguments(call) for parameter in self._t_parameters for use in parameter.uses)
        # It may take `t` as an interface of its own.
        self.reading.hidden |= passes_t and not t_parameters(helper)
        self.reading.hidden |= inner.hidden or not helper.is_function or helper.node.has_error
        if live := [check for check in inner.checks if not check.dead]:
            self._assertion(call, optional=all(check.if_unreached is None for check in live))
            if all(helper is not known for known, _, _ in self.reading.helpers):
                self.reading.helpers.append((helper, inner, self.reading.checks[-1]))
        else:
            for check in inner.checks:
                self._add(check)


def _header(source: Source, node: Node) -> str:
    brace = opening(node) if node.type in ("if_statement", *SWITCHES) else None
    return source.data[node.start_byte : brace.start_byte if brace else node.end_byte].decode(errors="replace").strip()
