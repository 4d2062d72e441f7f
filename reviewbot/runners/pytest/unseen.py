"""Finds the changed files that tests run out of the tracer's sight: from their text, from a copy, or under `-I`."""

import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mutators.model import Edit
from reviewbot.model.ids import TestId
from reviewbot.runners.protocol import Setup, Survey
from reviewbot.runners.pytest.guest.messages import RunTests
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.worker import Worker

_LEAVES_A_MARK = "open({mark!a}, 'w').close()\nexec(compile({source!a}, {path!a}, 'exec'))\n"


def with_unseen_files(
    survey: Survey,
    setup: Setup,
    logs: Sequence[EventLog],
    names: Mapping[TestId, TestId],
    worker: Worker,
    limits: Limits,
    fatal: Sequence[TestId],
) -> Survey:
    """Settle, by one more run, whether the tests ran a file of which the tracer saw nothing although they may have."""
    loaded = {path for log in logs for path in log.loaded}
    untraced: set[TestId | None] = {test.id for test in survey.tests if test.untraced}
    suspects: dict[str, set[TestId | None]] = {}
    for path in (*setup.production, *setup.tentative):
        openers = {test and names.get(test, test) for log in logs for test in log.opened.get(path, ())}
        if path not in loaded and (own := openers | untraced if path in setup.tentative else openers):
            suspects[path] = own
    if not (suspects and survey.tests):
        return survey
    all_tests = [test.id for test in survey.tests]
    job = RunTests(among(all_tests, set().union(*suspects.values())), keep_going=True, skip=fatal)
    ran = _files_that_run(worker, list(suspects), job, limits)
    blind = set(among(all_tests, set().union(*(suspects[path] for path in ran))))
    tests = tuple(replace(test, untraced=True) if test.id in blind else test for test in survey.tests)
    return replace(survey, tests=tests, loaded=survey.loaded | ran.intersection(setup.tentative))


def _files_that_run(worker: Worker, paths: Sequence[str], job: RunTests, limits: Limits) -> set[str]:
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
