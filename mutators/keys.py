"""Keys for sites and mutants."""

import hashlib
from collections import Counter
from collections.abc import Callable

from mutators.prose import code, spans


class Keys:
    """A key depends on what the code says and on how many equal pieces came before it, never on a line number."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def make(self, *parts: str) -> str:
        text = "\0".join("".join(part.split()) for part in parts)
        self._counts[text] += 1
        return hashlib.sha256(f"{text}\0{self._counts[text]}".encode(errors="replace")).hexdigest()[:16]


def name_in_key(action: str, join_lines: Callable[[str], str] = str) -> str:
    """Reduce a mutant's action to what its id is made of. Posted comments carry those ids, so this must not change."""
    return "".join(code(join_lines(text)) if is_code else text for text, is_code in spans(action))
