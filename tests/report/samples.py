"""Reports to render."""

import difflib

import msgspec
from msgspec.structs import replace

from reviewbot.model.effect import Witness
from reviewbot.model.evidence import Problem, Suite
from reviewbot.model.finding import Finding, Survivor, Values
from reviewbot.model.report import (
    Dismissed,
    File,
    Report,
    ReportedExperiment,
    ReportedNewTest,
    ReportedSite,
    Suppression,
)

BASE = """\
class Storage:
    def create(self, name, options):
        return self.send(name, Request(raw=options))

    def update(self, name, options):
        return self.send(name, Request(raw=Options()))
"""
HEAD = """\
def to_request(options):
    return Request(dry_run=options.dry_run, manager=options.manager)


class Storage:
    def create(self, name, options):
        return self.send(name, to_request(options))

    def update(self, name, options):
        return self.send(name, to_request(options))
"""
TESTS = """\
def test_create():
    want = Options(dry_run=True)
    got = Storage(capture).create("db", want)
    assert got == want


def test_update():
    assert Storage(capture).update("db", Options(dry_run=True)).dry_run
"""
CREATE, UPDATE = "tests/test_rest.py::test_create", "tests/test_rest.py::test_update"


def diff(path, old, new):
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{path}", f"b/{path}"))


def experiment(id, kind, line, old, new, outcome="killed", **fields):
    lines = HEAD.splitlines(True)
    lines[line - 1] = lines[line - 1].replace(old, new)
    values = {
        "action": f"`{new}` put back" if kind == "revert" else f"the argument `{old.strip(', ')}` removed",
        "killed_by": (UPDATE,) if outcome == "killed" else (),
        "patch": diff("store/rest.py", HEAD, "".join(lines)),
        "path": "store/rest.py",
        "end_line": line,
        **fields,
    }
    return ReportedExperiment(id=id, kind=kind, line=line, head_text=old, new_text=new, outcome=outcome, **values)


def finding(id="9c0d1e", kind="untested-term", severity="minor", **fields):
    values = {
        "path": "store/rest.py",
        "line": 2,
        "test": None,
        "title": "No test needs `manager=options.manager`",
        "message": "With the argument `manager=options.manager` removed, the tests stay green.",
        "experiments": ("t2",),
        "fix": None,
        **fields,
    }
    return Finding(id=id, kind=kind, severity=severity, **values)


def review(held):
    outcome = "killed" if held else "survived"
    witness = Witness(
        test=CREATE, call="create('db', want)", aspect="`result.dry_run`", at_head="True", under_experiment="False"
    )
    first = {"killed_by": (CREATE,)} if held else {"witness": witness, "gap": "unchecked"}
    reverts = [
        experiment("r1", "revert", 7, "to_request(options)", "Request(raw=options)", outcome, **first),
        experiment("r2", "revert", 10, "to_request(options)", "Request(raw=Options())"),
    ]
    everything = ReportedExperiment(
        id="all",
        kind="revert-all",
        path=None,
        line=None,
        patch=diff("store/rest.py", HEAD, BASE),
        outcome="killed",
        killed_by=(UPDATE,),
    )
    mutants = [
        experiment("t1", "term", 2, "dry_run=options.dry_run, ", ""),
        experiment("t2", "term", 2, ", manager=options.manager", "", outcome),
        experiment("o1", "operator", 2, "options.dry_run", "None", action="`options.dry_run` changed to `None`"),
    ]
    create = {"under_revert_all": "red", "kills": ("r1",)} if held else {"under_revert_all": "green"}
    update = {"under_revert_all": "red", "runs": ("r2",), "kills": ("r2", "t1", "o1")}
    return Report(
        schema=1,
        verdict="pass",
        head="cb9c576" + "0" * 33,
        merge_base="67b4e23" + "0" * 33,
        experiments=(*reverts, everything, *mutants),
        findings=(),
        sites=tuple(
            ReportedSite(
                path=r.path, line=r.line, end_line=r.line, head_text=r.head_text, base_text=r.new_text, experiment=r.id
            )
            for r in reverts
        ),
        new_tests=(
            ReportedNewTest(id=CREATE, path="tests/test_rest.py", line=1, at_head="green", runs=("r1",), **create),
            ReportedNewTest(id=UPDATE, path="tests/test_rest.py", line=7, at_head="green", **update),
        ),
        files=(
            File(path="store/rest.py", language="python", source=HEAD, diff=diff("store/rest.py", BASE, HEAD)),
            File(path="tests/test_rest.py", language="python", source=TESTS, diff=diff("t", "", TESTS)),
        ),
        suites=(Suite(project="", language="python", engine="fork", tests=12, seconds=0.4),),
    )


