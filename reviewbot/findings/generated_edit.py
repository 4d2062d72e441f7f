"""Generated files changed, and nothing that they are generated from."""

from collections.abc import Iterator

from mutators.prose import code
from reviewbot.model.evidence import ChangeEvidence
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id


def find(whole: ChangeEvidence) -> Iterator[Finding]:
    for path in whole.only_generated:
        yield Finding(
            id=short_id("generated-edit", path),
            kind="generated-edit",
            severity="note",
            path=path,
            line=1,
            test=None,
            title=f"{code(path)} is generated, and its source did not change",
            message="Only generated files changed. If this one was edited by hand, the next run of its generator will "
            "undo the edit.",
            advice="Change what it is generated from, and generate it again.",
            experiments=(),
            fix=None,
        )
