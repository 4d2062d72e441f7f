"""Runs the new tests on the old files, whole, before anyone says that a change can be undone.

Sites leave out what is no change as a rule, such as a type hint. A library may give that a meaning all the same.
"""

from collections.abc import Sequence

from mutators.model import Edit
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.model.experiment import Run
from reviewbot.model.ids import TestId
from reviewbot.runners.scenario import SomeTests


def held_beyond_the_sites(pool: Pool, baseline: Baseline, plan: Plan, runs: Sequence[Run]) -> tuple[TestId, ...]:
    """Return the new tests that are green under revert-all, and red on the merge base's own files."""
    tests = baseline.usable(baseline.new)
    if not tests or not any(run.experiment.kind == "revert-all" and run.missed for run in runs):
        return ()
    files = plan.project.sources.production
    edits = tuple(Edit(file.path, 0, len(file.head or b""), file.base) for file in files if file.base is not None)
    result = pool.run(SomeTests(edits, tests, keep_going=True, patient=True))
    # A test of an addition fails there too, but for want of a name.
    red = baseline.owners(failure for failure in result.failures if not failure.signature_error)
    return tuple(sorted({baseline.tests[test].defined_as for test in red}))
