"""Guards that end a varied test just before it would reach the network, start a program or write outside.

Go code can do those things only through another package. So whatever a file takes from one must be known to be
harmless, and each statement that names anything else gets a guard. That holds in branches that no test has entered yet.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from tree_sitter import Node

from mutators.go.instrument import GUEST, import_guest
from mutators.go.syntax.declarations import declarations
from mutators.go.syntax.imports import named_imports
from mutators.go.syntax.nodes import NAMES, arguments, child, enclosing, statement_of
from mutators.go.syntax.source import Source, find, parts
from mutators.model import Edit

_HARMLESS = re.compile(
    r"bufio|bytes|cmp|context|embed|errors|flag|fmt|io|io/fs|iter|log|log/slog|maps|math|math/(big|bits|cmplx)|reflect"
    r"|slices|sort|strconv|strings|structs|sync|sync/atomic|time|unique|unsafe|weak|runtime|path|path/filepath"
    r"|net/(url|netip|mail)|go/(ast|constant|doc|format|parser|printer|scanner|token)|mime|mime/quotedprintable"
    r"|(archive|compress|container|encoding|hash|html|image|index|regexp|testing|text|unicode)(/.*)?"
    r"|crypto(/(aes|cipher|des|hmac|md5|sha\d+|subtle))?|database/sql/driver"
    r"|github\.com/stretchr/testify/(assert|require|mock|suite)|github\.com/google/go-cmp/.*|gotest\.tools/(v3/)?assert.*"
    r"|github\.com/onsi/(ginkgo/v2|gomega(/(gstruct|types|format))?)"
)
_HARMLESS_NAMES = {
    "os": re.compile(
        r"Args|Std(in|out|err)|DevNull|Exit|(Get|Set|Unset|Clear)env|LookupEnv|Environ|Expand(Env)?|Getwd|Get(p|u|g)id"
        r"|Open|ReadFile|ReadDir|Readlink|L?[sS]tat|Pipe|DirFS|TempDir|Hostname|Executable|User\w+Dir|SameFile"
        r"|Is[A-Z]\w+|Err\w+|O_\w+|Mode\w+|Path\w+|File|FileInfo|FileMode|DirEntry|\w+Error|Signal|Interrupt"
    ),
    "io/ioutil": re.compile(r"Discard|NopCloser|Read(All|Dir|File)"),
    "net": re.compile(
        r"IP(v4\w*|v6\w*|Mask|Net|Addr)?|CIDRMask|Parse\w+|(Join|Split)HostPort|(Hardware|TCP|UDP)?Addr|\w*Error"
    ),
    "net/http": re.compile(
        r"Status\w+|Method\w+|Err\w+|Header|CanonicalHeaderKey|Cookie|SetCookie|SameSite\w*|NoBody|TimeFormat|ParseTime"
        r"|Request|NewRequest\w*|Response(Writer)?|Handler(Func)?|(New)?ServeMux|NotFound\w*|Redirect\w*|StripPrefix"
        r"|Flusher|Hijacker|Pusher|CloseNotifier|DetectContentType|MaxBytes\w+|FileSystem|File|Dir"
    ),
    "net/http/httptest": re.compile(r"NewRecorder|NewRequest\w*|ResponseRecorder"),
    "syscall": re.compile(r"E[A-Z0-9]+|SIG[A-Z0-9]+|Errno|Signal"),
}
# These write to their first argument, which the guest looks at as they run.
_WRITERS = {
    **dict.fromkeys(("Create", "OpenFile", "WriteFile", "Mkdir", "MkdirAll", "Remove", "RemoveAll"), "Inside"),
    **dict.fromkeys(("CreateTemp", "MkdirTemp", "TempFile", "TempDir"), "InsideFolder"),
}
_FUNCTIONS = ("function_declaration", "method_declaration")

# Whether all of a package beyond the standard library is harmless, or has guards of its own. It takes an import path.
IsHarmless = Callable[[str], bool]


def risks(source: Source, is_harmless: IsHarmless) -> Iterator[tuple[Node, str]]:
    """Yield the places that name something of another package that is not known to be harmless, with its path."""
    suspects = {}
    named = {imported: name for name, imported in named_imports(source).items()}
    for imported in source.imports:
        path = imported.path
        if imported.alias != "_" and not _HARMLESS.fullmatch(path) and not is_harmless(path):
            suspects[named.get(imported, imported.name)] = path
    uses = [
        (node, suspects[owner], source.text(parts(node)[-1]))
        for node in (find(source.root, "selector_expression", "qualified_type") if suspects else ())
        if (owner := source.text(parts(node)[0])) in suspects
    ]
    for node, path, name in uses:
        if not (path in _HARMLESS_NAMES and _HARMLESS_NAMES[path].fullmatch(name)):
            yield node, path
    # With a dot import, or one whose name is not the one guessed, any name may be that package's.
    is_hidden = not {path for _, path, _ in uses}.issuperset(suspects.values())
    for node in source.root.children:
        is_bodiless = node.type in _FUNCTIONS and not node.child_by_field_name("body")
        if is_bodiless or node.has_error or (is_hidden and node.type.endswith("_declaration")):
            yield node, ""


def guards(sources: Sequence[Source], is_harmless: IsHarmless, guest: str) -> list[Edit] | None:
    """Make the edits that fence in all the repository's files of one binary. Return None if none would do."""
    if any(source.root.has_error for source in sources):
        return None
    risky = {source: list(risks(source, is_harmless)) for source in sources}
    # A variable or a type at the top level hands its risk on to all that names it, as `var run = exec.Command` does.
    tainted = set[tuple[Source, str]]()
    while new := {(own, name) for own in sources for name in _names_at_risk(own, risky[own])} - tainted:
        tainted |= new
        for source in sources:
            if names := {name for owner, name in new if name.encode() in source.data and _sees(source, owner, name)}:
                risky[source] += [(node, "") for node in find(source.root, *NAMES) if source.text(node) in names]
    if any(_is_handed_over(node) for places in risky.values() for node, _ in places):
        return None
    edits = []
    for source, places in risky.items():
        own = list(dict.fromkeys(edit for node, path in places for edit in _guard(source, node, path)))
        if (own or GUEST.encode() in source.data) and not any(imported.alias == GUEST for imported in source.imports):
            own.append(import_guest(source, guest))
        edits += own
    return edits


