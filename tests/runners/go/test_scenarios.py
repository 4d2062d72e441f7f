from reviewbot.model.ids import name_of
from reviewbot.runners import process
from reviewbot.runners.scenario import AllTests, Build, PlainTests, SomeTests, WholeSuite
from tests.go_support import needs_go
from tests.runners.support import colours, red_tests

pytestmark = needs_go

VALUE = "package m\n\nfunc Value() int {\n    return 1\n}\n"


def failures(result):
    return {name_of(failure.test): (failure.by_check, failure.message) for failure in result.failures}


def test_each_failure_names_its_test_and_says_whether_a_check_failed(go_module):
    driver = go_module(
        {
            "m.go": VALUE,
            "m_test.go": """
                package m

                import ("fmt"; "os"; "testing"; "time")

                func TestChecks(t *testing.T) {
                    t.Run("a case", func(t *testing.T) {
                        t.Log("starting")
                        if Value() != 1 { t.Errorf("got %d", Value()) }
                    })
                    t.Run("fine", func(t *testing.T) {})
                }
                func TestPanics(t *testing.T) {
                    t.Log("starting")
                    t.Run("deep", func(t *testing.T) { _ = []int{1}[Value()-1] })
                }
                func TestExits(t *testing.T) { if Value() != 1 { fmt.Println("bye"); os.Exit(1) } }
                func TestBystander(t *testing.T) { t.Parallel(); time.Sleep(200 * time.Millisecond) }
                func TestGoroutine(t *testing.T) {
                    t.Parallel()
                    done := make(chan int)
                    go func() { time.Sleep(20 * time.Millisecond); done <- 1 / (2 - Value()) }()
                    <-done
                }
                func ExampleValue() {
                    fmt.Println(Value())
                    // Output: 1
                }
                """,
        },
        go_flags=("-parallel=2",),
    )
    edits = driver.edit("m.go", "return 1", "return 2")

    everything, first = driver.run(WholeSuite(edits, keep_going=True)), driver.run(WholeSuite(edits))

    assert failures(everything) == {
        "TestChecks/a_case": (True, "m_test.go:8: got 2"),
        "TestPanics/deep": (False, "panic: runtime error: index out of range [1] with length 1"),
        "TestExits": (False, "bye"),
        "TestGoroutine": (False, "panic: runtime error: integer divide by zero"),
        "ExampleValue": (True, "got: 2 want: 1"),
    }
    assert everything.passed == {"m_test.go::TestChecks/fine", "m_test.go::TestBystander"}
    assert "TestChecks/a_case" in failures(first)
    assert "TestPanics/deep" not in failures(first)


def test_what_is_set_aside_stops_nothing_and_its_green_subtests_still_kill(go_module):
    driver = go_module(
        {
            "m.go": VALUE,
            "m_test.go": """
                package m

                import "testing"

                func TestCrashes(t *testing.T) { panic("always") }
                func TestMixed(t *testing.T) {
                    t.Run("red", func(t *testing.T) { t.Fail() })
                    t.Run("green", func(t *testing.T) { if Value() != 1 { t.Fail() } })
                }
                """,
            "broken/b_test.go": 'package broken\n\nimport "example.com/m"\n\nvar _ string = m.Value()\n',
        }
    )
    red = frozenset(test for test, colour in colours(driver.start()).items() if colour == "red")

    assert driver.run(WholeSuite((), set_aside=red)).green
    assert driver.run(Build(driver.edit("m.go", "package m\n", "package m\n\nconst Added = 1\n"))).green
    killed = driver.run(WholeSuite(driver.edit("m.go", "return 1", "return 2"), set_aside=red))
    assert list(failures(killed)) == ["TestMixed/green"]


