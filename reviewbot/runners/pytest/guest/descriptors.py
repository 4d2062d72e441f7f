"""Finds the file descriptors that the project opened as it started, which all forks of a server would share."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import suppress


class Descriptors:
    def __init__(self) -> None:
        self._pytests: set[tuple[int, int]] = set()  # device and inode, so that duplicates count too
        self._positions: dict[int, int] = {}
        for _, status in _open_descriptors():
            self._pytests.add((status.st_dev, status.st_ino))

    def allow_standard_streams(self) -> None:
        """Take the files that now capture the output for pytest's own."""
        for descriptor, status in _open_descriptors():
            if descriptor <= 2:
                self._pytests.add((status.st_dev, status.st_ino))

    def can_be_shared(self) -> bool:
        """Tell whether no fork could leave anything behind for the next, as in a database, a socket or a pipe."""
        import fcntl  # Windows has neither this nor forks

        for descriptor, status in _open_descriptors():
            kind = stat.S_IFMT(status.st_mode)
            if (status.st_dev, status.st_ino) in self._pytests or kind in (stat.S_IFCHR, stat.S_IFDIR):
                continue
            access = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE
            if kind != stat.S_IFREG or access == os.O_RDWR:
                return False
            if access == os.O_RDONLY:  # nothing comes back through a file that is only written, such as a log
                self._positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
        return True

    def rewind(self) -> None:
        """Put the files that are being read back where they stood before the first fork."""
        for descriptor, position in self._positions.items():
            with suppress(OSError):  # the garbage collector has closed it since
                os.lseek(descriptor, position, os.SEEK_SET)


def _open_descriptors() -> Iterator[tuple[int, os.stat_result]]:
    for name in os.listdir("/dev/fd") if os.path.isdir("/dev/fd") else ():
        with suppress(OSError):  # that of the listing itself is closed by now
            yield int(name), os.fstat(int(name))
