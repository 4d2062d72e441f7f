"""The report is written as one HTML page that needs no network."""

import base64
import hashlib

from reviewbot.model.experiment import MISSED
from reviewbot.model.report import Report, ReportedExperiment, ReportedNewTest
from reviewbot.report import tables
from reviewbot.report.escaping import visible
from reviewbot.report.headline import headline, opening, verdict_tone
from reviewbot.report.listing import listings, unplaced
from reviewbot.report.tally import of_kind
from reviewbot.report.templating import render


def encode(report: Report) -> bytes:
    script = render("page/keys.js")
    text = render(
        "page/page.html.j2",
        report=report,
        headline=headline(report),
        tone=verdict_tone(report),
        opening=opening(report),
        totals=[table.title for table in tables.all_tables(report) if table.rows],
        listings=listings(report),
        unplaced=unplaced(report),
        # By position, so that no text from the report reaches an id or a link.
        anchors={experiment.id: f"experiment-{index}" for index, experiment in enumerate(report.experiments)},
        reverts=of_kind(report, "revert"),
        matrix_cell=_matrix_cell,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        tables=tables,
    )
    return visible(text).encode()


def _matrix_cell(test: ReportedNewTest, revert: ReportedExperiment) -> str:
    """Return a test's colour under a revert, or "" if it does not run the site."""
    if revert.id in test.kills:
        return "red"
    if revert.id not in test.runs:
        return ""
    return "green" if revert.outcome in ("killed", *MISSED) and test.at_head == "green" else "unknown"
