"""Where reviewbot keeps things between runs. All of it may be deleted at any time."""

import os
from pathlib import Path


def cache_folder(purpose: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reviewbot" / purpose


def store(file: Path, content: bytes) -> None:
    """Another review sees the old file or the new one, never a part."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def trim(folder: Path, most_bytes: int) -> None:
    """Delete the oldest files until the rest fit."""
    total = 0
    for file, status in sorted(((file, file.stat()) for file in folder.iterdir()), key=lambda pair: -pair[1].st_mtime):
        if (total := total + status.st_size) > most_bytes:
            file.unlink(missing_ok=True)
