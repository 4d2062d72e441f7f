"""These sentences open a report in every format."""

from collections import Counter

from mutators.prose import code, count, listing, sentence_list
from reviewbot.model.effect import did_the_same
from reviewbot.model.finding import SEVERITIES, Finding, FindingKind
from reviewbot.model.ids import short_name, without_parameters
from reviewbot.model.report import Report
from reviewbot.report import wording
from reviewbot.report.tally import Tally, Tone, of_kind, tally, unchanged_reverts

# For one finding and for several, the gravest kind first.
_FAULTS: dict[FindingKind, tuple[str, str]] = {
    "regression": ("a test that passed at the merge base now fails", "tests that passed at the merge base now fail"),
    "failing-test": ("a new test fails", "{} new tests fail"),
    "weakened-test": ("the change weakens a test", "the change weakens {} tests"),
    "unguarded-change": ("no test holds a change", "no test holds the changes to {} functions"),
    "aliasing-test": ("a new test compares an object with itself", "{} new tests compare an object with itself"),
    "vacuous-test": ("a new test proves nothing", "{} new tests prove nothing"),
    "dead-check": ("a new test has a check that cannot fail", "{} new tests have a check that cannot fail"),
    "flaky-test": ("a new test is flaky", "{} new tests are flaky"),
    "uncovered-code": ("no test runs a new function", "no test runs {} new functions"),
    "untested-term": (
        "a function can be broken and the tests stay green",
        "{} functions can be broken and the tests stay green",
    ),
    "suppression": ("a new comment turns the review off", "{} new comments turn the review off"),
}


def headline(report: Report) -> str:
    """State the verdict and its reason. The result is made of fixed words and numbers, so it needs no escaping."""
    majors = [finding for finding in report.findings if finding.severity == "major"]
    if report.shard and not report.problems:
        return f"Shard {report.shard.index} of {report.shard.count} is done: merge the shards for a verdict"
    if report.verdict == "inconclusive":
        reason = "the review did not finish" if tally(report.experiments).decided else "nothing was tested"
        return f"No verdict: {reason}" + (f" ({_finding_counts(report)} so far)" if report.findings else "")
    if report.verdict == "fail":
        minors = [finding for finding in report.findings if finding.severity == "minor"]
        return f"Not LGTM: {_fault(report, majors or minors)}"
    if majors:
        return f"Not LGTM, but not blocking: {_fault(report, majors)}"
    edits = _edits(report)
    proved, unknown = _proved(report, edits), _left_out(report)
    is_all_held = not edits.missed if edits.decided else all(test.kills for test in report.new_tests)
    if proved and is_all_held and not (report.findings or report.dismissed or unknown):
        return f"LGTM: {proved}"
    if not proved:
        proved = "nothing was proved" if unknown or report.experiments else "there was no experiment to run"
    if report.findings or report.dismissed:
        return f"No blockers, {_finding_counts(report)}: {proved}"
    return f"No blockers, with caveats: {proved}" if unknown else f"No blockers: {proved}"


def verdict_tone(report: Report) -> Tone:
    """Choose the tone of the headline. Only a pass that proved something and found nothing is "good"."""
    verdict = headline(report)
    if verdict.startswith("LGTM"):
        return "good"
    return "bad" if verdict.startswith("Not LGTM") else "neutral"


def opening(report: Report) -> list[str]:
    """Write the lines of prose under the headline: what was compared, what was tried, and what was not."""
    head = "the working tree" if report.uncommitted else code(report.head[:7])
    reviewed = f"Reviewed {head} against merge base {code(report.merge_base[:7])}"
    if tests := sum(suite.tests for suite in report.suites):
        reviewed += f", with {count(tests, 'test')}"
    if settings := sorted({suite.narrowed_by for suite in report.suites if suite.narrowed_by}):
        reviewed += f", chosen by {listing(settings)}"
    return list(
        filter(None, [f"{reviewed}.", _effort(report) or _sole_catch(report), _sameness(report), not_checked(report)])
    )


def not_checked(report: Report) -> str:
    """Say in prose what the verdict does not cover. Where there is a problem, that says more."""
    if report.problems or report.shard:
        return ""
    left_out = f"Left out: {sentence_list(phrases)}." if (phrases := _left_out(report)) else ""
    return " ".join(filter(None, [left_out, _out_of_sight(report)]))


def _effort(report: Report) -> str:
    """Say what the headline's edits are."""
    sites = tally(of_kind(report, "revert")).decided
    done = [f"undid {count(sites, 'changed site')}"] if sites else []
    if mutants := _edits(report).decided - sites:
        done.append(f"broke new code in {count(mutants, 'way')}")
    alone = ", one at a time" if sites + mutants > 1 else ""
    return f"{sentence_list(done).capitalize()}{alone}." if done else ""


