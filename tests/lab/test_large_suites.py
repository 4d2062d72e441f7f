"""A suite that does not fit the budget still gives a verdict, and the report says what it left out."""

import pytest

from reviewbot.errors import NoVerdictError
from reviewbot.model.effect import Effect
from tests.findings.evidence import SEEN
from tests.scripted import review

OLD, NEW = "def fee(n):\n    return n\n", "def fee(n):\n    return abs(n)\n"
HOLDS = "import lib\n\n\ndef test_refund():\n    sleep(1)\n    assert lib.fee(-2) == 2\n"


def slow_tests(number, body="pass", seconds=6):
    return "import lib\n" + "".join(f"def test_{n}():\n    sleep({seconds})\n    {body}\n" for n in range(number))


FAR = {"lib.py": OLD, "test_a_far.py": slow_tests(100)}  # ten minutes
LOOSE = {**FAR, "test_lib.py": slow_tests(1, "assert lib.fee(2) == 2", seconds=1)}


def revert_of(result):
    return next(run for run in result.report["experiments"] if run["kind"] == "revert")


def test_a_survivor_of_a_part_of_the_suite_is_counted_and_blocks_nothing():
    result = review(LOOSE, {"lib.py": NEW}, "fix", budget=60, effect=SEEN)
    (finding,), (suite,), revert = result.report["findings"], result.report["suites"], revert_of(result)

    assert (result.status, finding["severity"], revert["confirmed"]) == (0, "minor", False)
    assert 0 < revert["tests_met"] <= suite["tests"] == 101 - suite["tests_not_run"] < 101
    assert f"({revert['tests_met']} of 101)" in finding["message"]
    assert f"Regressions were not sought in the {suite['tests_not_run']} of 101" in result.report["caveats"][0]
    assert f"{suite['tests_not_run']} tests that did not run" in result.opening


def test_a_partial_survivor_that_did_the_same_is_not_settled():
    result = review(LOOSE, {"lib.py": NEW}, budget=60, effect=Effect(name="same", calls=1))

    assert [finding["severity"] for finding in result.report["findings"]] == ["note"]


def test_the_count_is_of_the_tests_that_ran_under_the_edit():
    result = review({"lib.py": OLD, "test_lib.py": slow_tests(600, "lib.fee(2)", 1)}, {"lib.py": NEW}, budget=60)
    met = {test for scenario in result.scenarios if scenario.edits for test in getattr(scenario, "tests", ())}

    assert revert_of(result)["tests_met"] == len(met)


@pytest.mark.parametrize(("budget", "status", "is_partial"), [(1100, 0, True), (1500, 1, False)])
def test_a_suite_that_ran_whole_at_head_gives_a_major_only_if_it_fits_again(budget, status, is_partial):
    result = review(LOOSE, {"lib.py": NEW}, budget=budget, effect=SEEN)

    assert result.report["suites"][0]["tests_not_run"] == 0
    assert (result.status, revert_of(result)["tests_met"] is not None) == (status, is_partial)


@pytest.mark.parametrize("quick", [False, True])
def test_an_old_test_that_names_the_change_runs_before_the_others(quick):
    base = {**FAR, "test_z.py": slow_tests(20) + HOLDS.replace("-2) == 2", "-2) in (2, -2 * lib.IS_OLD)")}
    change = {**base, "lib.py": f"{OLD}IS_OLD = 1\n"}, {"lib.py": f"{NEW}IS_OLD = 0\n"}
    result = review(*change, budget=60, quick=quick)

    assert revert_of(result)["killed_by"] == ["test_z.py::test_refund"]


@pytest.mark.parametrize("others", [{"test_z.py": HOLDS}, {}], ids=["held", "loose"])
@pytest.mark.parametrize("kind", ["regression", "weakened-test"])
def test_a_broken_test_blocks_although_most_of_the_suite_did_not_run(kind, others):
    broken = "import lib, unittest\n\n\ndef test_debt():\n    assert lib.fee(-2) == -2\n"
    skipped = {"test_y.py": broken.replace("    assert", "    raise unittest.SkipTest\n    assert")}
    head = {"lib.py": NEW, **others, **(skipped if kind == "weakened-test" else {})}
    result = review({**LOOSE, "test_y.py": broken}, head, budget=60)

    assert (result.status, result.report["findings"][0]["kind"]) == (1, kind)


def test_a_test_that_the_change_makes_hang_leaves_no_verdict():
    hangs = "import lib\n\n\ndef test_debt():\n    sleep(1 if lib.fee(-2) < 0 else 9999)\n"
    result = review({**FAR, "test_y.py": hangs}, {"lib.py": NEW, "test_z.py": HOLDS})

    assert result.status == 3
    assert "test_y.py::test_debt" in result.report["problems"][0]["cause"]


def test_a_new_test_that_hangs_is_named():
    with pytest.raises(NoVerdictError, match="test_forever"):
        review(FAR, {"lib.py": NEW, "test_z.py": "def test_forever():\n    sleep(9999)\n"})


def test_a_quick_review_of_a_sound_change_runs_only_its_own_tests():
    result = review(FAR, {"lib.py": NEW, "test_z.py": HOLDS}, quick=True)

    assert (result.status, result.report["suites"][0]["tests"]) == (0, 1)
    assert result.headline.startswith("No blockers, with caveats")


def test_a_quick_review_shows_a_surviving_revert_to_the_whole_suite():
    result = review({**LOOSE, "test_a_far.py": slow_tests(10)}, {"lib.py": NEW}, quick=True, effect=SEEN)

    assert (result.status, revert_of(result)["confirmed"]) == (1, True)


def test_an_endless_experiment_leaves_the_others_their_time():
    test = """
    import lib

    def test_fee():
        sleep(9999 if lib.fee(-2) < 0 else 1)

    def test_tip():
        assert lib.tip(-2) == 2
    """
    tip = OLD.replace("fee", "tip"), NEW.replace("fee", "tip")
    result = review({"lib.py": OLD + tip[0]}, {"lib.py": NEW + tip[1], "test_lib.py": test}, budget=60)

    assert (result.status, result.outcomes()) == (0, {"lib.py:2": "skipped", "lib.py:4": "killed"})
    assert result.headline.startswith("No blockers, with caveats")


def test_a_test_that_is_too_slow_for_any_step_is_not_started_again_and_again():
    endless = {"lib.py": OLD, "test_a.py": slow_tests(1, seconds=300)}
    result = review(endless, {"lib.py": NEW, "test_z.py": HOLDS}, budget=80)

    assert (result.status, result.seconds < 50) == (0, True)


def test_a_quick_review_finds_the_test_that_a_helper_switches_off():
    test = "import lib, conftest\ndef test_debt():\n    conftest.check()\n    assert lib.fee(-2) == -2\n"
    base = {"lib.py": OLD, "test_a.py": test, "conftest.py": "def check(): pass\n"}
    skipping = "import unittest\ndef check(): raise unittest.SkipTest\n"
    result = review(base, {"lib.py": NEW, "conftest.py": skipping, "test_z.py": HOLDS}, quick=True)

    assert (result.status, result.report["findings"][0]["kind"]) == (1, "weakened-test")