CLEAN = review(held=True)
REPAIRED = TESTS.replace("    got =", "    expected = copy.deepcopy(want)\n    got =").replace("== want", "== expected")
ALIASING = finding(
    "4f1c2a",
    "aliasing-test",
    "major",
    path="tests/test_rest.py",
    line=4,
    test=CREATE,
    title="`test_create` compares `want` with itself",
    message="The old code writes into `want`, so both sides of `got == want` change together:",
    values=Values(
        header=("With `store/rest.py:7` reverted", "`want`"),
        rows=(("before the call", "Options(dry_run=True)"), ("at the check", "Options(dry_run=False)")),
    ),
    advice="Take a snapshot first. With this patch the test passes at head and fails on the revert:",
    experiments=("r1",),
    fix=diff("tests/test_rest.py", TESTS, REPAIRED),
)
UNGUARDED = finding(
    "77ab03",
    "unguarded-change",
    "major",
    line=7,
    title="No test holds `to_request(options)`",
    message="With `Request(raw=options)` put back, `create('db', want)` drops `dry_run`, and no test looks.",
    experiments=("r1",),
)
FAILING = replace(
    review(held=False),
    verdict="fail",
    findings=(ALIASING, UNGUARDED, finding()),
    caveats=("The branch is 153 commits behind `main`.",),
    suppressions=(Suppression(path="store/rest.py", line=9, reason="tested by hand", new=True, suppressed=2),),
)
ROWS = (
    Survivor(
        path="store/rest.py",
        line=2,
        action="the argument `manager` removed",
        missing="No test has a manager.",
        settled=True,
        experiments=("t2",),
    ),
    Survivor(
        path="store/rest.py",
        line=7,
        action="`a | b` removed",
        missing="Both versions did the same on 3 calls.",
        settled=False,
        experiments=("r1",),
    ),
)
SHARED = finding("5a4ed0", survivors=ROWS, experiments=("t2", "r1"))
DOUBT = finding("d0b700", severity="note", settled=False, title="A doubt", survivors=ROWS[1:], experiments=("r1",))
INCONCLUSIVE = Report(
    schema=1,
    verdict="inconclusive",
    head=CLEAN.head,
    merge_base=CLEAN.merge_base,
    experiments=(),
    findings=(),
    problems=(
        Problem(
            name="suite-does-not-start",
            cause="The tests do not start.",
            cure="Install the project's dependencies.",
            output="ModuleNotFoundError: No module named 'yaml'\n",
        ),
    ),
)
CROWDED = replace(
    FAILING,
    findings=(ALIASING, *(finding(f"m{number:05}", line=number + 1) for number in range(200))),
    experiments=(*FAILING.experiments, *(experiment(f"x{number}", "term", 2, "options", "") for number in range(300))),
)

# Each of these must stay text, wherever it stands.
MARKUP = (
    "@octocat #12 GH-3 owner/repo#4 deadbeef1234 https://example.com www.example.com a@example.com :tada: $x$",
    "[a](example.com) ![b](x.png) <img src=x onerror=alert(1)> </details></summary></code> <!-- **b** __init__ &#64;a",
    "`@a`` ` @b `` <b> ``` | \\| @c \\\\| @d \\`@e`\n\n```\n# @f\n~~~\n    <i>\r@g",
    "</script><script>document.title = 'ran'</script>\"'><b id=injected>",
    "\x1b[31m\x1b]8;;x\x07\x9b2J\u202e\udce9\ud800\x00 [bold]b[/bold] [/nope] :smile: 漢字",
    "::error::a\n  ::set-output name=a::b\r::stop-commands::x ##[error]a `##`[error]b",
    "- item",
    "1. item",
    "",
)


def forged(text):
    """A report with `text` in every field that the schema leaves free. Ids stay distinct, so references resolve."""
    fixed = {"verdict", "fail_on", "kind", "severity", "outcome", "killed_how", "gap", "under_revert_all"}
    ids = {"id", "experiment", "experiments", "runs", "kills", "path"}

    def forge(value, key):
        if isinstance(value, dict):
            return {name: forge(child, name) for name, child in value.items()}
        if isinstance(value, list | tuple):
            return [forge(child, key) for child in value]
        if not isinstance(value, str) or key in fixed or (key, value) == ("at_head", "green"):
            return value
        if key in ("patch", "fix", "diff", "source"):
            return value.replace("options", text.replace("\n", " ")).replace("got", text)
        return text + value if key in ids else text

    skipped = experiment("s1", "term", 2, "options", "", "skipped", reason="arid")
    whole = replace(FAILING, problems=INCONCLUSIVE.problems, experiments=(*FAILING.experiments, skipped))
    dismissed = (Dismissed(finding=finding("d"), by="", reason=""),)
    whole = replace(whole, findings=(*whole.findings, SHARED, DOUBT), dismissed=dismissed)
    return msgspec.convert(forge(msgspec.to_builtins(whole), ""), Report)
