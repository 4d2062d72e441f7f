"""One gap gets one finding, and a function's survivors share it."""

from dataclasses import replace

import pytest
from msgspec import structs

from mutators.model import Decision, Lines, OldTest
from reviewbot.model.effect import Effect
from reviewbot.model.evidence import Alias, SetAside, TouchedTest
from reviewbot.model.experiment import Failure
from tests import scripted
from tests.findings.evidence import (
    EXAMPLE,
    INNER,
    ONE_SIDED,
    SAME,
    SEEN,
    WITNESS,
    addition,
    mutant,
    new_test,
    project,
    revert,
    suite,
    together,
    with_sites,
)
from tests.scripted import concluded

BRANCH = Decision((), "takes this branch")
FIXED = replace(EXAMPLE, difference=structs.replace(WITNESS, call="f(7)"), fix="patch", fix_adds="a row in `test_f`")


def ids(*runs):
    return [run.id for run in runs]


def rows(finding):
    return [(row["line"], row["missing"]) for row in finding["survivors"]]


def test_a_site_that_did_the_same_is_counted_in_its_functions_finding_and_gets_no_row():
    runs = revert(3, effect=EXAMPLE), revert(5, effect=SAME, head="abs(n)"), revert(9, effect=SAME, function="g")
    (finding,) = concluded(project(*runs)).findings()

    assert (finding["experiments"], [line for line, _ in rows(finding)]) == (ids(*runs[:2]), [3])
    assert "also miss 1 edit with no known effect" in finding["message"]


def untaken_branch(line, last, **more):
    return mutant(line, last=last, effect=ONE_SIDED, form="branch", decision=BRANCH, **more)


def test_each_row_says_which_check_or_input_is_missing_or_that_it_is_not_settled():
    unknown = Effect(reason="Its result differs from run to run.")
    runs = mutant(2, effect=SAME), untaken_branch(3, 3), mutant(4, effect=FIXED), mutant(5, effect=SEEN)
    (finding,) = concluded(project(*runs, mutant(6, effect=unknown))).findings()

    assert finding["title"] == "`f` can be broken in 3 ways with the tests green"
    assert finding["message"].endswith("Of those, 2 may need no test.")
    assert rows(finding) == [
        (4, "No test has an input like `f(7)`, where the result is `2` at head and `1` with the edit."),
        (5, "`test_f` does not check the result after `f(1)`, which is `2` at head and `1` with the edit."),
        (3, "No test takes this branch."),
        (6, "Its result differs from run to run."),
        (2, "Both versions did the same on 3 calls and 40 variations."),
    ]
    assert [row["settled"] for row in finding["survivors"]] == [True, True, True, False, False]
    assert (finding["fix"], finding["experiments"][0]) == ("patch", "term-4")
    assert finding["advice"].startswith("One patch closes 1 of them with a row in `test_f`.")


def test_the_mutants_of_an_untaken_branch_and_the_operators_of_a_line_are_folded_and_still_named():
    branch = untaken_branch(2, 4), mutant(2, effect=SAME, name="operand"), mutant(3, "uncovered")
    line = mutant(6, effect=SEEN), mutant(6, effect=FIXED, kind="operator")
    (finding,) = concluded(project(*branch, *line)).findings()

    assert [row["experiments"] for row in finding["survivors"]] == [ids(*line), ids(*branch)]
    assert finding["experiments"][0] == "operator-6"  # the fix is proved on that one
    assert sorted(finding["experiments"]) == sorted(ids(*branch, *line))


def test_an_operator_with_no_effect_is_named_and_counted_but_has_no_row():
    (finding,) = concluded(project(mutant(2, effect=SEEN), mutant(3, effect=SAME, kind="operator"))).findings()

    assert (len(finding["survivors"]), finding["experiments"]) == (1, ["term-2", "operator-3"])
    assert finding["message"].endswith("The tests also miss 1 edit with no known effect.")


def test_two_terms_of_a_line_that_need_different_inputs_each_get_a_row():
    (finding,) = concluded(project(mutant(2, effect=EXAMPLE), mutant(2, effect=FIXED, name="other"))).findings()
    assert len(finding["survivors"]) == 2


def test_the_unrun_body_of_a_guard_does_not_make_that_guard_count():
    guard = mutant(2, last=3, effect=ONE_SIDED, form="branch", decision=replace(BRANCH, only_leaves=True))
    assert concluded(project(guard, mutant(3, "uncovered"))).summary() == [("untested-term", "note", "lib.py:2")]


@pytest.mark.parametrize("survivor", [mutant, revert])
def test_an_id_stays_when_lines_move_and_when_one_survivor_is_closed(survivor):
    (before,) = concluded(project(survivor(2, effect=INNER), survivor(3, effect=FIXED))).findings()
    (after,) = concluded(project(survivor(12, effect=INNER))).findings()

    assert (len(before["survivors"]), after["id"]) == (2, before["id"])


