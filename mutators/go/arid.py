"""Arid code, which is not worth a test: logging, metrics, tracing, capacity hints and the wording of messages."""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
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
    operator,
    shape,
    statement_of,
    unwrap,
)
from mutators.go.syntax.platforms import is_platform_guard
from mutators.go.syntax.source import Source, ancestors, find, parts, statements

_LOGGERS = {"log", "logger", "logging", "slog", "klog", "glog", "logr", "logrus", "zap", "zerolog", "zlog"}
_LEVELS = re.compile(r"(Print|Trace|Debug|Info|Notice|Warn|Warning|Error|Log|Msg|Send)(f|ln|w|S|Context|Attrs|Depth)?")
_LOGGING_ALONE = re.compile(r"(Debug|Info|Warn|Warning|Trace)(f|ln|w|S|Context)|[lL]ogf|debugf|warnf|tracef")
_LOGGER_SETUP = re.compile(r"With(Values|Name|Fields?|Error|Group)?|FromContext|V|Named")
_METERS = {"metric", "metrics", "prometheus", "statsd", "histogram", "gauge", "telemetry"}
_MEASURES = re.compile(r"(Inc|Incr|Dec|Add|Sub|Set|Observe|Record|Timing|Count|Gauge)([A-Z]\w*)?")
_SPAN_CALLS = {"End", "Finish", "AddEvent", "SetAttributes", "SetStatus", "SetTag", "RecordError"}
_MESSAGES = re.compile(
    r"(fmt|errors|xerrors|status)\.(Errorf?|New|Newf|Wrapf?|WithMessagef?)|panic|log\.(Fatal|Panic)(f|ln)?"
)
_REPORTS = re.compile(r"http\.Error|\w*err(or)?s?\.(New|Make)\w+")  # other makers of errors, with text among their data
# Calls that only compute a value.
_HARMLESS = {
    "Now",
    "Sprintf",
    "Join",
    "Milliseconds",
    "float64",
    "len",
    "cap",
    "Enabled",
    "V",
    "Error",
    "String",
    "Since",
    "Seconds",
    "Is",
}
_TEXTS = {"usage", "help", "short", "long", "description", "desc", "message", "msg", "hint", "warning", "deprecated"}
_SAYS = re.compile(r"(.*\.)?(Print(Err)?(f|ln)?|\w*([eE]rror|[fF]ail|[fF]atal|[wW]arn|[uU]sage|Deprecated)f?)")
_FLAG_SETS = {"flag", "flags", "pflag", "fs", "flagset"}
_PROSE = re.compile(r"[^\W\d_]{2}\W{0,2} \S+ \S*[^\W\d_]{2}")  # three words
_QUERY = re.compile(r"(?i)\b(select|insert into|update \S+ set|delete from|create table)\b")


