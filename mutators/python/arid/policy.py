"""Tells why a piece of code is arid."""

import libcst as cst

from mutators import names
from mutators.model import Sources
from mutators.python.arid.calls import LOGGING, discarded_call, opens_a_span, why_arid_call
from mutators.python.arid.messages import is_message
from mutators.python.arid.platforms import Platforms
from mutators.python.syntax.files import FileVersion, flat_statements
from mutators.python.syntax.hints import defines_a_type
from mutators.python.syntax.nodes import Node, dotted, holds, is_filler, last_name

WORDING = "the wording of a message"
ELSEWHERE = "code for another platform"
_CONFIGURED = "a call that the configuration lists"
_FOR_THE_TYPE_CHECKER = "code for the type checker"


class Arid:
    def __init__(self, sources: Sources) -> None:
        self._patterns = sources.arid_calls
        self.platforms = Platforms(sources)

    def within(self, file: FileVersion, node: Node) -> str | None:
        """Why the node, or any code around it, is arid."""
        for outer in (node, *file.source.ancestors(node)):
            if outer is not file.source.module and (reason := self.itself(file, outer)):
                return reason
        return None

    def itself(self, file: FileVersion, node: Node) -> str | None:
        """Why this node is arid, whether or not the code around it is."""
        if reason := self._guard_reason(file, node):
            return reason
        if defines_a_type(node):
            return _FOR_THE_TYPE_CHECKER
        if type(node) is cst.FunctionDef:
            return "a `__repr__`" if node.name.value in ("__repr__", "__rich_repr__") else None
        if type(node) in (cst.If, cst.For, cst.Else):
            return self._branch_reason(file, node)
        if type(node) is cst.Call and names.matches(dotted(node.func), self._patterns):
            return _CONFIGURED
        if type(node) is cst.WithItem and opens_a_span(file, node):
            return "a tracing call"
        if type(node) is cst.Arg and dotted(node.keyword) == "stacklevel":
            return WORDING  # it picks the line that a warning names
        text = node.value if isinstance(node, cst.Assign | cst.AugAssign) else node
        return WORDING if is_message(file, text) else self._statement_reason(file, node)

    def never_has(self, file: FileVersion, condition: Node, value: bool) -> bool:
        """Whether it takes another platform, another version or a type checker to give a condition this value."""
        if _guarded_for(condition):
            return True
        return self.platforms.answer(file, condition) in (not value, "by version")

    def _guard_reason(self, file: FileVersion, node: Node) -> str | None:
        """Why the node is an `if`, or an arm, that the tests cannot be asked to run here."""
        if type(node) is cst.If:
            if self.platforms.answer(file, node.test) == "by version":
                return "a version guard"
            if not node.orelse and (reason := self._guard_reason(file, node.body)):
                return reason
        parent = file.source.parent(node)
        if not isinstance(parent, cst.If | cst.IfExp):
            return None
        if node is not parent.orelse and (reason := _guarded_for(parent.test)):
            return reason
        is_an_arm = node is parent.body or node is parent.orelse
        return ELSEWHERE if is_an_arm and self.platforms.answer(file, parent.test) is (node is parent.orelse) else None

    def _statement_reason(self, file: FileVersion, node: Node) -> str | None:
        value = node.value if isinstance(node, cst.Assign | cst.AnnAssign) else None
        if type(value) is cst.Call and last_name(value) in ("getLogger", "get_logger"):
            return LOGGING
        if (call := discarded_call(node)) and names.matches(dotted(call.func), self._patterns):
            return _CONFIGURED
        return why_arid_call(file, node)

    def _branch_reason(self, file: FileVersion, node: Node) -> str | None:
        reason = None
        for inner in flat_statements(node):
            if is_filler(inner):
                continue
            reason = self._statement_reason(file, inner)
            if reason is None:
                return None
        return f"a branch that holds only {reason}" if reason and not holds(node, (cst.NamedExpr, cst.Try)) else None


def _guarded_for(test: Node) -> str | None:
    if last_name(test) == "TYPE_CHECKING":
        return _FOR_THE_TYPE_CHECKER
    if type(test) is cst.Comparison and dotted(test.left) == "__name__":
        return "a `__main__` guard" if type(test.comparisons[0].operator) is cst.Equal else None
    return None