def _sole_catch(report: Report) -> str:
    """Show what a change to tests alone is worth, by one edit that no older test catches."""
    experiments = {experiment.id: experiment for experiment in report.experiments}
    for test in report.new_tests:
        if edit := experiments.get(test.sole_catch or ""):
            return f"{code(short_name(test.id))} {wording.only_catch(edit)}."
    return ""


def _out_of_sight(report: Report) -> str:
    """Name the first test that cannot run here and may hold the change, unless a finding does."""
    named = {without_parameters(finding.test) for finding in report.findings if finding.test}
    may_hold = [test for suite in report.suites for test in suite.set_aside_tests if test.may_hold]
    tests = [test for test in may_hold if without_parameters(test.test) not in named]
    if not tests:
        return ""
    more = f" and {len(tests) - 1} more" if len(tests) > 1 else ""
    error = f", but stopped with {code(tests[0].error, 160)}" if tests[0].error else ""
    return f"Of those, {code(short_name(tests[0].test))}{more} may hold some of the change{error}."


def _finding_counts(report: Report) -> str:
    numbers = Counter(finding.severity for finding in report.findings)
    nouns = {"major": "major finding", "minor": "minor finding", "note": "note"}
    parts = [count(numbers[severity], nouns[severity]) for severity in SEVERITIES if numbers[severity]]
    if report.dismissed:
        parts.append(f"{count(len(report.dismissed), 'finding')} dismissed")
    return sentence_list(parts)


def _fault(report: Report, findings: list[Finding]) -> str:
    """Describe the gravest kind among these findings."""
    kinds, sites = Counter(finding.kind for finding in findings), tally(of_kind(report, "revert"))
    kind = next((kind for kind in _FAULTS if kinds[kind]), None)
    if kind is None:
        return _finding_counts(report) or "the gate failed"
    if kind == "unguarded-change" and sites.missed:
        return f"{_share(sites.missed, sites.decided, 'changed site')} can be put back and the tests stay green"
    singular, plural = _FAULTS[kind]
    return plural.format(kinds[kind]) if kinds[kind] > 1 else singular


def _edits(report: Report) -> Tally:
    """Count the edits that the headline speaks of. Operators count only where nothing else has a result."""
    experiments = [*of_kind(report, "revert"), *of_kind(report, "term")]
    if not tally(experiments).decided:
        experiments += of_kind(report, "operator")
    return tally(experiments)


def _proved(report: Report, edits: Tally) -> str:
    """Say in a few words what was shown, or return "" if no experiment had a result."""
    sites, same = tally(of_kind(report, "revert")), len(unchanged_reverts(report))
    if same and not sites.held:
        return f"old and new code did the same at {_share(same, sites.decided, 'changed site')}"
    if edits.decided:
        return f"the tests caught {_share(edits.held, edits.decided, 'edit')}"
    if able := sum(bool(test.kills) for test in report.new_tests):
        return f"{_share(able, len(report.new_tests), 'new test')} can catch a fault"
    return ""


def _sameness(report: Report) -> str:
    """Say how often the old and the new code were seen to agree. The sites of one function share their calls."""
    calls: Counter[tuple[str | None, str]] = Counter()
    variations: Counter[tuple[str | None, str]] = Counter()
    unchanged = unchanged_reverts(report)
    for revert in unchanged:
        assert revert.effect
        calls |= Counter({(revert.path, revert.function): revert.effect.calls})
        variations |= Counter({(revert.path, revert.function): revert.effect.variations})
    if not unchanged:
        return ""
    return f"At {count(len(unchanged), 'site')}, old and new code {did_the_same(calls.total(), variations.total())}."


def _left_out(report: Report) -> list[str]:
    """Say in a few words each what was not tested."""
    untried = _edits(report).undecided
    set_aside = {test for suite in report.suites for test in suite.set_aside}
    set_aside.update(test.test for suite in report.suites for test in suite.set_aside_tests)
    phrases = []
    if untried:
        phrases.append(count(untried, "edit"))
    if set_aside:
        phrases.append(f"{count(len(set_aside), 'test')} that did not pass here")
    if not_run := sum(suite.tests_not_run for suite in report.suites):
        phrases.append(f"{count(not_run, 'test')} that did not run")
    if report.unreviewed:
        phrases.append(count(len(report.unreviewed), "changed file"))
    if report.cut_short:
        phrases.append("what the time did not allow")
    return phrases


def _share(part: int, whole: int, noun: str) -> str:
    if part != whole:
        return f"{part} of {count(whole, noun)}"
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(whole, f"all {whole} {noun}s")
