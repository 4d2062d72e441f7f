"""From a survivor's effect and the declared intent to a severity."""

from dataclasses import replace

import pytest

from mutators.model import Decision
from reviewbot.model.effect import Effect
from reviewbot.model.evidence import SetAside
from tests.findings.evidence import (
    EXAMPLE,
    INNER,
    ONE_SIDED,
    SAME,
    SEEN,
    mutant,
    new_test,
    project,
    revert,
    suite,
    together,
    with_sites,
)
from tests.scripted import concluded

INTENTS = ("fix", "other", "refactor")
HELD = revert(9, "killed", function="g", head="abs(m)", base="m")
WORDING = replace(SEEN, incidental="wording")
SEARCHED = replace(ONE_SIDED, variations=20)
CRASH = replace(EXAMPLE, only_crashes=True)


def severities(evidence):
    """Give the severity of the only finding under each of `INTENTS`, or "-" for none."""
    found = [[finding["severity"] for finding in concluded(evidence, intent=intent).findings()] for intent in INTENTS]
    return " ".join("+".join(own) or "-" for own in found)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (revert(2, effect=SEEN), "major major major"),
        (revert(2, effect=EXAMPLE), "minor minor minor"),
        (revert(2, effect=INNER), "minor minor note"),
        (revert(2, effect=ONE_SIDED), "minor minor note"),
        (revert(2, "uncovered", base=""), "minor minor note"),
        (revert(2, "uncovered"), "note note note"),
        (revert(2, effect=WORDING), "note note note"),
        (revert(2, effect=replace(EXAMPLE, incidental="container")), "note note note"),
        (revert(2, effect=replace(INNER, incidental="container")), "note note note"),
        (revert(2), "note note note"),
        (revert(2, effect=SAME), "note - -"),
    ],
)
def test_a_loose_site_beside_a_held_one(run, expected):
    assert severities(project(run, HELD)) == expected


@pytest.mark.parametrize(
    ("evidence", "severity"),
    [
        (project(revert(2, effect=EXAMPLE)), "major"),
        (project(revert(2, effect=SAME), tests=[new_test("test_f")]), "major"),
        (with_sites(project(revert(2, effect=SAME)), adds_branch=True), "major"),
        (with_sites(project(revert(2, effect=SAME)), adds_own_call=True), "major"),
        (project(revert(2, effect=SAME), tests=[new_test("test_f", edited=True)]), "note"),
        (project(revert(2, effect=replace(EXAMPLE, incidental="wording"))), "note"),
        (project(revert(2, effect=SAME)), "note"),
    ],
    ids=["example", "added test", "branch", "own call", "edited test", "incidental example", "nothing"],
)
def test_a_fix_that_can_all_be_undone_blocks_only_if_it_is_known_to_be_testable(evidence, severity):
    assert concluded(evidence, intent="fix").summary() == [("unguarded-change", severity, "lib.py:2")]


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (revert(9, "killed", function="g", head="max(high - low, 0)", base="high - low"), "minor minor minor"),
        (revert(9, "killed", function="g", head="min(n, 0)", base="n"), "note - -"),
    ],
    ids=["the same edit", "another"],
)
def test_a_site_is_minor_if_the_same_edit_is_held_elsewhere(held, expected):
    assert severities(project(revert(2, effect=SAME), held)) == expected


def test_an_edit_is_not_held_elsewhere_by_going_back_with_a_real_change():
    respelt = revert(8, "killed", function="g")
    assert concluded(project(revert(2, effect=SAME), together(respelt, HELD), HELD)).findings() == []


GUARD = Decision((), "takes this branch", only_leaves=True)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        *((mutant(2, effect=effect), "minor minor minor") for effect in (SEEN, INNER, EXAMPLE, ONE_SIDED)),
        *((mutant(2, effect=effect, kind="operator"), "minor minor minor") for effect in (SEEN, EXAMPLE)),
        *((mutant(2, effect=effect, kind="operator"), "note note note") for effect in (INNER, CRASH)),
        *((mutant(2, effect=CRASH, form=form), "minor note note") for form in ("operand", "guard", "boundary")),
        (mutant(2, effect=CRASH, form="branch"), "minor minor minor"),
        (mutant(2, effect=SEARCHED), "note note note"),
        (mutant(2, effect=SEARCHED, form="branch", decision=GUARD), "note note note"),
        (mutant(2, effect=SEARCHED, form="branch"), "minor minor minor"),
        (mutant(2, effect=ONE_SIDED, decision=GUARD), "minor note note"),
        (mutant(2, effect=replace(EXAMPLE, is_one_sided=True), decision=GUARD), "minor minor minor"),
        (mutant(2, "uncovered"), "minor minor note"),
        (mutant(2, "uncovered", kind="operator"), "- - -"),
        *((mutant(2, effect=effect), "note note note") for effect in (SAME, WORDING, Effect())),
        (mutant(2, effect=SAME, kind="operator"), "- - -"),
        (mutant(2, effect=SEEN, in_moved_code=True), "- - -"),
    ],
)
def test_a_surviving_mutant(run, expected):
    assert severities(project(run)) == expected


@pytest.mark.parametrize("run", [revert(2, effect=ONE_SIDED), mutant(2, effect=ONE_SIDED)])
@pytest.mark.parametrize(("is_new", "severity"), [(True, "note"), (False, "minor")])
def test_a_side_that_a_skipped_test_may_take_is_a_gap_unless_that_test_is_new(run, is_new, severity):
    skipped = SetAside(test="test_lib.py::test_f", at_head="skipped", stop="skip", new=is_new, may_hold=(run.id,))
    assert severities(project(run, suite=suite(set_aside_tests=(skipped,)))).split()[:2] == [severity, severity]


@pytest.mark.parametrize(("effect", "is_accused"), [(EXAMPLE, True), (INNER, False)])
def test_a_test_may_pass_on_the_old_code_if_only_something_inside_differs(effect, is_accused):
    run = revert(2, effect=effect)
    found = concluded(project(run, HELD, tests=[new_test("test_f", runs=[run])])).findings()
    assert [finding["kind"] for finding in found] == ["vacuous-test"] * is_accused + ["unguarded-change"]


def test_a_fix_that_only_an_old_skipped_test_may_hold_is_minor():
    run = revert(2, effect=SAME)
    skipped = SetAside(test="test_lib.py::test_f", at_head="skipped", stop="skip", may_hold=(run.id,))
    evidence = project(run, suite=suite(set_aside_tests=(skipped,)))
    assert severities(replace(evidence, sites=(replace(evidence.sites[0], adds_branch=True),))) == "minor - -"


def test_configuration_raises_what_is_settled_and_nothing_else():
    evidence = project(mutant(2, effect=SEEN), mutant(5, effect=SAME, function="g"))
    review = concluded(evidence, severities={"": {"untested-term": "major"}})

    assert review.summary() == [("untested-term", "major", "lib.py:2"), ("untested-term", "note", "lib.py:5")]
