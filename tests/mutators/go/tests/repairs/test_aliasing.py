import re
from dataclasses import replace

import pytest

from mutators.go import read_tests
from mutators.model import VALUES_FILE
from tests.go_support import needs_go
from tests.mutators.go.changes import change, edited, go, new_tests

CODE = """package p

type Options struct {
	Name string
	Tags []string
	Next *Options
}

type Deep struct{ Name string }

func (d *Deep) DeepCopy() *Deep { return &Deep{d.Name} }

func Wipe(o *Options) *Options {
	if o != nil {
		o.Name = ""
	}
	return o
}

func WipeTag(o Options) Options     { o.Tags[0] = ""; return o }
func WipeNext(o *Options) *Options  { o.Next.Name = ""; return o }
func WipeDeep(d *Deep) *Deep        { d.Name = ""; return d }
func Zero(b []byte) []byte          { b[0] = 0; return b }
func Drop(m map[int]int) map[int]int { delete(m, 1); return m }
"""
# Each test passes only because the code writes to its expected value.
BODIES = {
    "Pointer": """want := &Options{Name: "a"}
	if got := Wipe(want); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}""",
    "Field": """want := &Options{Name: "a"}
	got := Wipe(want)
	if got.Name != want.Name {
		t.Fail()
	}""",
    "Value": """want := Options{Tags: []string{"a"}}
	equal(t, want, WipeTag(want))""",
    "Nested": """next := &Options{Name: "a"}
	want := &Options{Next: next}
	got := WipeNext(want)
	equal(t, want, got)""",
    "DeepCopy": """want := &Deep{Name: "a"}
	equal(t, want, WipeDeep(want))""",
    "Bytes": """input := []byte("a")
	if !bytes.Equal(Zero(input), input) {
		t.Fail()
	}""",
    "BuiltAfter": """in := &Options{Name: "a"}
	got := Wipe(in)
	want := Options{Name: in.Name}
	equal(t, want, *got)""",
    "OwnAlias": """in := map[int]int{1: 1}
	want := in
	Drop(in)
	equal(t, want, in)""",
    "Table": """shared := &Options{Name: "a"}
	rows := []struct{ in, want *Options }{{nil, nil}, {in: shared, want: shared}}
	for _, tc := range rows {
		tc := tc
		t.Run("", func(t *testing.T) {
			equal(t, tc.want, Wipe(tc.in))
		})
	}""",
    "Fixture": """equal(t, fixture, Wipe(fixture))""",
    "InHelper": """roundTrip(t, &Options{Name: "a"})""",
    "InCallback": """want := &Options{Name: "a"}
	backend := func(got *Options) {
		equal(t, want, got)
	}
	backend(Wipe(want))""",
    "Defaulted": """for _, tc := range []row{{in: map[int]int{1: 1}}} {
		want := tc.in
		equal(t, want, Drop(tc.in))
	}""",
    "Indexed": """rows := []row{{in: map[int]int{1: 1}}}
	for i := range rows {
		tc := rows[i]
		same := reflect.DeepEqual(Drop(tc.in), tc.in)
		if !same {
			t.Fail()
		}
	}""",
}
TESTS = """package p

import (
	"bytes"
	"reflect"
	"testing"
)

type row struct{ in map[int]int }

var fixture = &Options{Name: "a"}

func roundTrip(t *testing.T, want *Options) {
	equal(t, want, Wipe(want))
}

func equal(t *testing.T, want, got interface{}) {
	if !reflect.DeepEqual(want, got) {
		t.Fatal(got)
	}
}
""" + "".join(f"\nfunc Test{name}(t *testing.T) {{\n\t{body}\n}}\n" for name, body in BODIES.items())


def aliasing(version="1.22"):
    go_mod = f"module example.com/p\n\ngo {version}\n"
    sources = change({"go.mod": go_mod, "p.go": CODE}, {"p_test.go": TESTS})
    return sources, {test.id.partition("::Test")[2]: test.repairs for test in read_tests(sources)}


def best(repairs):
    """The copy that is deep enough for each test. Only a pointer within a struct takes the second."""
    return [own[name == "Nested"] for name, own in repairs.items()]


def failing(folder, files):
    output = go(folder, files, "go", "test", "-vet=off").stdout
    assert "build failed" not in output, output
    return set(re.findall(r"^--- FAIL: Test(\w+)", output, re.MULTILINE))


@needs_go
@pytest.mark.parametrize("version", ["1.22", "1.17"])
def test_a_repair_lets_the_test_see_the_write_and_is_gofmt_clean(tmp_path, version):
    sources, repairs = aliasing(version)
    files = edited(sources.head, [edit for repair in best(repairs) for edit in repair.edits])
    assert failing(tmp_path, files) == set(BODIES)
    assert go(tmp_path, {}, "gofmt", "-d", "p_test.go").stdout == ""
    assert (b".Clone(" in files["p_test.go"]) == (version == "1.22")


@needs_go
def test_the_tests_pass_without_their_repairs(tmp_path):
    assert failing(tmp_path, aliasing()[0].head.files) == set()


