"""The tables of sites, mutants and new tests are built as prose that any format can lay out."""

from dataclasses import dataclass, replace
from typing import Literal

from mutators.prose import code, count
from reviewbot.model.experiment import MISSED
from reviewbot.model.ids import short_name
from reviewbot.model.report import Report, ReportedExperiment, ReportedNewTest, ReportedSite
from reviewbot.report import wording
from reviewbot.report.tally import Tally, Tone, of_kind, site_tally, sites_with_reverts, tally, tone, unchanged_sites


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
    tables = [_site_table(report), _mutant_table(report, "term")]
    if operators:
        tables.append(_mutant_table(report, "operator"))
    return [*tables, _new_test_table(report)]


def _site_table(report: Report) -> Table:
    rows = []
    first_sites: dict[str, ReportedSite] = {}  # by revert
    unchanged = {revert.id for _, revert in unchanged_sites(report)}
    for site, revert in sites_with_reverts(report):
        first = first_sites.setdefault(revert.id, site)
        together = f"together with {wording.place(first.path, first.line)}"
        evidence = wording.evidence(revert) if first is site else together
        row = Row(wording.place(site.path, site.line), put_back(site), result(revert), evidence, tone(revert))
        rows.append(replace(row, result="same", tone="neutral") if revert.id in unchanged else row)
    title = _title("Changed sites", site_tally(report))
    if same := sum(row.result == "same" for row in rows):
        title += f", {same} did the same"
    others = [revert for _, revert in sites_with_reverts(report) if revert.id not in unchanged]
    return Table(title, ("Site", "With", "Result", "Tests"), rows, _note_on_unreported(report, others))


def _mutant_table(report: Report, kind: Literal["term", "operator"]) -> Table:
    mutants = of_kind(report, kind)
    rows = []
    for mutant in mutants:
        where = wording.place(mutant.path, mutant.line)
        rows.append(Row(where, wording.action(mutant), result(mutant), wording.evidence(mutant), tone(mutant)))
    header = (kind.capitalize(), "With", "Result", "Tests")
    return Table(_title(f"{kind.capitalize()}s", tally(mutants)), header, rows, _note_on_unreported(report, mutants))


def _note_on_unreported(report: Report, experiments: list[ReportedExperiment]) -> str:
    """Explain why some rows that are not held have no finding. Say nothing of an unfinished review."""
    cited = {experiment_id for finding in report.findings for experiment_id in finding.experiments}
    missed = [experiment for experiment in experiments if experiment.outcome in MISSED]
    uncited = sum(experiment.id not in cited for experiment in missed)
    if not uncited or report.verdict == "inconclusive":
        return ""
    if uncited < len(missed):
        subject = f"{uncited} of the {len(missed)} not held {'has' if uncited == 1 else 'have'}"
    else:
        subject = "The one not held has" if uncited == 1 else f"The {uncited} not held have"
    return f"{subject} no finding. Code that only moved, or that belongs to a site that did the same, gets none."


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


def put_back(site: ReportedSite) -> str:
    """Describe the revert of a site, in words that complete "With ..."."""
    if not site.base_text:
        return f"{code(site.head_text, limit=60)} removed" if site.head_text else "the old code put back"
    return f"{code(site.base_text, limit=60)} {'put back' if site.head_text else 'restored'}"


def _title(name: str, counted: Tally) -> str:
    parts = []
    if counted.decided:
        parts.append(f"{counted.held} of {counted.decided} held")
    if counted.undecided:
        parts.append(f"{counted.undecided} without a result")
    return f"{name}: {', '.join(parts)}"


def _test_row(test: ReportedNewTest, experiments: dict[str, ReportedExperiment], faulty: bool) -> Row:
    name, where = code(short_name(test.id), limit=300), wording.place(test.path, test.line)
    if test.at_head != "green":
        state = "broken" if test.at_head == "red" else test.at_head
        return Row(name, where, state, "set aside", "bad" if faulty else "neutral")
    caught = _caught([experiments[killed] for killed in test.kills if killed in experiments])
    row_tone: Tone = "neutral"
    if faulty:
        row_tone = "bad"
    elif caught or test.under_revert_all == "red":
        row_tone = "good"
    evidence = f"catches {caught}" if caught else ""
    if sole := experiments.get(test.sole_catch or ""):
        evidence = f"catches {wording.action(sole)} at {wording.place(sole.path, sole.line)}, which only added tests do"
    return Row(name, where, test.under_revert_all or "passes", evidence, row_tone)


def _caught(killed: list[ReportedExperiment]) -> str:
    """Name the experiments that a test kills, as in "2 reverts and 1 mutant"."""
    reverts = [experiment for experiment in killed if experiment.kind == "revert"]
    mutants = [experiment for experiment in killed if experiment.kind in ("term", "operator")]
    parts = []
    if len(reverts) == 1:
        parts.append(f"the revert of {wording.place(reverts[0].path, reverts[0].line)}")
    elif reverts:
        parts.append(count(len(reverts), "revert"))
    if mutants:
        parts.append(count(len(mutants), "mutant"))
    return " and ".join(parts)
