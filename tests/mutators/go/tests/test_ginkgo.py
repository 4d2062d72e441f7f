"""Reading Ginkgo's specs and Gomega's checks."""

import pytest

from mutators.go import may_reach, old_tests, read_tests, switched_off
from mutators.model import Lines
from reviewbot.model.ids import name_of
from tests.mutators.go.changes import change, edited, file

IMPORTS = 'import . "github.com/onsi/ginkgo/v2"\nimport . "github.com/onsi/gomega"\n'
CODE = file("func Stamp(labels map[string]string) map[string]string { return labels }\n\nfunc Other() { println() }")
ONE = 'It("one", func() { Expect(Stamp(nil)).To(BeNil()) })'
TABLE = 'DescribeTable("size", func(n int) { Expect(Stamp(nil)).To(HaveLen(n)) }, Entry("none", 0)%s)'


def specs(before, after):
    def side(text):
        return {"p.go": CODE, "p_test.go": file(f'{IMPORTS}var _ = Describe("Stamp", func() {{\n{text}\n}})\n')}

    return change(side(before), side(after))


def read(text):
    [test] = read_tests(specs("", text))
    return test


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (ONE, f'{ONE}\nWhen("empty", func() {{ Specify("a/b", func() {{}}) }})', {"Stamp when empty a/b": False}),
        (ONE, ONE.replace("BeNil", "BeEmpty"), {"Stamp one": True}),
        (ONE, f"X{ONE}", {"Stamp one": True}),
        (ONE, f"{ONE}\n{ONE}", {"Stamp one #2": False}),
        (ONE, f'Context("moved", func() {{ {ONE.replace("one", "reworded")} }})', {}),
        (TABLE % "", TABLE % ", Entry(nil, 1)", {"Stamp size Entry: 1": False}),
        (TABLE % "", (TABLE % "").replace("HaveLen", "HaveCap"), {"Stamp size none": True}),
    ],
)
def test_a_new_or_edited_spec_is_a_new_test(before, after, expected):
    assert {name_of(test.id): test.edited for test in read_tests(specs(before, after))} == expected


def test_the_test_that_starts_a_suite_is_new_only_with_a_focused_spec():
    def new(spec):
        suite = f'{IMPORTS}import "testing"\nfunc TestAll(t *testing.T) {{ RunSpecs(t, "") }}\nvar _ = {spec}'
        return [name_of(test.id) for test in read_tests(change({}, {"p_test.go": file(suite)}))]

    assert new(ONE) == ["one"]
    assert new(f"F{ONE}") == ["TestAll", "one"]


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("Expect(got)", "no matcher"),
        ("Eventually(func() int { return 1 }).WithTimeout(1)", "no matcher"),
        ("NewWithT(GinkgoT()).Expect(got)", "no matcher"),
        ("Eventually(func(g Gomega) { g.Expect(got) })", "no matcher"),
        ("Expect(got).To(Equal(got))", "itself"),
        ('ExpectWithOffset(1, got["a"]).Should(BeEquivalentTo(got["a"]))', "itself"),
        ("Expect(true).To(BeTrue())", "constant"),
        ('Expect(len(got)).To(BeNumerically(">=", 0))', "negative"),
        ("Expect(Stamp(nil)).To(Equal(Stamp(nil)))", None),
        ("Expect(got).NotTo(Equal(got))", None),
        ("Eventually(got).WithTimeout(1).Should(BeEmpty())", None),
    ],
)
def test_a_check_that_cannot_fail_is_dead(check, reason):
    test = read(f'It("x", func() {{ got := Stamp(nil); {check} }})')
    assert test.checks
    assert all(reason in check.dead if reason else not check.dead for check in test.checks)


def test_a_matcher_of_the_project_may_be_tested_on_one_value():
    files = {"p.go": file("func Equal(want any) any { return want }")}
    spec = 'var _ = It("x", func() { one := 1; Expect(one).To(Equal(one)) })'
    [test] = read_tests(change(files, files | {"p_test.go": file(IMPORTS + spec)}))
    assert [check.dead for check in test.checks] == [None]


def test_a_spec_answers_for_its_own_checks_and_those_of_the_closures_that_it_calls():
    test = read(
        'empty := func() { Expect(Stamp(nil)).To(BeEmpty()) }\nIt("x", func() { empty(); Ω(1).Should(BeZero()) })'
    )
    assert [(check.if_unreached, check.conditional) for check in test.checks[:1]] == [("never runs", False)]
    assert [check.text for check in test.checks[1:]] == ["Expect(Stamp(nil)).To(BeEmpty())"]
    assert not test.hidden_checks


@pytest.mark.parametrize(
    "text",
    [
        'AfterEach(func() { Expect(Stamp(nil)).To(BeNil()) })\nIt("x", func() { Expect(1) })',
        'var verify func()\nIt("x", func() { verify() })',
        'It("x", func() { mock.New(GinkgoT()) })',
        'It("x", elsewhere)',
    ],
)
def test_a_spec_may_check_elsewhere(text):
    assert read(text).hidden_checks


@pytest.mark.parametrize("matcher", ["Equal", "BeComparableTo", "ConsistOf"])
def test_an_alias_that_the_set_up_makes_gets_a_repair(matcher):
    sources = specs(
        "",
        f"""var mine, before map[string]string
        BeforeEach(func() {{ mine = map[string]string{{"a": "b"}}; before = mine }})
        It("x", func() {{ Stamp(mine); Expect(mine).To({matcher}(before)) }})""",
    )
    [repair] = read_tests(sources)[0].repairs
    repaired = edited(sources.head, repair.edits)["p_test.go"].decode()
    assert "expected := maps.Clone(before)" in repaired
    assert f"Expect(mine).To({matcher}(expected))" in repaired
    assert repair.own_alias


def test_a_skipped_spec_is_switched_off_or_may_run_what_its_container_names():
    sources = specs("", f'P{ONE}\nIt("two", func() {{ Skip("") }})\nIt("three", func() {{ if true {{ Skip("") }} }})')
    one, two, three = (f"p_test.go::Stamp {name}" for name in ("one", "two", "three"))
    assert switched_off(sources, [one, two, three]) == {one, two}
    stamp, other = Lines("p.go", 3, 3), Lines("p.go", 5, 5)
    assert may_reach(sources, [three], [stamp, other]) == {three: {stamp}}


@pytest.mark.parametrize(
    ("after", "successors"),
    [
        (ONE.replace("one", "reworded"), []),
        (ONE.replace(" })", "; Expect(2).To(BeZero()) })"), []),
        (ONE.replace("To(BeNil())", "To(BeEmpty())"), ["p_test.go::Stamp one"]),
        (f"X{ONE}", ["p_test.go::Stamp one"]),
        (f'BeforeEach(func() {{ Skip("") }})\n{ONE}', ["p_test.go::Stamp one"]),
        ("", [None]),
    ],
)
def test_a_spec_that_may_ask_for_less_is_an_old_test(after, successors):
    found = old_tests(specs(ONE, after)).tests
    assert [(test.id, test.successor) for test in found] == [("p_test.go::Stamp one", new) for new in successors]
