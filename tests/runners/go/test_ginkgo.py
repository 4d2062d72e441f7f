"""Each of Ginkgo's specs is a test of its own."""

import pytest

from reviewbot.model.ids import name_of
from reviewbot.runners.scenario import PlainTests, SomeTests, WholeSuite
from tests.go_support import ginkgo_module, needs_go
from tests.runners.support import red_tests

pytestmark = needs_go

HEADER = 'package m\n\nimport . "github.com/onsi/ginkgo/v2"\nimport . "github.com/onsi/gomega"\n'
CODE = """
    package m

    func Sign(n int) int {
        if n < 0 {
            return -1
        }
        return 1
    }

    func First(items []int) int {
        return items[0]
    }

    func Open() []int {
        return []int{7}
    }
    """
SUITE = (
    HEADER
    + """import "testing"

var _ = BeforeSuite(func() { Expect(true).To(BeTrue()) })

func TestSuite(t *testing.T) {
    RegisterFailHandler(Fail)
    RunSpecs(t, "The suite")
}

func TestPlain(t *testing.T) {}
"""
)
SPECS = (
    HEADER
    + """import "os"

var _ = Describe("Sign", func() {
    It("is 1 for a/b [ok]", func() { Expect(Sign(2)).To(Equal(1)) })
    It("is wrong", func() { Expect(Sign(2)).To(Equal(5)) })
    It("is wrong", func() {})
    It("exits", func() { os.Exit(3) })
    When("negative", func() {
        DescribeTable("gives", func(n, want int) { Expect(Sign(n)).To(Equal(want)) },
            Entry("-1", -5, -1),
            Entry(nil, -6, -1),
        )
    })
    for _, name := range []string{"one", "two"} {
        It("loops "+name, func() {})
    }
    PIt("waits")
    It("skips", func() { Skip("not here") })
})

var _ = Describe("First", func() {
    It("panics", func() { First(nil) })
    Context("with no database", func() {
        BeforeEach(func() { Expect(false).To(BeTrue()) })
        It("cannot start", func() {})
    })
})

var _ = Describe("Open", Ordered, func() {
    var items []int
    It("opens", func() { items = Open() })
    It("has one", func() { Expect(items).To(HaveLen(1)) })
})
"""
)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return ginkgo_module(tmp_path_factory.mktemp("ginkgo")) | {"m.go": CODE, "suite_test.go": SUITE}


def test_a_spec_has_its_own_colour_coverage_and_failure(go_module, module):
    driver = go_module({**module, "m_test.go": SPECS})
    negative, opening = driver.line("m.go", "return -1"), driver.line("m.go", "[]int{7}")
    survey = driver.start([negative, opening])
    cases = {name_of(case.id): case for case in survey.tests}
    assert {name: (case.colour, case.stop) for name, case in cases.items()} == {
        "TestSuite": ("green", None),
        "TestPlain": ("green", None),
        "Sign is 1 for a/b [ok]": ("green", None),
        "Sign is wrong": ("red", "check"),
        "Sign is wrong #2": ("green", None),
        "Sign exits": ("red", "elsewhere"),
        "Sign when negative gives -1": ("green", None),
        "Sign when negative gives Entry: -6, -1": ("green", None),
        "Sign loops one": ("green", None),
        "Sign loops two": ("green", None),
        "Sign waits": ("skipped", "skip"),
        "Sign skips": ("skipped", "skip"),
        "First panics": ("red", "production"),
        "First with no database cannot start": ("red", "set-up"),
        "Open opens": ("green", None),
        "Open has one": ("green", None),
    }
    assert cases["Sign skips"].error == "not here"
    assert cases["Sign loops two"].defined_as == "m_test.go::Sign loops name"
    entries = ("m_test.go::Sign when negative gives -1", "m_test.go::Sign when negative gives Entry: -6, -1")
    assert survey.reached[negative] == set(entries)
    assert survey.reached[opening] == {"m_test.go::Open opens", "m_test.go::Open has one"}

    red = frozenset(case.id for case in survey.tests if case.colour == "red")
    edits = driver.edit("m.go", "return -1", "return 0")
    driver.session.prepare([edits])
    alone = driver.run(SomeTests(edits, (entries[1], cases["Sign is 1 for a/b [ok]"].id), keep_going=True))
    assert [(failure.test, failure.by_check) for failure in alone.failures] == [(entries[1], True)]
    assert "m_test.go::Sign is 1 for a/b [ok]" in alone.passed
    assert "m_test.go::Open opens" not in alone.passed
    assert red_tests(driver.run(WholeSuite(edits, keep_going=True, set_aside=red))) == list(entries)
    assert driver.run(WholeSuite((), set_aside=red)).green

    trace = driver.session.trace((), entries[:1], driver.copies[0])[entries[0]]
    assert trace.passed
    assert trace.lines["m.go"] & {negative.first, opening.first} == {negative.first}

    # With no survey to say what a definition stands for, or what an ordered spec builds on.
    plain = driver.runner.run(
        PlainTests((), ("m_test.go::Open has one", "m_test.go::Sign loops name")), driver.copies[0]
    )
    assert plain.green
    assert {"m_test.go::Open has one", "m_test.go::Sign loops two"} <= plain.passed


def test_a_focus_or_a_failed_set_up_is_the_failure_of_the_suite(go_module, module):
    driver = go_module(
        {**module, "m_test.go": HEADER + 'var _ = FIt("a", func() {})\nvar _ = It("b", func() { Ω(1) })'}
    )
    cases = {name_of(case.id): case for case in driver.start().tests}
    colours = {name: case.colour for name, case in cases.items()}
    assert colours == {"TestSuite": "red", "TestPlain": "green", "a": "green", "b": "skipped"}
    assert "focused" in cases["TestSuite"].error

    [failure] = driver.run(WholeSuite(driver.edit("suite_test.go", "Expect(true)", "Expect(false)"))).failures
    assert failure.test == "suite_test.go::TestSuite"
    assert failure.message.startswith("BeforeSuite failed: suite_test.go:")
