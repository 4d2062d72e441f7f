import re

import pytest

from mutators.go import analyse
from tests.mutators.go.changes import change


def body(text):
    return f'import "log"\nfunc F(a, b int) int {{\n{text}\n}}\n'


@pytest.mark.parametrize(
    ("base", "head", "why"),
    [
        ("", 'klog.V(2).Infof("x %d", a)', "a logging call"),
        ("", 'if a > 0 { slog.Info("x") }', "a branch with only a logging call"),
        ("", 'requests.WithLabelValues("x").Inc()', "a metrics call"),
        ("", "audit.Record(a)", "a call that the configuration lists"),
        ("time.Sleep(1)", "time.Sleep(2)", "a sleep"),
        ('return fmt.Errorf("a: %w", e)', 'return fmt.Errorf("b %d: %w", a, e)', "the wording of a message"),
        ('return errors.New("a")', 'return fmt.Errorf("b %d", a)', "the wording of a message"),
        ('http.Error(w, "not here", 404)', 'http.Error(w, "not there", 404)', "the wording of a message"),
        ('http.Error(w, "not here", 404)', 'http.Error(w, "not here", 410)', None),
        ('return fmt.Errorf("a: %v", e)', 'return fmt.Errorf("a: %w", e)', None),
        ('return fmt.Errorf("cannot read the file: %v", e)', 'return fmt.Errorf("cannot read the file: %w", e)', None),
        ('return fmt.Errorf("a: %w", e)', 'return fmt.Errorf("a: %w", other)', None),
        ("", "login.Print(a)", None),
        ("", 'log.Fatal("x")', None),
        ("", 'if err := save(); err != nil { log.Print("x") }', None),
        ("", 'if a > 0 { log.Print("x"); return 0 }', None),
    ],
)
def test_arid_code_is_told_from_its_look_alikes(base, head, why):
    [site] = analyse(change(body(base), body(head), arid_calls=("audit.*",))).sites
    assert site.arid == why


def test_a_variable_that_only_logging_reads_is_arid():
    found = analyse(change(body("g()"), body("start := time.Now()\ng()\nlog.Print(time.Since(start))"))).sites
    assert [site.arid for site in found] == ["a value that only feeds a logging call", "a logging call"]


def test_a_named_result_is_more_than_a_value_that_is_logged():
    text = 'func F() (text string) {{ text = "it is {}"; slog.Info(text); return }}'
    assert [site.arid for site in analyse(change(text.format("old"), text.format("new"))).sites] == [None]


# A name in angle brackets is private or local. A line with a comment is arid, and no other is.
TYPES = """package p
import ("go.uber.org/zap"; "github.com/prometheus/client_golang/prometheus")
type <server> struct { <logger> *zap.Logger; <metrics> prometheus.Counter; <auditLog> *<parser> }
var <stdLog> = zap.L()
"""
NAMED = """package p
import ("errors"; "runtime"; "go.opentelemetry.io/otel")
const <message> = "not now, NEW" //
const <usage> = "read by callers, NEW"
const <onPlan9> = runtime.GOOS == "plan9"
func (<s> *<server>) Admit(a int, <log> *<parser>) error {
    <s>.<logger>.Error("a", NEW) //
    <stdLog>.Error("a", NEW) //
    <s>.<metrics>.Add(NEW) //
    <s>.<auditLog>.Errorf("a b", NEW)
    <log>.Errorf("a b", NEW)
    <log>.Info("a b", NEW) //
    <logf>("a b", NEW)
    <child> := <s>.<logger>.With(NEW) //
    <child>.Error("a")
    _, <span> := otel.Tracer("p").Start(nil, "a")
    <span>.AddEvent(NEW) //
    if <onPlan9> { g(NEW) } //
    <msg> := "kept, NEW"
    g(<msg>, <usage>)
    g(Command{Short: "print NEW rows"}) //
    if a > 0 { return <errRange>(true) }
    return errors.New(<message>)
}
"""


def test_private_and_local_names_decide_nothing():
    def verdicts(rename):
        types, text = (re.sub(r"<(\w+)>", rename, file) for file in (TYPES, NAMED))
        base, head = ({"p.go": text.replace("NEW", number)} for number in "12")
        sites = analyse(change({"types.go": types, **base}, head)).sites
        mutants = analyse(change({"types.go": types}, head)).mutants
        return [(site.lines.first, site.arid) for site in sites], [(mutant.lines, mutant.form) for mutant in mutants]

    telling = verdicts(r"\1")
    assert telling == verdicts(lambda name: f"v{(TYPES + NAMED).index(name[0])}")
    marked = [number for number, line in enumerate(NAMED.splitlines(), 1) if line.endswith("//")]
    assert [line for line, arid in telling[0] if arid] == marked


@pytest.mark.parametrize(("operand", "is_arid"), [("!odd", True), ('runtime.GOOS != "plan9"', True), ("odd", False)])
def test_an_added_operand_is_arid_if_only_another_platform_can_tell(operand, is_arid):
    text = 'const odd = runtime.GOOS == "plan9"\nfunc F(a bool) {{ if {} {{ g() }} }}'
    [site] = analyse(change(text.format("a"), text.format(f"a && {operand}"))).sites
    assert bool(site.arid) == is_arid
