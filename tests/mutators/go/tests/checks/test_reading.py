import pytest

from mutators.go import read_tests
from tests.mutators.go.changes import change, file, new_tests


def read(body, top=""):
    return new_tests(f"{top}\nfunc TestF(t *testing.T) {{\n{body}\n}}")["TestF"]


GOMEGA = 'import . "github.com/onsi/gomega"'


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('if got != want { t.Logf("got %v", got) }', "only logs"),
        ('if !reflect.DeepEqual(got, want) { fmt.Println("differs") }', "only logs"),
        ('if diff := cmp.Diff(want, got); diff != "" { fmt.Errorf("%s", diff) }', "only logs"),
        ('if err == nil { t.Log("expected an error") }', "only logs"),
        ("if got != want {\n}", "empty body"),
        ("cmp.Diff(want, got)", "throws away"),
        ("_ = errors.Is(err, io.EOF)", "throws away"),
        ("Expect(got)", "no matcher"),
        ("g := NewWithT(t)\ng.Expect(got)", "no matcher"),
        ("if len(got) < 0 { t.Fail() }", "negative length"),
    ],
)
def test_a_check_that_cannot_fail_is_dead(body, why):
    [check] = read(body, GOMEGA).checks
    assert why in check.dead
    assert check.advice


@pytest.mark.parametrize(
    "body",
    [
        'if err != nil { t.Logf("cleaning up: %v", err) }',
        'if output != "" { t.Log(output) }',
        'if testing.Verbose() { t.Log("expected output follows") }',
        'if got != want { t.Log("known to differ on Windows") }',
        'for range 3 { if got != want { t.Log("not yet"); continue } }',
        "if got != want { failed = true }",
        "defer func() { recover() }()\n_ = a == b",
        "mock.Expect(1)",
        "cmp.Equal(x, y, cmp.Reporter(&r))",
        "errors.As(err, &target)",
    ],
)
def test_code_that_only_looks_like_a_dead_check_is_no_check(body):
    assert read(body, GOMEGA).checks == ()


@pytest.mark.parametrize(
    ("body", "line", "if_unreached"),
    [
        ("if got != want {\nt.Error(1)\nt.FailNow()\n}", 5, "never runs"),
        ('t.Run("a", func(st *testing.T) {\nif got != want { st.Fatal(1) }\n})', 6, "never runs"),
        ("if got != want { panic(1) }", 5, "never runs"),
        ("require.Equal(t, want, got)", 5, "never runs"),
        ("is := assert.New(t)\nis.Equal(want, got)", 6, "never runs"),
        ("Expect(got).To(Equal(want))", 5, "never runs"),
        ("switch got {\ncase 1:\ndefault:\nt.Fail()\n}", 5, "never runs"),
        ("if err != nil {\nif !wantErr { t.Fatal(err) }\n}", 6, None),
        ("if err != nil {\nrequire.ErrorIs(t, err, io.EOF)\n}", 6, None),
        ("for _, err := range errs {\nt.Error(err)\n}", 6, None),
        ("serve(func() {\nt.Fatal(1)\n})", 6, None),
    ],
)
def test_a_live_check_is_found_at_the_line_that_decides(body, line, if_unreached):
    [check] = read(body, GOMEGA).checks
    assert (check.dead, check.lines.first, check.if_unreached) == (None, line, if_unreached)


@pytest.mark.parametrize(
    ("body", "dead"),
    [
        ("assert.Panics(t, func() { _ = a == b })", False),
        ('t.Run("a", func(t *testing.T) { _ = a == b })', True),
        ("if got != want { t.Log(input) }\nassert.Equal(t, want, got)", False),
        ("if got != want { t.Log(input) }\nassert.NoError(t, err)", True),
        ("if got != want { t.Log(input) }\nrequire.Equal(t, want, got)", False),
        ("if got != want { t.Log(input) }\nrecord(want, got)", True),
        ("assert.NotNil(t, want, got)\nif got != want { t.Log(input) }", True),
    ],
)
def test_what_serves_a_testify_assertion_is_not_dead(body, dead):
    assert any(check.dead for check in read(body).checks) == dead


@pytest.mark.parametrize(("arm", "if_unreached"), [("assert.Error(t, err)", None), ("t.Log(err)", "never runs")])
def test_a_check_need_not_run_after_a_branch_that_checks_and_leaves(arm, if_unreached):
    checks = read(f"if wantErr {{\n{arm}\nreturn\n}}\nassert.Equal(t, want, got)").checks
    assert checks[-1].if_unreached == if_unreached


