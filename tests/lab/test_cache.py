import os
import random
from pathlib import Path

import pytest

LIBRARY = """
def fee(amount):
    if amount > {limit}:
        return extra(amount)
    return {flat}


def extra(amount):
    return {extra}


def label(name):
    return name.strip() + {mark!r}
"""
TESTS = """
from pathlib import Path

from lib import fee, label


def test_fee():
    assert fee(int(Path("amount.txt").read_text())) {fee_check}


def test_label():
    assert label({name!r}).startswith(Path("start.md").read_text())
{more}"""
CHOICES = {
    "limit": [10, 20],
    "flat": [1, 2],
    "extra": ["amount", "1", "2"],
    "mark": ["!", "?"],
    "fee_check": ["in (1, 2)", "> 0"],
    "name": ["a", " a"],
    "amount": [5, 10],
    "start": ["a", ""],
    "more": ["", "\n\ndef test_mark():\n    assert label(' a') != 'a'\n"],
    "config": ["", 'pytest-args = ["-k", "fee"]'],
}


def files(chosen):
    return {
        "lib.py": LIBRARY.format(**chosen),
        "test_lib.py": TESTS.format(**chosen),
        "amount.txt": str(chosen["amount"]),
        "start.md": chosen["start"],
        "reviewbot.toml": chosen["config"],
    }


def essence(review):
    outcomes = {each["id"]: (each["outcome"], each["patch"]) for each in review.report["experiments"]}
    return review.status, outcomes, review.findings()


def run_again(review):
    return [each for each in review.report["experiments"] if f"{each['id']} {each['outcome']}" in review.output]


def functions_run_again(review):
    return {each["function"] for each in run_again(review)}


def first_choices():
    return {name: values[0] for name, values in CHOICES.items()}


def test_cached_and_uncached_reviews_agree_through_random_edits(repo):
    chance, chosen = random.Random(7), first_choices()
    repo.change({"README": ""}, files(chosen)).review()
    for name in chance.sample(list(CHOICES), len(CHOICES)):
        chosen[name] = chance.choice([value for value in CHOICES[name] if value != chosen[name]])
        repo.commit(files(chosen), f"Change {name}")
        assert essence(repo.review()) == essence(repo.review("--no-cache")), name


def test_a_push_reruns_what_it_can_affect_also_through_a_path_that_only_a_mutant_takes(repo):
    chosen = {**first_choices(), "amount": 10}
    before = repo.change({"README": ""}, files(chosen)).review()
    repo.commit(files({**chosen, "extra": "1"}))
    after = repo.review("-v")

    def boundary(review):
        return next(each for each in review.report["experiments"] if ">=" in each["new_text"])

    assert (boundary(before)["outcome"], boundary(after)["outcome"]) == ("killed", "survived")
    assert functions_run_again(after) == {"fee", "extra"}


def test_a_push_that_adds_a_test_reruns_only_the_survivors_that_it_reaches(repo):
    before = repo.change({"README": ""}, files(first_choices())).review()
    repo.commit(files({**first_choices(), "more": CHOICES["more"][1]}))
    after = repo.review("-v")

    survivors = {each["id"] for each in before.report["experiments"] if each["outcome"] == "survived"}
    assert functions_run_again(after) == {"label"}
    assert {each["id"] for each in run_again(after)} <= survivors


def test_a_survivor_is_confirmed_again_after_a_push_to_code_that_its_own_tests_do_not_run(repo):
    code = "import functools\n\n\n@functools.cache\ndef rate():\n    return {}\n\n\ndef price(n):\n    return {}\n"
    tests = "import lib\ndef test_rate():\n    assert lib.rate()\ndef test_price():\n    assert lib.price(3) == 6\n"
    repo.change({"lib.py": code.format(1, "n")}, {"lib.py": code.format(2, "n * 2"), "test_lib.py": tests})
    assert repo.review().outcomes()["lib.py:6"] == "survived"
    repo.commit({"lib.py": code.format(2, "n * rate()")})
    assert repo.review().outcomes()["lib.py:6"] == "killed"


def test_a_rebase_onto_files_that_no_test_opens_reruns_nothing(repo):
    repo.change({"README.md": "old", "tools/release.py": "print(1)"}, files(first_choices())).review()
    repo.git("checkout", "-q", "main")
    repo.commit({"README.md": "new", "tools/release.py": "print(2)"})
    repo.git("rebase", "-q", "main", "pr")
    assert run_again(repo.review("-v")) == []


@pytest.mark.parametrize(
    ("count", "later"),
    [
        ("len(os.listdir('pages'))", {"pages/b.md": ""}),
        ("1 + os.path.exists('pages/b.md')", {"pages/b.md": ""}),
        ("len(open('pages/a.md').read())", {"pages/a.md": "ab"}),
        ("len(subprocess.check_output(['cat', 'pages/a.md']))", {"pages/a.md": "ab"}),
    ],
    ids=["listed", "looked for", "opened", "read by a program"],
)
def test_prose_that_the_suite_depends_on_counts(repo, count, later):
    test = f"import os, subprocess, lib\n\nPAGES = {count}\n\n\ndef test_few():\n    assert lib.few(PAGES)\n"
    code = "def few(pages):\n    return pages <= 2\n"
    before = repo.change({"pages/a.md": "a"}, {"lib.py": code, "test_lib.py": test}).review()
    repo.commit(later)
    assert (before.outcomes("term"), repo.review().outcomes("term")) == (
        {"lib.py:2": "survived"},
        {"lib.py:2": "killed"},
    )


def test_an_unchanged_review_runs_no_test_until_the_cache_is_corrupt_or_the_environment_differs(repo, monkeypatch):
    first = repo.change({"README": ""}, files(first_choices())).review()
    again = repo.review()
    assert essence(again) == essence(first)
    assert "Running the tests at head" not in again.report["timings"]

    for file in Path(os.environ["XDG_CACHE_HOME"], "reviewbot/outcomes").iterdir():
        file.write_bytes(file.read_bytes().replace(b"survived", b"killed"))
    assert essence(repo.review()) == essence(first)

    monkeypatch.setenv("FEATURE_FLAG", "on")
    assert "Running the tests at head" in repo.review().report["timings"]
