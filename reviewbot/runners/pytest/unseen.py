"""Finds the changed files that tests run out of the tracer's sight: from their text, from a copy, or under `-I`."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from mutators.model import Edit
from reviewbot.model.ids import TestId
from reviewbot.runners.pytest.guest.messages import RunTests
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.worker import Worker

_LEAVES_A_MARK = "open({mark!a}, 'w').close()\nexec(compile({source!a}, {path!a}, 'exec'))\n"


def files_that_run(worker: Worker, paths: Sequence[str], job: RunTests, limits: Limits) -> set[str]:
    """Run these tests with each file made to leave a mark when it runs, and return those that left one."""
    marks = Path(tempfile.mkdtemp(dir=worker.copy.root.parent))
    edits = []
    for number, path in enumerate(paths):
        source = (worker.copy.root / path).read_bytes()
        shebang = source.partition(b"\n")[0] + b"\n" if source.startswith(b"#!") else b""
        text = _LEAVES_A_MARK.format(mark=str(marks / str(number)), source=source, path=path)
        edits.append(Edit(path, 0, len(source), shebang + text.encode()))
    with worker.copy.edited(tuple(edits)):
        worker.run_fresh(job, limits, patient=True)
    worker.clean_up(restore=True)
    return {paths[int(mark.name)] for mark in marks.iterdir()}


def among(tests: Collection[TestId], suspects: Collection[TestId | None]) -> list[TestId]:
    """Keep the suspects among these tests. None stands for start-up, which any test may depend on."""
    return [test for test in tests if None in suspects or test in suspects]
