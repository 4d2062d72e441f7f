"""Nothing that was not tested passes, and no test that cannot run here is taken for one that fails."""

import random

import pytest

from tests import scripted
from tests.findings.evidence import EXAMPLE

BASE = {
    "lib.py": "def crates(bottles):\n    return bottles // 12\n",
    "test_other.py": "def test_other():\n    assert 1 + 1 == 2\n",
}
FIX = {"lib.py": "def crates(bottles):\n    return (bottles + 11) // 12\n"}
WEAK = "assert lib.crates(24) == 2"
HOLDS = "assert lib.crates(13) == 2"
SKIP = "raise unittest.SkipTest('later')"
SKIP_HERE = "if not hasattr(sys, 'winver'): raise unittest.SkipTest('needs Windows')"


def suite(*lines, name="crates"):
    return {f"test_{name}.py": f"import sys, unittest, lib\n\n\ndef test_{name}():\n    " + "\n    ".join(lines) + "\n"}


def problems(review):
    return [problem["name"] for problem in review.report["problems"]]


@pytest.mark.parametrize("check", ["assert lib.crates(13) == 3", "lib.crates(None)"], ids=["check", "crash"])
def test_a_red_new_test_blocks_and_is_the_only_finding_on_its_code(check):
    review = scripted.review(BASE, {**FIX, **suite(check)}, "fix")
    assert (review.status, review.summary(), problems(review)) == (1, [("failing-test", "major", "test_crates")], [])


def test_a_new_test_that_is_red_only_after_its_neighbour_fails_too():
    tests = "SEEN = []\n\n\ndef test_first():\n    SEEN.append(1)\n\n\ndef test_second():\n    assert not SEEN\n"
    assert scripted.review(BASE, {"test_new.py": tests}).summary() == [("failing-test", "major", "test_second")]


def test_a_new_test_that_was_red_only_once_is_flaky():
    review = scripted.review(BASE, suite("assert count('runs') > 1"))
    assert (review.status, review.summary()) == (0, [("flaky-test", "minor", "test_crates")])


@pytest.mark.parametrize(
    ("tests", "error"),
    [
        (suite("lacks('database')", HOLDS), "no database"),
        (suite("{}['DATABASE_URL']", HOLDS), "DATABASE_URL"),
        ({"test_crates.py": f"import not_installed, lib\n\n\ndef test_crates():\n    {HOLDS}\n"}, "not_installed"),
        ({"test_crates.py": "def test_crates(:\n"}, "SyntaxError"),
    ],
    ids=["set-up", "own code", "collection", "syntax"],
)
def test_a_new_test_that_cannot_run_here_leaves_no_verdict(tests, error):
    review = scripted.review(BASE, {**FIX, **tests}, "fix")

    assert (review.status, problems(review), review.findings()) == (3, ["new-test-cannot-run"], [])
    assert error in review.report["problems"][0]["cause"]


def test_an_edited_test_is_a_regression_if_the_merge_base_passes_it_and_unknown_if_not():
    head = {**FIX, **suite("assert lib.crates(13) == 3")}

    assert scripted.review({**BASE, **suite(WEAK)}, head).summary()[0] == ("regression", "major", "test_crates")
    assert scripted.review({**BASE, **suite(WEAK)}, head).findings("failing-test") == []
    assert problems(scripted.review({**BASE, **suite("assert False")}, head)) == ["new-test-cannot-run"]


def test_there_is_no_verdict_if_every_test_of_the_change_stops_in_set_up():
    review = scripted.review({**BASE, **suite("lacks('database')", HOLDS)}, FIX, "fix")

    assert (review.status, problems(review), review.findings()) == (3, ["tests-cannot-run"], [])
    assert review.outcomes() == {"lib.py:2": "skipped"}
    assert review.report["suites"][0]["set_aside_tests"][0]["error"] == "ConnectionError('no database')"


@pytest.mark.parametrize("is_new", [True, False], ids=["new", "old"])
@pytest.mark.parametrize(
    ("other_test", "severity"),
    [
        ((SKIP_HERE, HOLDS), "minor"),
        ((SKIP, HOLDS), "major"),
        ((SKIP_HERE, "assert sys.winver"), "major"),
    ],
    ids=["skipped here", "skipped outright", "skipped here, and about something else"],
)
def test_only_a_test_that_may_hold_the_fix_elsewhere_keeps_it_from_blocking(other_test, severity, is_new):
    base, head = {**BASE, **suite(WEAK)}, dict(FIX)
    (head if is_new else base).update(suite(*other_test, name="more"))
    review = scripted.review(base, head, "fix", effect=EXAMPLE)

    assert [finding["severity"] for finding in review.findings("unguarded-change")] == [severity]
    assert ("`test_more` may hold some of the change" in review.opening) == (severity == "minor")


