"""Edits that make a repaired test write down a value before the call and at the check."""

from hashlib import sha256

from tree_sitter import Node

from mutators.go.syntax.imports import after_package_clause
from mutators.go.syntax.nodes import callee, child, enclosing, operator
from mutators.go.syntax.source import walk
from mutators.go.tests.repairs.aliasing import ExposedValue
from mutators.go.tests.repairs.comparisons import Comparison
from mutators.go.tests.repairs.flow import Flow
from mutators.go.tests.values import without_address
from mutators.model import VALUES_FILE, Edit

_IMPORTS = "".join(f'; import reviewbot{name} "{name.lower()}"' for name in ("Fmt", "OS", "Reflect", "Sort", "Strings"))
# fmt prints a pointer inside a struct as its address, which differs on every run and hides what changed.
_FUNCTIONS = """
func NAME(value interface{}) string { return NAMEValue(reviewbotReflect.ValueOf(value), 8) }

func NAMEValue(v reviewbotReflect.Value, depth int) string {
	if !v.IsValid() {
		return "nil"
	} else if depth == 0 {
		return "…"
	}
	var items []string
	switch v.Kind() {
	case reviewbotReflect.Ptr:
		if v.IsNil() {
			return "nil"
		}
		return "&" + NAMEValue(v.Elem(), depth-1)
	case reviewbotReflect.Interface:
		return NAMEValue(v.Elem(), depth-1)
	case reviewbotReflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			if !v.Field(i).IsZero() {
				items = append(items, v.Type().Field(i).Name+": "+NAMEValue(v.Field(i), depth-1))
			}
		}
	case reviewbotReflect.Slice, reviewbotReflect.Array:
		for i := 0; i < v.Len(); i++ {
			items = append(items, NAMEValue(v.Index(i), depth-1))
		}
	case reviewbotReflect.Map:
		for _, key := range v.MapKeys() {
			items = append(items, NAMEValue(key, depth-1)+": "+NAMEValue(v.MapIndex(key), depth-1))
		}
		reviewbotSort.Strings(items)
	case reviewbotReflect.Func, reviewbotReflect.Chan, reviewbotReflect.UnsafePointer:
		return v.Type().String()
	case reviewbotReflect.String:
		return reviewbotFmt.Sprintf("%q", v.String())
	default:
		return reviewbotFmt.Sprint(v)
	}
	return v.Type().String() + "{" + reviewbotStrings.Join(items, ", ") + "}"
}

func NAMEShared(a, b reviewbotReflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return false
	}
	switch a.Kind() {
	case reviewbotReflect.Interface:
		return NAMEShared(a.Elem(), b.Elem())
	case reviewbotReflect.Ptr, reviewbotReflect.Map:
		return !a.IsNil() && a.Pointer() == b.Pointer()
	case reviewbotReflect.Slice:
		return a.Len() > 0 && b.Len() > 0 && a.Pointer() == b.Pointer()
	case reviewbotReflect.Struct:
		for i := 0; i < a.NumField(); i++ {
			if NAMEShared(a.Field(i), b.Field(i)) {
				return true
			}
		}
	}
	return false
}

func NAMESame(pairs ...func() (interface{}, interface{})) (line string) {
	defer func() { recover() }() // the check itself may have stopped short of a nil pointer
	for _, pair := range pairs {
		if a, b := pair(); NAMEShared(reviewbotReflect.ValueOf(a), reviewbotReflect.ValueOf(b)) {
			return "same\\n"
		}
	}
	return ""
}

func NAMEWrite(before string, after interface{}, same string) {
	file, err := reviewbotOS.OpenFile(`FILE`, reviewbotOS.O_APPEND|reviewbotOS.O_CREATE|reviewbotOS.O_WRONLY, 0600)
	if err == nil {
		file.WriteString("before\\t" + before + "\\nafter\\t" + NAME(after) + "\\n" + same)
		file.Close()
	}
}
"""
_KEEP = """
func NAMEKeep[T interface{}](kept *interface{}, value T) T { *kept = value; return value }
"""


