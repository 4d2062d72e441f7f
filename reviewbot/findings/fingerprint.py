"""A fingerprint digests the code that a finding is about. A dismissal lasts as long as it stays the same."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from mutators.model import Lines
from reviewbot.model.evidence import Evidence
from reviewbot.model.finding import Finding


def fingerprint(finding: Finding, projects: Sequence[Evidence], sources: Mapping[str, str]) -> str:
    """Digest each function or test that the finding stands in, and outside those its own lines.

    Line numbers, blank lines and the rest of the file play no part, so a rebase leaves it as it is.
    """
    definitions = [lines for evidence in projects for lines in _definitions(evidence)]
    spans = set()
    for place in _places(finding, projects):
        around = [lines for lines in definitions if lines.contains(place)]
        spans.add(min(around, key=lambda lines: lines.last - lines.first, default=place))
    texts = sorted(_text(span, sources.get(span.path, "")) for span in spans)
    # A data file has no source in the report, so the text that its experiments replace stands for it.
    unseen = sorted(text for lines, text in _edits(finding, projects) if lines.path not in sources)
    # Whoever waved a comment away has not agreed to a major in the same function.
    return hashlib.sha256(ascii((finding.id, finding.severity == "major", texts, unseen)).encode()).hexdigest()[:16]


def _definitions(evidence: Evidence) -> Iterator[Lines]:
    yield from evidence.bodies
    yield from (addition.lines for addition in evidence.additions)
    yield from (record.test.lines for record in evidence.tests)
    yield from (touched.lines for touched in evidence.touched)


def _places(finding: Finding, projects: Sequence[Evidence]) -> Iterator[Lines]:
    if finding.path and finding.line:
        yield Lines(finding.path, finding.line, finding.line)
    yield from (lines for lines, _ in _edits(finding, projects))


def _edits(finding: Finding, projects: Sequence[Evidence]) -> Iterator[tuple[Lines, str]]:
    """Yield the place and the text of each experiment, unless those only serve to show what is wrong with a test."""
    if finding.test and finding.kind != "regression":
        return
    for evidence in projects:
        for run in evidence.runs:
            if run.id in finding.experiments and run.experiment.lines:
                yield run.experiment.lines, run.experiment.head_text


def _text(span: Lines, source: str) -> list[str]:
    return [line.rstrip() for line in source.split("\n")[span.first - 1 : span.last] if line.strip()]
