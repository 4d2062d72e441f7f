"""Tests that run the project's code in a child process."""

import pytest

from reviewbot.runners.scenario import AllTests, SomeTests
from tests.go_support import needs_go
from tests.runners.support import red_tests

pytestmark = needs_go

PROGRAM = 'package main\n\nfunc main() {\n    print("one")\n}\n\nfunc unused() {\n    print("never")\n}\n'
TESTS = """
    package main

    import ("os"; "os/exec"; "testing")

    func TestMain(m *testing.M) {
        if os.Getenv("AS_COMMAND") != "" { main(); return }
        os.Exit(m.Run())
    }

    func TestOther(t *testing.T) { exec.Command("go", "version").Run() }

    func TestProgram(t *testing.T) {
        program := t.TempDir() + "/program"
        %s
        child := exec.Command(program)
        child.Env = []string{"AS_COMMAND=1"}
        if out, _ := child.CombinedOutput(); string(out) != "one" { t.Fatal(string(out)) }
    }
    """
TEST = "main_test.go::TestProgram"


@pytest.mark.parametrize(
    ("making", "engine"),
    [
        ("program = os.Args[0]", "schemata 1"),
        ('exec.Command("cp", os.Args[0], program).Run()', "rebuilt"),
        ('exec.Command("go", "build", "-o", program).Run()', "rebuilt"),
    ],
)
def test_a_child_with_a_bare_environment_is_traced_and_sees_the_edit(go_module, making, engine):
    driver = go_module({"main.go": PROGRAM, "main_test.go": TESTS % making}, workers=2)
    run, unrun = driver.line("main.go", '"one"'), driver.line("main.go", "never")
    harmful, harmless = driver.edit("main.go", "one", "two"), driver.edit("main.go", "never", "not")

    survey = driver.start([run, unrun])
    driver.session.prepare([harmful, harmless])
    killed = driver.run(SomeTests(harmful, (TEST,), patient=True), worker=1)

    assert survey.reached == {run: {TEST}, unrun: frozenset()}
    assert not any(test.untraced for test in survey.tests)
    assert (red_tests(killed), killed.engine) == ([TEST], engine)
    assert driver.run(SomeTests(harmless, (TEST,), patient=True)).green


def test_a_build_that_the_source_does_not_show_is_found_by_running_it(go_module):
    making = 'exec.Command("sh", "compile", program).Run()'
    driver = go_module({"main.go": PROGRAM, "main_test.go": TESTS % making, "compile": 'go build -o "$1"'})
    run, edits = driver.line("main.go", '"one"'), driver.edit("main.go", "one", "two")

    survey = driver.start([run])
    driver.session.prepare([edits])
    result = driver.run(AllTests(edits))

    assert run in survey.shared
    assert all(test.untraced for test in survey.tests)
    assert (red_tests(result), result.engine) == ([TEST], "rebuilt")


def test_tests_that_seem_to_build_the_program_and_show_no_child_are_untraced(go_module):
    test = 'package main\nimport ("os/exec"; "testing")\nfunc TestImage(t *testing.T) { exec.Command("./image.sh") }\n'

    (case,) = go_module({"main.go": PROGRAM, "main_test.go": test}).start().tests

    assert case.untraced
