import pytest

from mutators.go import read_tests
from tests.mutators.go.changes import change, file

CODE = """
type Box struct{}
func New() *Box { return nil }
func (b *Box) Size() uint { return 0 }
func Count() (int64, error) { return 0, nil }
func Any() any { return nil }
"""
TOP = """
import ("github.com/stretchr/testify/assert"; "github.com/stretchr/testify/require")
func (f *fake) Send(to, text string) { f.Called(to, text) }
func (f *fake) Close() { f.Called() }
"""
PARALLEL = (
    'for _, tc := range []int{1, 2} { COPY t.Run("", func(t *testing.T) { t.Parallel(); assert.Zero(t, F(tc)) }) }'
)
COLUMNS = "for _, tc := range []struct{ in, want int }{{1, 2}} { assert.Zero(t, F(ARGUMENT)) }"


def read(text, version="1.21"):
    base = {"go.mod": f"module example.com/p\n\ngo {version}\n", "p.go": file(CODE)}
    return read_tests(change(base, {"p_test.go": file(TOP + text)}))


def reasons(body, **options):
    [test] = read(f"func TestF(t *testing.T) {{\n{body}\n}}", **options)
    return [check.dead for check in test.checks if check.dead]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ('m.AssertNotCalled(t, "Send")', "with 2 arguments"),
        ('m.AssertNotCalled(t, "Send", mock.Anything)', "with 2 arguments"),
        ('m.On("Far", 1)\nm.AssertNotCalled(t, "Far")', "with 1 argument"),
        ("assert.Equal(t, got.Name, got.Name)", "itself"),
        ("require := require.New(t)\nrequire.ErrorIs(err, err)", "itself"),
        ("if err != err { t.Fail() }", "itself"),
        ("if !reflect.DeepEqual(want, want) { t.Fail() }", "itself"),
        ('if diff := cmp.Diff(got, got); diff != "" { t.Fail() }', "itself"),
        ("n, _ := Count()\nassert.NotEqual(t, 0, n)", "`int` with `int64`"),
        ("box := New()\nassert.NotEqual(t, 0, box.Size())", "`int` with `uint`"),
        ("assert.NotEqual(t, nil, New())", "untyped `nil`"),
        ("n, _ := Count()\nassert.NotNil(t, n)", "never nil"),
        ("assert.True(t, true)", "constant"),
        ('assert.Error(t, errors.New("bad"), err)', "constant"),
        ("assert.GreaterOrEqual(t, len(got), 0)", "negative length"),
        ('if !strings.Contains(got, "") { t.Fail() }', "empty string"),
        ("err := F()\nrequire.NoError(t, err)\nG()\nrequire.NoError(t, err)", "again"),
        ("err := F()\nif err != nil { t.Fatal() }\nn, _ := G()\nif err != nil { t.Fatal(n) }", "again"),
        ("var err error\nrun(func() { err := F(); use(err) })\nassert.NoError(t, err)", "nothing ever sets"),
        ('if got := Any(); got != 1 { t.Skipf("%v", got) }', "skip"),
        ("if _, err := Count(); err != nil { t.Skip(err) }", "skip"),
        ("n, err := Count()\nm, err := G(n)\nif err != nil { t.Fatal(m) }", "overwritten"),
        ("if n == 0 { t.Error(n) } else if n != want { t.Log(n) }", "only logs"),
        (PARALLEL.replace("COPY", ""), "last row"),
        (COLUMNS.replace("ARGUMENT", "tc.in"), "nothing reads"),
    ],
)
def test_a_check_whose_answer_is_settled_is_dead(body, why):
    [reason] = reasons(body)
    assert why in reason


