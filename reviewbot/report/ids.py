"""Ids of experiments and findings. They are made from names, so they stay the same when lines move."""

import hashlib


def short_id(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:8]
