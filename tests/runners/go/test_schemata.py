"""The law: a variant behind a switch gives the answer that its patch gives."""

from concurrent.futures import ThreadPoolExecutor, wait

from mutators.go import analyse
from mutators.model import Edit
from reviewbot.runners.go.rebuilding import Rebuilder
from reviewbot.runners.scenario import AllTests, Build, Control, SomeTests, WholeSuite
from tests.go_support import needs_go
from tests.mutators.go.changes import change
from tests.runners.support import red_tests

pytestmark = needs_go

PROGRAM = """
    package m

    import (
        "errors"
        "runtime"
        "strings"
    )

    const Limit = 3

    func fail() (int, error) { return 1, errors.New("failed") }

    func Named() (n int, err error) {
        got, err := fail()
        n = got
        return
    }

    func rescue(saved *bool) {
        value := recover()
        *saved = value != nil
    }

    func Rescued() (saved bool) {
        defer rescue(&saved)
        panic("boom")
    }

    func Search[T comparable](rows [][]T, wanted T) (count int) {
        step := 1
    rows:
        for _, row := range rows {
            for _, cell := range row {
                if cell == wanted {
                    count += step
                    continue rows
                }
            }
        }
        return count
    }

    func Steps(log *[]string, n int) {
        *log = append(*log, "a")
        *log = append(*log, "b")
        *log = append(*log, strings.ToLower("C"))
        switch n {
        case 1:
            *log = append(*log, "one")
            fallthrough
        default:
            *log = append(*log, "any")
        }
    }

    func Line() int {
        _, _, line, _ := runtime.Caller(0)
        return line
    }

    func Pick(first bool) int {
        if first {
            return 10
        } else {
            return 20
        }
    }
    """
TESTS = """
    package m

    import ("fmt"; "testing")

    func TestAll(t *testing.T) {
        var log []string
        Steps(&log, 1)
        n, err := Named()
        t.Error(fmt.Sprint(n, err, Rescued(), Search([][]int{{1, 1}, {1}}, 1), log, Line(), Pick(true), Limit))
    }
    """
AT_HEAD = "m_test.go:9: 1 failed true 2 [a b c one any] 57 10 3"
TEST = ("m_test.go::TestAll",)
A, B, C = (f"    *log = append(*log, {text})\n" for text in ('"a"', '"b"', 'strings.ToLower("C")'))


def said(result):
    return result.failures[0].message if result.failures else result.status


def test_switched_variants_behave_as_their_patches_do(go_module):
    driver = go_module({"m.go": PROGRAM, "m_test.go": TESTS}, workers=2)

    def edit(old, new):
        return driver.edit("m.go", old, new)

    end = len((driver.copies[0].root / "m.go").read_bytes())
    helper = Edit("m.go", end, end, b'\nfunc old() string { return path.Base("x/y") }\n')
    changes = {
        edit("got, err := fail()", "got, err := fail(); got += 4"): ("1 failed", "5 failed"),
        edit("got, err := fail()\n    n = got", "other, err := fail()\n    n = -other"): ("1 failed", "-1 failed"),
        edit("value := recover()", "value := any(recover() == nil)"): ("", ""),
        edit("step := 1", "step := 2"): ("true 2", "true 4"),
        edit("                continue rows\n", "                if false { continue rows }\n"): ("true 2", "true 3"),
        edit(A + B, ""): ("[a b ", "["),
        edit(B + C, C + B): ("b c", "c b"),
        edit(A, A + A): ("[a", "[a a"),
        edit('"one"', '"uno"'): ("one", "uno"),
        edit("        fallthrough\n", ""): (" any", ""),
        edit("runtime.Caller(0)", "runtime.Caller(1 - 1)"): ("", ""),
        edit("return 10", "return 11"): (" 10 ", " 11 "),
        (*edit('    "strings"\n', '    "path"\n'), *edit('strings.ToLower("C")', "old()"), helper): ("b c", "b y"),
    }
    driver.start()
    driver.session.prepare(list(changes))

    for edits, (old, new) in changes.items():
        result = driver.run(SomeTests(edits, TEST))
        assert (result.engine, said(result)) == ("schemata 1", AT_HEAD.replace(old, new))
    control = driver.run(Control(edit("return 10", "return 11"), TEST, "schemata 1"))
    assert (control.engine, said(control)) == ("schemata 1", AT_HEAD)
    both = driver.run(SomeTests((*edit(A + B, ""), *edit('"one"', '"uno"')), TEST), worker=1)
    assert said(both) == AT_HEAD.replace("a b c one", "c uno")
    assert both.engine == "schemata 1"


