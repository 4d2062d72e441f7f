"""The change switches off, deletes or loosens a test, where the old version would have had something to say."""

from collections.abc import Iterator, Sequence

from mutators.prose import code, listing
from reviewbot.findings.wording import places, test_name, the_suite, under
from reviewbot.model.change import Intent
from reviewbot.model.evidence import Evidence, Fate, TouchedTest
from reviewbot.model.finding import Finding, Severity
from reviewbot.model.ids import short_id, short_name

_WHAT_THE_CHANGE_DOES: dict[Fate, str] = {
    "skips": "skips {}",
    "expects to fail": "marks {} as expected to fail",
    "deselects": "keeps {} from being collected",
    "deletes": "deletes {}",
    "loosens": "loosens {}",
    "edits": "loosens {}",
}


def find(evidence: Evidence, intent: Intent) -> Iterator[Finding]:
    runs = evidence.by_id()
    for touched, *alike in _by_cause(evidence.touched):
        if touched.lost and runs[touched.lost].missed:
            message = (
                f"Its old version fails with {under(runs[touched.lost].experiment)}. "
                f"Now {the_suite(evidence)} stays green with that edit.{_what_it_lost(touched)}"
            )
            advice = "Keep a check that catches that edit, here or in another test."
            yield _finding(touched, "minor", ", and the suite loses a kill", message, advice, (touched.lost,))
        elif touched.failure and touched.fate != "changes":
            sites = [site for site in (*evidence.sites, *evidence.pinned) if site.key in touched.sites]
            cause = f" Putting back {places(site.lines for site in sites)} turns it green." if sites else ""
            message = (
                f"Its old version passes at the merge base, and fails on the new code with "
                f"{code(touched.failure.message, 160)}.{cause}{_what_it_lost(touched)}"
            )
            if touched.fate == "loosens":
                message += " The new version passes on the old and the new code alike."
            if alike:
                message += f" The same goes for {listing([short_name(other.case) for other in alike])}."
            advice = "Mend the code. If the new behaviour is intended, make the test expect it exactly."
            reverts = [run.id for run in evidence.of_kind("revert") if set(run.experiment.decides) & set(touched.sites)]
            yield _finding(touched, _severity(touched, intent), ", which it breaks", message, advice, tuple(reverts))


def _by_cause(tests: Sequence[TouchedTest]) -> list[list[TouchedTest]]:
    """Group the tests that the change treats alike and that fail alike, as when a whole feature goes."""
    groups: dict[object, list[TouchedTest]] = {}
    for touched in tests:
        key = (touched.fate, touched.failure.message) if touched.failure else touched.old.id
        groups.setdefault(key, []).append(touched)
    return list(groups.values())


def _severity(touched: TouchedTest, intent: Intent) -> Severity:
    if touched.fate in ("skips", "expects to fail", "deselects"):
        return "major"
    # Only a failed check shows that what the test is about is still there, and answers otherwise.
    is_still_there = touched.failure is not None and touched.failure.by_check
    return "major" if touched.fate == "deletes" and intent == "refactor" and is_still_there else "minor"


def _what_it_lost(touched: TouchedTest) -> str:
    old = touched.old
    if touched.fate not in ("loosens", "edits") or not old.removed:
        return ""
    return f" It had {code(old.removed[0], 80)}" + (f", and now has {code(old.added[0], 80)}." if old.added else ".")


def _finding(
    touched: TouchedTest, severity: Severity, ending: str, message: str, advice: str, experiments: tuple[str, ...]
) -> Finding:
    return Finding(
        id=short_id("weakened-test", touched.old.id),
        kind="weakened-test",
        severity=severity,
        path=touched.lines.path,
        line=touched.lines.first,
        test=touched.case,
        title=f"This change {_WHAT_THE_CHANGE_DOES[touched.fate].format(test_name(touched.case))}{ending}",
        message=message,
        advice=advice,
        experiments=experiments,
        fix=None,
    )
