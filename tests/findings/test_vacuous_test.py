import pytest

from tests import scripted
from tests.findings.evidence import EXAMPLE

BASE = {"fare.py": "def fare(stops):\n    return stops * 2\n"}
CAPPED = {"fare.py": "def fare(stops):\n    return min(stops * 2, 10)\n"}
SOUND = "from fare import fare\n\n\ndef test_cap():\n    assert (fare(1), fare(9)) == (2, 10)\n"


def test_tests_that_cannot_fail_are_major_and_a_dead_check_beside_a_live_one_is_minor(repo):
    tests = """
    import pytest

    from fare import fare


    def test_no_assert():
        fare(1) == 3


    def test_no_rows():
        for stops in range(0):
            assert fare(stops) == 1


    def test_one_of_two():
        assert fare(2) == 4
        assert (fare(3) == 7, "three stops")


    def test_twice():
        assert fare(0) == 5


    def test_twice():
        assert fare(0) == 0


    @pytest.mark.skip
    def test_skipped():
        fare(1) == 3
    """
    review = repo.change(BASE, {**CAPPED, "test_cap.py": SOUND, "test_slips.py": tests}).review()

    assert [finding for finding in review.summary() if finding[0] != "untested-term"] == [
        ("dead-check", "minor", "test_one_of_two"),
        ("vacuous-test", "major", "test_no_assert"),
        ("vacuous-test", "major", "test_no_rows"),
        ("vacuous-test", "major", "test_twice"),
    ]
    assert any("test_skipped" in caveat for caveat in review.report["caveats"])


def test_a_test_that_passes_on_the_old_code_is_as_grave_as_the_site_it_runs():
    head = {**CAPPED, "test_cap.py": "from fare import fare\n\n\ndef test_cap():\n    assert fare(1) == 2\n"}
    assert scripted.review(BASE, head, "fix").summary() == [
        ("unguarded-change", "major", "fare.py:2"),
        ("vacuous-test", "major", "test_cap"),
    ]
    assert scripted.review(BASE, head, effect=EXAMPLE).summary() == [
        ("unguarded-change", "minor", "fare.py:2"),
        ("vacuous-test", "minor", "test_cap"),
    ]
    assert scripted.review(BASE, head, "refactor").findings("vacuous-test") == []


def test_a_test_of_new_code_that_accepts_any_result_is_minor_even_if_other_tests_kill_first():
    code = "def label(name, shout=False):\n    if shout:\n        name = name.upper()\n    return name.strip() + '!'\n"
    tests = """
    from label import label


    def test_exact():
        assert label("a") == "a!"


    def test_exact_too():
        assert label("b") == "b!"


    def test_anything():
        assert len(label("a", shout=True)) != 99
    """
    review = scripted.review({}, {"label.py": code, "test_label.py": tests})

    assert [finding for finding in review.summary() if finding[0] == "vacuous-test"] == [
        ("vacuous-test", "minor", "test_anything")
    ]


LIB = "def rent(days):\n    price = 4 * days\n    if days >= 7:\n        price -= 7\n    return price\n"
OLD_TEST = {"lib.py": LIB, "test_old.py": "import lib\n\n\ndef test_two_days():\n    assert lib.rent(2) == 8\n"}


def added(*lines):
    return {"test_new.py": "import lib\n\n\ndef test_new():\n    " + "\n    ".join(lines) + "\n"}


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        (["expected = lib.rent(10)", "assert lib.rent(10) == expected"], "does not check the code that it runs"),
        (["lib.rent(10)", "assert True"], "does not check the code that it runs"),
        (["assert lib.rent(10) != -1"], "does not check the code that it runs"),
        (["rent = lambda days: 4 * days", "assert rent(2) == 8"], "runs no production code"),
    ],
)
def test_a_change_to_tests_alone_is_judged_by_what_they_do(lines, title):
    (finding,) = scripted.review(OLD_TEST, added(*lines)).findings()
    assert (finding["kind"], finding["severity"], finding["title"]) == ("vacuous-test", "minor", f"`test_new` {title}")


@pytest.mark.parametrize(("others", "accused"), [(0, []), (8, ["test_new"])])
def test_a_crash_on_the_old_code_excuses_an_idle_check_only_if_few_tests_share_it(others, accused):
    sound = "".join(f"\n\ndef test_{days}():\n    assert lib.rent('{days}') == {4 * days}\n" for days in range(others))
    tests = added("assert lib.rent('3') == lib.rent('3')")["test_new.py"] + sound.replace("== 28", "== 21")
    head = {"lib.py": LIB.replace("    price = 4", "    days = int(days)\n    price = 4"), "test_new.py": tests}
    assert [test for kind, _, test in scripted.review(OLD_TEST, head).summary() if kind == "vacuous-test"] == accused


@pytest.mark.parametrize(
    "lines",
    [["assert lib.rent(2) is lib.rent(2)"], ["days = 3", "lib.rent(days)", "assert days == 3"]],
    ids=["identity", "an argument left alone"],
)
def test_a_check_of_what_must_not_happen_needs_no_mutant_that_fails_it(lines):
    assert scripted.review(OLD_TEST, added(*lines)).findings() == []


STORE = """
    def prepare(db):
        db.execute("pragma foreign_keys = on")


    def create(db):
        db.execute("create table notes as select 7 as size")
        return 1
    """


