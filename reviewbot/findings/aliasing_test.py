"""A new test compares against an object that the code can write to."""

from collections.abc import Iterator

from mutators.prose import code
from reviewbot.findings.wording import test_name, under
from reviewbot.model.evidence import Alias, Evidence
from reviewbot.model.finding import Finding, Values
from reviewbot.model.ids import short_id


def find(evidence: Evidence) -> Iterator[Finding]:
    paths = {record.test.id: record.test.lines.path for record in evidence.tests}
    for alias in evidence.aliases:
        message, situation, advice = _proved(alias, evidence) if alias.fix else _at_head(alias)
        values = None
        if alias.values:
            rows = ("before the call", alias.values[0]), ("at the check", alias.values[1])
            values = Values(header=(situation, code(alias.subject, 40)), rows=rows)
        yield Finding(
            id=short_id("aliasing-test", alias.test),
            kind="aliasing-test",
            severity="minor" if alias.at_base or not alias.is_proved else "major",
            path=paths[alias.test],
            line=alias.line,
            test=alias.test,
            title=f"{test_name(alias.test)} compares {code(alias.subject, 40)} with itself",
            message=message + (" The test had this fault before the change." if alias.at_base else ""),
            values=values,
            advice=advice,
            experiments=alias.experiments,
            fix=alias.fix,
        )


def _proved(alias: Alias, evidence: Evidence) -> tuple[str, str, str]:
    edit = under(evidence.by_id()[alias.experiments[0]].experiment)
    return (
        f"With {edit}, the code writes into what {code(alias.subject, 40)} holds, so both sides of the check change "
        "together and the test stays green.",
        f"With {edit}",
        "Take a snapshot first. With this patch the test passes at head and fails with that edit:",
    )


def _at_head(alias: Alias) -> tuple[str, str, str]:
    if not alias.is_proved:
        return (
            f"As the test runs, both sides of the check are one object, and the call has written to it. So the check "
            f"holds whatever the call makes of {code(alias.subject, 40)}.",
            "At head",
            "Write the expected value out, or compare against a deep copy taken before the call.",
        )
    return (
        f"Both sides of the check share one object, and the call changes it. With {code(alias.subject, 40)} copied "
        "before the call the test is red at head, so the alias hides a bug that is still there.",
        "At head",
        "Compare against a deep copy taken before the call, then make the code leave its argument alone.",
    )
