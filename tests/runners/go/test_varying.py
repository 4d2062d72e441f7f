import json
import subprocess
from textwrap import dedent

from mutators.edits import apply, by_path
from mutators.examples import Difference, Start, Target, Variation
from mutators.go import example_writer
from reviewbot.lab.effects.compare import compare
from reviewbot.runners.scenario import WholeSuite
from tests.go_support import needs_go
from tests.support import sources

pytestmark = needs_go


class Search:
    """Takes the lab's steps, without its repeats. Each edit is a function of m.go, an old text and a new one."""

    def __init__(self, go_module, files, **edits):
        files = {"go.mod": "module example.com/m\n\ngo 1.12\n"} | {path: gofmt(text) for path, text in files.items()}
        self.driver, self.files = go_module(files), files
        self.copy, self.targets, self.edits, self.fixes = self.driver.copies[0], {}, {}, {}
        for name, (function, old, new) in edits.items():
            self.edits[name] = self.driver.edit("m.go", old, new)
            self.targets[name] = Target(self.driver.line("m.go", old), function, old, new)
        tests = [test.id for test in self.driver.start().tests if "/" not in test.id]
        functions = {("m.go", target.function) for target in self.targets.values()}
        self.observer = self.driver.session.observer([], functions, list(self.edits.values()))
        self.writer = example_writer(sources({}, files, ".go"), {test: test for test in tests})
        self.observed = self.observer.observe(tests, (), self.copy)
        self.unchanged = self.vary([Variation(test) for test in tests])

    def vary(self, variations, edits=()):
        return self.observer.vary(self.writer.rewritten, variations, edits, self.copy)

    def variations(self, name):
        starts = [Start(own, seen.calls, self.observed[own.test].inner) for own, seen in self.unchanged.items()]
        return self.writer.variations(self.targets[name], starts, 80)

    def check(self, name, seen_by):
        unchanged = [variation for variation in self.unchanged if variation.test.endswith(seen_by or "?")]
        variations, function = [*unchanged, *self.variations(name)], ("m.go", self.targets[name].function)
        at_head, altered, checks = self.vary(variations), self.vary(variations, self.edits[name]), []
        for variation in (variation for variation in variations if variation in at_head and variation in altered):
            calls = at_head[variation].calls
            for found in compare(function, [at_head[variation]], altered[variation]).differences:
                path, value = found.values.path, found.values.altered
                difference = Difference(variation, found.call, not found.is_own, 0, path, value, True, calls)
                if check := self.writer.check(difference):
                    checks.append(check)
        return min(checks, key=lambda check: check.cost)

    def fix(self, name, seen_by=None):
        """Return what the fix adds, on one line."""
        edits = self.observer.formatted(self.writer.fix([self.check(name, seen_by)], []).edits, self.copy)
        for path, own in by_path(edits).items():
            fixed = apply(self.files[path].encode(), own).decode()
            assert gofmt(fixed) == fixed
        self.fixes[name] = edits
        return " ".join(edits[-1].text.decode().split())

    def fixes_hold(self):
        """Tell whether all the fixes together pass at head, and fail under the first edit."""
        edits = tuple(edit for own in self.fixes.values() for edit in own)
        first = self.edits[next(iter(self.fixes))]
        return self.driver.run(WholeSuite(edits)).green and not self.driver.run(WholeSuite((*edits, *first))).green


def gofmt(text):
    return subprocess.run(["gofmt"], input=dedent(text), text=True, capture_output=True, check=True).stdout


