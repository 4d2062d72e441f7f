"""Arid code is code that is not worth a test, such as logging, the wording of a message or a version guard."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import libcst as cst

from mutators import names
from mutators.python.syntax.files import defined_name, flat_statements
from mutators.python.syntax.hints import defines_a_type
from mutators.python.syntax.nodes import STRINGS, Node, children, dotted, holds, is_filler, last_name, walk
from mutators.python.syntax.scopes import scope_of
from mutators.python.syntax.source import Source

_LOGGERS = ("log", "logger", "logging", "getlogger", "structlog", "loguru")
_LEVELS = ("debug", "info", "warning", "warn", "error", "exception", "critical", "fatal", "log", "trace", "success")
_METERS = ("metrics", "metric", "statsd", "tracer", "tracing", "telemetry", "prometheus", "span", "histogram", "gauge")
_METER_METHODS = (
    *("inc", "incr", "increment", "dec", "decr", "decrement", "observe", "timing", "gauge", "histogram", "count"),
    *("record", "emit", "set_attribute", "set_attributes", "set_tag", "add_event", "record_exception", "set_status"),
)
_METADATA = (
    "__all__",
    "__version__",
    "__author__",
    "__email__",
    "__license__",
    "__copyright__",
    "__doc__",
    "__lazy_modules__",
    "__status__",
    "__url__",
    "__title__",
    "__credits__",
)
_MESSAGE_KEYWORDS = ("msg", "message", "help", "epilog")
_TRANSLATIONS = ("_", "gettext", "gettext_lazy", "ngettext")
_VERSIONS = ("sys.version_info", "version_info", "sys.hexversion")
_PLATFORM_TEST = re.compile(
    r"""(?:sys\.platform|os\.name|platform\.system\(\))(?: == |\.startswith\()["'](?P<name>\w+)["']\)?"""
    r"|(?:\w+\.)*_?(?:IS_|ON_)?(?P<flag>WIN|PYPY)(?:DOWS|32)?"
)
_THIS_PLATFORM = (sys.platform, os.name, "windows" if os.name == "nt" else "")
_NO_COVER = re.compile(r"#\s*pragma:?\s*no ?cover")
WORDING = "the wording of a message"
REPEATED_DEFAULT = "an argument that only repeats the default"


def is_logging(statement: Node) -> bool:
    return _call_reason(_discarded_value(statement), ()) is not None


@dataclass(frozen=True)
class Arid:
    """Tells why code is arid. `patterns` are the callees that the configuration names as arid."""

    patterns: Sequence[str]

    def within(self, source: Source, node: Node) -> str | None:
        """Why the node, or any code around it, is arid."""
        for outer in (node, *source.ancestors(node)):
            if outer is not source.module and (reason := self.itself(source, outer)):
                return reason
        return None

    def itself(self, source: Source, node: Node) -> str | None:
        """Why this node is arid, whether or not the code around it is."""
        parent = source.parent(node)
        if type(parent) is cst.If and node is not parent.orelse and (reason := _guard_reason(parent.test)):
            return reason
        if type(node) is cst.If and (reason := _guard_reason(node.test)):
            return reason if not node.orelse or reason == "a version guard" else None
        if reason := _untestable_reason(source, node):
            return reason
        if type(node) is cst.FunctionDef:
            return "a `__repr__`" if node.name.value in ("__repr__", "__rich_repr__") else None
        if type(node) in (cst.If, cst.For, cst.Else):
            return self._branch_reason(node)
        if type(node) is cst.Call and names.matches(dotted(node.func), self.patterns):
            return "a call that the configuration names as arid"
        if type(node) is cst.WithItem and "span" in names.parts(last_name(node.item)):
            return "a tracing call"
        if type(node) is cst.Arg and dotted(node.keyword) == "stacklevel":
            return WORDING
        if repeats_zip_default(parent, node):
            return REPEATED_DEFAULT
        text = node.value if isinstance(node, cst.Assign | cst.AugAssign) else node
        return WORDING if is_message(source, text) else self._statement_reason(node)

    def _statement_reason(self, node: Node) -> str | None:
        if isinstance(node, cst.Assign | cst.AnnAssign | cst.AugAssign | cst.Expr):
            subject = defined_name(node) or dotted(children(node)[0]).partition(".")[0]
            if subject in _METADATA:
                return "the package's metadata"
            if type(node.value) is cst.Call and last_name(node.value) in ("getLogger", "get_logger"):
                return "a logging call"
        return _call_reason(_discarded_value(node), self.patterns)

    def _branch_reason(self, node: Node) -> str | None:
        reason = None
        for inner in flat_statements(node):
            if is_filler(inner):
                continue
            reason = self._statement_reason(inner)
            if reason is None:
                return None
        return f"a branch that holds only {reason}" if reason and not holds(node, (cst.NamedExpr, cst.Try)) else None


def _discarded_value(statement: Node) -> Node | None:
    value = statement.value if type(statement) is cst.Expr else None
    return value.expression if type(value) is cst.Await else value


def _call_reason(call: Node | None, patterns: Sequence[str]) -> str | None:
    """Why a call whose result is dropped is arid."""
    if type(call) is not cst.Call:
        return None
    callee = dotted(call.func)
    receiver, _, method = callee.rpartition(".")
    words = names.parts(method)
    if names.matches(callee, patterns):
        return "a call that the configuration names as arid"
    if method in (*_LEVELS, "basicConfig", "setLevel") and names.has_part(receiver, _LOGGERS):
        return "a logging call"
    if words[:1] in (("log",), ("debug",)) and words[1:2] not in (("in",), ("out",), ("on",), ("off",)):
        return "a logging call"
    is_prometheus = method in ("inc", "observe") and (receiver.endswith(".labels") or receiver.isupper())
    if is_prometheus or (method in _METER_METHODS and names.has_part(receiver, _METERS)):
        return "a metrics or tracing call"
    return "a sleep" if method == "sleep" else None


def _guard_reason(test: Node) -> str | None:
    if last_name(test) == "TYPE_CHECKING":
        return "code for the type checker"
    if type(test) is not cst.Comparison:
        return None
    subject = dotted(test.left)
    if subject == "__name__" and type(test.comparisons[0].operator) is cst.Equal:
        return "a `__main__` guard"
    return "a version guard" if subject.removesuffix(".major").removesuffix(".minor") in _VERSIONS else None


def _untestable_reason(source: Source, node: Node) -> str | None:
    parent = source.parent(node)
    if defines_a_type(node) or (type(node) is cst.Assert and _narrows_a_type(node.test)):
        return "code for the type checker"
    if type(node) is cst.If and not node.orelse:
        parent, node = node, node.body
    if (
        isinstance(parent, cst.If | cst.IfExp)
        and node is parent.body
        and _is_for_another_platform(source.code(parent.test))
    ):
        return "code for another platform"
    comment = node.header.comment if type(node) is cst.IndentedBlock else None
    if type(node) is cst.SimpleStatementLine:
        comment = node.trailing_whitespace.comment
    return "code that is excluded from coverage" if comment and _NO_COVER.search(comment.value) else None


def _narrows_a_type(test: Node) -> bool:
    if type(test) is cst.Comparison:
        return type(test.comparisons[0].operator) is cst.IsNot and dotted(test.comparisons[0].comparator) == "None"
    return type(test) is cst.Call and dotted(test) == "isinstance"


def _is_for_another_platform(condition: str) -> bool:
    asked = _PLATFORM_TEST.fullmatch(condition)
    if asked is None:
        return False
    platform = (asked["name"] or asked["flag"]).lower()
    return not any(name.startswith(platform) for name in _THIS_PLATFORM)


def is_text(node: Node) -> bool:
    """Whether the node is a string, which may be formatted, joined or translated."""
    if type(node) is cst.BinaryOperation:
        return is_text(node.left) or (type(node.operator) is cst.Add and is_text(node.right))
    if type(node) is cst.Call:
        if type(node.func) is cst.Attribute and node.func.attr.value == "format":
            return is_text(node.func.value)
        return dotted(node.func) in _TRANSLATIONS
    return type(node) in STRINGS


def is_raised(source: Source, call: Node) -> bool:
    """Whether the node is a call that makes an exception or a warning."""
    name = last_name(call)
    if type(call) is not cst.Call:
        return False
    return type(source.parent(call)) is cst.Raise or name == "warn" or name.endswith(("Error", "Exception", "Warning"))


def is_message(source: Source, node: Node) -> bool:
    """Whether the node is text for people to read: that of an exception, a warning, an assertion or help."""
    if type(node) is cst.Arg and not node.keyword:
        node = node.value
    if not is_text(node):
        return False
    parent = source.parent(node)
    if type(parent) is cst.Arg and (call := source.parent(parent)):
        if dotted(parent.keyword) == "help" or dotted(call) in _TRANSLATIONS:
            return True
        is_first = parent is children(call)[1] and not parent.keyword
        is_prose = is_first or dotted(parent.keyword) in _MESSAGE_KEYWORDS or " " in source.code(node)
        return is_prose and is_raised(source, call)
    if type(parent) is cst.Assert:
        return node is parent.msg
    return isinstance(parent, cst.Assign | cst.AnnAssign | cst.AugAssign) and _is_only_raised(source, parent)


def repeats_zip_default(call: Node | None, argument: Node) -> bool:
    """Whether this is `strict=False` in a `zip`, which linters ask for and which changes nothing."""
    if type(call) is not cst.Call or type(argument) is not cst.Arg:
        return False
    return (dotted(call.func), dotted(argument.keyword), dotted(argument.value)) == ("zip", "strict", "False")


def _is_only_raised(source: Source, assignment: cst.Assign | cst.AnnAssign | cst.AugAssign) -> bool:
    """Whether the function does nothing with the assigned variable but raise or log it."""
    name = dotted(assignment.target) if type(assignment) is cst.AugAssign else defined_name(assignment)
    function = scope_of(source, assignment)
    if not name or type(function) is not cst.FunctionDef:
        return False
    uses = [node for node in walk(function.body) if type(node) is cst.Name and node.value == name]
    reads = [use for use in uses if type(source.parent(use)) not in (cst.AssignTarget, cst.AnnAssign, cst.AugAssign)]
    return bool(reads) and all(
        any(is_raised(source, outer) or is_logging(outer) for outer in source.ancestors(use)) for use in reads
    )
