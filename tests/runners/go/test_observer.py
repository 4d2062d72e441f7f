import pytest

from reviewbot.runners.observing import MESSAGE
from reviewbot.runners.scenario import SomeTests
from tests.go_support import ginkgo_module, needs_go
from tests.runners.support import red_tests

pytestmark = needs_go


class Observed:
    def __init__(self, driver, functions, **edits):
        self.driver = driver
        self.edits = {name: driver.edit("m.go", old, new) for name, (old, new) in edits.items()}
        self.survey = driver.start()
        self.observer = driver.session.observer([], [("m.go", name) for name in functions], list(self.edits.values()))

    def of(self, test, edit=None, worker=0):
        test = f"m_test.go::{test}"
        observation = self.observer.observe([test], self.edits.get(edit, ()), self.driver.copies[worker])[test]
        assert not observation.failure
        return observation

    def builds(self):
        return len({built.path for built in self.observer._built.values()})


def texts(call):
    return {name: value.text for name, value in call.seen.items()}


SHOP = {
    "m.go": """
        package m

        import ("errors"; "fmt"; "log"; "os"; "path/filepath"; "sync")

        const Limit, huge = 3, 1 << 63

        var ErrGone, stamped = errors.New("gone"), 0

        type Parcel struct{ grams int }
        type Label struct{ Kilos int; tags []string }

        func (p Parcel) Label() Label { return Label{Kilos: weigh(p)} }

        func weigh(p Parcel) int { return (p.grams + 999) / 1000 }

        type Box[T any] struct{ lock sync.Mutex; items []T }

        func (b *Box[T]) Put(item T, _ bool) (_ int, err error) {
            b.lock.Lock()
            defer b.lock.Unlock()
            b.items = append(b.items, item)
            return len(b.items), fmt.Errorf("put: %w", ErrGone)
        }

        func Stamp(folder string) {
            count()
            fmt.Println("stamped", Limit)
            log.Print("noise")
            os.WriteFile(filepath.Join(folder, "stamp"), []byte("x"), 0o600)
        }

        func count() { stamped++ }

        func Must(int) { panic(ErrGone) }

        func Counter(total *int) func() int {
            step := func() int { return 2 }()
            return func() int { *total += step; return *total }
        }

        func Twice(n int) func(func(int) bool) {
            return func(yield func(int) bool) { _ = yield(n) && yield(n) }
        }

        func Send(to interface{ Post(string) }) {
            done := make(chan bool)
            go func() { weigh(Parcel{1}); done <- true }()
            <-done
            to.Post("hello")
        }
        """,
    "m_test.go": """
        package m

        import "testing"

        func TestLabel(t *testing.T) { Parcel{1500}.Label() }
        func TestPut(t *testing.T)   { new(Box[string]).Put("a", true) }
        func TestStamp(t *testing.T) { Stamp(t.TempDir()) }

        func TestMust(t *testing.T) {
            defer func() { if recover() != ErrGone { panic("the panic was lost") } }()
            Must(1)
            panic("the panic was swallowed")
        }

        func TestClosures(t *testing.T) {
            Counter(new(int))()
            Twice(7)(func(int) bool { return true })
        }

        type post struct{}

        func (post) Post(string) {}

        func TestSend(t *testing.T) { Send(post{}) }

        func TestRows(t *testing.T) {
            for name, grams := range map[string]int{"a": 1000, "b": 2000, "c": 3000} {
                grams := grams
                t.Run(name, func(t *testing.T) { t.Parallel(); weigh(Parcel{grams}) })
            }
        }
        """,
}


