import pytest

from reviewbot.change.intent import declared


@pytest.mark.parametrize(
    ("title", "intent"),
    [
        ("fix: keep the case", "fix"),
        ("fix(api)!: keep the case", "fix"),
        ("Fix a crash on empty input", "fix"),
        ("Fixed the content type of uploads", "fix"),
        ("net/http: fix a leak", "fix"),
        ("🐛 Fix a leak", "fix"),
        ("Keep the case (fixes #12)", "fix"),
        ("Fix crash when linting an empty file", "fix"),
        ("Fix a data race in the pool", "fix"),
        ("fix(docs): the example", "fix"),
        ("Appease the linter", "other"),
        ("Remove expired sessions", "other"),
        ("test: fix the fixture", "other"),
        ("Fixture loading for plugins", "other"),
        ("Bug report export", "other"),
        ("BUG: a leak", "fix"),
        ("Revert: fix the leak", "other"),
        ('Revert "Expand variables (fix #4)"', "other"),
        ('[1.x] Revert "Expand variables (fix #4)"', "other"),
        ("revert: expand variables (fix #4)", "other"),
        ('Revert "Expand variables" (fixes #12)', "fix"),
        ("=" * 80, "other"),
        ("Fixed-width columns", "other"),
        ("feat: prefix support", "other"),
        ("refactor(core): split the parser", "refactor"),
        ("perf: cache the table", "refactor"),
        ("chore: fix the import order", "other"),
        ("Simplify the loop", "refactor"),
        ("Clean up the loop", "refactor"),
    ],
)
def test_a_title_declares_the_change(title, intent):
    assert declared(title, ["fix: ignored beside a title"], []) == intent


@pytest.mark.parametrize(
    ("subjects", "intent"),
    [
        (["test: reproduce the leak", "fix: the leak", "Address review"], "fix"),
        (["refactor: extract", "fix: the leak"], "fix"),
        (["feat: export", "fix: my last commit"], "other"),
        (["refactor: extract", "feat: export"], "other"),
        (["refactor: extract", "Merge branch 'main' into topic"], "refactor"),
        ([], "other"),
    ],
)
def test_without_a_title_the_subjects_declare_it(subjects, intent):
    assert declared("", subjects, []) == intent


@pytest.mark.parametrize(("label", "intent"), [("kind/bug", "fix"), ("debug", "other"), ("type: refactor", "refactor")])
def test_a_label_declares_it(label, intent):
    assert declared("Keep the case", [], [label]) == intent