@pytest.mark.parametrize(
    "body",
    [
        'm.AssertNotCalled(t, "Close")',
        'm.AssertNotCalled(t, "Send", "a", mock.Anything)',
        'm.AssertNotCalled(t, "Send", given...)',
        'm.AssertNotCalled(t, "Unknown")',
        'm.On("Send", "a", "b")',
        "assert.Equal(t, next(), next())",
        "assert.Equal(t, <-c, <-c)",
        'if x != x { t.Error("NaN") }',
        "if !a.Equal(a) { t.Fail() }",
        "if a != a || b != c { t.Fail() }",
        "if a != a { g() } else { t.Fail() }",
        "n, _ := Count()\nassert.NotEqual(t, int64(0), n)",
        "assert.NotEqual(t, 0, Any())",
        "assert.NotNil(t, New())",
        'assert.Contains(t, names, "")',
        "assert.ErrorIs(t, ErrBad, err)",
        "select { case <-done: assert.True(t, true)\ndefault: t.Fail() }",
        "err := F()\nrequire.NoError(t, err)\nerr = G()\nrequire.NoError(t, err)",
        "err := F()\nset := func() { err = G() }\nrequire.NoError(t, err)\nset()\nrequire.NoError(t, err)",
        "var err error\nF(&err)\nassert.NoError(t, err)",
        'if os.Getenv("CI") != want { t.Skip() }',
        "n, err := Count()\nif err != nil { t.Skip(err) }\nassert.Zero(t, n)",
        "n, err := Count()\nm, err := G(n, err)\nif err != nil { t.Fatal(m) }",
        "if n == 0 { g() } else if n != want { t.Log(n) }",
        PARALLEL.replace("COPY", "tc := tc;"),
        COLUMNS.replace("ARGUMENT", "tc"),
    ],
)
def test_a_check_that_can_fail_is_not(body):
    assert reasons(body) == []


@pytest.mark.parametrize(
    ("body", "is_of_an_absence"),
    [
        ("assert.Same(t, New(), New())", True),
        ("given := []int{1}\nAny(given)\nassert.Len(t, given, 1)", True),
        ("given := 1\ngot := Any(given)\nassert.NotEqual(t, given, got)", False),
    ],
)
def test_a_check_of_identity_or_of_an_argument_left_alone_is_known(body, is_of_an_absence):
    [test] = read(f"func TestF(t *testing.T) {{\n{body}\n}}")
    assert test.checks_an_absence == is_of_an_absence


def test_a_test_knows_the_calls_whose_results_it_drops():
    [test] = read("func TestF(t *testing.T) {\nstore.Open(db)\ngot := Count(db)\n_ = got\n}")
    assert test.ignores_results_of == ("Open",)


def test_each_subtest_has_its_own_row_since_go_1_22():
    assert reasons(PARALLEL.replace("COPY", ""), version="1.22") == []


@pytest.mark.parametrize(
    ("runner", "unrunnable"),
    [("", {"TestA", "testB"}), ("func TestAll(t *testing.T) { suite.Run(t, new(Own)) }", {"testB"})],
)
def test_a_method_that_no_suite_runs_is_unrunnable(runner, unrunnable):
    methods = "func (s *Own) TestA() { s.testShared() }\nfunc (s *Own) testB() {}\nfunc (s *Own) testShared() {}\n"
    tests = read("type Own struct{ suite.Suite }\n" + methods + runner)
    assert {test.id.rpartition("::")[2] for test in tests if test.unrunnable} == unrunnable


def test_a_misnamed_test_is_not_excused_by_its_name_in_a_message():
    [test] = read('func testLost(t *testing.T) { t.Error("testLost failed") }')
    assert test.unrunnable


def test_an_example_checks_by_printing():
    [test] = read('func ExampleF() {\nif got != want { fmt.Println("differs") }\n// Output:\n}')
    assert test.checks == ()


def test_a_mock_with_its_own_assert_not_called_is_not_judged():
    own = "package mocks\nfunc (s *Store) Save(id int) {}\nfunc (s *Store) AssertNotCalled(t T, name string) {}"
    text = file('func TestF(t *testing.T) { store.On("Save", 1); store.AssertNotCalled(t, "Save") }')
    [test] = read_tests(change({"mocks/store.go": own}, {"p_test.go": text}))
    assert [check.dead for check in test.checks] == [None]


def test_a_table_that_nothing_ranges_over_is_unrunnable():
    rows = "= []struct{ in, want int }{{1, 2}}\n"
    tests = read(f"var lost {rows}var used {rows}var data = []int{{1}}\nfunc TestF(t *testing.T) {{ run(used) }}")
    assert [test.id for test in tests if test.unrunnable] == ["p_test.go::lost"]