class Arid:
    """Tells which code in one declaration is arid. `patterns` are the configuration's `arid_calls`."""

    def __init__(self, declaration: Declaration, patterns: Sequence[str]) -> None:
        self.source = declaration.source
        self.scopes = declaration.scopes
        self.patterns = patterns
        self._own_reason = cache(self._find_own_reason)

    def why(self, node: Node) -> str | None:
        """Return why a node, or the code that it is part of, is arid, as a noun phrase. Return None if it is not."""
        for outer in (node, *ancestors(node)):
            if reason := self._own_reason(outer):
                return reason
            if self._is_capacity_hint(outer):
                return "a capacity hint"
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
        name = callee(self.source, node) if node.type == "call_expression" else ""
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

    def _find_own_reason(self, node: Node) -> str | None:
        """Return why this very node is arid, without regard to the code around it."""
        if node.type == "call_expression":
            return self._call_reason(node)
        if _is_wording(self.source, unwrap(parts(node)[-1]) if node.type == "keyed_element" else node):
            return "the wording of a message"
        if is_platform_guard(self.source, node):
            return "a platform guard"
        if node.type in ("expression_statement", "defer_statement", "go_statement"):
            call = unwrap(parts(node)[0])
            function = call.child_by_field_name("function")
            if function and function.type == "func_literal":
                return self._common_reason(statements(child(function, "body")))
            return self._own_reason(call)
        if node.type in ("short_var_declaration", "assignment_statement"):
            targets = map(self.source.text, parts(child(node, "left")))
            if all(target == "_" or names.has_part(target, _LOGGERS) for target in targets):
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
        called = (callee(self.source, call).rpartition(".")[2] for call in find(node, "call_expression"))
        return any(name not in _HARMLESS for name in called) or any(find(node, "<-"))

    def _variable_reason(self, declaration: Node) -> str | None:
        """A variable, such as a start time, is arid if only arid calls read it."""
        uses = [use for binding in self.scopes.bindings if binding.declaration == declaration for use in binding.uses]
        if not uses or self._has_effect(declaration) or not all(map(self._enclosing_call_reason, uses)):
            return None
        return f"a value that only feeds {self._enclosing_call_reason(uses[0])}"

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
        name = callee(self.source, call)
        owner, _, method = name.rpartition(".")
        if names.matches(name, self.patterns):
            return "a call that the configuration lists as arid"
        if _is_logging(name):
            return "a logging call"
        if _MEASURES.fullmatch(method) and (names.has_part(owner, _METERS) or "WithLabelValues" in owner):
            return "a metrics call"
        if method in _SPAN_CALLS and names.has_part(owner, {"span"}):
            return "a tracing call"
        if name.startswith("fmt.Fprint") and arguments(call) and self.source.text(arguments(call)[0]) == "os.Stderr":
            return "a logging call"
        if method == "Grow" and call.parent and call.parent.type == "expression_statement":
            return "a capacity hint"
        return "a sleep" if name == "time.Sleep" else None

    def _is_capacity_hint(self, node: Node) -> bool:
        call = node.parent.parent if node.parent and node.parent.type == "argument_list" else None
        return call is not None and node in self.capacity_hints(call)

    def capacity_hints(self, call: Node) -> list[Node]:
        """Return the arguments of a `make` call that only reserve room."""
        given = arguments(call)
        if call.type != "call_expression" or not given or callee(self.source, call) != "make":
            return []
        return given[1:] if given[0].type == "map_type" else given[2:]


def _is_logging(name: str) -> bool:
    if names.has_part(name, {"fatal", "panic"}):  # these end the program
        return False
    owner, _, method = name.rpartition(".")
    on_a_logger = any(_ends_in(piece, _LOGGERS) for piece in owner.split("."))
    is_logger_method = _LEVELS.fullmatch(method) or _LOGGER_SETUP.fullmatch(method)
    return bool(_LOGGING_ALONE.fullmatch(method) or (on_a_logger and is_logger_method))


def _ends_in(name: str, endings: Collection[str]) -> bool:
    pieces = names.parts(name)
    return bool(pieces) and pieces[-1] in endings


def _is_wording(source: Source, node: Node) -> bool:
    """Whether a node is a sentence for people, going by the name of the call, field or variable that takes it."""
    if node.type not in STRINGS or not _PROSE.search(source.text(node)):
        return False
    if re.search(r"%w|\{\{", source.text(node)):  # wrapping an error and filling a template are behaviour
        return False
    for outer in ancestors(node):
        if outer.type == "call_expression":
            name, given = callee(source, outer), arguments(outer)
            if name != "fmt.Sprintf":
                defines_a_flag = names.has_part(name.rpartition(".")[0], _FLAG_SETS) and len(given) > 2
                is_help_of_a_flag = defines_a_flag and given[-1].start_byte <= node.start_byte
                return bool(_SAYS.fullmatch(name)) or is_help_of_a_flag
        elif outer.type in ("keyed_element", "const_spec", "var_spec", "assignment_statement", "short_var_declaration"):
            return _ends_in(source.text(parts(outer)[0]), _TEXTS)
        elif outer.type not in ("argument_list", "expression_list", "literal_element") and operator(outer) != "+":
            break
    return False


def is_typo(old: str, new: str) -> bool:
    """Whether two sentences differ only in how words are spelt. A new ending or an inner capital is no typo."""
    before, after = (re.split(r"([^\W\d_]{4,})", sentence) for sentence in (old, new))
    if not _PROSE.search(new) or _QUERY.search(new) or before[::2] != after[::2]:
        return False
    return all(
        SequenceMatcher(None, one, other).ratio() >= 0.8
        and one not in other
        and other not in one
        and (one[1:] + other[1:]).islower()
        for one, other in zip(before[1::2], after[1::2], strict=True)
        if one != other
    )
