"""Keys that stay the same when lines move."""

from collections import Counter
from hashlib import sha256


class Keys:
    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def next(self, path: str, function: str, *texts: str) -> str:
        """Equal code in one function is told apart by its order."""
        digest = sha256(repr([text.split() for text in texts]).encode()).hexdigest()[:10]
        key = f"{path}:{function}:{digest}"
        self._seen[key] += 1
        return f"{key}:{self._seen[key]}"