@pytest.mark.parametrize(
    ("lines", "is_accused"),
    [
        (["store.create(db)", "assert db.execute('select size from notes').fetchall() == [(7,)]"], False),
        (["assert store.create(db) + 5"], True),
        (
            ["old = db.total_changes", "store.create(db)", "new = db.total_changes", "assert old == new"],
            False,
        ),
        (["old = db.total_changes", "new = db.total_changes", "store.create(db)", "assert old == new"], True),
    ],
    ids=["its work", "its value", "what it leaves alone", "nothing"],
)
def test_a_test_is_not_judged_by_its_set_up_or_by_a_value_that_it_drops(lines, is_accused):
    body = "\n    ".join(["db = sqlite3.connect(':memory:')", "store.prepare(db)", *lines])
    tests = {"test_store.py": f"import sqlite3\nimport store\n\n\ndef test_new():\n    {body}\n"}
    assert [kind for kind, _, _ in scripted.review({"store.py": STORE}, tests).summary()] == [
        "vacuous-test"
    ] * is_accused


def test_a_sound_test_of_old_code_is_told_what_only_it_catches():
    review = scripted.review(OLD_TEST, added("assert lib.rent(7) == 21"))
    (test,) = review.report["new_tests"]
    (mutant,) = [run for run in review.report["experiments"] if run["id"] == test["sole_catch"]]

    assert review.headline == "LGTM: the one new test can catch a fault"
    assert f"`test_new` fails with {mutant['action']}" in review.opening
    assert (mutant["outcome"], mutant["sampled"], mutant["line"] in (3, 4)) == ("killed", True, True)


def test_a_test_of_a_constant_runs_no_line_and_is_sound():
    assert scripted.review({**OLD_TEST, "lib.py": f"WEEK = 7\n{LIB}"}, added("assert lib.WEEK == 7")).findings() == []


def test_a_kill_by_reading_the_source_holds_nothing():
    head = {"lib.py": LIB.replace("4 * days", "4 * abs(days)"), **added("assert b'abs' in open('lib.py').read()")}
    review = scripted.review(OLD_TEST, head)
    (revert,) = [run for run in review.report["experiments"] if run["kind"] == "revert"]

    assert (revert["outcome"], revert["holds"]) == ("killed", False)
    assert review.summary() == [("vacuous-test", "minor", "test_new")]
    assert "the tests caught 0 of 1 edit" in review.headline


def test_a_check_that_the_old_code_passes_over_is_found_beside_a_test_that_holds_the_site():
    base = {"lib.py": "def send(to, fast):\n    to('start')\n"}
    tests = """
    import lib

    def test_branch():
        def to(word):
            if word != "start":
                assert word == "fast"
        lib.send(to, True)

    def test_all():
        words = []
        lib.send(words.append, True)
        lib.send(words.append, False)
        assert words == ["start", "fast", "start"]
    """
    review = scripted.review(
        base, {"lib.py": base["lib.py"] + "    if fast:\n        to('fast')\n", "test_lib.py": tests}
    )

    assert [(finding["test"], "passed over" in finding["title"]) for finding in review.findings("vacuous-test")] == [
        ("test_lib.py::test_branch", True)
    ]


def test_a_test_that_gets_its_error_from_an_old_guard_is_blamed_although_it_passes_a_held_site():
    old = "def board(load, pilot):\n    if not pilot:\n        raise ValueError\n    return load\n"
    new = old.replace("    if not", "    if not load:\n        raise ValueError\n    if not")
    new = new.replace("    return", "    if load > 400:\n        raise ValueError\n    return")
    refuses = "def test_{}():\n    with pytest.raises(ValueError):\n        lib.board({})\n\n\n"
    tests = "import pytest, lib\n\n\n" + refuses.format("empty", "0, 'a'") + refuses.format("heavy", "500, None")
    base = {"lib.py": old, "test_old.py": "import lib\n\n\ndef test_old():\n    assert lib.board(1, 'a')\n"}
    (finding,) = scripted.review(base, {"lib.py": new, "test_lib.py": tests}).findings("vacuous-test")

    assert finding["title"] == "`test_heavy` does not reach the new guard"


def test_a_fault_that_an_edited_test_already_had_does_not_block():
    old = "from fare import fare\n\n\ndef test_old():\n    stops = 1\n    fare(stops) == 3\n"
    review = scripted.review({**BASE, "test_old.py": old}, {"test_old.py": old.replace("= 1", "= 2")})

    assert (review.status, review.summary()) == (0, [("vacuous-test", "minor", "test_old")])


def test_tests_that_only_pass_through_a_busy_loose_site_are_not_blamed_for_it():
    base = {"fare.py": "def stops(text):\n    return int(text)\n\n\n" + BASE["fare.py"].replace("stops", "n")}
    head = {"fare.py": base["fare.py"].replace("int(text)", "abs(int(text))").replace("n * 2", "min(n * 2, 10)")}
    pins = "".join(f"\n\ndef test_{n}():\n    assert stops('{n}') == {n}\n" for n in range(4))
    review = scripted.review(base, {**head, "test_cap.py": SOUND, "test_pins.py": "from fare import stops\n" + pins})

    assert (review.findings("vacuous-test"), len(review.findings("unguarded-change"))) == ([], 1)


def test_of_two_tests_that_pass_on_the_old_code_the_one_that_runs_more_of_it_is_named():
    code = "def title(a):\n    return a\n\n\ndef line(a):\n    return title(a) + a\n"
    tests = (
        "from text import line, title\n\n\ndef test_title():\n    assert title('a') == 'a'\n\n\n"
        "def test_line():\n    assert line('a') == 'aa'\n"
    )
    head = {"text.py": code.replace(" a\n", " a.strip()\n"), "test_text.py": tests}
    review = scripted.review({"text.py": code}, head, effect=EXAMPLE)

    assert [finding["test"] for finding in review.findings("vacuous-test")] == ["test_text.py::test_line"]
