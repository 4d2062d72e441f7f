import pytest

from mutators.model import Lines
from reviewbot.model.ids import name_of
from reviewbot.runners.scenario import SomeTests, WholeSuite
from tests.go_support import needs_go
from tests.runners.support import colours

pytestmark = needs_go


def names(tests):
    return sorted(name_of(test) for test in tests)


def test_each_span_is_credited_to_the_tests_that_run_it(go_module):
    driver = go_module(
        {
            "m.go": """
                package m

                const Limit = 3

                var start = atStart()

                var Hook = func() int {
                    return 8
                }

                func atStart() int { return 1 }

                func Sign(n int) int {
                    if n < 0 {
                        return -1
                    } else if n == 0 {
                        return 0
                    } else if n > 99 {
                        return 99
                    }
                    switch {
                    case n == 7:
                        return 7
                    }
                rows:
                    for range []int{1} {
                        continue rows
                    }
                    return 1 // positive
                }
                """,
            "m_test.go": """
                package m

                import (
                    "fmt"
                    "testing"
                )

                var turn = make(chan bool)

                func TestNegative(t *testing.T) {
                    t.Run("later", func(t *testing.T) {
                        t.Parallel()
                        done := make(chan int)
                        go func() { done <- Sign(-1) }()
                        <-done
                    })
                }

                func TestOne(t *testing.T) { t.Parallel(); <-turn; Sign(1); turn <- true }

                func TestZero(t *testing.T) { t.Parallel(); turn <- true; Sign(0); <-turn }

                func TestUnnamed(*testing.T) {
                    for range []int{} {
                        fmt.Println("never")
                    }
                }

                func FuzzSign(f *testing.F) {
                    f.Add(7)
                    f.Fuzz(func(t *testing.T, n int) { Sign(n) })
                }

                func ExampleHook() {
                    fmt.Println(Hook())
                    // Output: 8
                }
                """,
            "user/user_test.go": """
                package user_test

                import ("testing"; "example.com/m")

                func TestImporter(_ *testing.T) { m.Sign(100) }
                """,
            "other/other_test.go": 'package other\nimport "testing"\nfunc TestUnrelated(t *testing.T) {}\n',
        },
        changed=["m.go"],
        go_flags=("-parallel", "2"),
    )
    expected = {
        "return -1": ["TestNegative"],
        "else if n == 0": ["FuzzSign", "TestImporter", "TestOne", "TestZero"],
        "else if n > 99": ["FuzzSign", "TestImporter", "TestOne"],
        "return 0": ["TestZero"],
        "case n == 7": ["FuzzSign", "TestOne"],
        "return 7": ["FuzzSign"],
        "continue rows": ["TestOne"],
        "return 8": ["ExampleHook"],
        "func atStart": [],
    }
    spans = {text: driver.line("m.go", text) for text in expected}
    constant, dead = driver.line("m.go", "const Limit"), driver.line("m_test.go", "never")
    wide = Lines("m.go", spans["return 7"].first, driver.line("m.go", "positive").last)

    survey = driver.start([*spans.values(), constant, dead, wide])

    assert {text: names(survey.reached[span]) for text, span in spans.items()} == expected
    assert names(survey.reached[wide]) == ["FuzzSign", "TestOne"]
    assert survey.reached[dead] == frozenset()
    assert constant not in survey.reached
    assert survey.shared == {spans["func atStart"]}
    assert "user/user_test.go::TestImporter" in survey.reached[spans["else if n == 0"]]
    assert "TestUnrelated" not in names(test.id for test in survey.tests)
    assert not any(test.untraced for test in survey.tests)


def test_a_server_that_no_test_owns_works_for_the_test_that_is_running(go_module):
    driver = go_module(
        {
            "m.go": "package m\n\nfunc Double(n int) int {\n    return 2 * n\n}\n",
            "m_test.go": """
                package m

                import ("os"; "testing")

                var wire = make(chan int)

                func TestMain(m *testing.M) {
                    go func() { for n := range wire { wire <- Double(n) } }()
                    os.Exit(m.Run())
                }
                func TestFirst(t *testing.T)  { wire <- 1; <-wire }
                func TestIdle(t *testing.T)   {}
                func TestSecond(t *testing.T) { TestFirst(t) }
                """,
        }
    )
    span = driver.line("m.go", "return")

    assert names(driver.start([span]).reached[span]) == ["TestFirst", "TestSecond"]


def test_every_test_gets_its_colour_even_after_a_crash(go_module):
    driver = go_module(
        {
            "m_test.go": """
                package m

                import ("os"; "testing")

                func TestPanics(t *testing.T) { panic("no") }
                func TestExits(t *testing.T)  { os.Exit(3) }
                func TestSkips(t *testing.T)  { t.Skip() }
                func TestMixed(t *testing.T) {
                    t.Run("good", func(t *testing.T) { t.Run("inner", func(t *testing.T) {}) })
                    t.Run("bad", func(t *testing.T) { t.Fail() })
                }
                func TestLast(t *testing.T) {}
                """,
            "broken/b.go": "package broken\n\nvar x int = nope\n",
            "broken/b_test.go": "package broken\n",
            "dies/d_test.go": 'package dies\nimport "testing"\nfunc init() { panic(1) }\nfunc TestX(t *testing.T) {}\n',
        }
    )

    assert colours(driver.start()) == {
        "m_test.go::TestPanics": "red",
        "m_test.go::TestExits": "red",
        "m_test.go::TestSkips": "skipped",
        "m_test.go::TestMixed": "red",
        "m_test.go::TestMixed/good": "green",
        "m_test.go::TestLast": "green",
        "broken/b_test.go": "red",
        "dies/d_test.go": "red",
    }


