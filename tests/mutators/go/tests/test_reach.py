import pytest

from mutators import go
from tests.mutators.go.changes import GO_MOD, file
from tests.mutators.reaching import reached

MODULE = {
    "go.mod": GO_MOD,
    "p.go": file("""
        import (
            "example.com/p/go-util"
            "example.com/other"
            ctrl "k8s.io/runtime"
        )
        const limit = 5 // @limit
        func Clamp(n int) int { return tools.Min(n, limit) } // @clamp
        func Far() { other.Far() }
        func First() {} // @first
        func Second() {} // @second
        type Shape struct{}
        func NewShape() *Shape { return nil }
        func (Shape) String() string { return "" } // @string
        func (Shape) Area() int { return 0 } // @area
        func (Shape) Draw() {} // @draw
        type Unrelated struct{}
        func (Unrelated) Area() int { return 0 } // @unrelated
        type Controller struct{}
        func (Controller) Reconcile(ctrl.Request) {} // @reconcile
    """),
    "go-util/u.go": "package tools\nfunc Min(a, b int) int { return a } // @min\nfunc Max() {} // @max\n",
    "other/go.mod": "module example.com/other\n",
    "other/o.go": "package other\nfunc Far() {}\nfunc init() {} // @init\n",
}
ALL = "area clamp draw first init limit max min reconcile second string unrelated"


def reached_by(text, *tests):
    return reached(go, {**MODULE, "p_test.go": file(text)}, *(f"p_test.go{test}" for test in tests))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("First := 1", ""),
        ("Clamp(1)", "clamp limit min"),
        ("Far()", "init"),
        ("NewShape().Area()", "area string"),
        ("start(Controller{})", "reconcile"),
        ('exec.Command("git", "init")', ""),
        ('exec.Command("go", "run", ".")', ALL),
        ("x := := 1", ALL),
    ],
)
def test_a_test_reaches_what_it_names_and_what_that_runs_implicitly(body, expected):
    text = f"func TestA(t *testing.T) {{\n{body}\n}}\nfunc TestB(t *testing.T) {{ Second() }}\n"
    assert reached_by(text, "::TestA") == [expected]


def test_a_method_of_a_suite_reaches_its_set_up_but_not_its_siblings():
    text = """
        import "github.com/stretchr/testify/suite"
        type Suite struct{ suite.Suite }
        func TestSuite(t *testing.T) { suite.Run(t, &Suite{NewShape()}) }
        func (s *Suite) SetupTest() { Far() }
        func (s *Suite) TestA() { First() }
        func (s *Suite) TestB() { Second() }
    """
    whole = "first init second string"
    assert reached_by(text, "::Suite::TestA", "::TestSuite", "", "::TestGone") == [
        "first init string",
        whole,
        whole,
        ALL,
    ]


def test_specs_belong_to_the_test_that_runs_them():
    text = """
        var _ = Describe("a", func() { First() })
        func TestMain(m *testing.M) { Far() }
        func TestSpecs(t *testing.T) { RunSpecs(t, "all") }
        func TestA(t *testing.T) {}
    """
    assert reached_by(text, "::TestSpecs", "::TestA") == ["first init", "init"]
