"""Arid code, which is not worth a test: logging, metrics, tracing, sleeps and the wording of messages."""

import re
from collections.abc import Collection
from functools import cache

from tree_sitter import Node

from mutators import names
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    STRINGS,
    arguments,
    callee,
    cases,
    child,
    contains,
    declared_names,
    shape,
    statement_of,
    unwrap,
)
from mutators.go.syntax.origins import public_names
from mutators.go.syntax.platforms import is_platform_guard
from mutators.go.syntax.source import ancestors, find, parts, statements
from mutators.model import Sources

WORDING = "the wording of a message"
_LOGGERS = {"log", "logger", "logging", "slog", "klog", "glog", "logr", "logrus", "zap", "zerolog", "zlog"}
_ONLY_OF_LOGGERS = re.compile(r"(Debug|Info|Warn|Warning|Trace)(f|ln|w|S|Context)|Logf")
_ALSO_OF_LOGGERS = re.compile(
    r"(Print|Trace|Debug|Info|Notice|Warn|Warning|Error|Log|Msg|Send)(f|ln|w|S|Context|Attrs|Depth)?"
    r"|With(Values|Name|Fields?|Error|Group)?|FromContext|V|Named"
)
_METERS = {"metric", "metrics", "prometheus", "promauto", "statsd", "histogram", "gauge", "telemetry"}
_TRACERS = {"span", "trace", "tracer", "tracing", "otel", "opentracing"}
_MEASURES = re.compile(r"(Inc|Incr|Dec|Add|Sub|Set|Observe|Record|Timing|Count|Gauge)([A-Z]\w*)?")
_SPAN_CALLS = {"End", "Finish", "AddEvent", "SetAttributes", "SetStatus", "SetTag", "RecordError"}
_MESSAGES = re.compile(
    r"(fmt|errors|xerrors|status)\.(Errorf?|New|Newf|Wrapf?|WithMessagef?)|panic|log\.(Fatal|Panic)(f|ln)?"
)
_REPORTS = re.compile(r"http\.Error|\w*err(or)?s?\.(New|Make)\w+")  # other makers of errors, with text among their data
# Calls that only compute a value.
_HARMLESS = {
    *("Now", "Since", "Seconds", "Milliseconds", "Sprintf", "Join", "Error", "String", "Is", "Enabled"),
    *("float64", "len", "cap"),
}
_HELP = ("Short", "Long", "Usage", "Description", "Help")  # fields of a command or a flag


