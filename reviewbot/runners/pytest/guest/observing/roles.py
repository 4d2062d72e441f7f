"""Tells what part a file's code plays in a test: production, test, mock, and so on."""

from __future__ import annotations

import os
from collections.abc import Sequence

from .. import TEMPORARY_FOLDER

PRODUCTION, TEST, MOCK, RANDOM, LOGGING, SIDE_EFFECT, PASS_THROUGH, DATABASE, OTHER = range(9)
LIBRARY = os.path.dirname(os.__file__).replace("\\", "/") + "/"
_LIBRARY_ROLES = (
    (("unittest/mock.py",), MOCK),
    (("random.py", "uuid.py"), RANDOM),
    (("logging/",), LOGGING),
    (("warnings.py", "_py_warnings.py"), SIDE_EFFECT),
    (("asyncio/", "unittest/", "contextlib.py", "functools.py"), PASS_THROUGH),  # these hand a result on as it is
)


class FileRoles(dict[str, int]):
    """This maps a `co_filename` to its role, which is worked out on first use."""

    def __init__(self, root: str, test_files: Sequence[str]) -> None:
        super().__init__()
        self._roots = [folder.replace("\\", "/") + "/" for folder in (root, os.path.realpath(root))]
        self._test_files = set(test_files)
        parents = {os.path.dirname(folder[:-1]) for folder in self._roots}
        self.private_folders = sorted({*parents, TEMPORARY_FOLDER}, key=len, reverse=True)

    def path(self, file: str) -> str:
        """Return a file's path from the repository's root, or "" for a file outside it."""
        file = file.replace("\\", "/")
        return next((file[len(root) :] for root in self._roots if file.startswith(root)), "")

    def __missing__(self, file: str) -> int:
        self[file] = self._role(file.replace("\\", "/"))
        return self[file]

    def _role(self, file: str) -> int:
        if file.startswith("<doctest "):
            return TEST
        if (path := self.path(file)) and "site-packages/" not in path:
            return TEST if path in self._test_files else PRODUCTION
        if file.endswith("/mock/mock.py"):
            return MOCK
        if file.endswith("/django/db/backends/utils.py"):
            return DATABASE
        if "/_pytest/" in file:
            return PASS_THROUGH
        within = file[len(LIBRARY) :] if file.startswith(LIBRARY) else ""
        return next((role for starts, role in _LIBRARY_ROLES if within.startswith(starts)), OTHER)
