"""Calls that only log, measure, trace or sleep."""

from functools import lru_cache

import libcst as cst

from mutators import names
from mutators.python.arid.origins import public_names
from mutators.python.syntax.files import FileVersion
from mutators.python.syntax.nodes import STRINGS, Node, last_name

LOGGING = "a logging call"
_LOGGERS = ("log", "logger", "logging", "structlog", "loguru")
_LEVELS = ("debug", "info", "warning", "exception", "critical")
# Other things have these methods too, as `parser.error` and `warnings.warn` show.
_ALSO_OF_LOGGERS = ("warn", "error", "fatal", "log", "trace", "success", "basicConfig", "setLevel")
_METERS = ("metrics", "metric", "statsd", "tracer", "tracing", "telemetry", "opentelemetry", "prometheus", "span")
_METER_METHODS = (
    *("inc", "incr", "increment", "dec", "decr", "decrement", "observe", "timing", "gauge", "histogram", "count"),
    *("record", "emit", "set_attribute", "set_attributes", "set_tag", "add_event", "record_exception", "set_status"),
)


def discarded_call(statement: Node) -> cst.Call | None:
    value = statement.value if type(statement) is cst.Expr else None
    value = value.expression if type(value) is cst.Await else value
    return value if type(value) is cst.Call else None


@lru_cache(maxsize=1 << 12)
def why_arid_call(file: FileVersion, statement: Node) -> str | None:
    """Return why a statement is arid, if it is a call whose result is dropped."""
    call = discarded_call(statement)
    if call is None:
        return None
    if type(call.func) is not cst.Attribute:
        return "a sleep" if "sleep" in public_names(file, call.func, statement) else None
    method, receiver = call.func.attr.value, call.func.value
    if method not in (*_LEVELS, *_ALSO_OF_LOGGERS, *_METER_METHODS):
        return "a sleep" if method == "sleep" else None
    origin = ".".join(public_names(file, receiver, statement))
    if method in _METER_METHODS:
        has_labels = type(receiver) is cst.Call and last_name(receiver) == "labels"
        return "a metrics or tracing call" if has_labels or names.has_part(origin, _METERS) else None
    # Django's `messages.info(request, text)` is no logging.
    is_used_as_a_logger = method in _LEVELS and bool(call.args) and (not origin or type(call.args[0].value) in STRINGS)
    return LOGGING if is_used_as_a_logger or names.has_part(origin, _LOGGERS) else None


def opens_a_span(file: FileVersion, item: cst.WithItem) -> bool:
    function = item.item.func if type(item.item) is cst.Call else None
    if type(function) is cst.Attribute:
        return not function.attr.value.startswith("_") and names.has_part(function.attr.value, ["span"])
    return function is not None and names.has_part(".".join(public_names(file, function, item)), ["span"])
