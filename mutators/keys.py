"""Keys for sites and mutants."""

import hashlib
from collections import Counter


class Keys:
    """A key depends on what the code says and on how many equal pieces came before it, never on a line number."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def make(self, *parts: str) -> str:
        text = "\0".join("".join(part.split()) for part in parts)
        self._counts[text] += 1
        return hashlib.sha256(f"{text}\0{self._counts[text]}".encode(errors="replace")).hexdigest()[:16]