def test_calls_are_recorded_with_all_that_they_leave_behind(go_module):
    watched = ["", "weigh", "Box.Put", "Stamp", "Must", "Counter", "Twice"]
    edits = {"floor": ("+ 999", ""), "flat": ("%w", "%v"), "limit": ("= 3", "= 4")}
    edits["twice"] = ("(folder string) {", "(folder string) { weigh(Parcel{stamped}); stamped++")
    shop = Observed(go_module(SHOP, workers=2), watched, **edits)

    label = shop.of("TestLabel")
    (own,), (inner,) = label.calls, label.inner
    assert (own.function, own.place, own.entered) == ("Parcel.Label", "m_test.go:5", ["weigh"])
    assert [(name, how, value.text) for name, how, value in own.arguments] == [("p", "receiver", "Parcel{grams: 1500}")]
    assert texts(own) == {"result": "Label{Kilos: 2}"}
    assert (inner.function, inner.place, texts(inner)) == ("weigh", "m.go", {"result": "2"})
    assert label.state["global stamped"].text == "0"
    assert shop.of("TestLabel", "floor", worker=1).calls[0].seen["result"].parts[".Kilos"].key == 1

    put, flat = shop.of("TestPut").inner[0], shop.of("TestPut", "flat").inner[0]
    assert put.arguments[0][2].parts[".items"].text == "[]string(nil)"
    items = put.seen["argument b"].parts[".items"]
    assert (items.text, items.private) == ('[]string{"a"}', True)
    wrapping, flattened = (call.seen["result"].parts["[1]"] for call in (put, flat))
    assert wrapping.parts[MESSAGE] == flattened.parts[MESSAGE]
    assert (wrapping.parts[".Unwrap()"].text, flattened.parts[".Unwrap()"].text) == ("ErrGone", "nil")

    assert texts(shop.of("TestStamp").inner[0]) == {
        "result": "nil",
        "global stamped": "1",
        "file …/TestStamp…/001/stamp": '"x"',
        "output": r'"stamped 3\n"',
    }
    assert shop.of("TestStamp", "twice").inner[-1].seen["global stamped"].key == 2
    thrown = shop.of("TestMust").calls[0].seen["result"]
    assert (thrown.kind, thrown.parts[MESSAGE].text) == ("raised", '"gone"')

    _, counted, _, yielded = shop.of("TestClosures").inner
    assert texts(counted) == {"result": "2", "argument total": "&2"}
    assert yielded.seen["fake yield"].text == "yield(7), yield(7)"

    sent = shop.of("TestSend")
    assert (sent.calls[0].seen["fake Post"].text, [call.function for call in sent.inner]) == (
        'Post("hello")',
        ["weigh"],
    )
    assert [call.seen["result"].key for call in shop.of("TestRows").inner] == [1, 2, 3]
    assert [call.seen["result"].key for call in shop.of("TestRows/b").inner] == [2]
    narrowed = shop.observer.observe(["m_test.go::TestLabel"], (), shop.driver.copies[0], only=("m.go", "Stamp"))
    assert [(observation.calls, observation.inner) for observation in narrowed.values()] == [(label.calls, [])]
    assert shop.builds() == 1

    assert shop.of("TestStamp", "limit").inner[0].seen["output"].text == r'"stamped 4\n"'
    assert shop.builds() == 2


VALUES = {
    "m.go": """
        package m

        type Color int
        type Node struct{ Name string; Next *Node; Shade Color; Any interface{}; hidden int }
        type Missing struct{ Key string }

        func (*Missing) Error() string { panic("a snapshot ran the project's code") }

        func Hidden() Node { return Node{hidden: 1} }

        func Same(value interface{}) interface{} { return value }
        """,
    "m_test.go": """
        package m_test

        import ("bytes"; "context"; "errors"; "io"; "sync"; "testing"; "time"; shop "example.com/m")

        func TestValues(t *testing.T) {
            ring := &shop.Node{Name: "ring"}
            ring.Next = ring
            var shared sync.Map
            shared.Store("k", 1)
            for _, value := range []interface{}{
                %s,
            } {
                shop.Same(value)
            }
        }
        """,
}
LITERALS = [
    "int64(5)",
    "2.0",
    r'"a\tb"',
    '[]byte("ab")',
    "[]int{}",
    "[]int(nil)",
    'map[int]string{2: "b", 10: "a"}',
    "shop.Color(2)",
    "time.Duration(5)",
    "time.Date(2020, time.May, 1, 0, 0, 0, 0, time.UTC)",
    '[]*shop.Node{{Name: "a", Next: &shop.Node{Shade: 1}, Any: int8(0)}, nil}',
    '&shop.Missing{Key: "k"}',
]
OTHERS = {
    "ring": '&shop.Node{Name: "ring", Next: …}',
    "shop.Hidden()": "shop.Node{hidden: 1}",
    "time.Now().Add(time.Hour)": "time.Now().Add(1h0m0s)",
    'bytes.NewBufferString("b")': '&bytes.Buffer("b")',
    "&shared": '&sync.Map{"k": 1}',
    "context.TODO()": "<context.todoCtx>",
    "make(chan int)": "<chan int>",
    "t": "<testing.T>",
    'map[string]string{"password": "hunter22"}': 'map[string]string{"password": <hidden>}',
    "io.EOF": 'error("EOF")',
    'errors.New("EOF")': 'error("EOF")',
}