@needs_go
def test_values_are_shown_through_pointers_before_and_after_the_call(tmp_path):
    sources, repairs = aliasing()
    files = edited(sources.head, [edit for repair in best(repairs) for edit in repair.showing_values])
    files["p_test.go"] = files["p_test.go"].replace(VALUES_FILE, bytes(tmp_path / "values"))
    assert failing(tmp_path, files) == set(BODIES)
    values = (tmp_path / "values").read_text()
    assert 'before\t&p.Options{Next: &p.Options{Name: "a"}}\nafter\t&p.Options{Next: &p.Options{}}\n' in values
    assert "before\tmap[int]int{1: 1}\nafter\tmap[int]int{}\n" in values


@needs_go
def test_values_are_the_same_only_where_the_two_sides_share_memory(tmp_path):
    sources, repairs = aliasing()
    edits = [
        replace(edit, text=edit.text.replace(VALUES_FILE, bytes(tmp_path / name)))
        for name, repair in zip(repairs, best(repairs), strict=True)
        for edit in repair.showing_values
    ]
    failing(tmp_path, edited(sources.head, edits))
    assert {name for name in BODIES if not (tmp_path / name).read_text().endswith("\nsame\n")} == {"BuiltAfter"}


@needs_go
def test_an_object_that_its_own_method_changes_is_compared_for_identity(tmp_path):
    code = CODE + 'func (d *Deep) Rename() *Deep { d.Name = "b"; return d }\n'
    test = 'func TestChain(t *testing.T) {\n\twant := &Deep{Name: "a"}\n\tequal(t, want, want.Rename())\n}\n'
    sources = change({"go.mod": "module example.com/p\n\ngo 1.22\n", "p.go": code}, {"p_test.go": TESTS + test})
    [repair, *_] = read_tests(sources)[-1].repairs
    files = edited(sources.head, repair.showing_values)
    files["p_test.go"] = files["p_test.go"].replace(VALUES_FILE, bytes(tmp_path / "values"))

    assert failing(tmp_path, files) == {"Chain"}
    assert (tmp_path / "values").read_text() == 'before\t&p.Deep{Name: "a"}\nafter\t&p.Deep{Name: "b"}\n'


def test_the_plainest_copy_comes_first():
    _, repairs = aliasing()
    first = {
        name: next(edit.text for edit in own[0].edits if b":=" in edit.text).strip() for name, own in repairs.items()
    }
    assert first["Pointer"] == b"expected := *want"
    assert first["DeepCopy"] == b"expected := want.DeepCopy()"
    assert first["OwnAlias"] == b"expected := maps.Clone(want)"


def test_only_two_of_the_tests_own_names_are_an_own_alias():
    assert [name for name, own in aliasing()[1].items() if any(repair.own_alias for repair in own)] == ["OwnAlias"]


@pytest.mark.parametrize(
    "check",
    [
        "if !maps.Equal(mine, before) { t.Fail() }",
        "if !reflect.DeepEqual(before, mine) { t.Fail() }",
        'if diff := cmp.Diff(before, mine); diff != "" { t.Fail() }',
        'require.Equal(t, before, mine, "changed")',
        "if len(mine) != len(before) { t.Fail() }",
        'if mine["a"] != before["a"] { t.Fail() }',
        "for key, value := range before { assert.Equal(t, value, mine[key]) }",
    ],
)
@pytest.mark.parametrize("alias", ["before", "saved"])
def test_a_second_name_for_the_argument_gets_a_repair(check, alias):
    body = f'mine := map[string]int{{"a": 1}}\nbefore := mine\nif got := F(mine); got != 1 {{ t.Fail() }}\n{check}'
    [test] = new_tests(f"func TestF(t *testing.T) {{\n{body.replace('before', alias)}\n}}").values()
    assert f"maps.Clone({alias})".encode() in b"".join(edit.text for edit in test.repairs[0].edits)


def subjects(body):
    return {repair.subject for repair in new_tests(f"func TestF(t *testing.T) {{\n{body}\n}}")["TestF"].repairs}


@pytest.mark.parametrize(
    "check",
    [
        "assert.Equal(t, want, got)",
        'if diff := cmp.Diff(want, got); diff != "" { t.Fail() }',
        "if !slices.Equal(got, want) { t.Fail() }",
        "if got[0] != want[0] { t.Fail() }",
        "Expect(got).To(Equal(want))",
    ],
)
def test_every_way_of_comparing_by_value_gets_a_repair(check):
    assert subjects(f"want := []int{{1}}\ngot := F(want)\n{check}") == {"want"}


@pytest.mark.parametrize(
    "body",
    [
        "want := &T{}\nif got := F(want); got != want { t.Fail() }",
        "want := &T{}\nassert.Same(t, want, F(want))",
        "want := &T{}\nassert.NotEqual(t, want, F(want))",
        "x := &T{}\nF(x)\nassert.Equal(t, x, x)",
        "want := []int{1}\nassert.Equal(t, want, F([]int{1}))",
        "want := 1\nassert.Equal(t, want, F(want))",
        "counter := New()\ncounter.Reset()\nassert.Equal(t, 0, counter.N)",
        "x := &T{}\nF(x)\nassert.Equal(t, &T{N: 1}, x)",
    ],
)
def test_identity_results_and_unshared_values_get_none(body):
    assert subjects(body) == set()