def showing(flow: Flow, value: ExposedValue, comparison: Comparison) -> list[Edit]:
    """Return the edits, with that of the imports first.

    The second value is read once the check has run, since the check may contain the call under test.
    """
    source, check = flow.source, comparison.assertion
    subject, taken_at = source.text(value.subject), value.passed_in.start_byte
    # A name of its own lets many repairs, each with its own values file, share one binary.
    place = f"{source.path}:{subject}:{taken_at}:{check.start_byte}"
    name = f"reviewbotShow{sha256(place.encode(errors='replace')).hexdigest()[:8]}"
    before = f"reviewbotBefore{taken_at}x{check.start_byte}"
    declared, functions, keeping = f"{before} := {name}({subject}); ", _FUNCTIONS, []
    sides = [side for side in comparison.sides if _can_be_read_again(side, check) and any(flow.subjects(side))]
    texts = [_with_owners(flow, side) for side in sides]
    calls = [side for side in comparison.sides if side.type == "call_expression" and side in flow.calls]
    if len(sides) == 1 and calls and flow.package.has_go(18):
        # A call must not be made twice, so its result is kept as it passes. That takes generics.
        texts.append([f"{before}Kept"])
        declared, functions = f"{declared}var {before}Kept interface{{}}; ", functions + _KEEP
        keep = f"{name}Keep(&{before}Kept, "
        keeping = [source.insert(calls[0].start_byte, keep), source.insert(calls[0].end_byte, ")")]
    pairs = _same_parts(*texts) if len(texts) == 2 and not _is_only_a_receiver(flow, value) else []
    readers = ", ".join(f"func() (interface{{}}, interface{{}}) {{ return {one}, {other} }}" for one, other in pairs)
    write = f"defer func() {{ {name}Write({before}, {subject}, {name}Same({readers})) }}()"
    is_statement = bool(check.parent and check.parent.type == "expression_statement")
    start, end = (f"func() {{ {write}; ", " }()") if is_statement else (f"(func() bool {{ {write}; return ", " }())")
    return [
        source.insert(after_package_clause(source), _IMPORTS),
        source.insert(taken_at, declared),
        source.insert(check.start_byte, start),
        *keeping,
        source.insert(check.end_byte, end),
        source.insert(len(source.data), functions.replace("NAME", name).replace("FILE", VALUES_FILE.decode())),
    ]


def _is_only_a_receiver(flow: Flow, value: ExposedValue) -> bool:
    """Whether the test only calls the subject's methods. Those are meant to change it, so the check is of identity."""
    subject = flow.source.text(value.subject)
    calls = flow.calls_given(value.subject, value.binding)
    return all(callee(flow.source, call).rpartition(".")[0] == subject for call in calls)


def _can_be_read_again(side: Node, check: Node) -> bool:
    """Whether a side of a comparison has no effect, and means the same just after the check."""
    has_effect = any(node.type == "call_expression" or operator(node) == "<-" for node in walk(side))
    return not has_effect and enclosing(side, "func_literal") == enclosing(check, "func_literal")


def _with_owners(flow: Flow, side: Node) -> list[str]:
    """Return a side, then what it is a part of: `got.Tags[0]`, `got.Tags` and `got`. A table's row is no such whole."""
    found = [without_address(side) if operator(side) == "*" else side]
    subjects = [subject for subject, _ in flow.subjects(side)]
    while found[-1] not in subjects and found[-1].type in ("selector_expression", "index_expression"):
        found.append(child(found[-1], "operand"))
    return [flow.source.text(node) for node in found]


def _same_parts(one: list[str], other: list[str]) -> list[tuple[str, str]]:
    """Pair two sides, and their owners if the sides are the same part of them, unlike `box.In` and `box.Out`."""
    pairs = zip(one, other, strict=False)
    return [(left, right) for left, right in pairs if one[0].removeprefix(left) == other[0].removeprefix(right)]
