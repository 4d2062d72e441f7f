"""Code that only another system, processor or Go release runs. Its tests run there too, out of the review's sight."""

import platform
import posixpath
import re
from functools import lru_cache

from tree_sitter import Node

from mutators.go.syntax.declarations import declarations
from mutators.go.syntax.nodes import child, operator, unwrap
from mutators.go.syntax.source import Source, find, parts

_SYSTEMS = {
    *("aix", "android", "darwin", "dragonfly", "freebsd", "hurd", "illumos", "ios", "js", "linux", "netbsd"),
    *("openbsd", "plan9", "solaris", "wasip1", "windows", "zos"),
}
_PROCESSORS = {
    *("386", "amd64", "arm", "arm64", "loong64", "mips", "mips64", "mips64le", "mipsle", "ppc64", "ppc64le"),
    *("riscv64", "s390x", "wasm"),
}
_MACHINE = platform.machine().lower()
_HERE = {platform.system().lower(), {"x86_64": "amd64", "aarch64": "arm64"}.get(_MACHINE, _MACHINE)}
_ELSEWHERE = (_SYSTEMS | _PROCESSORS) - _HERE
_PLATFORM = ("runtime.GOOS", "runtime.GOARCH")


@lru_cache(maxsize=1)
def is_built_elsewhere(source: Source) -> bool:
    """Whether the file's name or its `//go:build` line keeps it out of this platform's build, whatever the tags."""
    _, *suffixes = posixpath.basename(source.path).removesuffix(".go").split("_")
    ends_in_processor = _PROCESSORS.intersection(suffixes[-1:])  # as in `file_linux_arm64.go`
    if _ELSEWHERE.intersection(suffixes[-2:] if ends_in_processor else suffixes[-1:]):
        return True
    if not (line := constraint(source)):
        return False
    # With its tags replaced by truth values, a constraint is a Go expression.
    condition = re.sub(r"[\w.]+", _value_of_tag, source.text(line).removeprefix("//go:build"))
    parsed = Source("", f"var _ = {condition}\n".encode())
    return any(value_here(parsed, parts(values)[0]) is False for values in find(parsed.root, "expression_list"))


def constraint(source: Source) -> Node | None:
    """Return the file's `//go:build` comment."""
    comments = (node for node in source.root.children if node.type == "comment")
    return next((node for node in comments if source.text(node).startswith("//go:build ")), None)


def is_platform_guard(source: Source, node: Node) -> bool:
    """Whether a node compares the platform with a name, or is a branch that this platform never takes."""
    if node.type == "if_statement":
        return not node.child_by_field_name("alternative") and value_here(source, child(node, "condition")) is False
    if node.type == "expression_case" and node.parent and source.field(node.parent, "value") in _PLATFORM:
        return all(source.text(value).strip('"') in _ELSEWHERE for value in parts(child(node, "value")))
    if node.type == "identifier":
        return bool(node.parent and operator(node.parent) in ("!", "&&", "||") and _named_question(source, node))
    return node.type == "binary_expression" and source.field(node, "left") in _PLATFORM


def _named_question(source: Source, name: Node) -> Node | None:
    """Return the value of a constant or variable of the file such as `onWindows = runtime.GOOS == "windows"`."""
    if name.type != "identifier" or b"runtime.GO" not in source.data:
        return None
    for declaration in declarations(source):
        values = parts(declaration.node.child_by_field_name("value"))
        if declaration.names == (source.text(name),) and values and source.field(values[0], "left") in _PLATFORM:
            return values[0]
    return None


def _value_of_tag(found: re.Match[str]) -> str:
    if found[0] in _ELSEWHERE:
        return "false"
    return "true" if found[0] in (*_HERE, "unix") or found[0].startswith("go1.") else "unknown"


def value_here(source: Source, condition: Node) -> bool | None:
    """Return a condition's value on this platform, or None where it depends on more than the platform."""
    condition = unwrap(condition)
    condition = _named_question(source, condition) or condition
    sign = operator(condition)
    if sign in ("==", "!=") and source.field(condition, "left") in _PLATFORM:
        name = source.field(condition, "right").strip('"')
        return (name in _HERE) == (sign == "==") if name in _HERE | _ELSEWHERE else None
    if sign not in ("!", "&&", "||"):
        return {"true": True, "false": False}.get(condition.type)
    values = [value_here(source, operand) for operand in parts(condition)]
    if sign == "!":
        return None if values[0] is None else not values[0]
    decisive = sign == "||"  # one true operand decides `||`, and one false operand `&&`
    if decisive in values:
        return decisive
    return None if None in values else not decisive
