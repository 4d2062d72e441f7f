"""Only tests refer to a private addition."""

from collections.abc import Iterator

from mutators.prose import code
from reviewbot.model.evidence import Evidence
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def find(evidence: Evidence) -> Iterator[Finding]:
    for addition in evidence.additions:
        if addition.private and addition.used_by_tests and not addition.used_by_production:
            yield Finding(
                id=short_id("test-only-code", addition.lines.path, addition.name),
                kind="test-only-code",
                severity="note",
                path=addition.lines.path,
                line=addition.lines.first,
                test=None,
                title=f"Only tests use {code(addition.name)}",
                message="It is private and no production code refers to it, so its tests say nothing of the product.",
                advice="Call it where it was meant to be used, or move it to the tests.",
                experiments=(),
                fix=None,
            )
