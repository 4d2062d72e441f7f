import pytest

from mutators.go import read_tests, switched_off
from tests.mutators.go.changes import change, file
from tests.support import sources

METHOD = "func (s *Suite) TestA() { s.Equal(1, F()) }\n"
SET_UP = 'func (s *Suite) SetupTest() { s.T().Skip("later") }\n'


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('t.Skip("later")', True),
        ("t.Parallel()\nrun(func() { return })\nt.SkipNow()", True),
        ('if true { t.Skipf("%d", 1) }', True),
        ("if testing.Short() { t.Skip() }", False),
        ("if ok() { F(); return }\nt.Skip()", False),
        ('t.Run("a", func(t *testing.T) { t.Skip() })', False),
        ("reader := F()\nreader.Skip()", False),
        ("needsDocker(t)", False),
    ],
)
def test_only_a_skip_with_no_condition_switches_a_test_off(body, expected):
    files = {"p_test.go": file(f"func TestA(t *testing.T) {{\n{body}\n}}\n")}
    tests = ["p_test.go::TestA", "p_test.go", "gone_test.go::TestA"]
    assert switched_off(sources(files, {}), tests) == set(tests[:1] if expected else [])


def test_a_skip_in_the_set_up_of_a_suite_switches_off_and_edits_its_tests():
    test, head = "p_test.go::Suite::TestA", {"p_test.go": file(METHOD + SET_UP)}
    assert switched_off(sources(head, {}), [test]) == {test}
    assert [(found.id, found.edited) for found in read_tests(change({"p_test.go": file(METHOD)}, head))] == [
        (test, True)
    ]
