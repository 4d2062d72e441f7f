"""Tells test code from production code, for the file in which a failure arose."""

from collections.abc import Collection

from pathspec import GitIgnoreSpec

from reviewbot.languages import OTHER, language_of
from reviewbot.model.evidence import Stop
from reviewbot.runners.protocol import Setup


def call_stop(setup: Setup, origin: str, by_check: bool, test_files: Collection[str]) -> Stop:
    """Say what stopped a test that had begun. `origin` is the innermost file of the repository in the trace."""
    if origin and not _is_test_code(setup, origin, test_files):
        return "production"
    return "check" if by_check else "elsewhere"


def _is_test_code(setup: Setup, path: str, test_files: Collection[str]) -> bool:
    if path in setup.changed:
        return path not in setup.production and path not in setup.tentative
    # A name such as `ab_test.py` proves nothing, where the file holds no test.
    folders = [pattern for pattern in (language_of(path) or OTHER).tests if pattern.endswith("/")]
    support = GitIgnoreSpec.from_lines([*folders, "conftest.py"])
    return path in test_files or support.match_file(path.removeprefix(f"{setup.project}/"))
