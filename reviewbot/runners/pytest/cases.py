"""Lists the tests of the first run, each with its colour and with what kept it from passing."""

from collections.abc import Collection, Mapping, Sequence

from reviewbot.model.evidence import Stop
from reviewbot.model.ids import TestId, file_of, is_whole_file
from reviewbot.runners.protocol import Colour, Setup, TestCase
from reviewbot.runners.pytest.guest.messages import Failed, Skipped
from reviewbot.runners.pytest.log import EventLog
from reviewbot.runners.pytest.unseen import among
from reviewbot.runners.roles import call_stop

_Standing = tuple[Colour, Stop | None, str]  # as a TestCase's `colour`, `stop` and `error`


def definitions_in(logs: Sequence[EventLog]) -> dict[TestId, TestId]:
    """List the files that could not be collected, then the tests, then the project's exit hook."""
    collection, hook = logs[0], logs[0].exit_hook
    definitions = {file: file for file in collection.reasons if is_whole_file(file)} | (collection.collected or {})
    # Beside no green test, a green hook would make the suite look as if it had tested something.
    if hook and any(end.colour == "green" for log in logs for test, end in log.ended.items() if test != hook):
        definitions[hook] = hook
    return definitions


def files_with_tests(collection: EventLog) -> frozenset[str]:
    """A doctest is not named plainly, so its file stays production code."""
    definitions = collection.collected or {}
    return frozenset(file_of(name) for test in collection.named_plainly for name in (test, definitions[test]))


def list_cases(
    setup: Setup,
    logs: Sequence[EventLog],
    definitions: Mapping[TestId, TestId],
    test_files: Collection[str],
    order_dependent: Collection[TestId],
    fatal: Collection[TestId],
) -> list[TestCase]:
    """Where a test is in several logs, the last one decides."""
    hook = logs[0].exit_hook
    ended = {test: end for log in logs for test, end in log.ended.items()}
    reasons = {test: reason for log in logs for test, reason in log.reasons.items()}
    untraced = set(among(ended, {test for log in logs for test in log.untraced}))

    def standing(test: TestId) -> _Standing:
        if test in fatal:
            return "red", "elsewhere", "the process ended"
        if test in ended and ended[test].colour == "green":
            return "green", None, ""
        return _explained(setup, reasons.get(test), test_files)

    cases = []
    for test, definition in definitions.items():
        colour, stop, error = standing(test)
        seconds = ended[test].seconds if test in ended else 0
        needs_the_rest = test in order_dependent or test == hook
        cases.append(TestCase(test, definition, colour, seconds, needs_the_rest, test in untraced, stop, error))
    return cases


def _explained(setup: Setup, reason: Failed | Skipped | None, test_files: Collection[str]) -> _Standing:
    if reason is None:
        return "skipped", "skip", "it did not run"
    if isinstance(reason, Skipped):
        return "skipped", "expected failure" if reason.expected_to_fail else "skip", reason.reason
    if reason.phase != "call":
        return "red", reason.phase, reason.message
    return "red", call_stop(setup, reason.origin, reason.by_check, test_files), reason.message
