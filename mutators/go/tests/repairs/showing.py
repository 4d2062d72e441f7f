"""Edits that make a repaired test write down a value before the call and at the check."""

from hashlib import sha256

from tree_sitter import Node

from mutators.go.syntax.imports import after_package_clause
from mutators.go.syntax.source import Source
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

func NAMEWrite(before string, after interface{}) {
	file, err := reviewbotOS.OpenFile(`FILE`, reviewbotOS.O_APPEND|reviewbotOS.O_CREATE|reviewbotOS.O_WRONLY, 0600)
	if err == nil {
		file.WriteString("before\\t" + before + "\\nafter\\t" + NAME(after) + "\\n")
		file.Close()
	}
}
"""


def showing(source: Source, subject: str, taken_at: int, check: Node) -> list[Edit]:
    """Return the edits, with that of the imports first. `check` is a condition or a call.

    The second value is read once the check has run, since the check may contain the call under test.
    """
    # A name of its own lets many repairs, each with its own values file, share one binary.
    place = f"{source.path}:{subject}:{taken_at}:{check.start_byte}"
    name = f"reviewbotShow{sha256(place.encode(errors='replace')).hexdigest()[:8]}"
    before = f"reviewbotBefore{taken_at}x{check.start_byte}"
    write = f"defer func() {{ {name}Write({before}, {subject}) }}()"
    is_statement = bool(check.parent and check.parent.type == "expression_statement")
    start, end = (f"func() {{ {write}; ", " }()") if is_statement else (f"(func() bool {{ {write}; return ", " }())")
    return [
        source.insert(after_package_clause(source), _IMPORTS),
        source.insert(taken_at, f"{before} := {name}({subject}); "),
        source.insert(check.start_byte, start),
        source.insert(check.end_byte, end),
        source.insert(len(source.data), _FUNCTIONS.replace("NAME", name).replace("FILE", VALUES_FILE.decode())),
    ]
