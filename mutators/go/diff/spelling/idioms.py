"""Pairs of spellings that linters and `go fix` exchange. A capital letter is any code, and `REST` any arguments."""

import re
from collections.abc import Iterator
from functools import cache
from http import HTTPMethod, HTTPStatus

from mutators.go.diff.spelling import trees
from mutators.go.diff.spelling.forms import Former
from mutators.go.diff.spelling.trees import Tree, children, kind
from mutators.go.syntax.declarations import declarations
from mutators.go.syntax.nodes import child
from mutators.go.syntax.source import Source, statements

# The inner parts of the left side are in their normal form already. `strings` stands for `bytes` too.
_IDIOMS = """
    ioutil.ReadAll => io.ReadAll
    ioutil.NopCloser => io.NopCloser
    ioutil.Discard => io.Discard
    ioutil.ReadFile => os.ReadFile
    ioutil.WriteFile => os.WriteFile
    ioutil.ReadDir => os.ReadDir
    ioutil.TempDir => os.MkdirTemp
    ioutil.TempFile => os.CreateTemp
    os.SEEK_SET => io.SeekStart
    os.SEEK_CUR => io.SeekCurrent
    os.SEEK_END => io.SeekEnd
    reflect.Ptr => reflect.Pointer
    reflect.PtrTo => reflect.PointerTo
    reflect.TypeOf((*T)(nil)).Elem() => reflect.TypeFor[T]()
    reflect.TypeOf(T{}) => reflect.TypeFor[T]()
    var V strings.Builder => var V bytes.Buffer
    strings.Builder{} => bytes.Buffer{}
    sort.Strings => slices.Sort
    sort.Ints => slices.Sort
    sort.Slice(S, func(I, J int) bool { return S[I] < S[J] }) => slices.Sort(S)
    time.Now().Sub(T) => time.Since(T)
    T.Sub(time.Now()) => time.Until(T)
    for V := range strings.FieldsSeq(S) { BODY } => for _, V := range strings.Fields(S) { BODY }
    for V := range strings.SplitSeq(S, X) { BODY } => for _, V := range strings.Split(S, X) { BODY }
    strings.Replace(S, X, Y, -1) => strings.ReplaceAll(S, X, Y)
    strings.SplitN(S, X, -1) => strings.Split(S, X)
    strings.Compare(X, Y) == 0 => strings.Equal(X, Y)
    strings.Compare(X, Y) != 0 => !strings.Equal(X, Y)
    strings.ToLower(X) == strings.ToLower(Y) => strings.EqualFold(X, Y)
    strings.Index(S, X) >= 0 => strings.Contains(S, X)
    strings.Index(S, X) > -1 => strings.Contains(S, X)
    strings.Index(S, X) != -1 => strings.Contains(S, X)
    strings.Index(S, X) < 0 => !strings.Contains(S, X)
    strings.Index(S, X) == -1 => !strings.Contains(S, X)
    if strings.HasPrefix(S, X) { S = S[len(X):] } => S = strings.TrimPrefix(S, X)
    if strings.HasPrefix(S, X) { S = strings.TrimPrefix(S, X) } => S = strings.TrimPrefix(S, X)
    if strings.HasSuffix(S, X) { S = strings.TrimSuffix(S, X) } => S = strings.TrimSuffix(S, X)
    W.WriteString(S) => io.WriteString(W, S)
    W.Write([]byte(S)) => io.WriteString(W, S)
    io.WriteString(&W, S) => io.WriteString(W, S)
    fmt.Fprintf(W, REST) => io.WriteString(W, fmt.Sprintf(REST))
    fmt.Fprintln(W, REST) => io.WriteString(W, fmt.Sprintln(REST))
    fmt.Fprint(W, REST) => io.WriteString(W, fmt.Sprint(REST))
    fmt.Sprintf(S) => S
    fmt.Sprint(S) => S
    fmt.Errorf(S) => errors.New(S)
    fmt.Printf(REST) => fmt.Print(fmt.Sprintf(REST))
    fmt.Appendf(nil, REST) => []byte(fmt.Sprintf(REST))
    errors.New(fmt.Sprintf(REST)) => fmt.Errorf(REST)
    strconv.Itoa(N) => fmt.Sprintf("%d", N)
    strconv.FormatInt(N, 10) => fmt.Sprintf("%d", N)
    strconv.FormatUint(N, 10) => fmt.Sprintf("%d", N)
    X == true => X
    X != false => X
    X == false => !X
    X != true => !X
    len(S) > 0 => len(S) != 0
    len(S) >= 1 => len(S) != 0
    len(S) < 1 => len(S) == 0
    len(S) <= 0 => len(S) == 0
    S == "" => len(S) == 0
    S != "" => len(S) != 0
    S != nil && len(S) != 0 => len(S) != 0
    S == nil || len(S) == 0 => len(S) == 0
    S[X:len(S)] => S[X:]
    S[0:X] => S[:X]
    _ = X => X
    _, _ = X => X
    V, _ := M[K] => V := M[K]
    var V = X => V := X
    X = X + Y => X += Y
    X = X - Y => X -= Y
    X += 1 => X++
    X -= 1 => X--
    defer func() { X.Close() }() => defer X.Close()
    defer func() { os.Remove(X) }() => defer os.Remove(X)
    defer func() { os.RemoveAll(X) }() => defer os.RemoveAll(X)
    if C { return true } else { return false } => return C
    if C { return false } else { return true } => return !C
    if X < Y { return X } else { return Y } => return min(X, Y)
    if X > Y { return X } else { return Y } => return max(X, Y)
    if X > Y { X = Y } => X = min(X, Y)
    if X < Y { X = Y } => X = max(X, Y)
    for I := 0; I < N; I++ { BODY } => for I := range N { BODY }
    for I, _ := range S { BODY } => for I := range S { BODY }
    for _, V := range S { X = append(X, V) } => X = append(X, S...)
    for K, V := range S { M[K] = V } => copy(M, S)
    maps.Copy(M, S) => copy(M, S)
    (*P).F => P.F
    for K := range M { delete(M, K) } => clear(M)
    for _, V := range S { if V == X { return true } }; return false => return slices.Contains(S, X)
    for _, V := range S { if X == V { return true } }; return false => return slices.Contains(S, X)
"""
_HOLE = re.compile(r"[A-Z]|REST|BODY")
_STATUSES = {f"status{name.replace('_', '').lower()}": str(code.value) for name, code in HTTPStatus.__members__.items()}
_VERB = re.compile(r"(%.)")


