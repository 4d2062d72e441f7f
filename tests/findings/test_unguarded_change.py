import pytest

from tests import scripted

BASE = {
    "pkg/__init__.py": "",
    "pkg/age.py": "def age(born, now):\n    return now - born\n",
    "test_age.py": "from pkg.age import age\n\n\ndef test_age():\n    assert age(1, 3) == 2\n",
}
CLAMPED = {"pkg/age.py": "def age(born, now):\n    return max(now - born, 0)\n"}


@pytest.mark.parametrize(
    ("more", "severity"),
    [
        ({"pkg/page.html": "<p>"}, "minor"),
        ({"NEWS.md": "x"}, "major"),
    ],
    ids=["with a template", "with a changelog"],
)
def test_a_fix_that_can_be_undone_blocks_unless_something_unseen_may_hold_it(repo, more, severity):
    review = repo.change(BASE, {**CLAMPED, **more}, "fix: no negative age").review()

    assert review.summary() == [("unguarded-change", severity, "pkg/age.py:2")]


def test_a_comment_suppresses_a_site_and_is_counted(repo):
    head = {"pkg/age.py": CLAMPED["pkg/age.py"].replace("0)", "0)  # reviewbot: ignore clocks cannot go back")}
    review = repo.change(BASE, head, "fix: no negative age").review()

    assert (review.status, review.summary()) == (0, [("suppression", "note", "pkg/age.py:2")])
    (suppression,) = review.report["suppressions"]
    assert (suppression["line"], suppression["reason"], suppression["new"]) == (2, "clocks cannot go back", True)
    assert suppression["suppressed"] == len(review.report["experiments"]) > 0


def test_a_findings_id_stays_when_its_line_moves():
    def finding_below(lines):
        base = {"age.py": lines + BASE["pkg/age.py"], "test_age.py": BASE["test_age.py"].replace("pkg.", "")}
        (finding,) = scripted.review(base, {"age.py": lines + CLAMPED["pkg/age.py"]}).findings()
        return finding

    before, after = finding_below(""), finding_below("import os\n\n\n\n\n")
    assert (after["id"], after["line"]) == (before["id"], before["line"] + 5)


def test_a_fix_that_lies_in_an_enforced_type_hint_is_not_called_undone():
    code = "class Item:\n    price: int\n\n\ndef parse(text):\n    return Item.__annotations__['price'](text)\n"
    test = "from item import parse\n\n\ndef test_fraction():\n    assert parse('3.5') == 3.5\n"
    head = {"item.py": code.replace("int", "float").replace("(text)\n", "(text.strip())\n"), "test_item.py": test}
    review = scripted.review({"item.py": code}, head, "fix")

    assert review.summary() == [("unguarded-change", "note", "item.py:6")]


def test_many_sites_of_one_function_that_no_test_runs_share_a_finding():
    code = "def show(a, b, c):\n    print(a)\n    print(b)\n    print(c)\n"
    head = {"show.py": code.replace("print(", "print(-")}
    (finding,) = scripted.review({"show.py": code, "test_it.py": "def test_it():\n    pass\n"}, head).findings()

    assert (finding["line"], len(finding["survivors"])) == (2, 3)


def test_code_that_only_a_skipped_new_test_would_reach_gets_no_comment(repo):
    head = {"pkg/age.py": "def age(born, now):\n    if born is None:\n        now += 1\n    return now - born\n"}
    skipped = BASE["test_age.py"].replace("test_age", "test_flag").replace("1, 3", "pytest.importorskip('absent'), 3")
    review = repo.change(BASE, {**head, "test_flag.py": f"import pytest\n{skipped}"}).review()

    assert {finding["severity"] for finding in review.findings()} <= {"note"}
    assert "test_flag" in " ".join(review.report["caveats"])


@pytest.mark.parametrize(("old", "kinds"), [("0 if n > 10**9 else n", []), ("n", ["unguarded-change"])])
def test_an_untaken_branch_of_a_new_function_is_old_if_it_moved_there_from_the_site(repo, old, kinds):
    test = "import lib\n\n\ndef test_fee():\n    assert lib.fee() == 2\n"
    fee = "def fee():\n    n = 2\n    return %s\n"
    helper = "\n\ndef _capped(n):\n    if n > 10**9:\n        n = 0\n    return n\n"
    review = repo.change({"lib.py": fee % old, "test_lib.py": test}, {"lib.py": fee % "_capped(n)" + helper}).review()

    assert [kind for kind, _, _ in review.summary()] == kinds
