"""Which reviewbot this is."""

import hashlib
from functools import cache
from pathlib import Path

import mutators


@cache
def release() -> str:
    """A digest of its own source. Installs come from git, so a version number would not tell two apart."""
    digest = hashlib.sha256()
    for package in (Path(__file__).parent, Path(mutators.__file__).parent):
        for file in sorted(package.rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()
