"""Survivors share a run of the whole suite. Each still gets the outcome that it would have had alone."""

import pytest

from reviewbot.runners.scenario import WholeSuite
from tests.scripted import review
from tests.support import unlawful

STRIPS_TWICE = (
    "def tidy(text):\n    text = text.strip()\n    text = text.lower()\n    text = text.strip()\n    return text\n"
)
TEST_TIDY = "from tidy import tidy\n\n\ndef test_tidy():\n    assert tidy(' A ') == 'a'\n"
QUICK_TESTS = "".join(f"def test_{n}():\n    lib.f(1)\n\n\n" for n in range(9))


def whole_runs(result):
    return [scenario for scenario in result.scenarios if isinstance(scenario, WholeSuite)]


@pytest.mark.parametrize(("red_tests", "runs"), [(1, 1), (12, 3)])
def test_survivors_that_are_only_red_together_both_survive(red_tests, runs):
    tests = "".join(TEST_TIDY.replace("test_tidy", f"test_{n}") for n in range(red_tests))
    result = review({}, {"tidy.py": STRIPS_TWICE, "test_tidy.py": tests})

    assert result.outcomes("term") == {"tidy.py:2": "survived", "tidy.py:3": "killed", "tidy.py:4": "survived"}
    assert len(whole_runs(result)) == runs


def test_a_kill_through_what_another_test_left_behind_is_found_beside_them(repo):
    note = "NOTES = []\n\n\ndef note(text):\n    NOTES.append(text)\n    NOTES.clear()\n"
    tests = "import note\n\n\ndef test_note():\n    note.note('a')\n\n\ndef test_empty():\n    assert not note.NOTES\n"
    head = {"tidy.py": STRIPS_TWICE, "test_tidy.py": TEST_TIDY, "note.py": note, "test_note.py": tests}
    result = repo.change({"README": ""}, head).review()

    assert result.outcomes("term")["note.py:6"] == "killed"
    assert unlawful(repo, result) == []


def test_a_revert_whose_slow_tests_wait_for_that_run_is_not_hidden_by_another():
    """With both `+ 1` and the cap put back, the slow test is green. Its share of the suite is too long to run twice."""
    base = "def f(n):\n    return n + 1\n\n\ndef net(n):\n    return min(f(n), 1)\n"
    head = base.replace("n + 1", "n").replace("min(f(n), 1)", "f(n)")
    tests = f"import lib\n\n\n{QUICK_TESTS}def test_slow():\n    assert lib.net(1) == 1\n    sleep(5)\n"
    result = review({"lib.py": base, "test_lib.py": tests}, {"lib.py": head})

    assert result.outcomes() == {"lib.py:2": "killed", "lib.py:6": "survived"}


def test_nor_is_a_slow_revert_hidden_by_an_edit_to_lines_that_only_it_leads_a_test_to():
    code = "def f(n):\n    return {}\n\n\ndef check(n):\n    if n < 0:\n        return {}\n    return True\n"
    tests = f"import lib\n\n\n{QUICK_TESTS}def test_slow():\n    assert lib.check(lib.f(-1))\n    sleep(5)\n"
    result = review({"lib.py": code.format("n", "n"), "test_lib.py": tests}, {"lib.py": code.format("abs(n)", "False")})

    assert result.outcomes() == {"lib.py:2": "killed", "lib.py:7": "uncovered"}


def test_two_edits_that_one_test_kills_through_a_cache_are_both_killed():
    code = (
        "from functools import cache\n\n\n@cache\ndef low():\n    return {}\n\n\n@cache\ndef high():\n    return {}\n"
    )
    tests = """
    import lib

    def test_order():
        assert lib.low() < lib.high()

    def test_values():
        assert (lib.low(), lib.high()) == (2, 20)

    def test_too_slow_for_the_suite_to_see_each_survivor_alone():
        sleep(5)
    """
    result = review({"lib.py": code.format(1, 10)}, {"lib.py": code.format(2, 20), "test_lib.py": tests}, "fix")

    assert (result.status, result.outcomes()) == (0, {"lib.py:6": "killed", "lib.py:11": "killed"})


def test_slow_mutants_in_a_loose_site_get_their_outcomes_beside_that_run():
    test = "import lib\n\n\ndef test_fee():\n    assert lib.fee(2) == 4\n    sleep(3)\n"
    base = {"lib.py": "def fee(n):\n    return n * 2\n", "test_lib.py": test}
    result = review(base, {"lib.py": "def fee(n):\n    return min(n * 2, 9) - 0 * n\n"})

    mutants = {run["outcome"] for run in result.report["experiments"] if run["kind"] in ("term", "operator")}
    assert (result.outcomes(), mutants) == ({"lib.py:2": "survived"}, {"killed", "survived"})


def test_a_survivor_of_the_quick_engine_that_a_new_process_kills_is_killed():
    test = "import lib\n\n\ndef test_f():\n    assert lib.f(-1) == 1 or is_forked()\n"
    result = review(
        {"lib.py": "def f(n):\n    return n\n"}, {"lib.py": "def f(n):\n    return abs(n)\n", "test_f.py": test}
    )

    assert result.outcomes() == {"lib.py:2": "killed"}


def test_a_change_whose_experiments_are_all_killed_never_runs_the_whole_suite():
    test = "import lib\n\n\ndef test_f():\n    assert lib.f(-1) == 1\n"
    result = review(
        {"lib.py": "def f(n):\n    return n\n"}, {"lib.py": "def f(n):\n    return abs(n)\n", "test_f.py": test}
    )

    assert (result.outcomes(), whole_runs(result)) == ({"lib.py:2": "killed"}, [])
