"""Cached reviews and shards are valid only for the release of reviewbot that made them."""

import hashlib
from functools import cache
from pathlib import Path

import mutators


@cache
def release() -> str:
    """Return a digest of reviewbot's source. Installs come from git, so a version number would not tell two apart."""
    digest = hashlib.sha256()
    for package in (Path(__file__).parent, Path(mutators.__file__).parent):
        for file in sorted(package.rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()
