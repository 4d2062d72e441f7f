"""The tables of sites, terms and new tests, in prose that any format can lay out."""

from dataclasses import dataclass
from typing import Literal

from mutators.prose import code, count
from reviewbot.model.experiment import CAUGHT, MISSED
from reviewbot.model.report import Report, ReportedExperiment, ReportedNewTest, ReportedSite
from reviewbot.report import wording
from reviewbot.report.tally import Tally, Tone, of_kind, site_tally, sites_with_reverts, tally


@dataclass(frozen=True)
class Row:
    subject: str
    detail: str
    result: str  # a fixed word or two
    evidence: str
    tone: Tone


@dataclass(frozen=True)
class Table:
    title: str  # fixed words and numbers
    header: tuple[str, str, str, str]
    rows: list[Row]
    note: str = ""  # fixed words and numbers, on rows that look worse than they are


def all_tables(report: Report, operators: bool = True) -> list[Table]:
    mutants = [_mutant_table(report, "term"), *([_mutant_table(report, "operator")] if operators else [])]
    return [_site_table(report), *mutants, _new_test_table(report)]


def _site_table(report: Report) -> Table:
    rows, first_sites = [], dict[str, ReportedSite]()
    for site, revert in sites_with_reverts(report):
        first = first_sites.setdefault(revert.id, site)
        together = f"together with {wording.place(first.path, first.line)}"
        evidence = wording.evidence(revert) if first is site else together
        rows.append(Row(wording.place(site.path, site.line), put_back(site), result(revert), evidence, tone(revert)))
    note = _unreported(report, [revert for _, revert in sites_with_reverts(report)])
    return Table(_title("Changed sites", site_tally(report)), ("Site", "With", "Result", "Tests"), rows, note)


def _mutant_table(report: Report, kind: Literal["term", "operator"]) -> Table:
    mutants = of_kind(report, kind)
    rows = [
        Row(wording.place(each.path, each.line), wording.action(each), result(each), wording.evidence(each), tone(each))
        for each in mutants
    ]
    header = (kind.capitalize(), "With", "Result", "Tests")
    return Table(_title(f"{kind.capitalize()}s", tally(mutants)), header, rows, _unreported(report, mutants))


def _unreported(report: Report, experiments: list[ReportedExperiment]) -> str:
    """Why there are fewer findings than rows that are not held. A review that is not whole may yet have more."""
    cited = {each for finding in report.findings for each in finding.experiments}
    missed = [each for each in experiments if each.outcome in MISSED]
    bare = sum(each.id not in cited for each in missed)
    if not bare or report.verdict == "inconclusive":
        return ""
    if bare < len(missed):
        subject = f"{bare} of the {len(missed)} not held {'has' if bare == 1 else 'have'}"
    else:
        subject = "The one not held has" if bare == 1 else f"The {bare} not held have"
    covered = ", or that another finding covers" if report.findings else ""
    return f"{subject} no finding. An edit that may need no test{covered}{',' * bool(covered)} gets none."


def _new_test_table(report: Report) -> Table:
    experiments = {experiment.id: experiment for experiment in report.experiments}
    faulty = {finding.test for finding in report.findings if finding.severity != "note"}
    rows = [_test_row(test, experiments, test.id in faulty) for test in report.new_tests]
    colours = [test.under_revert_all for test in report.new_tests if test.under_revert_all]
    title = f"New tests: {colours.count('red')} of {len(rows)} red with every site put back"
    is_excused = any(row.result == "green" and row.tone == "good" for row in rows)
    note = "Green alone is no fault: a test may hold new code, which is not put back." if is_excused else ""
    return Table(title if colours else f"New tests: {len(rows)}", ("Test", "At", "Result", "Evidence"), rows, note)


def result(experiment: ReportedExperiment) -> str:
    return {"good": "held", "bad": "not held"}.get(tone(experiment), experiment.outcome)


def tone(experiment: ReportedExperiment) -> Tone:
    return "good" if experiment.outcome in CAUGHT else "bad" if experiment.outcome in MISSED else "neutral"


def put_back(site: ReportedSite) -> str:
    """Completes "With ..."."""
    if not site.base_text:
        return f"{code(site.head_text, limit=60)} removed" if site.head_text else "the old code put back"
    return f"{code(site.base_text, limit=60)} {'put back' if site.head_text else 'restored'}"


def _title(name: str, counted: Tally) -> str:
    parts = [f"{counted.held} of {counted.decided} held"] * bool(counted.decided)
    parts += [f"{counted.undecided} without a result"] * bool(counted.undecided)
    return f"{name}: {', '.join(parts)}"


def _test_row(test: ReportedNewTest, experiments: dict[str, ReportedExperiment], faulty: bool) -> Row:
    name, where = code(wording.short_name(test.id), limit=300), wording.place(test.path, test.line)
    if test.at_head != "green":
        state = "broken" if test.at_head == "red" else test.at_head
        return Row(name, where, state, "set aside", "bad" if faulty else "neutral")
    caught = _caught([experiments[each] for each in test.kills if each in experiments])
    seen: Tone = "good" if caught or test.under_revert_all == "red" else "neutral"
    return Row(
        name, where, test.under_revert_all or "passes", caught and f"catches {caught}", "bad" if faulty else seen
    )


def _caught(killed: list[ReportedExperiment]) -> str:
    reverts = [wording.place(each.path, each.line) for each in killed if each.kind == "revert"]
    mutants = sum(each.kind in ("term", "operator") for each in killed)
    parts = [f"the revert of {reverts[0]}" if len(reverts) == 1 else count(len(reverts), "revert")] if reverts else []
    return " and ".join(parts + [count(mutants, "mutant")] * bool(mutants))