SHOP = {
    "m.go": """
        package m

        import ("errors"; "strings"; "time")

        type Zone string
        type Options struct{ Zone Zone; Express bool; Notes map[string]string }
        type Label struct{ Zone string; Kilos int }
        type Till struct{ prefix string; sales []int }

        const giftNote = "gift"

        func Fare(age int) int {
            if age < 6 || age >= 67 { return 0 }
            return 12
        }

        func Closure(needs map[int][]int, root int) []int {
            queue := []int{root}
            for i := 0; i < len(queue); i++ { queue = append(queue, needs[queue[i]]...) }
            return queue
        }

        func Normalise(address string) string { return strings.ToLower(strings.TrimSpace(address)) }

        func Stamp(zone string, grams int) Label { return Label{Zone: zone, Kilos: (grams + 999) / 1000} }

        func Names(users []string) []string {
            names := make([]string, 0, len(users))
            return append(names, users...)
        }

        func Wait(delay time.Duration, tries uint8) time.Duration {
            if tries > 40 { return 0 }
            return delay
        }

        func Price(options *Options) (int, error) {
            if options.Zone == "moon" { return 0, errors.New("too far") }
            if options.Express { return 9, nil }
            if _, ok := options.Notes[giftNote]; ok { return 7, nil }
            return 5, nil
        }

        func IsRound(grams int) bool { return kilos(grams) > 0 }
        func kilos(grams int) int { return grams/1000 + 1 }

        func NewTill() *Till { return &Till{} }
        func (t *Till) SetPrefix(prefix string) { t.prefix = prefix }
        func (t *Till) Receipt(words ...string) string {
            if len(words) > 2 { return "long" }
            if t.prefix != "" { return t.prefix }
            return "receipt"
        }
    """,
    "m_test.go": """
        package m

        import "testing"

        func TestFare(t *testing.T) {
            for _, c := range []struct {
                name string
                age  int
                want int
            }{
                {"infant", 5, 0},
                {"child", 6, 12},
            } {
                t.Run(c.name, func(t *testing.T) {
                    t.Parallel()
                    if got := Fare(c.age); got != c.want { t.Errorf("got %d, want %d", got, c.want) }
                })
            }
        }

        func TestClosure(t *testing.T) {
            if got := Closure(map[int][]int{1: {2}}, 1); len(got) != 2 { t.Fatalf("got %v", got) }
        }

        func TestNormalise(t *testing.T) {
            const address = "ann@example.com" // Go needs a constant here
            want := "ann@example.com"
            if Normalise("ann@example.com") != want { t.Fatal(address) }
        }

        func TestStamp(t *testing.T) {
            if got := Stamp("b", 1500); got.Zone != "b" { t.Errorf("got %q", got.Zone) }
        }

        func TestNames(t *testing.T) {
            got := Names(nil)
            if len(got) != 0 { t.Fatalf("got %v", got) }
        }

        func TestWait(t *testing.T) {
            var tries [2]uint8
            tries[1] = 3
            if got := Wait(5, tries[1]); got != 5 { t.Fatal(got) }
        }

        var prices = map[string]struct {
            options Options
            want    int
            wantErr bool
        }{
            "plain": {
                options: Options{Zone: "a"},
                want:    5,
            },
        }

        func TestPrice(t *testing.T) {
            for name, tc := range prices {
                t.Run(name, func(t *testing.T) {
                    got, err := Price(&tc.options)
                    if tc.wantErr {
                        if err == nil { t.Fatal("no error") }
                        return
                    }
                    if err != nil { t.Fatal(err) }
                    if got != tc.want { t.Errorf("got %d", got) }
                })
            }
        }

        func TestRound(t *testing.T) {
            if !IsRound(5000) { t.Fail() }
        }

        func mustBe(t *testing.T, got, want string) {
            if got != want { t.Fatalf("got %q", got) }
        }

        func TestReceipt(t *testing.T) {
            till := NewTill()
            t.Run("two words", func(t *testing.T) {
                text := till.Receipt("a", "b")
                mustBe(t, text, "receipt")
            })
        }
    """,
}


def test_each_gap_gets_a_row_a_check_or_a_test_from_one_build(go_module):
    search = Search(
        go_module,
        SHOP,
        senior=("Fare", " || age >= 67", ""),
        worklist=("Closure", "for i := 0; i < len(queue); i++ {", "for i := range queue {"),
        lower=("Normalise", "strings.ToLower(strings.TrimSpace(address))", "strings.TrimSpace(address)"),
        kilos=("Stamp", "(grams + 999) / 1000", "grams / 1000"),
        null=("Names", "names := make([]string, 0, len(users))", "var names []string"),
        tries=("Wait", "tries > 40", "false"),
        moon=("Price", 'options.Zone == "moon"', "false"),
        express=("Price", "if options.Express", "if false"),
        gift=("Price", "; ok {", "; ok && false {"),
        masked=("kilos", "grams/1000 + 1", "grams/1000 + 1 + grams/5000"),
        long=("Till.Receipt", "len(words) > 2", "false"),
        prefix=("Till.Receipt", 't.prefix != ""', "false"),
    )
    assert search.fix("senior") == '{"age 67", 67, 0},'
    assert search.fix("moon") == '"Zone moon": { options: Options{Zone: "moon"}, want: 0, wantErr: true, },'
    assert search.fix("express") == '"with Express": { options: Options{Zone: "a", Express: true}, want: 9, },'
    assert 'Notes: map[string]string{giftNote: "x"}}, want: 7,' in search.fix("gift")
    assert search.fix("kilos", "TestStamp").startswith('if got := Stamp("b", 1500); got.Kilos != 2 {')
    assert search.fix("null", "TestNames").startswith("if got == nil {")
    assert search.fix("worklist").startswith(
        "func TestClosureWithAnotherEntry(t *testing.T) { got := Closure(map[int][]int{1: {2}, 2: {0}}, 1) "
        "if !reflect.DeepEqual(got, []int{1, 2, 0}) {"
    )
    assert search.fix("lower").startswith(
        'func TestNormaliseWithUpperCaseAddress(t *testing.T) { if got := Normalise("ANN@EXAMPLE.COM"); '
        'got != "ann@example.com" {'
    )
    assert "tries[1] = 41 got := Wait(5, tries[1]) if got != 0 {" in search.fix("tries")
    assert "got := kilos(5000) if got != 6 {" in search.fix("masked")
    assert 'text := till.Receipt("a", "b", "") if text != "long" {' in search.fix("long")
    assert 'till := NewTill() till.SetPrefix("x") text := till.Receipt("a", "b")' in search.fix("prefix")
    assert search.fixes_hold()