def rewrite(tree: Tree) -> Tree:
    """The tree in its preferred spelling, given that its children are."""
    for pattern, replacement in _rules().get(kind(tree), ()):
        holes: dict[Tree, Tree] = {}
        if _fits(pattern, tree, holes):
            return _filled(replacement, holes)
    return _http_constant(tree) or _formatted(tree) or _without_unused_index(tree) or tree


@cache
def _rules() -> dict[Tree, list[tuple[Tree, Tree]]]:
    found: dict[Tree, list[tuple[Tree, Tree]]] = {}
    for line in _IDIOMS.strip().splitlines():
        for text in dict.fromkeys([line, line.replace("strings.", "bytes.")]):
            pattern, replacement = (_parsed(side) for side in text.split("=>"))
            if kind(pattern) == "block":
                replacement = ("block", replacement)
            found.setdefault(kind(pattern), []).append((pattern, replacement))
    return found


def _parsed(text: str) -> Tree:
    [function] = declarations(Source("", f"func f() {{ {text} }}\n".encode()))
    former = Former(function, {}, lambda tree: tree)
    former.locals = {binding: binding.name for binding in function.scopes.bindings}
    found = [former.block([statement]) for statement in statements(child(function.node, "body"))]
    return children(found[0])[0] if len(found) == 1 else ("block", *(children(statement)[0] for statement in found))


def _fits(pattern: Tree, tree: Tree, holes: dict[Tree, Tree]) -> bool:
    if not isinstance(pattern, tuple):
        return holes.setdefault(pattern, tree) == tree if _HOLE.fullmatch(str(pattern)) else pattern == tree
    if kind(pattern) != kind(tree):
        return False
    wanted, given = children(pattern), children(tree)
    if wanted[-1:] in (("REST",), ("BODY",)):
        given = (*given[: len(wanted) - 1], ("rest", *given[len(wanted) - 1 :]))
    return len(wanted) == len(given) and all(_fits(*both, holes) for both in zip(wanted, given, strict=True))


def _filled(template: Tree, holes: dict[Tree, Tree]) -> Tree:
    if not isinstance(template, tuple):
        return holes.get(template, template)
    filled = [_filled(subtree, holes) for subtree in children(template)]
    inside = [part for subtree in filled for part in (children(subtree) if kind(subtree) == "rest" else [subtree])]
    return trees.negated(inside[0]) if kind(template) == "!" else rewrite((kind(template), *inside))


def _http_constant(tree: Tree) -> Tree | None:
    if kind(tree) != "selector_expression" or children(tree)[0] != "http":
        return None
    name = str(children(tree)[1]).lower()
    if name in _STATUSES:
        return "int", _STATUSES[name]
    return next((("string", verb.value) for verb in HTTPMethod if name == f"method{verb.lower()}"), None)


def _formatted(tree: Tree) -> Tree | None:
    """A call with a literal format, as the sum of its pieces."""
    if kind(tree) != "call_expression" or kind(function := children(tree)[0]) != "selector_expression":
        return None
    text, *values = children(children(tree)[-1]) or [None]
    if children(function) not in (("fmt", "Sprintf"), ("fmt", "Errorf")) or kind(text) != "string":
        return None
    pieces = [piece for piece in _VERB.split(str(children(text)[0])) if piece]
    verbs = [piece for piece in pieces if _VERB.fullmatch(piece)]
    if not pieces or len(verbs) != len(values) or not set(verbs) <= {"%s", "%d", "%v"}:
        return None
    whole = trees.joined("+", list(_pieces(pieces, iter(values))))
    if children(function)[1] == "Errorf":
        return "call_expression", ("selector_expression", "errors", "New"), ("argument_list", whole)
    return whole


def _pieces(pieces: list[str], values: Iterator[Tree]) -> Iterator[Tree]:
    for piece in pieces:
        if not _VERB.fullmatch(piece):
            yield "string", piece
        else:
            yield next(values) if piece == "%s" else (piece, next(values))


def _without_unused_index(tree: Tree) -> Tree | None:
    if kind(tree) != "for" or kind(clause := children(tree)[0]) != "range_clause" or len(children(clause)) != 4:
        return None
    (index, sign, *rest), body = children(clause), children(tree)[1]
    is_unused = index == "_" or (sign == ":=" and kind(index) is None and not trees.occurrences(body, index))
    return ("for", ("range_clause", *rest), body) if is_unused else None
