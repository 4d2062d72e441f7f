"""A change that breaks a test never passes, and one that does not is never blocked for it."""

import pytest

from tests import scripted

ONE, TWO = "def f(x):\n    return x + 1\n", "def f(x):\n    return x + 2\n"
TEST = "import unittest\nfrom m import f\n\n\ndef test_a():\n    sleep(1)\n    assert f(1) == 2\n"
SKIPPED = TEST.replace("    sleep", "    raise unittest.SkipTest\n    sleep")
NEW = {"test_n.py": "from m import f\n\n\ndef test_n():\n    assert f(5) == 7\n"}
TABLE = (
    "import pytest\nfrom m import f\n@pytest.mark.parametrize('c', [%s])\ndef test_a(c):\n    assert f(c[0]) == c[1]\n"
)


@pytest.mark.parametrize("tests", [{"test_m.py": SKIPPED, **NEW}, {"test_m.py": SKIPPED}, NEW])
def test_no_budget_lets_a_broken_test_pass(tests):
    base = {"m.py": ONE, "test_m.py": TEST}
    statuses = [scripted.review(base, {"m.py": TWO, **tests}, budget=budget).status for budget in (2, 4, 6, 8, 600)]
    assert (statuses[0], statuses[-1], 0 in statuses) == (3, 1, False)


def test_a_review_that_the_budget_cuts_short_is_no_lgtm():
    reader = {"test_n.py": "def test_source():\n    sleep(1)\n    assert b'x + 2' in open('m.py').read()\n"}
    review = scripted.review({"m.py": ONE}, {"m.py": TWO, **reader}, budget=8)
    assert review.headline == "No blockers, with caveats: the tests caught the one edit"
    assert "Left out: what the time did not allow." in review.opening


def test_skipping_a_flaky_test_is_no_fault():
    # Each side counts its own runs: the first two on the new code are red, and the first at the merge base is green.
    test = (
        "import unittest\ndef test_ok():\n    assert 1\ndef test_a():\n    assert count('a') > int(open('n').read())\n"
    )
    skipped = test.replace("    assert count", "    raise unittest.SkipTest\n    assert count")
    reviews = [scripted.review({"n": "0", "test_m.py": test}, {"n": red, "test_m.py": skipped}) for red in ("2", "99")]
    assert [len(review.findings("weakened-test")) for review in reviews] == [0, 1]


def test_a_test_that_needs_an_earlier_one_can_regress():
    tests = "from m import f\nS = []\ndef test_a():\n    S.append(1)\ndef test_b():\n    assert f(S[0]) == 2\n"
    review = scripted.review({"m.py": ONE, "test_m.py": tests}, {"m.py": TWO, **NEW})
    assert review.summary() == [("regression", "major", "test_b")]


@pytest.mark.parametrize(("code", "found"), [(ONE, [("regression", "major", "test_a")]), (TWO + "y = 1\n", [])])
def test_a_red_test_in_a_renamed_file_is_a_regression_if_the_change_broke_it(code, found):
    review = scripted.review(
        {"m.py": code, "test_m.py": TEST}, {"m.py": TWO, "test_m.py": None, "test_k.py": TEST, **NEW}
    )
    assert [finding for finding in review.summary() if finding[1] == "major"] == found


def test_a_check_that_did_not_run_is_no_major_until_mutants_have_met_it():
    code = "def clashes(xs):\n    sleep(6)\n    return [x for x in set(xs) if xs.count(x) > 1]\n"
    test = "from m import clashes\ndef test_c():\n    for x in clashes(['a', 'b']):\n        assert x == 'old'\n"
    assert scripted.review({"m.py": code}, {"test_m.py": test}).summary() == [("vacuous-test", "minor", "test_c")]


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        ("pytest.param(('1', 3), marks=pytest.mark.xfail), (1, 3)", 0),
        ("pytest.param((1, 2), marks=pytest.mark.xfail, id='x')", 1),
    ],
    ids=["another row takes its id", "it takes another id"],
)
def test_a_row_is_known_by_its_values(repo, rows, status):
    change = repo.change({"m.py": ONE, "test_m.py": TABLE % "(1, 2)"}, {"m.py": TWO, "test_m.py": TABLE % rows, **NEW})
    assert change.review().status == status


def test_a_skip_for_a_package_that_the_new_code_needs_is_no_fault(repo):
    test = "import pytest\nfrom m import f\ndef test_a():\n%s    assert f(1) == 2\n"
    code = ONE.replace("    return", "    import no_such_package\n    return")
    head = {"m.py": code, "test_m.py": test % "    pytest.importorskip('no_such_package')\n"}
    assert repo.change({"m.py": ONE, "test_m.py": test % ""}, head).review().findings("weakened-test") == []