def _names_at_risk(source: Source, places: Collection[tuple[Node, str]]) -> Iterator[str]:
    outside_code = [node for node, _ in places if not statement_of(node)]
    for declared in declarations(source) if outside_code else ():
        start, end = declared.node.byte_range
        has_own_guard = declared.is_function and declared.node.child_by_field_name("body")
        is_at_risk = any(node.start_byte < end and start < node.end_byte for node in outside_code)
        if is_at_risk and not has_own_guard and declared.keyword != "const":
            yield from (name for name in declared.names if name != "_")


def _sees(source: Source, owner: Source, name: str) -> bool:
    """Whether a file can use a name that another declares."""
    if owner.path.endswith("_test.go") and not source.path.endswith("_test.go"):
        return False
    return name[0].isupper() or posixpath.dirname(owner.path) == posixpath.dirname(source.path)


def _is_handed_over(node: Node) -> bool:
    """Whether a risk goes to a function where no guard can stand, as in `var _ = register(exec.Command)`."""
    given = None if statement_of(node) else enclosing(node, "argument_list")
    return bool(given and given.parent and child(given.parent, "function").type == "identifier")


def _guard(source: Source, node: Node, path: str) -> Iterator[Edit]:
    statement, call = statement_of(node), node.parent
    writer = _WRITERS.get(source.field(node, "field")) if path in ("os", "io/ioutil") else None
    is_called = call and call.type == "call_expression" and child(call, "function") == node
    if statement and writer and call and is_called and arguments(call):
        yield source.insert(arguments(call)[0].start_byte, f"{GUEST}.{writer}(")
        yield source.insert(arguments(call)[0].end_byte, ")")
    elif statement:
        while statement.type == "labeled_statement" and parts(statement)[-1].type != "for_statement":
            statement = parts(statement)[-1]
        yield source.insert(statement.start_byte, f"{GUEST}.Outside();")
    else:
        function = node if node.type in _FUNCTIONS else enclosing(node, *_FUNCTIONS)
        if body := function and function.child_by_field_name("body"):
            yield source.insert(body.start_byte + 1, f"{GUEST}.Outside();")
