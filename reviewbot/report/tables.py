"""The tables of sites, mutants and new tests are built as prose that any format can lay out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from mutators.prose import code, count, listing
from reviewbot.model.experiment import MISSED
from reviewbot.model.ids import short_name
from reviewbot.model.report import Report, ReportedExperiment, ReportedNewTest
from reviewbot.report import wording
from reviewbot.report.tally import Tone, of_kind, tone, unchanged_reverts

NOT_TRIED = "not tried"
_RESULTS = ("missed", "same", "caught", NOT_TRIED)  # in the order of the rows
_TEST_RESULTS = ("weak", "fails", "flaky", "catches", "passes", "skipped", "not run")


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
    rows: list[Row]  # those that need attention come first
    note: str = ""  # fixed words and numbers, on rows that look worse than they are


def all_tables(report: Report) -> list[Table]:
    """Return the tables that have rows."""
    tables = [
        _edit_table(report, "Changed sites, each undone", of_kind(report, "revert")),
        _edit_table(report, "Pieces of new code, each broken", of_kind(report, "term")),
        _edit_table(report, "Operators and values, each changed", of_kind(report, "operator")),
        _new_test_table(report),
    ]
    return [table for table in tables if table.rows]


def results(report: Report) -> dict[str, tuple[str, Tone]]:
    """Map each experiment's id to a word for what came of it, and that word's tone."""
    words = {"good": "caught", "bad": "missed", "neutral": NOT_TRIED}
    found = {experiment.id: (words[tone(experiment)], tone(experiment)) for experiment in report.experiments}
    return found | {revert.id: ("same", "neutral") for revert in unchanged_reverts(report)}


def _edit_table(report: Report, name: str, experiments: Sequence[ReportedExperiment]) -> Table:
    rows, shown = [], results(report)
    for edit in experiments:
        word, row_tone = shown[edit.id]
        rows.append(Row(_places(report, edit), wording.action(edit), word, wording.evidence(edit), row_tone))
    rows.sort(key=lambda row: _RESULTS.index(row.result))
    numbers = Counter(row.result for row in rows)
    parts = [f"{number} {'did the same' if word == 'same' else word}" for word, number in numbers.items()]
    note = _note_on_unreported(report, [edit for edit in experiments if shown[edit.id][0] != "same"])
    return Table(f"{name}: {', '.join(parts)}", ("Where", "With", "Result", "Evidence"), rows, note)


def _places(report: Report, experiment: ReportedExperiment) -> str:
    """Name an experiment's line, and those of the sites that can only go back with it."""
    others = (f"{site.path}:{site.line}" for site in report.sites if site.experiment == experiment.id)
    return listing(list(dict.fromkeys([f"{experiment.path}:{experiment.line}", *others])))


def _note_on_unreported(report: Report, experiments: Sequence[ReportedExperiment]) -> str:
    """Say how many missed rows have no finding. Say nothing of an unfinished review."""
    cited = {experiment_id for finding in report.findings for experiment_id in finding.experiments}
    missed = [experiment for experiment in experiments if experiment.outcome in MISSED]
    uncited = sum(experiment.id not in cited for experiment in missed)
    if not uncited or report.verdict == "inconclusive":
        return ""
    return f"Nothing to do for {uncited} of those missed: no gap in the tests was shown, or that code only moved."


def _new_test_table(report: Report) -> Table:
    experiments = {experiment.id: experiment for experiment in report.experiments}
    faulty = {finding.test for finding in report.findings if finding.severity != "note"}
    rows = [_test_row(test, experiments, test.id in faulty) for test in report.new_tests]
    rows.sort(key=lambda row: _TEST_RESULTS.index(row.result))
    parts = [_tests_that(word, number) for word, number in Counter(row.result for row in rows).items()]
    return Table(f"New tests: {', '.join(parts)}", ("Test", "At", "Result", "Evidence"), rows)


def _tests_that(word: str, number: int) -> str:
    singular, plural = {
        "catches": ("catches an edit", "catch an edit"),
        "passes": ("only passes", "only pass"),
        "fails": ("fails", "fail"),
    }.get(word, (word, word))
    return count(number, singular, plural)


def _test_row(test: ReportedNewTest, experiments: dict[str, ReportedExperiment], faulty: bool) -> Row:
    name, where = code(short_name(test.id), limit=300), wording.place(test.path, test.line)
    if test.at_head != "green":
        state = "fails" if test.at_head == "red" else test.at_head
        return Row(name, where, state, "not counted", "bad" if faulty else "neutral")
    caught = []
    if test.under_revert_all == "red":
        caught.append("fails on the old code, as it should")
    edits = [key for key in test.kills if key in experiments and experiments[key].kind != "revert-all"]
    if sole := experiments.get(test.sole_catch or ""):
        caught.append(wording.only_catch(sole))
    elif edits:
        caught.append(f"catches {count(len(edits), 'edit')}")
    if faulty:
        return Row(name, where, "weak", "see its finding", "bad")
    if caught:
        return Row(name, where, "catches", "; ".join(caught), "good")
    return Row(name, where, "passes", "not seen to catch an edit; it may guard old behaviour", "neutral")