def test_a_variation_that_reaches_outside_or_breaks_loses_no_other(go_module, tmp_path):
    files = {
        "m.go": f"""
            package m

            import ("os"; "os/exec"; "path/filepath")

            var start = exec.Command

            func Act(how int, folder string) int {{
                switch how {{
                case 10: os.WriteFile("{tmp_path}/written", nil, 0o600)
                case 11: start("touch", "{tmp_path}/started").Run()
                case 12: for {{}}
                case 13: os.Exit(3)
                case 14: return 1 / len(folder[:0])
                case 15: os.WriteFile(filepath.Join(folder, "own"), nil, 0o600)
                }}
                return how
            }}
        """.replace("0o600", "0600"),
        "m_test.go": """
            package m

            import "testing"

            func mustBeOne(t *testing.T, how int) {
                if Act(how, t.TempDir()) != 1 { t.Fatal(how) }
            }

            func TestAct(t *testing.T) {
                how := 1
                mustBeOne(t, how)
                if got := Act(how, t.TempDir()); got != 1 { t.Fatal(got) }
            }
        """,
    }
    search = Search(go_module, files, act=("Act", "return how", "return 1"))
    by_value = {json.loads(own.changes[0][1])[1]: own for own in search.variations("act") if len(own.changes) == 1}
    found = search.vary([by_value[how] for how in range(10, 16)])

    def result(how):
        observation = found.get(by_value[how])
        return observation and (observation.failure or observation.calls[-1].seen["result"].text)

    assert "may reach" in result(10)
    assert "may reach" in result(11)
    assert [result(how) for how in range(12, 16)] == [None, None, "…", "15"]
    assert not (tmp_path / "written").exists()
    assert not (tmp_path / "started").exists()


def test_what_hangs_on_a_path_or_the_clock_is_not_pinned(go_module):
    files = {
        "m.go": """
            package m

            import ("fmt"; "time")

            func Report(folder string) string {
                return fmt.Sprintf("in %s\\non %s\\nall well", folder + "/a", time.Now().Format("2006-01"))
            }
        """,
        "m_test.go": """
            package m

            import "testing"

            func TestReport(t *testing.T) {
                if got := Report(t.TempDir()); got == "" { t.Fail() }
            }
        """,
    }
    search = Search(go_module, files, last=("Report", "all well", "0"))
    assert '!strings.Contains(got, "all well")' in search.fix("last", "TestReport")
    assert search.fixes_hold()


def test_an_input_that_panics_with_and_without_the_edit_shows_no_difference(go_module):
    code = """
        package m

        func Share(total, people int) int {
            return total/people + 0
        }
        """
    test = """
        package m

        import "testing"

        func TestShare(t *testing.T) {
            if got := Share(6, 3); got != 2 {
                t.Fatal(got)
            }
        }
        """
    search = Search(go_module, {"m.go": code, "m_test.go": test}, same=("Share", "+ 0", "- 0"))
    variations = search.variations("same")
    at_head, altered = search.vary(variations), search.vary(variations, search.edits["same"])
    panics = [one for one, seen in altered.items() if any("a panic" in str(call.seen) for call in seen.calls)]

    assert panics
    assert panics == [one for one, seen in altered.items() if seen.crashed]
    assert [
        found for one in panics for found in compare(("m.go", "Share"), [at_head[one]], altered[one]).differences
    ] == []


def test_an_input_that_the_call_does_not_show_is_told_with_what_it_replaces(go_module):
    code = """
        package m

        type Gate struct{ Age int }

        func (g *Gate) Note(age int) { g.Age = age }

        func (g *Gate) Opens() bool { return g.Age >= 18 }
        """
    test = """
        package m

        import ("math"; "testing")

        func TestGate(t *testing.T) {
            gate := &Gate{}
            gate.Note(int(math.Abs(40)))
            if !gate.Opens() {
                t.Fail()
            }
        }
        """
    search = Search(go_module, {"m.go": code, "m_test.go": test}, adult=("Gate.Opens", ">= 18", "> 18"))
    assert search.check("adult", None).shown == "gate.Opens() /* with 18 for 40 */"
