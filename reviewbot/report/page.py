"""The report is written as one HTML page that needs no network."""

import base64
import hashlib

from reviewbot.model.experiment import MISSED
from reviewbot.model.report import Report, ReportedExperiment, ReportedNewTest
from reviewbot.report import diffs, tables
from reviewbot.report.escaping import visible
from reviewbot.report.headline import headline, opening, verdict_tone
from reviewbot.report.listing import listings, unplaced
from reviewbot.report.syntax import Pieces, coloured
from reviewbot.report.tally import of_kind
from reviewbot.report.templating import render


def encode(report: Report) -> bytes:
    script, files = render("page/keys.js"), listings(report)
    text = render(
        "page/page.html.j2",
        report=report,
        headline=headline(report),
        tone=verdict_tone(report),
        opening=" ".join(opening(report)),
        totals=[table.title for table in tables.all_tables(report)],
        listings=files,
        unplaced=unplaced(report),
        # By position, so that no text from the report reaches an id or a link.
        anchors={experiment.id: f"experiment-{index}" for index, experiment in enumerate(report.experiments)},
        finding_anchors={finding.id: f"finding-{index}" for index, finding in enumerate(report.findings)},
        line_anchors={
            (file.path, line.number): f"line-{index}-{line.number}"
            for index, file in enumerate(files)
            for passage in file.passages
            for line in passage
            if line.number
        },
        patch_lines=_patch_lines,
        reverts=of_kind(report, "revert"),
        matrix_cell=_matrix_cell,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        results=tables.results(report),
    )
    return visible(text).encode()


def _patch_lines(patch: str) -> list[tuple[str, Pieces]]:
    """Return the sign and the pieces of each line of a patch as it is shown. A place has the sign "@"."""
    shown: list[tuple[str, Pieces]] = []
    for hunk in diffs.hunks(patch):
        place, *lines = diffs.readable_hunk(hunk)
        shown.append(("@", [("", place[1:])]))
        shown += zip((line[0] for line in lines), coloured(hunk.path, [line[1:] for line in lines]), strict=True)
    return shown or [("", [("", line)]) for line in diffs.split_lines(patch)]


def _matrix_cell(test: ReportedNewTest, revert: ReportedExperiment) -> str:
    """Return what a test does under a revert, or "" if it does not run the site."""
    if revert.id in test.kills:
        return "catches"
    if revert.id not in test.runs:
        return ""
    return "passes" if revert.outcome in ("killed", *MISSED) and test.at_head == "green" else "unknown"
