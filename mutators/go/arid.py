"""Code that is not worth a test."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache

from tree_sitter import Node

from mutators import names
from mutators.go.syntax.declarations import Declaration
from mutators.go.syntax.nodes import (
    STRINGS,
    arguments,
    bare,
    callee,
    cases,
    child,
    holds,
    operator,
    shape,
    statement_of,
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
    def __init__(self, declaration: Declaration, patterns: Sequence[str]) -> None:
        self.source = declaration.source
        self.scopes = declaration.scopes
        self.patterns = patterns
        self._itself = cache(self._reason)

    def why(self, node: Node) -> str | None:
        """Why a node, or the code that it is part of, is arid."""
        for each in (node, *ancestors(node)):
            if reason := self._itself(each) or self._capacity(each):
                return reason
            if each.type == "func_literal" and each != node:
                return None
        return None

    def in_message(self, node: Node) -> bool:
        """Whether a node only feeds the text of an error."""
        for each in ancestors(node):
            if each.type == "func_literal":
                break
            if self.is_message(each):
                return not any(holds(cause, node) for cause in self.causes(each))
        return False

    def is_message(self, node: Node) -> bool:
        name = callee(self.source, node) if node.type == "call_expression" else ""
        return bool(_MESSAGES.fullmatch(name) or _REPORTS.fullmatch(name))

    def causes(self, message: Node) -> list[Node]:
        """The arguments of a message that a caller can get back: wrapped errors, status codes, a panic's value."""
        name, given = callee(self.source, message), arguments(message)
        if name == "panic" or not _MESSAGES.fullmatch(name):
            return [each for each in given if not any(" " in self.source.text(text) for text in find(each, *STRINGS))]
        if name.startswith("status.") or re.search("Wrap|WithMessage", name):
            return given[:1]
        if not name.endswith("Errorf") or not given:
            return []
        verbs = re.findall(r"%[^a-zA-Z%]*[a-zA-Z]", self.source.text(given[0]).replace("%%", ""))
        if not any(find(given[0], *STRINGS)) or any(re.search(r"[*\[]", verb) for verb in verbs):
            return given
        return [each for verb, each in zip(verbs, given[1:], strict=False) if verb.endswith("w")]

    def meaning(self, message: Node) -> tuple[object, ...]:
        """What is left of a message without its wording."""
        name = callee(self.source, message)
        is_plain = _MESSAGES.fullmatch(name) and name.startswith(("fmt.", "errors.", "xerrors."))
        kind = "error" if is_plain else name.removesuffix("f")
        return kind, shape(self.source, *self.causes(message))

    def _reason(self, node: Node) -> str | None:
        if node.type == "call_expression":
            return self._call(node)
        if is_wording(self.source, bare(parts(node)[-1]) if node.type == "keyed_element" else node):
            return "the wording of a message"
        if is_platform_guard(self.source, node):
            return "a platform guard"
        if node.type in ("expression_statement", "defer_statement", "go_statement"):
            call = bare(parts(node)[0])
            function = call.child_by_field_name("function")
            if function and function.type == "func_literal":
                return self._all(statements(child(function, "body")))
            return self._itself(call)
        if node.type in ("short_var_declaration", "assignment_statement"):
            targets = [self.source.text(each) for each in parts(child(node, "left"))]
            if all(each == "_" or names.has_part(each, _LOGGERS) for each in targets):
                return self._all(parts(child(node, "right")))
            return self._only_feeds(node)
        if node.type in ("if_statement", "for_statement", "expression_switch_statement"):
            return self._branches(node)
        if node.type == "method_declaration" and self.source.field(node, "name") in ("GoString", "LogValue"):
            return "a method that only serves debugging"
        return None

    def _branches(self, node: Node) -> str | None:
        bodies = [node.child_by_field_name(field) for field in ("consequence", "body", "alternative")]
        blocks = [each for each in (*bodies, *cases(node)) if each]
        inside = [each for block in blocks for each in ([block] if block.type == "if_statement" else statements(block))]
        if not self._all(inside):
            return None
        # `if err := save(); err != nil { log… }` does real work in its header.
        acts = any(self._acts(part) for part in parts(node) if part not in blocks)
        return None if acts else f"a branch with only {self._all(inside)}"

    def _acts(self, node: Node) -> bool:
        called = (callee(self.source, call).rpartition(".")[2] for call in find(node, "call_expression"))
        return any(name not in _HARMLESS for name in called) or any(find(node, "<-"))

    def _only_feeds(self, declaration: Node) -> str | None:
        """A variable, such as a start time, that only arid code reads."""
        uses = [use for each in self.scopes.bindings if each.declaration == declaration for use in each.uses]
        if not uses or self._acts(declaration) or not all(map(self._around, uses)):
            return None
        return f"a value that only feeds {self._around(uses[0])}"

    def _around(self, use: Node) -> str | None:
        calls = (each for each in ancestors(use) if each.type == "call_expression")
        return next(filter(None, (self._call(each) for each in calls if statement_of(each) == statement_of(use))), None)

    def _all(self, nodes: list[Node]) -> str | None:
        return self._itself(nodes[0]) if nodes and all(map(self._itself, nodes)) else None

    def _call(self, call: Node) -> str | None:
        name = callee(self.source, call)
        owner, _, last = name.rpartition(".")
        if names.matches(name, self.patterns):
            return "a call that the configuration lists as arid"
        logger = any(names.parts(each)[-1:] and names.parts(each)[-1] in _LOGGERS for each in owner.split("."))
        ends_the_program = names.has_part(name, {"fatal", "panic"})
        if not ends_the_program and (
            _LOGGING_ALONE.fullmatch(last) or (logger and (_LEVELS.fullmatch(last) or _LOGGER_SETUP.fullmatch(last)))
        ):
            return "a logging call"
        if _MEASURES.fullmatch(last) and (names.has_part(owner, _METERS) or "WithLabelValues" in owner):
            return "a metrics call"
        if last in _SPAN_CALLS and names.has_part(owner, {"span"}):
            return "a tracing call"
        if name.startswith("fmt.Fprint") and [self.source.text(each) for each in arguments(call)[:1]] == ["os.Stderr"]:
            return "a logging call"
        if last == "Grow" and call.parent and call.parent.type == "expression_statement":
            return "a capacity hint"
        return "a sleep" if name == "time.Sleep" else None

    def _capacity(self, node: Node) -> str | None:
        call = node.parent.parent if node.parent and node.parent.type == "argument_list" else None
        return "a capacity hint" if call and node in self.capacity_hints(call) else None

    def capacity_hints(self, call: Node) -> list[Node]:
        given = arguments(call)
        if call.type != "call_expression" or not given or callee(self.source, call) != "make":
            return []
        return given[1:] if given[0].type == "map_type" else given[2:]