def test_a_test_that_the_probes_disturb_keeps_its_plain_colour(go_module):
    driver = go_module(
        {
            "m_test.go": """
                package m

                import ("os"; "runtime/pprof"; "strings"; "testing")

                func TestHasNoLabels(t *testing.T) {
                    var dump strings.Builder
                    pprof.Lookup("goroutine").WriteTo(&dump, 1)
                    if strings.Contains(dump.String(), "# labels") { os.Exit(1) }
                }
                """
        }
    )

    (test,) = driver.start().tests

    assert (test.colour, test.untraced) == ("green", True)


def test_a_file_that_is_built_out_is_named_in_a_caveat(go_module):
    files = {
        "m.go": "//go:build extra\n\npackage m\n\nfunc One() int {\n    return 1\n}\n",
        "m_test.go": '//go:build extra\n\npackage m\nimport "testing"\nfunc TestOne(t *testing.T) { One() }\n',
        "doc.go": "package m\n",
    }
    span = Lines("m.go", 6, 6)

    without = go_module(files).start([span])
    tagged = go_module(files, go_flags=("-tags", "extra")).start([span])

    assert (without.tests, without.reached) == ((), {span: frozenset()})
    assert "`m.go` is not compiled here" in without.caveats[0]
    assert (without.sees_edits, tagged.sees_edits) == (False, True)
    assert (tagged.reached, tagged.caveats) == ({span: {"m_test.go::TestOne"}}, ())


def test_the_methods_of_a_suite_are_tests_of_their_own(go_module):
    driver = go_module(
        {
            "m.go": "package m\n\nfunc Open() {\n\tprint()\n}\n\nfunc Get() int {\n\treturn 1\n}\n",
            "run_test.go": """
                package m

                import ("reflect"; "testing")

                func TestStore(t *testing.T) {
                    suite := reflect.ValueOf(&Store{})
                    for i := 0; i < suite.NumMethod(); i++ {
                        t.Run(suite.Type().Method(i).Name, func(t *testing.T) {
                            Open()
                            suite.Method(i).Call([]reflect.Value{reflect.ValueOf(t)})
                        })
                    }
                }
                """,
            "store_test.go": """
                package m

                import "testing"

                type Store struct{}

                func (*Store) TestBroken(t *testing.T) { t.Fail() }
                func (*Store) TestGet(t *testing.T)    { Get() }
                """,
        }
    )
    opens, gets = driver.line("m.go", "print"), driver.line("m.go", "return")

    survey = driver.start([opens, gets])

    assert [(test.id, test.defined_as, test.colour) for test in survey.tests] == [
        ("run_test.go::TestStore", "run_test.go::TestStore", "green"),
        ("run_test.go::TestStore/TestBroken", "store_test.go::Store::TestBroken", "red"),
        ("run_test.go::TestStore/TestGet", "store_test.go::Store::TestGet", "green"),
    ]
    assert names(survey.reached[gets]) == ["TestStore/TestGet"]
    assert len(survey.reached[opens]) == 3
    assert driver.run(SomeTests((), ("run_test.go::TestStore/TestGet",))).green


def test_a_package_that_no_test_reaches_is_uncovered_and_the_module_still_has_a_suite(go_module):
    files = {
        "m_test.go": 'package m\n\nimport "testing"\n\nfunc TestOne(t *testing.T) {}\n',
        "tool/main.go": "package main\n\nfunc main() {\n\tprint()\n}\n",
    }
    driver = go_module(files, changed=["tool/main.go"])
    span = driver.line("tool/main.go", "print")

    found = driver.start([span])

    assert ([test.id for test in found.tests], found.reached) == (["m_test.go::TestOne"], {span: frozenset()})