def test_an_old_test_that_fails_its_own_check_is_no_excuse_but_its_code_is_not_called_uncovered():
    review = scripted.review({**BASE, **suite("assert lib.crates(13) == 9")}, FIX, "fix", effect=EXAMPLE)

    assert review.summary() == [("unguarded-change", "major", "lib.py:2")]
    assert review.outcomes() == {"lib.py:2": "survived"}


def test_a_changed_file_that_does_not_parse_leaves_no_verdict():
    review = scripted.review(BASE, {"lib.py": "def crates(bottles)\n    return 1\n"})
    assert (review.status, problems(review)) == (3, ["not-analysed"])


# By name: files at the merge base, files at head, and what must follow from them.
HUGE = "def huge():\n    return {!r}\n" + "#" * 1_100_000
INGREDIENTS = {
    "held site": (
        {"a.py": "def a():\n    return 1\n"},
        {"a.py": "def a():\n    return 2\n", "test_a.py": "import a\n\n\ndef test_a():\n    assert a.a() == 2\n"},
        "",
    ),
    "loose site": (suite(WEAK), FIX, "untested"),
    "unrun site": ({"b.py": "def b():\n    return 1\n"}, {"b.py": "def b():\n    return 2\n"}, "untested"),
    "suppressed site": ({"c.py": "C = 1\n"}, {"c.py": "C = 2  # pragma: no mutate\n"}, "untested"),
    "red test": ({}, suite("assert lib.crates(0)", name="red"), "red"),
    "crashing test": ({}, suite("lib.crates(None)", name="crash"), "red"),
    "erroring test": ({}, suite("lacks('database')", name="error"), "red"),
    "uncollectable test": ({}, {"test_import.py": "import absent\n\n\ndef test_import():\n    pass\n"}, "red"),
    "skipped test": ({}, suite(SKIP, HOLDS, name="skip"), "untested"),
    "test skipped here": ({}, suite(SKIP_HERE, HOLDS, name="here"), "untested"),
    "old red test": (suite("assert False", name="old"), {}, "untested"),
    "unparsable file": ({"d.py": "D = 1\n"}, {"d.py": "D = (\n"}, "untested"),
    "huge file": ({"huge.py": HUGE.format(1)}, {"huge.py": HUGE.format(2)}, "untested"),
    "data file": ({"rates.json": "1"}, {"rates.json": "2"}, "untested"),
    "breaking data file": (
        {"size.txt": "1", **suite("assert open('size.txt').read() == b'1'", name="size")},
        {"size.txt": "2"},
        "red",
    ),
}


@pytest.mark.parametrize("seed", range(80))
def test_no_mix_of_faults_passes_with_a_red_test_or_says_lgtm_of_what_was_not_proved(seed):
    chance = random.Random(seed)
    names = {"held site", *chance.sample(sorted(INGREDIENTS), chance.randrange(4))}
    base, head, facts = dict(BASE), {}, set()
    for name in sorted(names):
        base |= INGREDIENTS[name][0]
        head |= INGREDIENTS[name][1]
        facts.add(INGREDIENTS[name][2])
    review = scripted.review(base, head, chance.choice(["fix", "refactor", "other"]))

    assert review.status != 0 or "red" not in facts, names
    assert review.headline.startswith("LGTM") == (facts == {""}), names


def test_a_data_file_that_breaks_a_test_is_a_regression(repo):
    base = {"pkg/size.json": "1", "test_size.py": "def test_size():\n    assert open('pkg/size.json').read() == '1'\n"}
    review = repo.change(base, {"pkg/size.json": "2"}).review()

    assert (review.status, review.summary()) == (1, [("regression", "major", "test_size")])


def test_a_script_gets_experiments_only_if_the_tests_load_it(repo):
    test = "import runpy\n\n\ndef test_rota():\n    assert runpy.run_path('scripts/rota.py')['size']() > 1\n"
    scripts = ("scripts/rota.py", "scripts/release.py")
    base = {**dict.fromkeys(scripts, "def size():\n    return 1\n")}
    head = {**dict.fromkeys(scripts, "def size():\n    return 2\n"), "test_rota.py": test}
    review = repo.change(base, head).review()

    assert review.outcomes() == {"scripts/rota.py:2": "killed"}
    assert review.report["caveats"] == [
        "Examples or scripts that no test loads, and so not mutated: `scripts/release.py`."
    ]


def test_a_suite_that_no_longer_starts_leaves_no_verdict_even_with_no_experiment_to_run(repo):
    review = repo.change({**BASE, "conftest.py": ""}, {"conftest.py": "import absent\n"}).review()
    assert (review.status, problems(review)) == (3, ["suite-does-not-start"])
