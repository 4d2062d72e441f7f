import msgspec
import pytest

from reviewbot.model.report import Report
from reviewbot.report.storage import load_report
from reviewbot.report.wording import behaviour
from tests import scripted

LIB = "def rent(days):\n    price = 4 * days\n    if days >= 7:\n        price -= 7\n    return price\n"
BREAKS = {"lib.py": LIB.replace("-= 7", "-= 14")}
TESTS = """
import unittest, lib


def test_two_days():
    assert lib.rent(2) == 8


def test_week():
    assert lib.rent(7) == 21
"""
WEEK = TESTS[TESTS.index("\n\ndef test_week") :]
BASE = {"lib.py": LIB, "test_lib.py": TESTS}


def edited(old, new):
    assert old in TESTS
    return {"test_lib.py": TESTS.replace(old, new)}


def weakened(review):
    return [(finding["severity"], finding["title"]) for finding in review.findings("weakened-test")]


@pytest.mark.parametrize(
    ("tests", "intent", "severity", "verb"),
    [
        (edited("def test_week():\n", "def test_week():\n    raise unittest.SkipTest\n"), "other", "major", "skips it"),
        (edited(WEEK, ""), "refactor", "major", "deletes it"),
        (edited(WEEK, ""), "other", "minor", "deletes it"),
        (edited("== 21", "> 0"), "other", "minor", "edits it so that it passes on the old code too"),
    ],
)
def test_a_broken_test_is_as_grave_as_what_the_change_did_to_it(tests, intent, severity, verb):
    review = scripted.review(BASE, {**BREAKS, **tests}, intent)

    assert weakened(review) == [(severity, f"This change breaks `test_week` and {verb}")]
    assert "Putting back `lib.py:4` turns it green" in review.findings("weakened-test")[0]["message"]


@pytest.mark.parametrize("name", ["test_week", "test_a_whole_week"], ids=["in place", "renamed"])
def test_an_exact_value_that_is_changed_on_purpose_is_listed_as_behaviour(name):
    review = scripted.review(BASE, {**BREAKS, **edited(WEEK, WEEK.replace("21", "14").replace("test_week", name))})
    (change,) = review.report["behaviour"]

    assert weakened(review) == []
    assert (change["test"], change["expected"], change["now"]) == (
        f"test_lib.py::{name}",
        "lib.rent(7) == 21",
        "lib.rent(7) == 14",
    )


@pytest.mark.parametrize(("intent", "severity"), [("other", "minor"), ("refactor", "major")])
def test_a_branch_that_goes_with_its_test_is_not_told_to_be_mended(intent, severity):
    head = {"lib.py": LIB.replace("    if days >= 7:\n        price -= 7\n", ""), **edited(WEEK, "")}
    (finding,) = scripted.review(BASE, head, intent).findings("weakened-test")
    assert (finding["severity"], finding["advice"].startswith("Put back the code")) == (severity, True)


@pytest.mark.parametrize(("row", "titles"), [("(8, 18)", ["drops a row from it"]), ("(7, 14)", [])])
def test_a_new_row_stands_for_a_lost_one_only_if_they_share_a_value(repo, row, titles):
    table = """
        import pytest, lib

        @pytest.mark.parametrize("days, price", [(3, 12), ROW])
        def test_rent(days, price):
            assert lib.rent(days) == price
    """
    base = {"lib.py": LIB, "test_lib.py": table.replace("ROW", "(7, 21)")}
    review = repo.change(base, {**BREAKS, "test_lib.py": table.replace("ROW", row)}).review()
    assert [title.partition(" and ")[2] for _, title in weakened(review)] == titles


def test_a_loosened_test_that_holds_nothing_is_told_that_its_old_version_fails(repo):
    (finding,) = repo.change(BASE, {**BREAKS, **edited("== 21", "> 0")}).review().findings("vacuous-test")
    assert "It had `lib.rent(7) == 21`" in finding["message"]
    assert finding["advice"].endswith("mend the code.")


@pytest.mark.parametrize(
    ("pinned", "titles"), [(True, []), (False, ["edits it so that it passes on the old code too"])]
)
def test_a_test_that_only_gains_set_up_is_adapted_if_a_new_test_asks_for_the_new_behaviour(repo, pinned, titles):
    lib = "def door(visitor):\n    return 'open' if visitor.get('name')%s else 'shut'\n"
    test = "import lib\n\ndef test_open():\n    visitor = {'name': 'A'}\n%s    assert lib.door(visitor) == 'open'\n"
    pin = "\ndef test_no_key():\n    assert lib.door({'name': 'A'}) == 'shut'\n" if pinned else ""
    head = {"lib.py": lib % " and visitor.get('key')", "test_lib.py": test % "    visitor['key'] = 1\n" + pin}
    review = repo.change({"lib.py": lib % "", "test_lib.py": test % ""}, head).review()

    reported = [title.partition(" and ")[2] or title for _, title in weakened(review)]
    assert (reported, len(review.report["behaviour"])) == (titles, int(pinned))


def test_tests_that_are_loosened_for_one_site_share_a_finding():
    fortnight = "\n\ndef test_fortnight():\n    assert lib.rent(14) %s\n"
    pin = "\n\ndef test_ten_days():\n    assert lib.rent(10) == 26\n"
    head = {**BREAKS, "test_lib.py": TESTS.replace("== 21", "> 0") + fortnight % "> 0" + pin}
    (finding,) = scripted.review({**BASE, "test_lib.py": TESTS + fortnight % "== 49"}, head).findings("weakened-test")

    assert "The same goes for `test_fortnight`" in finding["message"]


