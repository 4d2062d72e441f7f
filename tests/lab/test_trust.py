"""Tests that are red for reasons of their own must kill nothing."""

import pytest

from tests.support import unlawful

BASE = {"span.py": "def span(low, high):\n    return high - low\n"}
LOOSE = {"span.py": "def span(low, high):\n    return abs(high - low)\n"}
WEAK = "from span import span\n\n\ndef test_span():\n    assert span(1, 3) == 2\n"


def test_a_new_test_that_gives_both_colours_is_flaky_and_kills_nothing(repo, tmp_path):
    flaky = f"""
    from span import span


    def test_every_third_run():
        with open({str(tmp_path / "runs")!r}, "a") as runs:
            runs.write(".")
            assert span(0, runs.tell()) % 3
    """
    review = repo.change({**BASE, "test_span.py": WEAK}, {**LOOSE, "test_luck.py": flaky}, "fix: order").review()

    assert review.summary() == [
        ("flaky-test", "minor", "test_every_third_run"),
        ("unguarded-change", "minor", "span.py:2"),
    ]


def test_a_red_test_is_set_aside_even_under_the_projects_own_stop_flag(repo):
    red = "from span import span\n\n\ndef test_long_red():\n    assert span(0, 0) == 1\n"
    base = {**BASE, "pytest.ini": "[pytest]\naddopts = -x\n", "test_a.py": red, "test_span.py": WEAK}
    review = repo.change(base, LOOSE).review()

    assert review.outcomes() == {"span.py:2": "survived"}
    assert review.report["suites"][0]["set_aside"] == ["test_a.py::test_long_red"]


def test_a_test_that_needs_its_neighbour_is_neither_flaky_nor_a_killer(repo):
    story = """
    from span import span

    marks = []


    def test_first():
        marks.append(4)
        assert marks


    def test_second():
        assert span(1, marks[0]) == 3
    """
    review = repo.change(BASE, {**LOOSE, "test_story.py": story}).review()

    assert review.outcomes() == {"span.py:2": "survived"}
    assert review.findings("flaky-test") == []
    assert unlawful(repo, review, ("revert", "term", "operator")) == []


def test_tests_that_collide_in_parallel_fall_back_to_one_worker(repo, tmp_path):
    locking = f"""
    import subprocess
    import time

    from span import span


    def test_holding_a_lock():
        subprocess.run(["mkdir", {str(tmp_path / "lock")!r}], check=True)
        try:
            time.sleep(0.4)
            assert span(1, 3) == 2
        finally:
            subprocess.run(["rmdir", {str(tmp_path / "lock")!r}], check=True)
    """
    review = repo.change({**BASE, "test_span.py": WEAK}, {**LOOSE, "test_lock.py": locking}).review("--jobs", "2")

    assert review.outcomes() == {"span.py:2": "survived"}
    assert review.findings("flaky-test") == []
    assert any("one at a time" in caveat for caveat in review.report["caveats"])


@pytest.mark.parametrize("seconds", [0, 2.1], ids=["at once", "only in the run of the whole suite"])
def test_a_revert_that_breaks_in_a_way_of_its_own_is_regrouped(repo, seconds):
    base = """
    class Meter:
        def __init__(self):
            self.total = 0

        def read(self):
            return self.total
    """
    head = base.replace("total = 0", "total = 0\n            self.offset = 0").replace(
        "return self.total", "return self.total + getattr(self, 'off' + 'set')"
    )
    quick = "".join(f"def test_{n}():\n    Meter()\n\n\n" for n in range(6))
    read = f"def test_read():\n    assert Meter().read() == 0\n    time.sleep({seconds})\n"
    test = f"import time\n\nfrom meter import Meter\n\n\n{quick}{read}"
    review = repo.change({"meter.py": base, "test_meter.py": test}, {"meter.py": head}).review()

    assert review.outcomes() == {"meter.py:4": "survived", "meter.py:7": "survived"}
    assert unlawful(repo, review, ("revert",)) == []


def test_a_revert_that_fails_only_now_and_then_is_killed(repo, tmp_path):
    unsteady = f"""
    def pick():
        with open({str(tmp_path / "calls")!r}, "a") as calls:
            calls.write(".")
            return calls.tell() % 5
    """
    test = "from pick import pick\n\n\ndef test_pick():\n    assert pick() != 1\n"
    head = {"pick.py": "def pick():\n    return 0\n", "test_pick.py": test}
    review = repo.change({"pick.py": unsteady}, head, "fix: be steady").review()

    assert (review.status, review.outcomes()) == (0, {"pick.py:2": "killed"})


def test_a_test_that_needs_another_modules_import_does_not_kill_on_a_path_that_skips_it(repo):
    base = {
        "lib.py": "PLUGINS = []\nLIMIT = 5\n\n\ndef first():\n    return PLUGINS[:LIMIT][0]\n",
        "test_a.py": "import lib\n\nlib.PLUGINS.append('a')\n\n\ndef test_a():\n    assert lib.PLUGINS\n",
        "test_b.py": "import lib\n\n\ndef test_b():\n    assert lib.first() == 'a'\n",
    }
    review = repo.change(base, {"lib.py": base["lib.py"].replace("5", "9")}).review()

    assert review.outcomes() == {"lib.py:2": "survived"}


def test_a_mutant_that_random_tests_catch_only_by_chance_has_no_outcome(repo, tmp_path):
    test = f"""
    import random

    from floor import floor


    def test_any_number():
        random.random()
        with open({str(tmp_path / "runs")!r}, "a") as runs:  # stands in for the draw, so that this test is steady
            runs.write(".")
            assert floor(runs.tell() % 2 - 1) == 0
    """
    code = "def floor(number):\n    if number < 0:\n        return 0\n    return number\n"
    review = repo.change({"README": ""}, {"floor.py": code, "test_floor.py": test}).review("--jobs", "1")

    assert [each["outcome"] for each in review.report["experiments"] if each["action"].startswith("the branch")] == [
        "invalid"
    ]


def test_a_revert_that_a_random_test_catches_only_now_and_then_is_held(repo, tmp_path):
    test = f"""
    import random

    import lib


    def test_clamp():
        random.random()
        with open({str(tmp_path / "runs")!r}, "a") as runs:  # stands in for the draw: the sixth on the old code is red
            runs.write("." * (lib.clamp(-1) < 0))
            assert runs.tell() != 6 or lib.clamp(-1) == 0
    """
    head = {"lib.py": "def clamp(n):\n    return max(n, 0)\n", "test_lib.py": test}
    review = repo.change({"lib.py": "def clamp(n):\n    return n\n"}, head, "fix: clamp").review("--jobs", "1")

    assert (review.status, review.outcomes()) == (0, {"lib.py:2": "killed"})
