import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewbot.report import progress as module
from reviewbot.report.progress import Progress
from tests.report.terminals import on_terminal, unstyled


@pytest.fixture(autouse=True)
def no_forced_colour(monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.mark.parametrize("verbose", [False, True])
def test_a_log_gets_a_line_a_stage_and_details_only_when_verbose(verbose, capsys):
    with Progress(verbose) as progress:
        progress.stage("Reverting", 2)
        progress.advance()
        progress.say("Using `python`.")
        progress.detail("More.")
    assert capsys.readouterr() == ("", "Reverting (2)\nUsing `python`.\n" + "More.\n" * verbose)


def test_a_stage_that_stalls_still_reports_its_count_from_all_threads(capsys, monkeypatch):
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LINES", 0.01)
    log = ""
    with Progress() as progress, ThreadPoolExecutor(4) as pool:
        progress.stage("Terms", 100)
        for _ in range(99):
            pool.submit(progress.advance)
        for _ in range(3000):
            if (log := log + capsys.readouterr().err).count("Terms: 99 of 100 in ") > 1:
                break
            time.sleep(0.01)
    assert log.count("Terms: 99 of 100 in ") > 1


def test_a_terminal_gets_a_bar_and_its_cursor_back_after_an_error():
    program = """
from reviewbot.report.progress import Progress
with Progress() as progress:
    progress.stage("Reverting [/sites]", 3)
    progress.advance()
    progress.say("Hello.")
    raise SystemExit
"""
    text = unstyled(on_terminal("-c", program))
    assert "Reverting [/sites]" in text
    assert "1/3" in text
    assert "Hello.\n" in text
    assert text.rindex("\x1b[?25h") > text.rindex("\x1b[?25l")
