"""These sentences open a report in every format."""

from collections import Counter

from mutators.prose import code, count
from reviewbot.model.finding import SEVERITIES, Finding, FindingKind
from reviewbot.model.report import Report
from reviewbot.report.tally import Tally, Tone, of_kind, site_tally, tally

# For one finding and for several, the gravest kind first.
_FAULTS: dict[FindingKind, tuple[str, str]] = {
    "regression": ("a test that passed at the merge base now fails", "{} tests that passed at the merge base now fail"),
    "unguarded-change": ("no test holds a changed site", "no test holds {} changed sites"),
    "aliasing-test": ("a new test compares an object with itself", "{} new tests compare an object with itself"),
    "vacuous-test": ("a new test proves nothing", "{} new tests prove nothing"),
    "dead-check": ("a new test has a check that cannot fail", "{} new tests have a check that cannot fail"),
    "flaky-test": ("a new test is flaky", "{} new tests are flaky"),
    "uncovered-code": ("no test runs an addition", "no test runs {} additions"),
    "untested-term": (
        "a line can be broken and the tests stay green",
        "{} lines can be broken and the tests stay green",
    ),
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
    proved = _proved(report)
    if report.findings:
        return f"No blockers, {_finding_counts(report)}" + (f": {proved}" if proved else "")
    if not proved:
        return f"No findings: there was no experiment {'worth running' if report.experiments else 'to run'}"
    return f"{'No findings' if site_tally(report).missed else 'LGTM'}: {proved}"


def verdict_tone(report: Report) -> Tone:
    """Choose the tone of the headline. Only a pass that proved something and found nothing is "good"."""
    opening = headline(report)
    if opening.startswith("LGTM"):
        return "good"
    return "bad" if opening.startswith("Not LGTM") else "neutral"


def reviewed(report: Report) -> str:
    """Say in prose what was compared with what."""
    work = "uncommitted work on " if report.uncommitted else ""
    return f"Reviewed {work}{code(report.head[:7])} against merge base {code(report.merge_base[:7])}."


def effort(report: Report) -> str:
    """Say in prose how much was tried, or return "" if nothing was."""
    experiments, operators = tally(report.experiments), tally(of_kind(report, "operator"))
    if not experiments.decided:
        return ""
    tests = sum(suite.tests for suite in report.suites)
    sentence = count(experiments.decided, "experiment") + (f" against {count(tests, 'test')}" if tests else "")
    if operators.decided:
        sentence += f"; {_share(operators.held, operators.decided, 'operator mutant')} killed"
    return f"{sentence}."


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


def _proved(report: Report) -> str:
    """Say what the tests hold, or return "" if no experiment had a result."""
    tallies = {"changed site": site_tally(report), "term": tally(of_kind(report, "term"))}
    if not any(counted.decided for counted in tallies.values()):
        tallies = {"operator": tally(of_kind(report, "operator"))}
    shares = [_held(counted, noun) for noun, counted in tallies.items() if counted.decided]
    return f"the tests hold {' and '.join(shares)}" if shares else ""


def _held(counted: Tally, noun: str) -> str:
    """Say how many were held, adding "tried" where "all" would otherwise claim too much."""
    share = _share(counted.held, counted.decided, noun)
    return f"{share} tried" if counted.undecided else share


def _share(part: int, whole: int, noun: str) -> str:
    if part != whole:
        return f"{part} of {count(whole, noun)}"
    return {1: f"the one {noun}", 2: f"both {noun}s"}.get(whole, f"all {whole} {noun}s")