def test_variants_that_do_not_compile_alone_are_unbuilt_and_spare_the_rest(go_module):
    driver = go_module({"m.go": PROGRAM, "m_test.go": TESTS})
    broken = [
        driver.edit("m.go", "    n = got\n", ""),  # an unused variable
        driver.edit("m.go", "        return 20\n", ""),  # a missing return
        driver.edit("m.go", "got, err := fail()", "got := 1; err := error(nil)"),  # no new variable
        driver.edit("m.go", 'strings.ToLower("C")', '"c"'),  # an unused import
        driver.edit("m.go", "return 10", 'return "ten"'),
        driver.edit("m.go", '"errors"', '"errors"; "example.com/gone"') + driver.edit("m.go", "10", "gone.Ten"),
    ]
    sound, constant = driver.edit("m.go", "return 10", "return 11"), driver.edit("m.go", "Limit = 3", "Limit = 4")

    driver.start()
    driver.session.prepare([*broken, sound, constant])

    assert [driver.run(SomeTests(edits, TEST)).status for edits in broken] == ["unbuilt"] * len(broken)
    assert driver.run(Build(broken[0])).status == "unbuilt"
    assert driver.run(SomeTests(sound, TEST)).engine == "schemata 1"
    result = driver.run(SomeTests(constant, TEST))
    assert (result.engine, said(result)) == ("rebuilt", AT_HEAD.replace("10 3", "10 4"))


def test_a_tripwire_is_switched_and_is_red_only_where_a_test_takes_its_side(go_module):
    code = "package m\n\nfunc F(a, b bool) int {\nif a { return 1 }\nif b { return 2 }\nreturn 0\n}\n"
    test = 'package m\nimport "testing"\nfunc TestAll(t *testing.T) { defer func() { recover() }(); F(true, false) }\n'
    mutants = analyse(change({}, {"m.go": code})).mutants
    tripwires = list(dict.fromkeys(mutant.decision.tripwire for mutant in mutants if mutant.decision))
    driver = go_module({"m.go": code, "m_test.go": test})
    driver.start()
    driver.session.prepare(tripwires)

    results = [driver.run(SomeTests(tripwire, TEST)) for tripwire in tripwires]
    assert [(result.engine, red_tests(result)) for result in results] == [("schemata 1", [*TEST]), ("schemata 1", [])]


def test_a_test_that_minds_where_it_was_built_is_not_red_on_another_worker(go_module):
    test = """
        package m

        import ("os"; "path/filepath"; "runtime"; "testing")

        func TestAll(t *testing.T) {
            _, file, _, _ := runtime.Caller(0)
            if here, _ := os.Getwd(); filepath.Dir(file) != here || Pick(true) != 10 { t.Fail() }
        }
        """
    driver = go_module({"m.go": PROGRAM, "m_test.go": test}, workers=2)
    harmless, harmful = driver.edit("m.go", "return 20", "return 21"), driver.edit("m.go", "return 10", "return 11")
    driver.start([driver.line("m.go", "if first")])
    driver.session.prepare([harmless, harmful])

    assert driver.run(SomeTests(harmless, TEST), worker=1).green
    assert not driver.run(SomeTests(harmful, TEST), worker=1).green


def test_an_edited_test_that_is_prepared_later_meets_the_earlier_variants(go_module):
    driver = go_module({"m.go": PROGRAM, "m_test.go": TESTS})
    mutant, repair = (
        driver.edit("m.go", "return 20", "return 21"),
        driver.edit("m_test.go", "Pick(true)", "Pick(false)"),
    )
    driver.start()
    driver.session.prepare([mutant])
    driver.session.prepare([repair])

    result = driver.run(SomeTests(repair + mutant, TEST))

    assert (result.engine, said(result)) == ("schemata 2", AT_HEAD.replace(" 10 ", " 21 "))


def test_what_only_a_variant_writes_is_undone(go_module):
    driver = go_module(
        {
            "sub/m.go": 'package m\n\nimport "os"\n\nfunc Save() {\n\tos.WriteFile("", nil, 0o600)\n}\n',
            "sub/m_test.go": 'package m\nimport "testing"\nfunc TestSave(t *testing.T) { Save() }\n',
        }
    )
    near, far = driver.edit("sub/m.go", '""', '"near"'), driver.edit("sub/m.go", '""', '"../far"')
    driver.start()
    driver.session.prepare([near, far])

    assert driver.run(AllTests(near)).engine == "schemata 1"
    assert not driver.copies[0].restore()
    assert driver.run(AllTests(far)).green
    driver.runner.close()
    assert not driver.copies[0].restore()


def test_a_test_that_finds_its_files_by_its_own_path_keeps_to_its_own_copy(go_module):
    test = """
        package m

        import ("os"; "path/filepath"; "runtime"; "testing")

        func TestAll(t *testing.T) {
            _, file, _, _ := runtime.Caller(0)
            Pick(true)
            os.WriteFile(filepath.Dir(file) + "/out", nil, 0o600)
        }
        """
    driver = go_module({"m.go": PROGRAM, "m_test.go": test}, workers=2)
    harmless = driver.edit("m.go", "return 20", "return 21")
    driver.start([driver.line("m.go", "if first")])
    driver.session.prepare([harmless])

    assert driver.run(SomeTests(harmless, TEST), worker=1).green
    assert not (driver.copies[0].root / "out").exists()


def test_switches_are_not_compiled_in_a_copy_that_a_run_is_using(go_module, monkeypatch):
    driver = go_module({"m.go": "package m\n", "m_test.go": "package m\n"})
    driver.start()
    with ThreadPoolExecutor(1) as threads:

        def prepare_meanwhile(*arguments):
            return wait([threads.submit(driver.session.prepare, [])], timeout=0.2)

        monkeypatch.setattr(Rebuilder, "run", prepare_meanwhile)
        assert driver.run(WholeSuite(())).not_done
