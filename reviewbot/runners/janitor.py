"""The scratch folder of a review, and the process that clears up if the review itself is killed."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MARK = "REVIEWBOT_SCRATCH"  # in the environment of every process that a review starts
_PREFIX = "reviewbot-run-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")).resolve()
    try:
        yield folder
    finally:
        _remove(folder)


@contextmanager
def watched(scratch: Path) -> Iterator[None]:
    """No process that starts inside this block outlives it, however it ends."""
    _clear_abandoned(scratch.parent)
    # Isolated mode keeps the reviewed project, which is the working directory, off the janitor's import path.
    command = [sys.executable, "-I", __file__, str(scratch)]
    janitor = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
    os.environ[MARK] = str(scratch)
    try:
        yield
    finally:
        del os.environ[MARK]
        _end_processes(scratch)
        janitor.kill()
        janitor.communicate()


def _clear_abandoned(parent: Path) -> None:
    """Remove what dead reviews left behind, as after a power cut or a kill that took the janitor too."""
    import psutil

    for folder in parent.glob(f"{_PREFIX}*-*"):
        owner = folder.name.removeprefix(_PREFIX).partition("-")[0]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            _end_processes(folder)
            _remove(folder)


def _end_processes(scratch: Path) -> None:
    """Kill the processes that carry our mark or work in our folder, since a test's daemon leaves its group."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # One with a terminal is a person looking around.
            inside = Path(process.cwd()).is_relative_to(scratch) and not (os.name == "posix" and process.terminal())
            if process.pid != os.getpid() and (inside or process.environ().get(MARK) == str(scratch)):
                process.kill()


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # a test left something read-only
        for parent, inner, _ in os.walk(folder):
            for name in inner:
                with suppress(OSError):
                    if not os.path.islink(path := os.path.join(parent, name)):
                        os.chmod(path, 0o700)
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()  # returns when the review's process is gone
    _end_processes(Path(sys.argv[1]))
    _remove(Path(sys.argv[1]))
