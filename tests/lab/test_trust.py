"""Tests that are red for reasons of their own must kill nothing."""

import pytest

from tests import scripted
from tests.support import unlawful

BASE = {"span.py": "def span(low, high):\n    return high - low\n"}
LOOSE = {"span.py": "def span(low, high):\n    return abs(high - low)\n"}
WEAK = "from span import span\n\n\ndef test_span():\n    assert span(1, 3) == 2\n"


def test_a_new_test_that_gives_both_colours_is_flaky_and_kills_nothing():
    flaky = "from span import span\n\n\ndef test_every_third_run():\n    assert span(0, count('runs')) % 3\n"
    review = scripted.review({**BASE, "test_span.py": WEAK}, {**LOOSE, "test_luck.py": flaky}, "fix")

    assert review.summary() == [
        ("flaky-test", "minor", "test_every_third_run"),
        ("unguarded-change", "note", "span.py:2"),
    ]


def test_a_kill_is_withdrawn_when_its_test_later_turns_out_flaky():
    """It is red under the revert, green in its control, and red in the check of all killers."""
    flaky = "from span import span\n\n\ndef test_old():\n    assert span(0, 1) and count('runs') not in (2, 4, 6)\n"
    review = scripted.review(
        {**BASE, "test_luck.py": flaky}, {"span.py": BASE["span.py"].replace("high - low", "high")}
    )

    assert review.outcomes() == {"span.py:2": "skipped"}
    assert review.report["suites"][0]["set_aside"] == ["test_luck.py::test_old"]


def test_a_test_that_is_red_only_on_the_quick_engine_kills_nothing():
    test = "from span import span\n\n\ndef test_span():\n    assert span(1, 3) and not is_forked()\n"
    assert scripted.review({**BASE, "test_span.py": test}, LOOSE).outcomes() == {"span.py:2": "survived"}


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


@pytest.mark.parametrize("is_new", [True, False], ids=["seen before the experiments", "seen among them"])
def test_tests_that_collide_in_parallel_fall_back_to_one_worker(is_new):
    locking = {"test_lock.py": "from span import span\n\n\ndef test_lock():\n    assert span(1, 3) and is_alone()\n"}
    base, head = (BASE, {**LOOSE, **locking}) if is_new else ({**BASE, **locking}, LOOSE)
    review = scripted.review(base, head, jobs=2)

    assert review.outcomes() == {"span.py:2": "survived"}
    assert review.findings("flaky-test") == []
    assert any("one at a time" in caveat for caveat in review.report["caveats"])


@pytest.mark.parametrize("seconds", [0, 5], ids=["at once", "only in the run of the whole suite"])
def test_a_revert_that_breaks_in_a_way_of_its_own_is_regrouped(seconds):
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
    read = f"def test_read():\n    assert Meter().read() == 0\n    sleep({seconds})\n"
    test = f"from meter import Meter\n\n\n{quick}{read}"
    review = scripted.review({"meter.py": base, "test_meter.py": test}, {"meter.py": head})

    assert review.outcomes() == {"meter.py:4": "survived", "meter.py:7": "survived"}
    assert "related change undone" in review.report["experiments"][0]["action"]


def test_a_revert_that_fails_only_now_and_then_is_killed():
    unsteady = "def pick():\n    return count('calls') % 5\n"
    test = "from pick import pick\n\n\ndef test_pick():\n    assert pick() != 1\n"
    head = {"pick.py": "def pick():\n    return 0\n", "test_pick.py": test}
    review = scripted.review({"pick.py": unsteady}, head, "fix")

    assert (review.status, review.outcomes()) == (0, {"pick.py:2": "killed"})


def test_a_test_that_needs_another_modules_import_does_not_kill_on_a_path_that_skips_it(repo):
    base = {
        "lib.py": "PLUGINS = []\nLIMIT = 5\n\n\ndef first():\n    return PLUGINS[:LIMIT][0]\n",
        "test_a.py": "import lib\n\nlib.PLUGINS.append('a')\n\n\ndef test_a():\n    assert lib.PLUGINS\n",
        "test_b.py": "import lib\n\n\ndef test_b():\n    assert lib.first() == 'a'\n",
    }
    review = repo.change(base, {"lib.py": base["lib.py"].replace("5", "9")}).review()

    assert review.outcomes() == {"lib.py:2": "survived"}


def test_a_mutant_that_random_tests_catch_only_by_chance_has_no_outcome():
    test = """
    from floor import floor


    def test_any_number():
        draw()
        assert floor(count("runs") % 2 - 1) == 0
    """
    code = "def floor(number):\n    if number < 0:\n        return 0\n    return number\n"
    review = scripted.review({}, {"floor.py": code, "test_floor.py": test})

    assert [
        experiment["outcome"]
        for experiment in review.report["experiments"]
        if experiment["action"].startswith("the branch")
    ] == ["invalid"]


def test_a_revert_that_a_random_test_catches_only_now_and_then_is_held():
    test = """
    import lib


    def test_clamp():
        draw()
        assert lib.clamp(-1) == 0 or count("runs of the old code") != 6
    """
    head = {"lib.py": "def clamp(n):\n    return max(n, 0)\n", "test_lib.py": test}
    review = scripted.review({"lib.py": "def clamp(n):\n    return n\n"}, head, "fix")

    assert (review.status, review.outcomes()) == (0, {"lib.py:2": "killed"})
