"""Whose code a file holds."""

from __future__ import annotations

import os
from collections.abc import Sequence

PRODUCTION, TEST, MOCK, CHANCE, EFFECT, CONDUIT, OTHER = range(7)
LIBRARY = os.path.dirname(os.__file__).replace("\\", "/") + "/"
_LIBRARY_ROLES = (
    (("unittest/mock.py",), MOCK),
    (("random.py",), CHANCE),
    (("logging/", "warnings.py", "threading.py", "socket.py", "subprocess.py"), EFFECT),
    (("asyncio/", "unittest/", "contextlib.py", "functools.py"), CONDUIT),  # these hand a result on as it is
)


class Places(dict[str, int]):
    """The role of each `co_filename`."""

    def __init__(self, root: str, test_files: Sequence[str]) -> None:
        super().__init__()
        self._roots = [folder.replace("\\", "/") + "/" for folder in (root, os.path.realpath(root))]
        self._test_files = set(test_files)
        self.workplaces = sorted({os.path.dirname(folder[:-1]) for folder in self._roots}, key=len, reverse=True)

    def path(self, file: str) -> str:
        """From the repository's root; "" for a file outside it."""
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
        if "/_pytest/" in file:
            return CONDUIT
        within = file[len(LIBRARY) :] if file.startswith(LIBRARY) else ""
        return next((role for starts, role in _LIBRARY_ROLES if within.startswith(starts)), OTHER)
