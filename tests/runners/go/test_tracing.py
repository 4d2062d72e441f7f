from mutators.model import Edit
from reviewbot.runners.scenario import PlainTests, SomeTests
from tests.go_support import ginkgo_module, needs_go
from tests.runners.support import red_tests

pytestmark = needs_go

FILES = {
    "lib/lib.go": """
        package lib

        import "sync"

        var atStart = double(1)

        func double(n int) int { return 2 * n }

        var Once = sync.OnceValue(func() int {
            return atStart + 1
        })

        func Sign(n int) int {
            if n > 0 {
                return +1
            } else if n < 0 {
                goto negative
            }
            return 0
        negative:
            return -1
        }
        """,
    "m.go": """
        package m

        import "example.com/m/lib"

        func Sign(n int) int { return lib.Sign(n) * lib.Once() / 3 }
        """,
    "m_test.go": """
        package m

        import ("os"; "testing")

        func TestSign(t *testing.T) {
            t.Run("plus", func(t *testing.T) {
                if Sign(1) != 1 { t.Fail() }
            })
            t.Run("minus", func(t *testing.T) {
                if Sign(-1) != -1 { t.Fail() }
            })
        }

        func TestSource(t *testing.T) {
            if text, _ := os.ReadFile("m.go"); len(text) > 120 { t.Fail() }
        }

        func TestData(t *testing.T) { os.ReadFile("go.mod"); t.Fail() }
        """,
}
PLUS, MINUS = "m_test.go::TestSign/plus", "m_test.go::TestSign/minus"
SOURCE, DATA = "m_test.go::TestSource", "m_test.go::TestData"


def test_each_test_gets_the_lines_that_it_ran_and_their_mutants_share_a_build(go_module):
    driver = go_module(FILES, changed=["m_test.go"])
    driver.start()

    traces = driver.session.trace((), [PLUS, MINUS, SOURCE, DATA, "m_test.go::TestGone"], driver.copies[0])

    def lines(path, *texts):
        return {driver.line(path, text).first for text in texts}

    assert traces[PLUS].lines["lib/lib.go"] == lines("lib/lib.go", "n > 0", "return +1", "atStart + 1")
    assert traces[MINUS].lines["lib/lib.go"] == lines("lib/lib.go", "n > 0", "n < 0", "goto", "n -1", "atStart + 1")
    assert lines("m_test.go", "Sign(1)", "Sign(-1)") & traces[PLUS].lines["m_test.go"] == lines("m_test.go", "Sign(1)")
    assert list(traces[SOURCE].lines) == ["m_test.go"]
    assert {test: (trace.passed, trace.complete, trace.reads_data) for test, trace in traces.items()} == {
        **dict.fromkeys([PLUS, MINUS, SOURCE], (True, True, False)),
        DATA: (False, True, True),
    }
    assert not driver.copies[0].restore()

    mutants = [driver.edit("lib/lib.go", "return +1", "return 2"), driver.edit("lib/lib.go", "return -1", "return 2")]
    driver.session.prepare(mutants)
    results = [driver.run(SomeTests(edits, (PLUS,))) for edits in mutants]
    assert [(result.engine, result.green) for result in results] == [("schemata 1", False), ("schemata 1", True)]


def test_tests_that_only_the_edits_bring_run_and_are_traced(go_module):
    driver = go_module(FILES, changed=["m_test.go"])
    driver.start()
    old = b'package %s\nimport "testing"\nfunc TestSign(t *testing.T) {\nif Sign(0) != 1 { t.Fail() }\n}\n'
    size = (driver.copies[0].root / "m_test.go").stat().st_size
    edits = (
        Edit("m_test.go", 0, size, b"package m\n"),
        Edit("old_test.go", 0, 0, old % b"m"),
        Edit("lib/lib_test.go", 0, 0, old % b"lib"),
    )
    tests = ("old_test.go::TestSign", "lib/lib_test.go::TestSign")

    result = driver.run(PlainTests(edits, tests, keep_going=True))
    traces = driver.session.trace(edits, tests, driver.copies[0])

    assert [(failure.test, failure.by_check) for failure in result.failures] == [(test, True) for test in tests]
    assert traces[tests[0]].lines["old_test.go"] == {4}
    assert all(driver.line("lib/lib.go", "return 0").first in traces[test].lines["lib/lib.go"] for test in tests)
    assert not driver.copies[0].restore()


def test_an_old_method_of_a_suite_goes_by_the_id_of_its_definition(go_module):
    driver = go_module(FILES, changed=["m_test.go"])
    driver.start()
    old = b"""package m
        import "testing"
        type Signs struct{}
        func (Signs) TestZero(t *testing.T) { if Sign(0) != 1 { t.Fail() } }
        func (Signs) TestOne(t *testing.T) { Sign(1) }
        func suite() Signs { return Signs{} }
        func TestSigns(t *testing.T) { t.Run("TestZero", suite().TestZero); t.Run("TestOne", suite().TestOne) }
        """
    edits, zero, one = (Edit("old_test.go", 0, 0, old),), "old_test.go::Signs::TestZero", "old_test.go::Signs::TestOne"

    result = driver.run(PlainTests(edits, (zero, one), keep_going=True))
    traces = driver.session.trace(edits, [zero, one], driver.copies[0])

    assert (red_tests(result), one in result.passed) == ([zero], True)
    assert {test: trace.passed for test, trace in traces.items()} == {zero: False, one: True}


def test_a_spec_is_traced_apart_from_its_neighbours(go_module, tmp_path):
    specs = """
        package m

        import ("testing"; . "github.com/onsi/ginkgo/v2")

        func TestSuite(t *testing.T) { RunSpecs(t, "m") }

        var _ = Describe("Sign", func() {
            It("runs", func() { Sign(1) })
            It("idles", func() {})
        })
        """
    driver = go_module({**FILES, **ginkgo_module(tmp_path), "m_test.go": specs})
    driver.start()
    traces = driver.session.trace((), ["m_test.go::Sign runs", "m_test.go::Sign idles"], driver.copies[0])
    assert [(trace.passed, "m.go" in trace.lines) for trace in traces.values()] == [(True, True), (True, False)]
