"""The change switches off, deletes or loosens a test, where the old version would have had something to say."""

from collections.abc import Iterator, Sequence

from mutators.model import Site
from mutators.prose import code, contrasted, listing
from reviewbot.findings.wording import places, stays_green, test_name, under
from reviewbot.model.change import Intent
from reviewbot.model.evidence import Evidence, Fate, TouchedTest
from reviewbot.model.finding import SEVERITIES, Finding, Severity
from reviewbot.model.ids import short_id, short_name

_WHAT_THE_CHANGE_DOES: dict[Fate, str] = {
    "skips": "skips {}",
    "expects to fail": "marks {} as expected to fail",
    "deselects": "keeps {} from being collected",
    "deletes": "deletes {}",
    "drops rows": "drops a row from {}",
    "loosens": "loosens {}",
    "edits": "loosens {}",
}
_EDITS = "edits it so that it passes on the old code too"
_SWITCHED_OFF: tuple[Fate, ...] = ("skips", "expects to fail", "deselects")
_TAKEN_AWAY: tuple[Fate, ...] = ("deletes", "drops rows")


def find(evidence: Evidence, intent: Intent) -> Iterator[Finding]:
    runs = evidence.by_id()
    weakened = (touched for touched in evidence.touched if touched.fate != "changes")
    gravest_first = sorted(weakened, key=lambda touched: SEVERITIES.index(_severity(touched, intent)))
    for touched, *alike in _by_cause(gravest_first):
        name, does = test_name(touched.case), _WHAT_THE_CHANGE_DOES[touched.fate]
        if touched.lost and runs[touched.lost].missed:
            message = (
                f"Its old version fails with {under(runs[touched.lost].experiment)}. "
                f"Now {stays_green([runs[touched.lost]], evidence)} with that edit.{_what_it_lost(touched)}"
            )
            title = f"This change {does.format(name)}, and the suite now misses a fault"
            advice = "Keep a check that catches that edit, here or in another test."
            yield _finding(touched, "minor", title, message, advice, (touched.lost,))
        elif touched.failure:
            sites = [site for site in (*evidence.sites, *evidence.pinned) if site.key in touched.sites]
            severity = _severity(touched, intent)
            message = old_version_fails(touched, sites)
            if touched.fate in _TAKEN_AWAY and severity == "major":
                message += " The change is declared a refactor, yet behaviour changes."
            if alike:
                message += f" The same goes for {listing([short_name(other.case) for other in alike])}."
            reverts = [run.id for run in evidence.of_kind("revert") if set(run.experiment.decides) & set(touched.sites)]
            title = f"This change breaks {name} and {_EDITS if touched.fate == 'loosens' else does.format('it')}"
            yield _finding(touched, severity, title, message, advice_on(touched, sites), tuple(reverts))


def old_version_fails(touched: TouchedTest, sites: Sequence[Site] = ()) -> str:
    assert touched.failure
    cause = f" Putting back {places(site.lines for site in sites)} turns it green." if sites else ""
    return (
        f"Its old version passes at the merge base, and fails on the new code with "
        f"{code(touched.failure.message, 160)}.{cause}{_what_it_lost(touched)}"
    )


def advice_on(touched: TouchedTest, sites: Sequence[Site] = ()) -> str:
    if touched.fate in _TAKEN_AWAY and sites and not any(site.head_text for site in sites):
        return "Put back the code and its test, unless that behaviour is meant to go and the title says so."
    return "If the new behaviour is intended, have a test expect it exactly. If not, mend the code."


def _by_cause(tests: Sequence[TouchedTest]) -> list[list[TouchedTest]]:
    """Group the tests that the change treats alike and that fail alike, or that it gives up for the same sites."""
    groups: list[list[TouchedTest]] = []
    for touched in tests:
        if group := next((group for group in groups if any(_have_one_cause(touched, other) for other in group)), None):
            group.append(touched)
        else:
            groups.append([touched])
    return groups


def _have_one_cause(one: TouchedTest, other: TouchedTest) -> bool:
    if one.fate != other.fate or not (one.failure and other.failure):
        return False
    for_the_same_sites = one.fate not in _SWITCHED_OFF and bool(one.sites) and one.sites == other.sites
    return for_the_same_sites or one.failure.message == other.failure.message


def _severity(touched: TouchedTest, intent: Intent) -> Severity:
    if touched.fate in _SWITCHED_OFF:
        return "major"
    # Only a failed check shows that what the test is about is still there, and answers otherwise.
    is_still_there = touched.failure is not None and touched.failure.by_check
    return "major" if touched.fate in _TAKEN_AWAY and intent == "refactor" and is_still_there else "minor"


def _what_it_lost(touched: TouchedTest) -> str:
    old = touched.old
    if touched.fate not in ("loosens", "edits", "drops rows") or not old.removed:
        return ""
    if not old.added or old.rows == "dropped":
        return f" It had {code(old.removed[0], 80)}."
    return " It had {}, and now has {}.".format(*contrasted(old.removed[0], old.added[0], 80))


def _finding(
    touched: TouchedTest, severity: Severity, title: str, message: str, advice: str, experiments: tuple[str, ...]
) -> Finding:
    return Finding(
        id=short_id("weakened-test", touched.old.id),
        kind="weakened-test",
        severity=severity,
        path=touched.lines.path,
        line=touched.lines.first,
        test=touched.case,
        title=title,
        message=message,
        advice=advice,
        experiments=experiments,
        fix=None,
    )
