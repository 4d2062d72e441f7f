import os
import re
import subprocess
import sys

import pytest
from msgspec.structs import replace

from reviewbot.errors import UsageError
from reviewbot.report import storage, terminal
from tests.report.samples import CLEAN, CROWDED, FAILING, INCONCLUSIVE, MARKUP, finding, forged
from tests.report.terminals import on_terminal, unstyled

OBEYED = re.compile(r"^\s*::|##\[|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", re.MULTILINE)


@pytest.fixture(autouse=True)
def no_forced_colour(monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.fixture
def command(tmp_path):
    def command(report):
        (tmp_path / "r.json").write_bytes(storage.encode(report))
        return ["-m", "reviewbot", "report", str(tmp_path / "r.json")]

    return command


def test_a_report_gives_verdict_findings_totals_and_caveats_in_that_order(capsys):
    terminal.print_report(FAILING)
    text = capsys.readouterr().out
    expected = [
        "Not LGTM",
        "Major · tests/test_rest.py:4 · aliasing-test",
        "Options(dry_run=False)",
        "Take a snapshot first.",
        "+    assert got == expected",
        "reviewbot rerun 4f1c2a · reviewbot fix 4f1c2a",
        "Changed sites, each undone: 1 missed, 1 caught",
        "New tests: 1 weak, 1 catches an edit",
        "153 commits behind",
        "tested by hand",
        "Next: `reviewbot fix` applies 1 patch.",
    ]
    positions = [text.index(part) for part in expected]
    assert positions == sorted(positions)


def test_a_clean_review_is_three_lines(capsys):
    terminal.print_report(CLEAN)
    assert capsys.readouterr().out.splitlines() == [
        "LGTM: the tests caught all 4 edits",
        "Reviewed `cb9c576` against merge base `67b4e23`, with 12 tests.",
        "Undid 2 changed sites and broke new code in 2 ways, one at a time.",
    ]


def test_an_inconclusive_review_shows_its_problem(capsys):
    terminal.print_report(INCONCLUSIVE)
    text = capsys.readouterr().out
    assert text.startswith("No verdict")
    assert "  | ModuleNotFoundError" in text


def test_many_minors_take_a_line_each_unless_verbose(capsys):
    terminal.print_report(CROWDED)
    brief = capsys.readouterr().out
    terminal.print_report(CROWDED, verbose=True)
    whole = capsys.readouterr().out
    assert all(shown.id in brief for shown in CROWDED.findings)
    assert (brief.count("reviewbot rerun"), whole.count("reviewbot rerun")) == (6, 201)
    assert ("--verbose" in brief, "--verbose" in whole) == (True, False)


def test_piped_text_is_never_wrapped(capsys):
    path = "a folder/" * 30 + "file.py"
    terminal.print_report(replace(FAILING, findings=(finding(path=path),)))
    assert f"{path}:2" in capsys.readouterr().out


def test_the_plan_counts_what_would_run_and_explains_the_rest(capsys):
    first, *rest = (replace(experiment, outcome="skipped", killed_by=()) for experiment in CLEAN.experiments)
    terminal.print_plan(replace(CLEAN, experiments=(replace(first, reason="a logging call"), *rest)))
    text = capsys.readouterr().out
    assert text.startswith("Plan: 5 experiments. Nothing was run.")
    assert text.count("skipped") == text.count("a logging call") == 1


def test_an_error_goes_to_stderr_with_its_name_output_and_cure(capsys):
    terminal.print_error(UsageError("no-tests", "There is no `tests`.", "Write some.", "a\nb\n"))
    assert capsys.readouterr() == ("", "error[no-tests]: There is no `tests`.\n  | a\n  | b\nWrite some.\n")


def test_a_piped_patch_keeps_its_tabs_and_blanks(capsys):
    patch = "--- a/a.go\n+++ b/a.go\n@@ -1,2 +1,2 @@\n \n-\treturn 1\n+\treturn 2 \n"
    terminal.print_patch(patch)
    assert capsys.readouterr().out == patch


@pytest.mark.parametrize("text", MARKUP, ids=range(len(MARKUP)))
def test_no_field_gets_an_escape_or_a_workflow_command_through(text, capsys):
    terminal.print_report(forged(text), verbose=True)
    terminal.print_brief(forged(text), since=text)
    terminal.print_plan(forged(text))
    terminal.print_error(UsageError(text, text, text, text))
    for function in (terminal.print_patch, terminal.print_output, terminal.print_prose):
        function(text)
    assert not OBEYED.search("".join(capsys.readouterr()))


def test_rich_markup_is_text(capsys):
    terminal.print_prose("[bold]a[/nope] :smile:")
    assert capsys.readouterr().out == "[bold]a[/nope] :smile:\n"


def test_a_terminal_gets_colour_and_lines_that_fit(command):
    text = on_terminal(*command(FAILING))
    assert "\x1b[1;31mNot LGTM" in text
    assert "`" not in text
    assert max(map(len, unstyled(text).splitlines())) <= 80


def test_wrapping_makes_no_workflow_command(command):
    assert not OBEYED.search(unstyled(on_terminal(*command(forged("::error::a " * 30)))))


def test_no_color_turns_colour_off_and_backticks_on(command):
    text = on_terminal(*command(FAILING), NO_COLOR="1")
    assert not re.search(r"\x1b\[[0-9;]*3\dm", text)
    assert "`want`" in unstyled(text)


def test_an_ascii_stream_gets_escapes_and_no_error(command):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, *command(forged("漢 \udce9"))], capture_output=True, env=environment)
    assert done.returncode == 0
    assert rb"Major - \u6f22 \xe9" in done.stdout


def test_a_closed_pipe_does_not_change_the_exit_code(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([sys.executable, *command(FAILING)], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("verdict", "is_excused"), [("pass", True), ("inconclusive", False)])
def test_a_finished_review_says_that_a_missed_edit_with_no_finding_needs_nothing(capsys, verdict, is_excused):
    terminal.print_report(replace(FAILING, verdict=verdict, findings=()), verbose=True)
    assert ("Nothing to do for 1 of those missed" in capsys.readouterr().out) == is_excused


def test_only_rows_that_no_finding_cites_are_counted_as_having_none(capsys):
    loose = [replace(FAILING.experiments[4], id=name) for name in "ab"]
    terminal.print_report(replace(FAILING, experiments=(*FAILING.experiments, *loose)), verbose=True)
    sites, _, terms = capsys.readouterr().out.partition("Pieces of new code")
    assert "Nothing to do" not in sites
    assert "Nothing to do for 2 of those missed" in terms


@pytest.mark.parametrize(
    ("on_old_code", "kills", "words"),
    [
        ("red", (), "fails on the old code, as it should"),
        ("green", ("t1",), "catches 1 edit"),
        ("green", (), "not seen"),
    ],
)
def test_a_new_test_is_described_by_what_it_catches(capsys, on_old_code, kills, words):
    test = replace(CLEAN.new_tests[0], under_revert_all=on_old_code, kills=kills)
    terminal.print_report(replace(CLEAN, new_tests=(test,)), verbose=True)
    assert words in capsys.readouterr().out
