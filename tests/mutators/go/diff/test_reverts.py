from itertools import combinations

from mutators.go import analyse
from tests.go_support import needs_go
from tests.mutators.go.changes import change, closure, compiler_errors, edited, file

CHANGES = {
    "imports and helpers": (
        {
            "p.go": file("""
                import "strconv"
                func F(n int) string { return strconv.Itoa(n) }
                func G(n int) string { return pad(n) }"""),
            "pad.go": file("""
                import "fmt"
                const (
                    narrow = iota + 1
                    wide
                )
                type padder struct{}
                func (padder) String() string { return "" }
                func pad(n int) string { var s fmt.Stringer = padder{}; return fmt.Sprint(s, n, wide) }"""),
        },
        {
            "p.go": file("""
                import (
                    "strings"
                )
                func F(n int) string { return strings.Repeat("a", n) }
                func G(n int) string { return strings.Repeat("b", n) }"""),
            "pad.go": None,
        },
    ),
    "a helper of another package": (
        {
            "p.go": file('import "example.com/p/old"\nvar V = old.Make()'),
            "old/o.go": "package old\nfunc Make() int { return 1 }",
        },
        {"p.go": file("var V = 2"), "old/o.go": None},
    ),
    "variables left unused": (
        """
        func F(m map[int]int, v any) (n int) {
            for k := range m { n += 1 + k }
            if n > 0 { n = 1 }
            switch v.(type) { case int: n = 2 }
            return n
        }""",
        """
        func F(m map[int]int, v any) (n int) {
            for k, w := range m { n += w + k }
            if x := m[0]; n > 0 { n = x; n -= x }
            switch t := v.(type) { case int: n = t; n -= t }
            y := m[1]
            n = y
            n *= y
            return n
        }""",
    ),
    "a deleted field": (
        "type T struct{ a int; b string }\nfunc F(t T) int { return len(t.b) }",
        "type T struct{ a int }\nfunc F(t T) int { return t.a }",
    ),
    "a type that became generic and lost fields": (
        "type X struct{ A int; B, C int }",
        "type X[T any] struct{ A T }",
    ),
    "one of two fields that shared a line": (
        "type T struct{ a, b int }\nfunc F(t T) int { return t.b }",
        "type T struct{ a int }\nfunc F(t T) int { return t.a }",
    ),
    "results": (
        "func f() int { return 1 }\nfunc G() int {\nn := f()\nreturn n\n}",
        "func f() (int, error) { return 1, nil }\n"
        "func G() int {\nn, err := f()\nif err != nil { return 0 }\nreturn n\n}",
    ),
    "an earlier declaration": (
        "func g() error { return nil }\nfunc F() error {\nerr := g()\nreturn err\n}",
        "func g() error { return nil }\n"
        "func F() error {\nerr := error(nil)\nif err != nil { return nil }\nerr = g()\nreturn err\n}",
    ),
    "a dropped else": (
        "func F(a bool) int {\nif a {\nreturn 1\n} else {\nreturn 2\n}\n}",
        "func F(a bool) int {\nif a {\nreturn 1\n}\nreturn 3\n}",
    ),
    "a moved label": (
        "func F(a int) int {\nswitch a {\ncase 1, 2:\nreturn 1\ncase 3:\nreturn 2\n}\nreturn 0\n}",
        "func F(a int) int {\nswitch a {\ncase 1:\nreturn 1\ncase 2, 3:\nreturn 2\n}\nreturn 0\n}",
    ),
    "a variable of a new type": (
        'func F() string {\ns := ""\ns += "a"\nreturn s\n}',
        'import "strings"\nfunc F() string {\nvar s strings.Builder\ns.WriteString("a")\nreturn s.String()\n}',
    ),
    "a constant among counted ones": (
        "const (\nA = iota\nB\n)\nvar V = map[int]int{A: 1, B: 2}",
        "const (\nA = iota\nNew\nB\n)\nvar V = map[int]int{A: 1, B: 2, New: 3}",
    ),
}


@needs_go
def test_every_closed_subset_of_sites_compiles(tmp_path):
    versions = []
    for name, sides in CHANGES.items():
        sources = change(*sides)
        analysis = analyse(sources)
        assert analysis.sites, name
        chosen = (subset for size in (1, 2, len(analysis.sites)) for subset in combinations(analysis.sites, size))
        for group in dict.fromkeys(tuple(closure(analysis, subset)) for subset in chosen):
            versions.append(edited(sources.head, analysis.revert(group)))
    assert compiler_errors(tmp_path, versions) == ""


def reverted(base, head):
    sources = change(base, head)
    analysis = analyse(sources)
    return edited(sources.head, analysis.revert(analysis.sites))["p.go"]


def test_reverting_everything_gives_the_old_text_where_the_layout_allows():
    base = 'import (\n\t"fmt"\n\t"os"\n)\n\nfunc F() {\n\tos.Exit(1)\n\tfmt.Println()\n}\n'
    head = 'import (\n\t"fmt"\n\t"io"\n)\n\nfunc F() {\n\tfmt.Println()\n\tdefer panic(io.EOF) // why\n}\n'
    assert reverted(base, head) == file(base).encode()


def test_restored_code_takes_the_line_ends_of_its_file():
    base, head = file("func F() {\n\tg()\n\th()\n}\n"), file("func F() {\n\tg()\n}\n")
    assert (
        reverted({"p.go": base}, {"p.go": head.replace("\n", "\r\n").encode()}) == base.replace("\n", "\r\n").encode()
    )
