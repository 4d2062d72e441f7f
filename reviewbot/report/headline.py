"""These sentences open a report in every format."""

from collections import Counter

from mutators.prose import code, count, listing
from reviewbot.model.effect import did_the_same
from reviewbot.model.finding import SEVERITIES, Finding, FindingKind
from reviewbot.model.ids import short_name, without_parameters
from reviewbot.model.report import Report
from reviewbot.report.tally import Tally, Tone, of_kind, site_tally, tally, unchanged_sites

# For one finding and for several, the gravest kind first.
_FAULTS: dict[FindingKind, tuple[str, str]] = {
    "regression": ("a test that passed at the merge base now fails", "{} tests that passed at the merge base now fail"),
    "failing-test": ("a new test fails", "{} new tests fail"),
    "weakened-test": ("the change weakens a test", "the change weakens {} tests"),
    "unguarded-change": ("no test holds a changed site", "no test holds the changes to {} functions"),
    "aliasing-test": ("a new test compares an object with itself", "{} new tests compare an object with itself"),
    "vacuous-test": ("a new test proves nothing", "{} new tests prove nothing"),
    "dead-check": ("a new test has a check that cannot fail", "{} new tests have a check that cannot fail"),
    "flaky-test": ("a new test is flaky", "{} new tests are flaky"),
    "uncovered-code": ("no test runs an addition", "no test runs {} additions"),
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
    proved, unknown = _proved(report), _unknown(report)
    tallies = _tallies(report).values()
    if any(counted.decided for counted in tallies):
        is_all_held = not any(counted.missed for counted in tallies)
    else:
        is_all_held = all(test.kills for test in report.new_tests)
    if proved and is_all_held and not (report.findings or unknown):
        return f"LGTM: {proved}"
    verdict = f"No blockers, {_finding_counts(report)}" if report.findings else "No blockers"
    if not proved:
        proved = "nothing was proved" if unknown or report.experiments else "there was no experiment to run"
    return f"{verdict}: {'; '.join([proved, *unknown])}"


def verdict_tone(report: Report) -> Tone:
    """Choose the tone of the headline. Only a pass that proved something and found nothing is "good"."""
    verdict = headline(report)
    if verdict.startswith("LGTM"):
        return "good"
    return "bad" if verdict.startswith("Not LGTM") else "neutral"


def opening(report: Report, round_note: str = "") -> str:
    """Write the prose under the headline: what was compared, how much was tried, and what could not run here."""
    work = "uncommitted work on " if report.uncommitted else ""
    reviewed = f"Reviewed {work}{code(report.head[:7])} against merge base {code(report.merge_base[:7])}."
    return " ".join(filter(None, [reviewed, round_note, _effort(report), _out_of_sight(report)]))


def _effort(report: Report) -> str:
    experiments, operators = tally(report.experiments), tally(of_kind(report, "operator"))
    tests = sum(suite.tests for suite in report.suites)
    if not (experiments.decided or tests):
        return ""
    sentence = f"Ran {count(tests, 'test')}"
    if experiments.decided:
        sentence = count(experiments.decided, "experiment") + (f" against {count(tests, 'test')}" if tests else "")
    if settings := sorted({suite.narrowed_by for suite in report.suites if suite.narrowed_by}):
        sentence += f", chosen by {listing(settings)}"
    if operators.decided:
        sentence += f"; {_share(operators.held, operators.decided, 'operator mutant')} killed"
    return f"{sentence}."


def _out_of_sight(report: Report) -> str:
    """Name the first test that cannot run here and may hold the change, unless a problem or a finding does."""
    named = {without_parameters(finding.test) for finding in report.findings if finding.test}
    may_hold = [test for suite in report.suites for test in suite.set_aside_tests if test.may_hold]
    tests = [test for test in may_hold if without_parameters(test.test) not in named]
    if report.problems or not tests:
        return ""
    more = f" and {count(len(tests) - 1, 'more test')}" if len(tests) > 1 else ""
    error = f": {code(tests[0].error, 160)}" if tests[0].error else ""
    return f"{code(short_name(tests[0].test))}{more} may hold some of the change, and did not pass here{error}."


def _finding_counts(report: Report) -> str:
    numbers = Counter(finding.severity for finding in report.findings)
    nouns = {"major": "major finding", "minor": "minor finding", "note": "note"}
    return " and ".join(count(numbers[severity], nouns[severity]) for severity in SEVERITIES if numbers[severity])


def _fault(report: Report, findings: list[Finding]) -> str:
    """Describe the gravest kind among these findings."""
    kinds, sites = Counter(finding.kind for finding in findings), site_tally(report)
    kind = next((kind for kind in _FAULTS if kinds[kind]), None)
    if kind is None:
        return _finding_counts(report) or "the gate failed"
    if kind == "unguarded-change" and sites.missed:
        return f"{_share(sites.missed, sites.decided, 'changed site')} can be put back and the tests stay green"
    singular, plural = _FAULTS[kind]
    return plural.format(kinds[kind]) if kinds[kind] > 1 else singular


def _tallies(report: Report) -> dict[str, Tally]:
    """Count by noun what the headline speaks of. Operators count only where there is nothing else."""
    tallies = {"changed site": site_tally(report), "term": tally(of_kind(report, "term"))}
    if not any(counted.decided for counted in tallies.values()):
        tallies["operator"] = tally(of_kind(report, "operator"))
    return tallies


def _proved(report: Report) -> str:
    """Say what the tests hold, or return "" if no experiment had a result."""
    same = _sameness(report)
    if same and not site_tally(report).held:
        return same
    shares = [_held(counted, noun) for noun, counted in _tallies(report).items() if counted.decided]
    if shares:
        return "; ".join(filter(None, [f"the tests hold {' and '.join(shares)}", same]))
    if able := sum(bool(test.kills) for test in report.new_tests):
        return f"{_share(able, len(report.new_tests), 'new test')} can fail"
    return ""


def _sameness(report: Report) -> str:
    """Say how often the old and the new code were seen to agree. The sites of one function share their calls."""
    calls: Counter[tuple[str, str]] = Counter()
    variations: Counter[tuple[str, str]] = Counter()
    unchanged = unchanged_sites(report)
    for site, revert in unchanged:
        assert revert.effect
        calls |= Counter({(site.path, site.function): revert.effect.calls})
        variations |= Counter({(site.path, site.function): revert.effect.variations})
    if not unchanged:
        return ""
    where = _share(len(unchanged), site_tally(report).decided, "changed site")
    return f"at {where} the old and the new code {did_the_same(calls.total(), variations.total())}"


def _unknown(report: Report) -> list[str]:
    """Say in a few words each what was not tested."""
    untried = [count(counted.undecided, noun) for noun, counted in _tallies(report).items() if counted.undecided]
    set_aside = {test for suite in report.suites for test in suite.set_aside}
    set_aside.update(test.test for suite in report.suites for test in suite.set_aside_tests)
    phrases = []
    if untried:
        phrases.append(f"{' and '.join(untried)} not tried")
    if set_aside:
        phrases.append(f"{count(len(set_aside), 'test')} set aside")
    if report.dismissed:
        phrases.append(f"{count(len(report.dismissed), 'finding')} dismissed")
    if report.unreviewed:
        phrases.append(f"{count(len(report.unreviewed), 'changed file')} not reviewed")
    if report.cut_short and not untried:
        phrases.append("the time ran out before the end")
    return phrases


def _held(counted: Tally, noun: str) -> str:
    """Say how many were held, adding "tried" where "all" would otherwise claim too much."""
    share = _share(counted.held, counted.decided, noun)
    return f"{share} tried" if counted.undecided else share


def _share(part: int, whole: int, noun: str) -> str:
    if part != whole:
        return f"{part} of {count(whole, noun)}"
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(whole, f"all {whole} {noun}s")