class Arid:
    """Tells which code in one declaration is arid."""

    def __init__(self, declaration: Declaration, sources: Sources) -> None:
        self.declaration = declaration
        self.source = declaration.source
        self.scopes = declaration.scopes
        self.sources = sources
        self._own_reason = cache(self._find_own_reason)

    def why(self, node: Node) -> str | None:
        """Return why a node, or the code that it is part of, is arid, as a noun phrase. Return None if it is not."""
        for outer in (node, *ancestors(node)):
            if reason := self._own_reason(outer):
                return reason
            if outer.type == "func_literal" and outer != node:
                return None
        return None

    def in_message(self, node: Node) -> bool:
        """Whether a node only feeds the text of an error."""
        for outer in ancestors(node):
            if outer.type == "func_literal":
                break
            if self.is_message(outer):
                return not any(contains(cause, node) for cause in self.causes(outer))
        return False

    def is_message(self, node: Node) -> bool:
        """Whether a node is a call that makes an error, or that ends the program with a text."""
        name = self._global_callee(node) if node.type == "call_expression" else ""
        return bool(_MESSAGES.fullmatch(name) or _REPORTS.fullmatch(name))

    def causes(self, message: Node) -> list[Node]:
        """Return the arguments of a message that a caller can get back: wrapped errors, codes, a panic's value."""
        name, given = callee(self.source, message), arguments(message)
        if name == "panic" or not _MESSAGES.fullmatch(name):
            return [
                argument
                for argument in given
                if not any(" " in self.source.text(text) for text in find(argument, *STRINGS))
            ]
        if name.startswith("status.") or re.search("Wrap|WithMessage", name):
            return given[:1]
        if not name.endswith("Errorf") or not given:
            return []
        verbs = re.findall(r"%[^a-zA-Z%]*[a-zA-Z]", self.source.text(given[0]).replace("%%", ""))
        if not any(find(given[0], *STRINGS)) or any(re.search(r"[*\[]", verb) for verb in verbs):
            return given
        return [argument for verb, argument in zip(verbs, given[1:], strict=False) if verb.endswith("w")]

    def meaning(self, message: Node) -> tuple[object, ...]:
        """Return what is left of a message without its wording, for comparing it with another."""
        name = callee(self.source, message)
        is_plain = _MESSAGES.fullmatch(name) and name.startswith(("fmt.", "errors.", "xerrors."))
        kind = "error" if is_plain else name.removesuffix("f")
        return kind, shape(self.source, *self.causes(message))

    def origin(self, expression: Node) -> set[str]:
        return public_names(self.declaration, expression, self.sources.head)

    def _find_own_reason(self, node: Node) -> str | None:
        """Return why this very node is arid, without regard to the code around it."""
        if node.type == "call_expression":
            return self._call_reason(node)
        if self._is_wording(node):
            return WORDING
        if is_platform_guard(self.source, node):
            return "a platform guard"
        if node.type in ("expression_statement", "defer_statement", "go_statement"):
            call = unwrap(parts(node)[0])
            function = call.child_by_field_name("function")
            if function and function.type == "func_literal":
                return self._common_reason(statements(child(function, "body")))
            return self._own_reason(call)
        if node.type in ("short_var_declaration", "assignment_statement"):
            if all(self.source.text(target) == "_" for target in parts(child(node, "left"))):
                return self._common_reason(parts(child(node, "right")))
            return self._variable_reason(node)
        if node.type in ("if_statement", "for_statement", "expression_switch_statement"):
            return self._branch_reason(node)
        if node.type == "method_declaration" and self.source.field(node, "name") in ("GoString", "LogValue"):
            return "a method that only serves debugging"
        return None

    def _branch_reason(self, node: Node) -> str | None:
        """An `if`, a loop or a switch is arid if all its bodies are and its header has no effect."""
        bodies = [node.child_by_field_name(field) for field in ("consequence", "body", "alternative")]
        blocks = [block for block in (*bodies, *cases(node)) if block]
        inside: list[Node] = []
        for block in blocks:
            inside += [block] if block.type == "if_statement" else statements(block)
        reason = self._common_reason(inside)
        # `if err := save(); err != nil { log… }` does real work in its header.
        if not reason or any(self._has_effect(part) for part in parts(node) if part not in blocks):
            return None
        return f"a branch with only {reason}"

    def _has_effect(self, node: Node) -> bool:
        calls = (call for call in find(node, "call_expression") if not self._own_reason(call))
        called = (callee(self.source, call).rpartition(".")[2] for call in calls)
        return any(name not in _HARMLESS for name in called) or any(find(node, "<-"))

    def _variable_reason(self, statement: Node) -> str | None:
        """A variable, such as a start time or a logger with more fields, is arid if only arid calls read it."""
        targets = [self._local_reads(target) for target in parts(child(statement, "left"))]
        if not all(targets) or self._has_effect(statement):
            return None
        reads = [read for own in targets for read in own if not contains(statement, read)]
        if not reads or not all(map(self._enclosing_call_reason, reads)):
            return None
        return f"a value that only feeds {self._enclosing_call_reason(reads[0])}"

    def _local_reads(self, name: Node) -> list[Node]:
        """Return the reads of a local variable. A named result has none that can be listed, as callers read it."""
        binding = self.scopes.binding(name)
        return binding.reads if binding and not binding.is_parameter else []

    def _is_wording(self, node: Node) -> bool:
        """Whether a node is help text, or a sentence in a variable or constant that is only raised or logged."""
        if node.type == "keyed_element":
            key, value = (unwrap(part) for part in (parts(node)[0], parts(node)[-1]))
            return self.source.text(key) in _HELP and self._is_sentence(value)
        owner = node.parent.parent if node.parent and node.parent.type == "expression_list" else None
        if not owner or not self._is_sentence(node):
            return False
        targets = declared_names(owner) or parts(owner.child_by_field_name("left"))
        if len(targets) != 1 or targets[0].type != "identifier":
            return False
        if self.scopes.binding(targets[0]):
            reads = self._local_reads(targets[0])
        else:
            name = self.source.text(targets[0])
            reads = [use for use in find(self.source.root, "identifier") if self.source.text(use) == name]
            reads = [use for use in reads if use != targets[0]]
        return bool(reads) and all(self.in_message(read) or self._enclosing_call_reason(read) for read in reads)

    def _is_sentence(self, node: Node) -> bool:
        # Wrapping an error and filling a template are behaviour.
        text = self.source.text(node) if node.type in STRINGS else ""
        return " " in text and "%w" not in text and "{{" not in text

    def _enclosing_call_reason(self, use: Node) -> str | None:
        for outer in ancestors(use):
            is_own_call = outer.type == "call_expression" and statement_of(outer) == statement_of(use)
            if is_own_call and (reason := self._call_reason(outer)):
                return reason
        return None

    def _common_reason(self, nodes: list[Node]) -> str | None:
        """Return the first node's reason if all the nodes are arid."""
        return self._own_reason(nodes[0]) if nodes and all(map(self._own_reason, nodes)) else None

    def _call_reason(self, call: Node) -> str | None:
        name, function = callee(self.source, call), child(call, "function")
        if names.matches(name, self.sources.arid_calls):
            return "a call that the configuration lists"
        if function.type != "selector_expression":
            return None
        method, receiver = self.source.field(function, "field"), child(function, "operand")
        if self._is_logging(call, method, receiver):
            return "a logging call"
        if _MEASURES.fullmatch(method) and (".WithLabelValues." in name or self._comes_from(receiver, _METERS)):
            return "a metrics call"
        if method in _SPAN_CALLS and self._comes_from(receiver, _TRACERS):
            return "a tracing call"
        return "a sleep" if self._global_callee(call) == "time.Sleep" else None

    def _is_logging(self, call: Node, method: str, receiver: Node) -> bool:
        given, name = arguments(call), callee(self.source, call)
        if self._global_callee(call).startswith("fmt.Fprint"):
            return bool(given) and self.source.text(given[0]) == "os.Stderr"
        if re.search(r"\.(Fatal|Panic)", name):  # these end the program
            return False
        is_dropped = call.parent is not None and call.parent.type == "expression_statement"
        if _ONLY_OF_LOGGERS.fullmatch(method) or (method in ("Debug", "Info", "Warn") and given and is_dropped):
            return True
        return bool(_ALSO_OF_LOGGERS.fullmatch(method)) and self._comes_from(receiver, _LOGGERS)

    def _comes_from(self, receiver: Node, kinds: Collection[str]) -> bool:
        """Whether a package, type, field or function that gives a value has one of these words at its end."""
        paths = self.origin(receiver)
        return any(word in kinds for path in paths for piece in path.split("/") for word in names.parts(piece)[-1:])

    def _global_callee(self, call: Node) -> str:
        """Return the dotted name of what is called, or "" if it starts with a local variable."""
        first = next(find(call, "identifier"), None)
        return "" if first and self.scopes.binding(first) else callee(self.source, call)