def is_wording(source: Source, node: Node) -> bool:
    """Whether it is a sentence that goes to a reader, by the name of what takes it. `%w` and templates act."""
    if node.type not in STRINGS or not _PROSE.search(source.text(node)) or re.search(r"%w|\{\{", source.text(node)):
        return False
    for each in ancestors(node):
        if each.type == "call_expression":
            name = callee(source, each)
            describes_a_flag = names.has_part(name.rpartition(".")[0], _FLAG_SETS) and len(arguments(each)) > 2
            if name != "fmt.Sprintf":
                is_last = arguments(each)[-1:] and arguments(each)[-1].start_byte <= node.start_byte
                return bool(_SAYS.fullmatch(name) or (describes_a_flag and is_last))
        elif each.type in ("keyed_element", "const_spec", "var_spec", "assignment_statement", "short_var_declaration"):
            return any(last in _TEXTS for last in names.parts(source.text(parts(each)[0]))[-1:])
        elif each.type not in ("argument_list", "expression_list", "literal_element") and operator(each) != "+":
            break
    return False


def is_typo(old: str, new: str) -> bool:
    """Whether two sentences differ only in how words are spelt. A new ending or an inner capital is meant."""
    before, after = (re.split(r"([^\W\d_]{4,})", each) for each in (old, new))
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
