"""A last check before saying that a change can be undone: the old files, whole.

Sites leave out what is no change as a rule, such as a type hint. A library may give that a meaning all the same.
"""

from collections.abc import Sequence

from mutators.model import Edit, Sources
from reviewbot.lab.judge import Judge
from reviewbot.model.experiment import MISSED, Experiment, Outcome
from reviewbot.runners.protocol import Trial


def held_beyond_the_sites(
    judge: Judge, sources: Sources, decided: Sequence[tuple[Experiment, Outcome]]
) -> frozenset[str]:
    """The new tests that are green under revert-all, and red on the merge base's own files."""
    baseline = judge.baseline
    undone = any(each.kind == "revert-all" and outcome.name in MISSED for each, outcome in decided)
    if not undone or not (tests := baseline.usable(baseline.new)):
        return frozenset()
    edits = tuple(
        Edit(file.path, 0, len(file.head or b""), file.base) for file in sources.production if file.base is not None
    )
    result = judge.bench.run(Trial(edits, tests, keep_going=True, patient=True))
    # A test of an addition fails there too, but for want of a name.
    red = baseline.owners(failure for failure in result.failures if not failure.signature_error)
    return frozenset(baseline.tests[test].defined_as for test in red)