@pytest.mark.parametrize("price", ["4 * days[0]", "5 * days"])
def test_deleted_tests_that_fail_alike_or_for_one_site_share_a_finding(price):
    head = {"lib.py": LIB.replace("4 * days", price), "test_lib.py": "def test_nothing():\n    pass\n"}
    (finding,) = scripted.review(BASE, head).findings("weakened-test")

    assert finding["test"] == "test_lib.py::test_two_days"
    assert "The same goes for `test_week`." in finding["message"]


def test_the_gravest_of_the_tests_that_share_a_finding_speaks_for_it():
    lib = LIB.replace("4 * days", "5 * days + 0 // (days - 2)")
    head = {"lib.py": lib, "test_lib.py": "def test_nothing():\n    pass\n"}
    (finding,) = scripted.review(BASE, head, "refactor").findings("weakened-test")

    assert (finding["severity"], finding["test"]) == ("major", "test_lib.py::test_week")


def test_rewritten_tests_whose_old_versions_crash_alike_share_a_line():
    head = {
        "lib.py": LIB.replace("4 * days", "4 * days[0]").replace("days >=", "days[0] >="),
        "test_lib.py": TESTS.replace("(2)", "([2])").replace("(7)", "([7])"),
    }
    report = msgspec.convert(scripted.review(BASE, head).report, Report)

    assert behaviour(report) == [
        "`test_two_days` and `test_week` were rewritten. Their old versions fail with "
        "`TypeError(\"'int' object is not subscriptable\")`."
    ]


@pytest.mark.parametrize(
    "head",
    [
        edited("test_week", "test_seven_days"),
        {**edited(WEEK, ""), "test_long.py": f"import lib\n{WEEK}"},
        edited("assert lib.rent(7) == 21", "price = lib.rent(7)\n    assert price == 21"),
        {"lib.py": "", "test_lib.py": "def test_nothing():\n    pass\n"},
    ],
    ids=["renamed", "moved", "respelt", "removed with its feature"],
)
def test_an_innocent_edit_of_a_test_draws_nothing(head):
    review = scripted.review(BASE, head, "refactor")
    assert (weakened(review), review.report["behaviour"]) == ([], [])


@pytest.mark.parametrize(("tests", "verb"), [(edited("== 21", "> 0"), "loosens"), (edited(WEEK, ""), "deletes")])
def test_a_change_to_tests_alone_is_told_of_the_kills_that_it_loses(tests, verb):
    review = scripted.review(BASE, tests)
    (finding,) = review.findings("weakened-test")
    (mutant,) = [run for run in review.report["experiments"] if run["id"] in finding["experiments"]]

    assert (finding["severity"], finding["title"]) == (
        "minor",
        f"This change {verb} `test_week`, and the suite now misses a fault",
    )
    assert (mutant["outcome"], mutant["confirmed"]) == ("survived", True)


@pytest.mark.parametrize("options", ["-q", "-k 'not week'"], ids=["beside the point", "needed"])
def test_lost_kills_are_found_when_the_settings_change_too(repo, options):
    tests = edited("== 21", "> 0") if options == "-q" else edited("== 21", "== 3 * 7")
    review = repo.change(BASE, {**tests, "pytest.ini": f"[pytest]\naddopts = {options}\n"}).review()

    assert [title.partition(" and ")[2] for _, title in weakened(review)] == ["the suite now misses a fault"]


def test_a_budget_that_ends_in_the_search_for_lost_kills_loses_no_major():
    deleted = "\n\ndef test_slow_under_a_mutant():\n    sleep(0 if lib.rent(3) == 12 else 1000)\n"
    head = edited("def test_week():\n", "def test_week():\n    raise unittest.SkipTest\n")
    head["test_lib.py"] = head["test_lib.py"].replace("assert lib.rent(2) == 8", "pass")
    review = scripted.review({**BASE, "test_lib.py": TESTS + deleted}, {**BREAKS, **head})

    assert weakened(review) == [("major", "This change breaks `test_week` and skips it")]
    assert any("budget ran out" in caveat for caveat in review.report["caveats"])


def test_deleting_a_test_whose_kills_another_has_too_draws_nothing():
    base = {
        **BASE,
        "test_more.py": f"import lib\n{WEEK.replace('test_week', 'test_again')}    assert lib.rent(6) == 24\n",
    }
    assert weakened(scripted.review(base, edited(WEEK, ""))) == []


@pytest.mark.parametrize(
    "switch",
    [
        {"pytest.ini": "[pytest]\naddopts = --deselect test_lib.py::test_week\n"},
        {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[1]\n"},
    ],
    ids=["setting", "conftest"],
)
def test_a_broken_test_that_is_deselected_from_afar_blocks_and_can_be_rerun(repo, switch):
    review = repo.change({**BASE, "pytest.ini": "[pytest]\n"}, {**BREAKS, **switch}).review()
    assert weakened(review) == [("major", "This change breaks `test_week` and keeps it from being collected")]

    rerun = repo.reviewbot("rerun", review.findings("weakened-test")[0]["id"])
    assert (rerun.returncode, "assert 14 == 21" in rerun.stdout) == (0, True)


def test_a_changed_row_of_a_table_is_behaviour_and_the_summary_says_so(repo):
    table = "import pytest, lib\n\n\n@pytest.mark.parametrize('days, price', [(2, 8), (7, {})])\n"
    table += "def test_rent(days, price):\n    assert lib.rent(days) == price\n"
    review = repo.change(
        {**BASE, "test_lib.py": table.format(21)}, {**BREAKS, "test_lib.py": table.format(14)}
    ).review()
    (sentence,) = behaviour(load_report(repo.root.parent / "report.json"))

    assert weakened(review) == []
    assert sentence == "`test_rent` expected `(7, 21)` and now expects `(7, 14)`."
    assert "Behaviour that changed" in review.output