def test_a_mutant_inside_a_loose_site_belongs_to_it_and_has_no_finding_if_the_site_has_none():
    inside = mutant(2, effect=SEEN)
    (finding,) = concluded(project(revert(2, effect=INNER), inside)).findings()

    assert (finding["kind"], finding["experiments"]) == ("unguarded-change", ["revert-2", inside.id])
    assert concluded(project(revert(2, effect=SAME), inside)).findings() == []


def test_a_deleted_line_explains_no_mutant_of_the_line_that_took_its_place():
    review = concluded(project(revert(2, effect=SAME, head=""), mutant(2, effect=SEEN)))
    assert review.summary() == [("untested-term", "minor", "lib.py:2")]


@pytest.mark.parametrize(("adds_branch", "expected"), [(True, ["minor"]), (False, [])])
def test_an_untaken_branch_in_a_rewritten_site_counts_only_if_the_site_adds_one(adds_branch, expected):
    evidence = with_sites(project(revert(2, last=5, effect=SAME), untaken_branch(3, 4)), adds_branch=adds_branch)
    assert [finding["severity"] for finding in concluded(evidence).findings()] == expected


@pytest.mark.parametrize(
    ("site", "in_the_helper", "expected"),
    [
        (revert(2, effect=INNER), mutant(8, effect=SEEN, function="helper"), [("unguarded-change", "lib.py:2")]),
        (revert(2, effect=SAME), mutant(8, effect=SEEN, function="helper"), []),
        (revert(2, effect=SAME), untaken_branch(8, 8, function="helper"), [("unguarded-change", "lib.py:2")]),
        (revert(2, "killed"), mutant(8, effect=SEEN, function="helper"), [("untested-term", "lib.py:8")]),
    ],
)
def test_an_addition_that_only_a_loose_site_reaches_belongs_to_it(site, in_the_helper, expected):
    review = concluded(project(site, in_the_helper, additions=(addition("helper", 7, only_through=(site.id,)),)))

    assert [(kind, where) for kind, _, where in review.summary()] == expected
    assert all(in_the_helper.id in finding["experiments"] for finding in review.findings())


@pytest.mark.parametrize(("deleted_in", "severity"), [("g", "minor"), ("f", "note")])
def test_an_unrun_statement_is_not_known_to_be_new_where_its_function_loses_another(deleted_in, severity):
    runs = revert(2, "uncovered", base=""), revert(5, "killed", head="", function=deleted_in)

    assert [finding["severity"] for finding in concluded(project(*runs)).findings()] == [severity]


@pytest.mark.parametrize(("effect", "severities"), [(Effect(), ["minor"]), (SAME, [])])
def test_a_helpers_survivor_speaks_for_its_site_only_if_that_could_not_be_observed(effect, severities):
    site, in_the_helper = revert(2, effect=effect), mutant(8, effect=INNER, function="helper")
    review = concluded(project(site, in_the_helper, additions=(addition("helper", 7, only_through=(site.id,)),)))

    assert [severity for _, severity, _ in review.summary()] == severities


@pytest.mark.parametrize(("intent", "kinds"), [("other", {"unguarded-change"}), ("refactor", {"uncovered-code"})])
def test_an_unrun_addition_behind_a_loose_site_gets_one_comment(intent, kinds):
    site = revert(2, "uncovered")
    helper = addition("helper", 7, only_through=(site.id,))
    review = concluded(project(site, additions=(helper,), unrun_additions=(helper.body,)), intent=intent)

    assert {kind for kind, severity, _ in review.summary() if severity == "minor"} == kinds


@pytest.mark.parametrize(("tests_call", "kinds"), [("", {"unguarded-change"}), ("lib.inner(1)", {"untested-term"})])
def test_a_site_reaches_the_helpers_of_its_helper_unless_a_test_calls_them_too(tests_call, kinds):
    base = "def f(rows):\n    return len(rows)\n"
    helpers = "\n\ndef outer(rows):\n    inner(rows)\n\n\ndef inner(rows):\n    print(rows)\n    print(0, rows)\n"
    test = f"import lib\n\n\ndef test_f():\n    assert lib.f([]) == 0\n    {tests_call}\n"
    head = base.replace("    return", "    outer(rows)\n    return") + helpers
    review = scripted.review({"lib.py": base, "test_lib.py": test}, {"lib.py": head})

    in_inner = {run["id"] for run in review.report["experiments"] if run["function"] == "inner"}
    assert {finding["kind"] for finding in review.findings() if in_inner & set(finding["experiments"])} == kinds


def test_a_loose_site_that_another_takes_back_with_it_shares_that_ones_finding():
    reader = revert(5, effect=INNER, function="g")
    (finding,) = concluded(project(together(revert(2, effect=INNER), reader), reader)).findings()

    assert finding["experiments"] == ["revert-2", "revert-5"]


def test_in_an_untested_fix_a_respelling_joins_the_finding_of_the_real_change():
    evidence = project(revert(2, effect=SAME), revert(5, effect=EXAMPLE, function="g"))
    (finding,) = concluded(evidence, intent="fix").findings()

    assert (finding["severity"], finding["experiments"]) == ("major", ["revert-5", "revert-2"])