def test_the_exit_status_has_the_last_word(go_module):
    main = 'package %s\nimport ("os"; "testing"; "example.com/m")\nfunc TestMain(t *testing.M) { t.Run(); %s }\n'
    driver = go_module(
        {
            "m.go": VALUE,
            "lax/l_test.go": main % ("lax", "os.Exit(0)") + "func TestRed(t *testing.T) { m.Value(); t.Fail() }\n",
            "strict/s_test.go": main % ("strict", "os.Exit(m.Value() - 1)") + "func TestGreen(t *testing.T) {}\n",
        }
    )

    result = driver.run(WholeSuite(driver.edit("m.go", "return 1", "return 2"), keep_going=True))

    assert [failure.test for failure in result.failures] == ["strict/s_test.go"]


def test_a_loop_that_never_ends_or_eats_memory_is_a_timeout(go_module, monkeypatch):
    test = 'package m\nimport "testing"\nfunc TestA(t *testing.T) { Value() }\nfunc TestB(t *testing.T) {}\n'
    driver = go_module({"m.go": VALUE, "m_test.go": test})
    hangs = driver.edit("m.go", "return 1", "select {}")
    grows = driver.edit("m.go", "return 1", "for all := []int{1}; ; { all = append(all, 1) }")
    driver.start()
    driver.session.prepare([hangs, grows])
    monkeypatch.setattr(process, "MEMORY_LIMIT", 100 << 20)

    hung = driver.run(SomeTests(hangs, ("m_test.go::TestA", "m_test.go::TestB"), keep_going=True))
    grown = driver.run(SomeTests(grows, ("m_test.go::TestA",), patient=True))

    assert (hung.status, hung.busy, hung.failures[-1].test) == ("timeout", False, "m_test.go::TestA")
    assert "m_test.go::TestB" in hung.passed
    assert (grown.status, grown.busy) == ("timeout", True)


def test_an_edit_that_breaks_an_importer_is_no_kill(go_module):
    driver = go_module(
        {
            "m.go": VALUE,
            "m_test.go": 'package m\nimport "testing"\nfunc TestA(t *testing.T) { if Value() != 1 { t.Fail() } }\n',
            "cmd/main.go": 'package main\nimport ("os"; "example.com/m")\nfunc main() { os.Exit(m.Value()) }\n',
        }
    )
    edits = driver.edit("m.go", "int {\n    return 1", "int64 {\n    return 2")

    assert driver.run(PlainTests(edits, ("m_test.go::TestA",))).status == "unbuilt"
    assert driver.run(WholeSuite(edits)).status == "unbuilt"


def test_tests_see_their_own_folder_and_no_token_and_leave_nothing_behind(go_module, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "not-for-the-tests")
    driver = go_module(
        {
            "svc/testdata/in.txt": "in",
            "svc/m_test.go": """
                package m

                import (_ "embed"; "os"; "path/filepath"; "runtime"; "testing")

                //go:embed testdata/in.txt
                var embedded string

                func TestPlace(t *testing.T) {
                    _, file, _, _ := runtime.Caller(0)
                    here, _ := os.Getwd()
                    data, _ := os.ReadFile("testdata/in.txt")
                    if filepath.Dir(file) != here || string(data) != embedded || os.Getenv("GITHUB_TOKEN") != "" {
                        t.Fatal(file, here, data)
                    }
                    os.WriteFile("testdata/in.txt", nil, 0o600)
                    if os.Mkdir("made", 0o700) != nil || os.Mkdir(filepath.Join(os.TempDir(), "made"), 0o700) != nil {
                        t.Fatal("left over")
                    }
                }
                """,
        },
        project="svc",
    )

    assert colours(driver.start()) == {"svc/m_test.go::TestPlace": "green"}
    assert driver.run(AllTests(())).green
    assert not driver.copies[0].restore()
    assert not any(driver.copies[0].temporary.iterdir())


