"""Finds the tests whose ids differ from one process to the next, and tells later processes what to call them."""

import json
from collections.abc import Iterable

from reviewbot.model.ids import TestId
from reviewbot.runners.pytest.guest import naming
from reviewbot.runners.pytest.guest.messages import TraceSuite
from reviewbot.runners.pytest.limits import Limits
from reviewbot.runners.pytest.worker import Worker


def collect(worker: Worker) -> list[TestId]:
    """List the ids that a new process gives the tests by itself."""
    log = worker.run_fresh(TraceSuite(watch=(), only_collect=True), Limits())
    worker.clean_up(restore=True)
    return list(log.collected or ())


def publish(worker: Worker, tests: Iterable[TestId]) -> None:
    """Have every later process, of any worker, call its tests by these ids."""
    worker.known_ids.write_text(json.dumps([test for test in tests if "[" in test]))


def settle_without_survey(worker: Worker) -> None:
    if not worker.known_ids.exists():
        tests = collect(worker)
        names = naming.positional(tests, [collect(worker)]) if naming.by_function(tests) else {}
        publish(worker, (names.get(test, test) for test in tests))