def test_each_site_that_an_aliasing_test_lets_through_has_its_own_finding_and_that_tests_fix():
    sites = revert(2, effect=replace(SEEN, fix="pin")), revert(3)
    aliases = tuple(Alias(f"test_lib.py::test_{run.id}", 3, "want", (run.id,), "copy", None, False, 0) for run in sites)
    review = concluded(project(*sites, tests=[new_test(f"test_{run.id}") for run in sites], aliases=aliases))

    findings = review.findings("unguarded-change")
    assert [(finding["severity"], finding["fix"]) for finding in findings] == [("major", None)] * 2


@pytest.mark.parametrize(("fate", "fix"), [("skips", None), ("changes", "patch")])
def test_no_fix_pins_what_a_weakened_test_disagrees_with(fate, fix):
    site, test, lines = revert(2, effect=FIXED), "test_lib.py::test_f", Lines("test_lib.py", 1, 2)
    touched = TouchedTest(OldTest(test, lines), test, lines, fate, Failure(test, True, "assert"), (site.id,))
    (finding,) = concluded(project(site, touched=(touched,))).findings("unguarded-change")

    assert finding["fix"] == fix


def test_a_refactor_that_did_the_same_gets_the_good_news_and_no_lgtm():
    sites = revert(2, effect=SAME), revert(3, effect=SAME), revert(6, effect=SAME, function="g")
    review = concluded(project(*sites), intent="refactor")

    assert review.headline == "No blockers: old and new code did the same at all 3 changed sites"
    assert "did the same on 6 calls and 80 variations" in review.opening


@pytest.mark.parametrize("survivor", [revert, mutant])
@pytest.mark.parametrize(("call", "findings"), [(WITNESS.call, [[2, 8]]), ("f(7)", [[2], [8]])])
def test_functions_that_show_one_and_the_same_difference_share_a_finding(survivor, call, findings):
    other = replace(SEEN, difference=structs.replace(WITNESS, call=call))
    found = concluded(project(survivor(2, effect=SEEN), survivor(8, effect=other, function="g", head="-n"))).findings()
    assert [[line for line, _ in rows(finding)] for finding in found] == findings


@pytest.mark.parametrize(("first", "findings"), [(SEEN, [[2, 8, 9]]), (ONE_SIDED, [[8, 9], [2]])])
def test_the_function_with_the_most_gaps_comes_first_and_takes_in_one_that_adds_nothing(first, findings):
    runs = mutant(2, effect=first), mutant(8, effect=SEEN, function="g"), untaken_branch(9, 9, function="g")
    assert [[line for line, _ in rows(finding)] for finding in concluded(project(*runs)).findings()] == findings


def test_a_branch_is_not_new_if_the_old_code_agrees_on_the_input_that_takes_it():
    branch = mutant(3, last=4, effect=replace(EXAMPLE, is_one_sided=True), form="branch", decision=BRANCH)
    assert concluded(with_sites(project(revert(2, last=5, effect=SAME), branch), adds_branch=True)).findings() == []


@pytest.mark.parametrize(
    ("effect", "head", "findings"),
    [
        (replace(INNER, fix="patch"), "max(m, 0)", 1),
        (SEEN, "max(m, 0)", 1),
        (replace(SEEN, fix="patch"), "max(m, 0)", 2),
        (INNER, "abs(m)", 2),
    ],
)
def test_one_edit_in_several_functions_is_one_finding_unless_each_has_a_fix_to_offer(effect, head, findings):
    other = replace(effect, difference=structs.replace(WITNESS, call="g(7)"))
    runs = revert(2, effect=effect), revert(8, effect=other, function="g", head=head, base="m")
    assert len(concluded(project(*runs)).findings()) == findings


def test_a_difference_inside_is_not_told_as_a_call_of_the_test():
    (finding,) = concluded(project(mutant(2, effect=INNER))).findings()
    assert "While `test_f` runs, the result after `f(1)` is `2` at head and `1` with the edit." in finding["message"]


@pytest.mark.parametrize(("unsure", "title"), [(False, "No test runs this"), (True, "No test is seen to run this")])
def test_a_title_says_that_no_test_runs_a_site_only_if_that_is_known(unsure, title):
    run = revert(2, "uncovered", base="")
    (finding,) = concluded(project(replace(run, outcome=replace(run.outcome, unsure=unsure)))).findings()
    assert finding["title"].startswith(title)


@pytest.mark.parametrize(("effect", "advice"), [(SEEN, "Add that check."), (INNER, "Add a test that fails")])
def test_only_a_difference_that_a_test_can_see_is_left_to_a_check(effect, advice):
    (finding,) = concluded(project(revert(2, effect=effect))).findings()
    assert finding["advice"].startswith(advice)


@pytest.mark.parametrize(("run", "is_named"), [(revert(2, effect=SEEN), True), (mutant(2, effect=SEEN), False)])
def test_a_skipped_test_is_named_only_where_it_may_keep_a_finding_from_blocking(run, is_named):
    skipped = SetAside(test="test_lib.py::test_far", at_head="skipped", stop="skip", may_hold=(run.id,))
    (finding,) = concluded(project(run, suite=suite(set_aside_tests=(skipped,)))).findings()
    assert ("`test_far` did not pass here" in finding["message"]) is is_named
