"""A new row of an old table is a test of its own."""

from mutators.model import Lines, NewTest
from reviewbot.lab.baseline import Baseline
from reviewbot.runners.scenario import SomeTests, WholeSuite
from tests.go_support import needs_go
from tests.runners.support import colours, red_tests

pytestmark = needs_go

CODE = """
    package m

    func Rows() []int {
        return []int{1, -1, 0}
    }

    func Sign(n int) int {
        if n < 0 {
            return -1
        }
        return 1
    }
    """
TEST = """
    package m

    import (
        "fmt"
        "testing"
    )

    func TestSign(t *testing.T) {
        for _, n := range Rows() {
            n := n
            t.Run(fmt.Sprint("of ", n), func(t *testing.T) {
                t.Parallel()
                t.Run("once", func(t *testing.T) {
                    if Sign(n) != n {
                        t.Fatal("wrong")
                    }
                })
            })
        }
    }
    """


def test_a_row_has_its_own_colour_coverage_and_kills(go_module):
    driver = go_module({"m.go": CODE, "m_test.go": TEST})
    table, negative, positive = (driver.line("m.go", text) for text in ("[]int{1", "return -1", "return 1"))
    function = "m_test.go::TestSign"
    minus, zero, absent = (f"{function}/of_{n}" for n in (-1, 0, 9))

    survey = driver.start([table, negative, positive], [minus, zero, absent])

    assert colours(survey) == {function: "green", minus: "green", zero: "red"}
    assert survey.reached == {table: {function, minus, zero}, negative: {minus}, positive: {function, zero}}
    rows = [NewTest(row, Lines("m_test.go", 1, 1), (), row_of=function) for row in (minus, absent)]
    assert Baseline.of(survey, rows).cases == {minus: (minus,), absent: (function,)}
    assert driver.run(WholeSuite((), set_aside=frozenset([zero]))).green
    edits = driver.edit("m.go", "return -1", "return 1")
    assert red_tests(driver.run(SomeTests(edits, (minus,)))) == [f"{minus}/once"]