@pytest.mark.parametrize(
    ("body", "if_unreached"),
    [
        ("if wantErr { assert.Error(t, err); return }\nif got != want { t.Fatal(got) }", None),
        ("for range rows {\nif wantErr { assert.Error(t, err); continue }\nassert.Equal(t, want, got)\n}", None),
        ("if wantErr { assert.Error(t, err) }\nassert.Equal(t, want, got)", "never runs"),
        ("if got != want { t.Fatal(got); return }", "never runs"),
    ],
)
def test_only_an_earlier_branch_that_leaves_excuses_a_check(body, if_unreached):
    assert read(body).checks[-1].if_unreached == if_unreached


def test_a_check_must_run_before_a_branch_that_checks_and_leaves():
    first, _ = read("assert.Equal(t, want, got)\nif wantErr { assert.Error(t, err); return }").checks
    assert first.if_unreached == "never runs"


def test_a_helper_in_another_test_file_is_a_check_where_it_is_called():
    helper = "func same(tb testing.TB, a, b int) { if a != b { tb.Fatal(a) }; same(tb, b, a) }"
    test = new_tests("func TestF(t *testing.T) {\nsame(t, 1, 2)\n}", help_test=helper)["TestF"]
    assert ([(check.text, check.dead) for check in test.checks], test.hidden_checks) == (
        [("same(t, 1, 2)", None)],
        False,
    )


def test_a_helper_that_only_logs_lends_its_dead_check():
    [check] = read("same(t, 1, 2)", "func same(t *testing.T, a, b int) { if a != b { t.Log(a) } }").checks
    assert (check.text, bool(check.dead)) == ("if a != b", True)


@pytest.mark.parametrize(
    "body",
    [
        "golden.Compare(t, got)",
        "h := harness{t: t}",
        "fail := t.Fatalf",
        't.Run("a", tc.run)',
        "fixture.Verify()",
        "Fake(t)",
    ],
)
def test_whatever_may_fail_the_test_unseen_is_a_hidden_check(body):
    assert read(body).hidden_checks


def test_a_helper_that_takes_t_as_its_own_interface_is_a_hidden_check():
    assert read("same(t)", "func same(r reporter) { r.Complain() }").hidden_checks


def test_only_what_go_test_runs_or_was_meant_to_is_a_test():
    tests = new_tests("""
        func TestMain(m *testing.M) {}
        func Test_one(t *testing.T) { testShared(t) }
        func BenchmarkF(b *testing.B) {}
        func FuzzF(f *testing.F) {}
        func ExampleF() {
            // Output: 1
        }
        func ExampleG() {}
        func (s *Suite) TestM() { s.Equal(1, 2) }
        func testShared(t *testing.T) {}
        func testHelper(t *testing.T) { t.Helper() }
        // testLost is never called.
        func testLost(t *testing.T) {}
        func Testlower(t *testing.T) {}
        func TesTypo(t *testing.T) {}
    """)
    assert {name: bool(test.unrunnable) for name, test in tests.items()} == {
        "Test_one": False,
        "FuzzF": False,
        "ExampleF": False,
        "Suite::TestM": False,
        "testLost": True,
        "TesTypo": True,
        "Testlower": True,
    }


def edited_tests(base, head):
    return read_tests(change({"p_test.go": file(base)}, {"p_test.go": file(head)}))


def test_a_test_that_is_only_renamed_or_reformatted_is_not_new():
    assert (
        edited_tests("func TestA(t *testing.T) { x := 1; g(x) }", "func TestB(t *testing.T) {\ny := 1\ng(y)\n}") == ()
    )


def test_a_row_in_a_shared_table_edits_the_test_that_reads_it():
    tests = "\nfunc TestA(t *testing.T) { g(rows) }\nfunc TestB(t *testing.T) {}"
    [test] = edited_tests("var rows = []int{1}" + tests, "var rows = []int{1, 2}" + tests)
    assert (test.id, test.edited) == ("p_test.go::TestA", True)


def test_a_dead_check_is_old_only_if_it_was_dead_before():
    text = "func TestA(t *testing.T) {{\nif a != b {{ t.Log(a) }}\nif c != d {{ t.{}(c) }}\n}}"
    [test] = edited_tests(text.format("Error"), text.format("Log"))
    assert [check.at_base for check in test.checks] == [True, False]


@pytest.mark.parametrize(
    ("body", "conditional"),
    [
        ("CHECK", False),
        ('for range []int{1} { t.Run("a", func(t *testing.T) { CHECK }) }', False),
        ("if err != nil { t.Error(err); return }\nCHECK", False),
        ("if ok { CHECK }", True),
        ("for range F() { CHECK }", True),
        ("F(func() { CHECK })", True),
        ("if !ok { return }\nCHECK", True),
    ],
)
@pytest.mark.parametrize("check", ["if got != want { t.Fail() }", "assert.Equal(t, want, got)"])
def test_a_check_is_conditional_if_a_passing_run_can_leave_it_out(body, check, conditional):
    assert read(body.replace("CHECK", check)).checks[-1].conditional == conditional