def test_a_test_that_is_not_green_says_what_stopped_it(go_module):
    header = 'package %s\nimport ("os"; "testing")\nvar _ = os.Args\n'
    driver = go_module(
        {
            "m.go": 'package m\nimport "strings"\nfunc Pad(n int) { _ = strings.Repeat(" ", n) }\n',
            "must/must.go": 'package must\nimport "testing"\nfunc Open(t *testing.T) { panic("no database") }\n',
            "m_test.go": """
                package m

                import ("os"; "testing"; "example.com/m/must")

                func TestGreen(t *testing.T)  {}
                func TestCheck(t *testing.T)  { t.Run("row", func(t *testing.T) { t.Fatal("got 2") }) }
                func TestCode(t *testing.T)   { Pad(-1) }
                func TestItself(t *testing.T) { Pad(1); panic("mine") }
                func TestHelper(t *testing.T) { must.Open(t) }
                func TestExits(t *testing.T)  { println("bye"); os.Exit(1) }
                func TestSkips(t *testing.T)  { t.Log("looking"); t.Skip("needs a GPU") }
                """,
            "broken/a_test.go": "package broken\n",
            "broken/b_test.go": "package broken\nvar _ = nope\n",
            "unbuilt/a_test.go": "package unbuilt\nvar _ = other\n",
            "main/a_test.go": header % "main" + 'func TestMain(m *testing.M) { println("no .env"); os.Exit(1) }\n',
        }
    )

    assert {name_of(test.id) or test.id: (test.stop, test.error) for test in driver.start().tests} == {
        "TestGreen": (None, ""),
        "TestCheck": ("check", "m_test.go:6: got 2"),
        "TestCode": ("production", "panic: strings: negative Repeat count"),
        "TestItself": ("elsewhere", "panic: mine"),
        "TestHelper": ("elsewhere", "panic: no database"),
        "TestExits": ("elsewhere", "bye"),
        "TestSkips": ("skip", "needs a GPU"),
        "broken/a_test.go": ("collection", "broken/b_test.go:2:9: undefined: nope"),
        "broken/b_test.go": ("collection", "broken/b_test.go:2:9: undefined: nope"),
        "unbuilt/a_test.go": ("collection", "unbuilt/a_test.go:2:9: undefined: other"),
        "main/a_test.go": ("set-up", "no .env"),
    }


@pytest.mark.parametrize(
    ("data", "expected"),
    [("a/page.tmpl", ["TestA", "TestB"]), ("a/gone.go", ["TestA", "TestB"]), ("a/generated.go", ["TestA"])],
)
def test_a_change_to_data_alone_runs_every_package_that_it_can_affect(go_module, data, expected):
    files = {
        "a/page.tmpl": "",
        "a/generated.go": "package a\n",
        "a/a_test.go": 'package a\nimport "testing"\nfunc TestA(t *testing.T) {}\n',
        "b/b_test.go": 'package b\nimport "testing"\nfunc TestB(t *testing.T) {}\n',
    }
    driver = go_module(files, changed=[], data=[data])

    assert names(driver.run(WholeSuite(())).passed) == expected
    assert names(test.id for test in driver.start().tests) == expected


def test_a_script_is_loaded_if_it_is_compiled_into_a_binary_with_tests(go_module):
    scripts = {
        "scripts/used/u.go": "package used\n",
        "scripts/idle/i.go": "package idle\n",
        "scripts/gen.go": "//go:build ignore\n\npackage main\n",
    }
    test = 'package m\nimport ("testing"; _ "example.com/m/scripts/used")\nfunc TestA(t *testing.T) {}\n'
    driver = go_module({**scripts, "m_test.go": test}, changed=scripts, tentative=scripts, go_flags=("-short",))

    survey = driver.start([Lines(path, 1, 1) for path in scripts])

    assert (survey.loaded, survey.sees_edits, survey.narrowed_by) == ({"scripts/used/u.go"}, True, "go-flags")


def test_the_files_that_tests_read_beyond_the_copy_are_named(go_module, tmp_path, monkeypatch):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/rates").write_text("1")
    monkeypatch.setenv("ETC", str(tmp_path / "etc"))
    test = """
        package m

        import ("os"; "path/filepath"; "runtime"; "testing")

        func TestReads(t *testing.T) {
            here, _ := os.Getwd()
            filepath.EvalSymlinks(here)
            for _, name := range []string{"go.mod", t.TempDir(), os.DevNull, runtime.GOROOT() + "/VERSION"} {
                os.ReadFile(name)
            }
            os.Stat(os.Getenv("ETC") + "/absent")
            os.Chdir(os.Getenv("ETC"))
            os.ReadFile("rates")
        }
        """

    survey = go_module({"m_test.go": test}).start()

    assert survey.outside_files == {tmp_path / "etc/rates", tmp_path / "etc/absent"}


def test_the_rest_of_a_suite_is_surveyed_on_demand(go_module):
    tests = """
        package m
        import ("testing"; "time")
        var seen bool
        func TestFirst(t *testing.T) { seen = true }
        func TestNeedsTheFirst(t *testing.T) { if !seen || Size() != 1 { t.Fail() } }
        func TestQuick(t *testing.T) {}
        func TestEndless(t *testing.T) { time.Sleep(time.Hour) }
        """
    driver = go_module({"m.go": "package m\nfunc Size() int {\nreturn 1\n}\n", "m_test.go": tests})
    span = driver.line("m.go", "return 1")
    driver.runner._project.setup.clock.restart(100)
    session = driver.runner.start([span], seconds=0)
    first, needy, quick, endless = (test.id for test in session.survey.rest)

    session.extend_survey([needy], float("inf"), driver.copies)
    session.extend_survey([quick, endless], 0.5, driver.copies)

    assert colours(session.survey) == {needy: "green", quick: "green"}
    assert [(test.id, test.cut_off_after > 0) for test in session.survey.rest] == [(first, False), (endless, True)]
