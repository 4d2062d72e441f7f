"""Survivors share a run of the whole suite. Each still gets the outcome that it would have had alone."""

from tests.support import unlawful

STRIPS_TWICE = (
    "def tidy(text):\n    text = text.strip()\n    text = text.lower()\n    text = text.strip()\n    return text\n"
)
TEST_TIDY = "from tidy import tidy\n\n\ndef test_tidy():\n    assert tidy(' A ') == 'a'\n"


def whole_runs(logs):
    return max(file.read_text().count("the whole suite, engine fresh") for file in logs.iterdir())


def test_survivors_that_are_only_red_together_both_survive_one_run(repo, tmp_path):
    head = {"tidy.py": STRIPS_TWICE, "test_tidy.py": TEST_TIDY}
    review = repo.change({"README": ""}, head).review("--logs", tmp_path / "logs")

    assert review.outcomes("term") == {"tidy.py:2": "survived", "tidy.py:3": "killed", "tidy.py:4": "survived"}
    assert whole_runs(tmp_path / "logs") == 1


def test_so_do_those_that_turn_many_tests_red_together(repo):
    test = "import pytest\n" + TEST_TIDY.replace(
        "def test_tidy()", "@pytest.mark.parametrize('n', range(12))\ndef test_tidy(n)"
    )
    review = repo.change({"README": ""}, {"tidy.py": STRIPS_TWICE, "test_tidy.py": test}).review()

    assert review.outcomes("term") == {"tidy.py:2": "survived", "tidy.py:3": "killed", "tidy.py:4": "survived"}


def test_a_kill_through_what_another_test_left_behind_is_found_beside_them(repo):
    note = "NOTES = []\n\n\ndef note(text):\n    NOTES.append(text)\n    NOTES.clear()\n"
    tests = "import note\n\n\ndef test_note():\n    note.note('a')\n\n\ndef test_empty():\n    assert not note.NOTES\n"
    head = {"tidy.py": STRIPS_TWICE, "test_tidy.py": TEST_TIDY, "note.py": note, "test_note.py": tests}
    review = repo.change({"README": ""}, head).review()

    assert review.outcomes("term")["note.py:6"] == "killed"
    assert unlawful(repo, review) == []


def test_a_revert_whose_slow_tests_wait_for_that_run_is_not_hidden_by_another(repo):
    """With both `+ 1` and the cap put back, the slow test is green. Its share of the suite is too long to run twice."""
    base = "def gross(n):\n    return n + 1\n\n\ndef net(n):\n    return min(gross(n), 1)\n"
    head = base.replace("n + 1", "n").replace("min(gross(n), 1)", "gross(n)")
    quick = "".join(f"def test_{n}():\n    lib.gross(1)\n\n\n" for n in range(9))
    slow = "def test_slow():\n    assert lib.net(1) == 1\n    time.sleep(2.1)\n"
    tests = f"import time, lib\n\n\n{quick}{slow}"
    review = repo.change({"lib.py": base, "test_lib.py": tests}, {"lib.py": head}).review()

    assert review.outcomes() == {"lib.py:2": "killed", "lib.py:6": "survived"}


def test_two_edits_that_one_test_kills_through_a_cache_are_both_killed(repo):
    code = (
        "from functools import cache\n\n\n@cache\ndef low():\n    return {}\n\n\n@cache\ndef high():\n    return {}\n"
    )
    tests = """
    import time, lib

    def test_order():
        assert lib.low() < lib.high()

    def test_values():
        assert (lib.low(), lib.high()) == (2, 20)

    def test_too_slow_for_the_suite_to_see_each_survivor_alone():
        time.sleep(2)
    """
    head = {"lib.py": code.format(2, 20), "test_lib.py": tests}
    review = repo.change({"lib.py": code.format(1, 10)}, head, "fix: limits").review("--jobs", "1")

    assert (review.status, review.outcomes()) == (0, {"lib.py:6": "killed", "lib.py:11": "killed"})


def test_nor_is_a_slow_revert_hidden_by_an_edit_to_lines_that_only_it_leads_a_test_to(repo):
    code = "def size(n):\n    return {}\n\n\ndef check(n):\n    if n < 0:\n        return {}\n    return True\n"
    quick = "".join(f"def test_{n}():\n    lib.size(1)\n\n\n" for n in range(9))
    slow = "def test_slow():\n    assert lib.check(lib.size(-1))\n    time.sleep(2.1)\n"
    base = {"lib.py": code.format("n", "n"), "test_lib.py": f"import time, lib\n\n\n{quick}{slow}"}
    review = repo.change(base, {"lib.py": code.format("abs(n)", "False")}).review()

    assert review.outcomes() == {"lib.py:2": "killed", "lib.py:7": "uncovered"}


def test_slow_mutants_in_a_loose_site_get_their_outcomes_beside_that_run(repo):
    test = "import time, lib\n\n\ndef test_fee():\n    assert lib.fee(2) == 4\n    time.sleep(2.1)\n"
    base = {"lib.py": "def fee(n):\n    return n * 2\n", "test_lib.py": test}
    review = repo.change(base, {"lib.py": "def fee(n):\n    return min(n * 2, 9) - 0 * n\n"}).review()

    mutants = {each["outcome"] for each in review.report["experiments"] if each["kind"] in ("term", "operator")}
    assert (review.outcomes(), mutants) == ({"lib.py:2": "survived"}, {"killed", "survived"})
