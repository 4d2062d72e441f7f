"""A new test gives both colours on the same code."""

from collections.abc import Iterator

from reviewbot.findings.wording import test_name
from reviewbot.model.evidence import Evidence
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def find(evidence: Evidence) -> Iterator[Finding]:
    for test in (record.test for record in evidence.tests if record.at_head == "flaky"):
        yield Finding(
            id=short_id("flaky-test", test.id),
            kind="flaky-test",
            severity="minor",
            path=test.lines.path,
            line=test.lines.first,
            test=test.id,
            title=f"{test_name(test.id)} is flaky",
            message="It both passed and failed at head with nothing changed, so it was set aside and holds nothing.",
            advice="Take away what varies between runs: time, randomness, ordering, or state outside the test.",
            experiments=(),
            fix=None,
        )
