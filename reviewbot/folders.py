"""Where reviewbot keeps things between runs. All of it may be deleted at any time."""

import os
from pathlib import Path


def cache_folder(purpose: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "reviewbot" / purpose
