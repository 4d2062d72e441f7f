import os
import random
from pathlib import Path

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


def first_choices():
    return {name: values[0] for name, values in CHOICES.items()}


def test_cached_and_uncached_reviews_agree_through_random_edits(repo):
    chance, chosen = random.Random(7), first_choices()
    repo.change({"README": ""}, files(chosen)).review()
    for name in chance.sample(list(CHOICES), len(CHOICES)):
        chosen[name] = chance.choice([value for value in CHOICES[name] if value != chosen[name]])
        repo.commit(files(chosen), f"Change {name}")
        assert essence(repo.review()) == essence(repo.review("--no-cache")), name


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