def test_a_value_is_shown_as_the_test_would_write_it(go_module):
    files = {**VALUES, "m_test.go": VALUES["m_test.go"] % ", ".join([*LITERALS, *OTHERS])}
    files["go.mod"] = "module example.com/m\n\ngo 1.12\n"
    results = [call.seen["result"] for call in Observed(go_module(files), ["Same"]).of("TestValues").inner]
    assert [value.text for value in results] == [*LITERALS, *OTHERS.values()]
    assert [value.key for value in results[-2:]] == ["error EOF", "error"]
    assert [value.text for value in results if value.literal] == LITERALS


BUSY = {
    "m.go": """
        package m

        import "sync"

        type Table struct{ lock sync.Mutex; rows map[int]int }

        func Done() {}

        func (table *Table) Set(row int) {
            table.lock.Lock()
            defer table.lock.Unlock()
            if table.rows == nil { table.rows = map[int]int{} }
            table.rows[row%50]++
        }
        """,
    "m_test.go": """
        package m

        import ("sync"; "testing")

        func TestBusy(t *testing.T) {
            var table Table
            var group sync.WaitGroup
            for writer := 0; writer < 4; writer++ {
                group.Add(1)
                go func() {
                    defer group.Done()
                    for row := 0; row < 20000; row++ { table.Set(row) }
                }()
            }
            group.Wait()
            Done()
        }
        """,
}


@pytest.mark.parametrize("flags", [(), ("-race",)])
def test_a_map_that_other_goroutines_write_ends_no_test(go_module, flags):
    busy = Observed(go_module(BUSY, go_flags=flags), ["Table.Set"]).of("TestBusy")
    assert (len(busy.inner), busy.calls[-1].function) == (200, "Done")


def test_a_build_that_fails_says_why_and_added_checks_can_be_run(go_module):
    shop = Observed(go_module(SHOP), ["weigh"], floor=("+ 999", ""))
    test, copy = "m_test.go::TestLabel", shop.driver.copies[0]
    broken = shop.driver.edit("m.go", "p.grams +", "nothing +")
    assert "undefined: nothing" in shop.observer.observe([test], broken, copy)[test].failure

    checked = shop.driver.edit("m_test.go", "Parcel{1500}.Label()", "if weigh(Parcel{1}) != 1 { t.Fail() }")
    with shop.observer.with_tests(checked, copy) as run:
        assert test in run(SomeTests((), (test,))).passed
        assert red_tests(run(SomeTests(shop.edits["floor"], (test,)))) == [test]


SPECS = {
    "m.go": "package m\n\nfunc Double(n int) int { return 2 * n }\n",
    "m_test.go": """
        package m

        import ("testing"; . "github.com/onsi/ginkgo/v2")

        func TestSpecs(t *testing.T) { RunSpecs(t, "m") }

        var _ = Describe("Double", func() {
            It("takes one", func() { Double(1) })
            It("takes two", func() { Double(2) })
        })
        """,
}


def test_a_call_belongs_to_its_spec(go_module, tmp_path):
    specs = Observed(go_module({**ginkgo_module(tmp_path), **SPECS}), ["Double"])
    tests = ["m_test.go::Double takes one", "m_test.go::Double takes two"]
    found = specs.observer.observe(tests, (), specs.driver.copies[0])
    assert [[call.seen["result"].key for call in found[test].calls] for test in tests] == [[2], [4]]
