from mutators.go import analyse
from tests.go_support import needs_go
from tests.mutators.go.changes import change, compiler_errors, edited, go

COPIES = """
    import (
        "io"
        "maps"
        "net/http"
        "slices"
        "strings"
        "text/template"
    )

    type Spec struct{ Tags []string }

    func (s *Spec) DeepCopy() *Spec { return &Spec{Tags: append([]string(nil), s.Tags...)} }

    type Object struct{ Spec Spec }

    func quote(s string) string { return "'" + s }

    func wrap(r io.Reader) io.Reader { return r }

    func size(s string) int { return len(s) }

    func F(m map[string]int, xs []int, s string, spec *Spec, o Object, r *http.Request, t *template.Template) {
        suffix := "x"
        a, b := maps.Clone(m), slices.Clone(xs)
        c := strings.TrimSuffix(s+"y", suffix)[1:]
        d := wrap(strings.NewReader(quote(s)))
        d = r.Body
        e, _ := t.Clone()
        if f := s; strings.ToLower(f) == "" {
            return
        }
        print(a, b, c, d, e, size(s), append([]byte(nil), s...), strings.ToUpper("x"))
        print(spec.DeepCopy().Tags, o.Spec.DeepCopy() != spec, r.Header.Clone())
        quote(s)
    }
"""


def calls(sources):
    return [mutant for mutant in analyse(sources).mutants if mutant.form == "call"]


def test_a_call_that_passes_its_argument_on_is_replaced_by_it():
    assert [(mutant.head_text, mutant.new_text) for mutant in calls(change("", COPIES))] == [
        ("append([]string(nil), s.Tags...)", "s.Tags"),
        ("maps.Clone(m)", "m"),
        ("slices.Clone(xs)", "xs"),
        ('strings.TrimSuffix(s+"y", suffix)', 's+"y"'),
        ("wrap(strings.NewReader(quote(s)))", "strings.NewReader(quote(s))"),
        ("quote(s)", "s"),
        ("spec.DeepCopy()", "spec"),
        ("o.Spec.DeepCopy()", "o.Spec"),
        ("r.Header.Clone()", "r.Header"),
    ]


def test_a_call_that_was_only_put_around_old_code_is_left_to_its_revert():
    text = 'import "maps"\nfunc F(m map[int]int) { g(%s) }'
    assert calls(change(text % "m", text % "maps.Clone(m)")) == []
    assert calls(change(text % "nil", text % "maps.Clone(m)"))


@needs_go
def test_every_dropped_call_compiles(tmp_path):
    sources = change("", COPIES)
    assert compiler_errors(tmp_path, [edited(sources.head, mutant.edits) for mutant in calls(sources)]) == ""


@needs_go
def test_a_copy_is_dropped_whether_its_receiver_is_a_pointer_or_not(tmp_path):
    program = """package main
        import "example.com/p/api"
        func main() {
            pointer, value := api.New(), *api.New()
            print(pointer.DeepCopy() == pointer, value.DeepCopy() == &value)
        }"""
    api = "package api\ntype T struct{ N int }\nfunc New() *T { return &T{} }\nfunc (*T) DeepCopy() *T { return New() }"
    sources = change({"api/api.go": api}, {"main.go": program})
    edits = tuple(edit for mutant in calls(sources) for edit in mutant.edits)
    assert go(tmp_path, edited(sources.head, edits), "go", "run", ".").stdout == "truetrue"
