"""A new test has a check that never runs, or that cannot be false as meant."""

from collections.abc import Iterator

from mutators.excerpts import excerpt
from mutators.model import Check
from mutators.prose import count
from reviewbot.findings.wording import test_name
from reviewbot.model.evidence import Evidence, TestRecord
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def dead_checks(record: TestRecord) -> dict[Check, str]:
    """Return the checks that cannot fail, each with the reason."""
    dead = {}
    for check in record.test.checks:
        if reason := check.dead or (check.if_unreached if check in record.unreached else None):
            dead[check] = reason
    return dead


def explain(dead: dict[Check, str]) -> str:
    sentences = [f"The check {excerpt(check.text)} {reason}." for check, reason in list(dead.items())[:2]]
    if len(dead) > 2:
        sentences.append(f"{count(len(dead) - 2, 'more check')} cannot fail either.")
    return " ".join(sentences)


def advice(dead: dict[Check, str]) -> str:
    return next(iter(dead)).advice or "Make the check run and able to fail, or delete it."


def find(evidence: Evidence) -> Iterator[Finding]:
    for record in evidence.tests:
        test = record.test
        if record.at_head == "green" and (dead := dead_checks(record)):
            own = [check.lines.first for check in dead if test.lines.contains(check.lines)]
            yield Finding(
                id=short_id("dead-check", test.id),
                kind="dead-check",
                severity="minor",
                path=test.lines.path,
                line=next(iter(own), test.lines.first),
                test=test.id,
                title=f"{test_name(test.id)} has a check that cannot fail",
                message=f"{explain(dead)} So the test proves less than it seems to.",
                advice=advice(dead),
                experiments=(),
                fix=None,
            )
