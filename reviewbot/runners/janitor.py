"""The scratch folders of a review, and the process that clears up if the review itself is killed."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reviewbot.folders import remove

MARK = "REVIEWBOT_SCRATCH"  # in the environment of every process that a review starts
_PREFIX = "reviewbot-run-"
_LINK_PREFIX = "temporary-"  # of a link, in the scratch folder, to a folder that is removed with it
_SHORTEST_PARENT = Path("/tmp")
_AMPLE_BYTES = 1 << 30
_JANITOR = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import stand_by; stand_by(sys.argv[2])"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()
    try:
        yield folder
    finally:
        _remove_scratch(folder)


def temporary_folder(scratch: Path) -> Path:
    """Make a private folder for a worker's TMPDIR, which is removed with `scratch`.

    Its path is as short as can be, since that of a Unix socket holds only about 104 bytes, and the system's own folder
    takes half of them on macOS.
    """
    if os.name != "posix":
        return Path(tempfile.mkdtemp(dir=scratch))
    parent = _SHORTEST_PARENT.resolve() if _can_stand_in(_SHORTEST_PARENT, scratch) else scratch.parent
    while True:
        folder = parent / f"r{secrets.token_urlsafe(3)}"
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
            (scratch / f"{_LINK_PREFIX}{folder.name}").symlink_to(folder)
            return folder


def own_folders(scratch: Path) -> list[Path]:
    """List a review's temporary folders, and last its scratch folder."""
    return [*(link.readlink() for link in scratch.glob(f"{_LINK_PREFIX}*")), scratch]


def _can_stand_in(folder: Path, scratch: Path) -> bool:
    """Tell whether a folder serves as well as the user's TMPDIR, which may be set because /tmp is small or `noexec`."""
    if not os.access(folder, os.W_OK | os.X_OK) or os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0):
        return False
    return shutil.disk_usage(folder).free >= min(_AMPLE_BYTES, shutil.disk_usage(scratch).free // 2)


@contextmanager
def watched(scratch: Path) -> Iterator[None]:
    """No process that starts inside this block outlives it, however it ends."""
    _clear_abandoned(scratch.parent)
    # Isolated mode keeps the reviewed project, which is the working directory, off the janitor's import path.
    command = [sys.executable, "-I", "-B", "-c", _JANITOR, str(Path(__file__).parents[2]), str(scratch)]
    janitor = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    os.environ[MARK] = str(scratch)
    try:
        yield
    finally:
        del os.environ[MARK]
        _end_processes(scratch)
        janitor.kill()
        janitor.communicate()


def stand_by(scratch: str) -> None:
    """Wait, as the janitor, until the review's process is gone, and then clear up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdin.read()
    _end_processes(Path(scratch))
    _remove_scratch(Path(scratch))


def _clear_abandoned(parent: Path) -> None:
    """Remove what dead reviews left behind, as after a power cut or a kill that took the janitor too."""
    import psutil

    for folder in parent.glob(f"{_PREFIX}*-*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        with suppress(OSError):  # another review is clearing it
            # The links in another user's folder could lead anywhere.
            is_ours = os.name != "posix" or folder.lstat().st_uid == os.geteuid()
            if is_ours and owner.isdigit() and not psutil.pid_exists(int(owner)):
                _end_processes(folder)
                _remove_scratch(folder)


def _end_processes(scratch: Path) -> None:
    """Kill the processes that carry our mark or work in our folders, since a test's daemon leaves its group."""
    import psutil

    folders = own_folders(scratch)
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            inside = any(map(Path(process.cwd()).is_relative_to, folders))
            is_person = inside and os.name == "posix" and process.terminal()  # who is looking around
            is_ours = (inside and not is_person) or process.environ().get(MARK) == str(scratch)
            if is_ours and process.pid != os.getpid():
                process.kill()


def _remove_scratch(scratch: Path) -> None:
    for folder in own_folders(scratch):
        remove(folder)
