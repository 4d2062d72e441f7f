"""The rules on evidence that is built in memory."""

import pytest

from mutators.model import Lines, Site
from reviewbot.model.change import Suppressor
from reviewbot.model.evidence import Alias, Problem, Regression, SetAside
from reviewbot.model.experiment import Failure
from tests.findings.evidence import EXAMPLE, SEEN, addition, check, mutant, new_test, project, revert, suite
from tests.scripted import concluded

LOOSE = revert(2, effect=EXAMPLE)
SKIPPED = SetAside(test="test_lib.py::test_f", at_head="skipped", stop="skip", may_hold=(LOOSE.id,))
UNFINISHED = Problem(name="out-of-time", cause="", cure="")


@pytest.mark.parametrize(
    "evidence",
    [
        project(LOOSE, blind_spot=True),
        project(LOOSE, problem=UNFINISHED),
        project(LOOSE, held_beyond_the_sites=("test_lib.py::test_f",)),
        project(LOOSE, suite=suite(set_aside_tests=(SKIPPED,))),
        project(LOOSE, revert(5, "killed", head="abs(n)")),
    ],
    ids=["blind spot", "problem", "held by the old files", "skipped test", "another site is held"],
)
def test_a_fix_blocks_only_if_all_of_it_is_known_to_be_undoable(evidence):
    assert concluded(evidence, intent="fix").summary() == [("unguarded-change", "minor", "lib.py:2")]


def test_a_fix_that_also_changes_data_does_not_block():
    review = concluded(project(LOOSE), intent="fix", unreviewed=("page.html",))
    assert review.summary() == [("unguarded-change", "minor", "lib.py:2")]


def test_a_proved_major_fails_the_gate_even_where_something_else_has_no_verdict():
    assert concluded(project(revert(2, "killed"), problem=UNFINISHED)).status == 3
    assert concluded(project(revert(2, effect=SEEN), problem=UNFINISHED)).status == 1


def test_not_even_a_witness_blocks_where_a_test_that_cannot_run_here_may_hold_the_site():
    (finding,) = concluded(project(revert(2, effect=SEEN), suite=suite(set_aside_tests=(SKIPPED,)))).findings()

    assert finding["severity"] == "minor"
    assert "`test_f` did not pass here, and may catch this" in finding["message"]


def test_a_narrowed_suite_is_not_called_whole():
    findings = concluded(project(LOOSE, mutant(4), suite=suite(narrowed_by="pytest-args"))).findings()
    assert ["the suite, as `pytest-args` narrows it, stays green" in found["message"] for found in findings] == [
        True
    ] * 2


def test_only_invalid_experiments_give_no_verdict():
    review = concluded(project(revert(2, "invalid")))
    assert (review.status, review.report["problems"][0]["name"]) == (3, "nothing-valid")


@pytest.mark.parametrize(("level", "expected"), [("note", [("unguarded-change", "note", "lib.py:2")]), ("off", [])])
def test_configuration_sets_the_severity_of_a_kind(level, expected):
    review = concluded(project(LOOSE), intent="fix", severities={"": {"unguarded-change": level}})
    assert (review.status, review.summary()) == (0, expected)


def test_a_comment_silences_any_finding_but_a_regression():
    broken = Regression((Failure("test_lib.py::test_old", True, "assert"),), ("revert-3",))
    comment = Suppressor(1, Lines("lib.py", 1, 9), "", new=False)
    review = concluded(project(LOOSE, revert(3), regressions=(broken,)), suppressors=(comment,))

    assert review.summary() == [("regression", "major", "test_old")]
    assert review.report["suppressions"][0]["suppressed"] == 1


@pytest.mark.parametrize(("folder", "status"), [("", 1), ("app", 1), ("ap", 0)])
def test_the_project_of_a_new_suppression_can_make_it_block(folder, status):
    comments = tuple(Suppressor(line, Lines("app/lib.py", line, line), "", new=line > 1) for line in (1, 2, 3))
    review = concluded(project(), suppressors=comments, severities={folder: {"suppression": "major"}})

    assert (review.status, [finding["line"] for finding in review.findings()]) == (status, [2, 3])
    assert len({finding["id"] for finding in review.findings()}) == 2


def test_a_build_that_no_revert_mends_is_blamed_on_the_signature_that_its_error_names():
    lines = Lines("lib.py", 7, 7)
    pinned = Site("signature", lines, lines, "Cart.Price", "Price(count int)", "Price()")
    broken = Regression((Failure("test_lib.py", False, "not enough arguments in call to cart.Price"),), ())

    (finding,) = concluded(project(pinned=(pinned,), regressions=(broken,))).findings()

    assert (finding["path"], finding["line"]) == ("lib.py", 7)
    assert "The error names `Cart.Price`" in finding["message"]


@pytest.mark.parametrize(("at_base", "severity"), [(False, "major"), (True, "minor")])
def test_an_alias_blocks_unless_the_test_had_it_before_and_claims_its_test(at_base, severity):
    alias = Alias("test_lib.py::test_f", 3, "want", (LOOSE.id,), "patch", ("1", "0"), at_base, 0)
    review = concluded(project(LOOSE, tests=[new_test("test_f", runs=[LOOSE])], aliases=(alias,)))

    assert review.summary() == [("aliasing-test", severity, "test_f"), ("unguarded-change", "major", "lib.py:2")]


DEAD = check(2, dead="is a tuple")


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (new_test("test_f", DEAD), [("vacuous-test", "major")]),
        (new_test("test_f", check(2, dead="is a tuple", at_base=True)), [("vacuous-test", "minor")]),
        (new_test("test_f", DEAD, check(3)), [("dead-check", "minor")]),
        (new_test("test_f", DEAD, hidden_checks=True), [("dead-check", "minor")]),
        (new_test("test_f", DEAD, kills=[revert(2)]), [("dead-check", "minor")]),
        (new_test("test_f", DEAD, at_head="skipped"), []),
        (new_test("test_f", at_head="not run", unrunnable="is shadowed"), [("vacuous-test", "major")]),
        (new_test("test_f", at_head="flaky"), [("flaky-test", "minor")]),
        (new_test("test_f", mocked_subject="f"), [("vacuous-test", "minor")]),
    ],
)
def test_a_new_test_gets_one_finding_for_its_worst_fault(test, expected):
    review = concluded(project(revert(2, "killed"), tests=[test]))
    assert [(kind, severity) for kind, severity, _ in review.summary()] == expected


@pytest.mark.parametrize(
    ("effect", "advice"),
    [
        (SEEN, "Its input is right: the result differs after `f(1)`. Check that."),
        (EXAMPLE, "Give it an input on which the old and the new code differ."),
    ],
)
def test_the_advice_on_a_test_that_passes_on_the_old_code_fits_the_cause(effect, advice):
    loose = revert(2, effect=effect)
    (finding,) = concluded(project(loose, tests=[new_test("test_f", runs=[loose])])).findings("vacuous-test")

    assert finding["advice"] == advice


def test_an_unrun_function_is_reported_unless_it_is_trivial_or_an_edit_in_it_is_caught():
    additions = addition("unrun", 1), addition("getter", 4, trivial=True), addition("in_a_child", 7)
    bodies = tuple(added.body for added in additions)
    review = concluded(project(mutant(8, "killed"), additions=additions, unrun_additions=bodies))

    assert review.summary() == [("uncovered-code", "minor", "lib.py:1")]
