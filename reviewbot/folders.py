"""Helpers for reviewbot's own folders, such as the cache, all of which may be deleted at any time."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path


def cache_folder(purpose: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reviewbot" / purpose


def store(file: Path, content: bytes) -> None:
    """Write a file atomically, so that another review sees the old content or the new, never a part."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def trim(folder: Path, most_bytes: int) -> None:
    """Delete the oldest files until the rest fit."""
    stats = {file: file.stat() for file in folder.iterdir()}
    total = 0
    for file in sorted(stats, key=lambda file: stats[file].st_mtime, reverse=True):
        total += stats[file].st_size
        if total > most_bytes:
            file.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Delete a file or a folder as far as possible, even if a test has made some of it read-only."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(OSError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if os.path.exists(path):
        make_writable(path)
        shutil.rmtree(path, ignore_errors=True)


def make_writable(folder: Path, skipped: Path | None = None) -> bool:
    """Let the owner read and write all that is in a folder, and tell whether anything had to change."""
    changed = False
    pending, skipped_path = [str(folder)], str(skipped)
    while pending:
        if (path := pending.pop()) == skipped_path:
            continue
        with suppress(OSError):
            status = os.lstat(path)
            is_folder = stat.S_ISDIR(status.st_mode)
            # A link of either kind may lead to a file of the user's.
            if not is_folder and not (stat.S_ISREG(status.st_mode) and status.st_nlink == 1):
                continue
            needed = stat.S_IRWXU if is_folder else stat.S_IRUSR | stat.S_IWUSR
            if status.st_mode & needed != needed:
                os.chmod(path, status.st_mode | needed)
                changed = True
            if is_folder:
                pending += [entry.path for entry in os.scandir(path)]
    return changed
