"""A new test is red at head each time, in a check or in the project's code."""

from collections.abc import Iterator

from mutators.prose import code, count
from reviewbot.findings.wording import test_name
from reviewbot.model.evidence import Evidence, TestRecord
from reviewbot.model.experiment import Failure
from reviewbot.model.finding import Finding
from reviewbot.model.ids import file_of, is_within, short_id


def find(evidence: Evidence) -> Iterator[Finding]:
    regressed = [failure.test for regression in evidence.regressions for failure in regression.failures]
    by_definition: dict[str, list[Failure]] = {}
    for failure in evidence.failing:
        if failure.test not in regressed:
            record = _record_of(failure, evidence)
            by_definition.setdefault(record.test.id if record else failure.test, []).append(failure)
    for test, (first, *others) in by_definition.items():
        record = _record_of(first, evidence)
        who = "It" if first.test == test else test_name(first.test)
        more = f" The same goes for {count(len(others), 'more case')} of it." if others else ""
        yield Finding(
            id=short_id("failing-test", test),
            kind="failing-test",
            severity="major",
            path=record.test.lines.path if record else file_of(test),
            line=record.test.lines.first if record else 1,
            test=first.test,
            title=f"{test_name(test)} fails",
            message=f"{who} fails at head each time, with {code(first.message, 160)}.{more}",
            advice="Mend the code, or the test if it expects the wrong thing.",
            experiments=(),
            fix=None,
        )


def _record_of(failure: Failure, evidence: Evidence) -> TestRecord | None:
    """Return the record of the test's definition, unless another class inherits the test and fails there."""
    return next((record for record in evidence.tests if is_within(failure.test, record.test.id)), None)
