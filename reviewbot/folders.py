"""reviewbot keeps things between runs in a cache folder. All of it may be deleted at any time."""

import os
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