def test_a_test_that_builds_the_program_sees_the_edit(go_module):
    driver = go_module(
        {
            "cmd/main.go": 'package main\n\nfunc main() {\n    print("one")\n}\n',
            "e2e/e_test.go": """
                package e2e

                import ("os/exec"; "testing")

                func TestProgram(t *testing.T) {
                    if out, _ := exec.Command("go", "run", "../cmd").CombinedOutput(); string(out) != "one" { t.Fail() }
                }
                """,
            "tool/main_test.go": """
                package main

                import ("os/exec"; "testing")

                func TestBuildsOnlyItself(t *testing.T) { exec.Command("go", "build", ".") }
                """,
        },
        changed=["cmd/main.go"],
    )
    edits = driver.edit("cmd/main.go", "one", "two")
    span = driver.line("cmd/main.go", "print")
    survey = driver.start([span])
    driver.session.prepare([edits])

    (test,) = survey.tests
    assert (test.colour, test.untraced, survey.reached[span]) == ("green", False, {test.id})
    assert list(failures(driver.run(SomeTests(edits, (test.id,), patient=True)))) == ["TestProgram"]


def test_subtests_whose_names_vary_still_kill_under_a_test_that_is_red(go_module):
    driver = go_module(
        {
            "m.go": VALUE,
            "m_test.go": """
                package m

                import ("fmt"; "os"; "testing")

                func TestRows(t *testing.T) {
                    here, _ := os.Getwd()
                    t.Run(fmt.Sprint("red", os.Getpid()), func(t *testing.T) { t.Fail() })
                    t.Run(fmt.Sprint("two", os.Getpid()), func(t *testing.T) { if Value() == 2 { t.Fail() } })
                    t.Run(here, func(t *testing.T) { if Value() == 3 { t.Fail() } })
                    t.Run("steady", func(t *testing.T) {})
                }
                """,
        },
        workers=2,
    )
    rows = "m_test.go::TestRows"
    drawn, by_path = f"{rows}/(varying name 2)", f"{rows}/(varying name 3)"

    survey = driver.start()

    assert colours(survey) == {rows: "red", drawn: "green", by_path: "green", f"{rows}/steady": "green"}
    assert not any(test.untraced for test in survey.tests)
    for value, killer in ((2, drawn), (3, by_path)):
        edits = driver.edit("m.go", "return 1", f"return {value}")
        assert red_tests(driver.run(PlainTests(edits, (killer,), set_aside=frozenset([rows])), worker=1)) == [killer]


def test_a_crash_is_not_charged_to_the_parallel_test_that_happens_to_be_running(go_module):
    test = """
        package m

        import ("flag"; "fmt"; "os"; "testing")

        var started = make(chan bool, 1)

        // The bystander also runs alone in the attempt that leaves out the culprit, if the culprit had its turn first.
        func alone() bool {
            return flag.Lookup("test.parallel").Value.String() == "1" || flag.Lookup("test.skip").Value.String() != ""
        }

        func TestBystander(t *testing.T) {
            t.Parallel()
            if !alone() { started <- true; select {} }
        }

        func TestCulprit(t *testing.T) {
            t.Parallel()
            if !alone() { <-started; fmt.Println("\\x16--- FAIL: TestCulprit (0.00s)") }
            os.Exit(2)
        }
        """
    driver = go_module({"m_test.go": test}, go_flags=("-parallel=2",))

    assert red_tests(driver.run(WholeSuite((), keep_going=True))) == ["m_test.go::TestCulprit"]


def test_a_crash_is_not_charged_to_the_parallel_test_that_has_ended_but_not_yet_said_so(go_module):
    test = """
        package m

        import ("fmt"; "os"; "testing")

        func TestCulprit(t *testing.T) {
            fmt.Print("\\x16=== PAUSE TestCulprit\\n\\x16=== RUN   TestBystander\\n\\x16=== CONT  TestCulprit\\n")
            os.Exit(2)
        }
        """
    driver = go_module({"m_test.go": test})

    assert red_tests(driver.run(WholeSuite((), keep_going=True))) == ["m_test.go::TestCulprit"]
