"""The description says that the change does something that it does not."""

from collections.abc import Iterator

from mutators.prose import code
from reviewbot.model.evidence import ChangeEvidence
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id

_WORDS = {
    "adds": ("adds {}, which is not there", "No file at head holds that name."),
    "removes": ("removes {}, which is still there", "The head defines it, and names it as often as the merge base."),
    "tests": ("adds tests, and no test changed", "The change touches no test file and no doctest."),
}


def find(whole: ChangeEvidence) -> Iterator[Finding]:
    for claim in whole.claims:
        if not claim.holds:
            says, shown = _WORDS[claim.verb]
            yield Finding(
                id=short_id("claim-mismatch", claim.verb, claim.name),
                kind="claim-mismatch",
                severity="note",
                path=None,
                line=None,
                test=None,
                title=f"The description says that it {says.format(code(claim.name))}",
                message=f"{shown} The description may be of an earlier revision.",
                advice="Update the description, or push what is missing.",
                experiments=(),
                fix=None,
            )
