"""Weighs tests by what their text mentions. That only ever decides which of them run first."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from mutators.model import Tree
from reviewbot.model.ids import TestId, file_of, name_of, without_parameters

Key = TypeVar("Key")

WORD = re.compile(r"\w+")


def texts_of(head: Tree, definitions: Iterable[TestId]) -> dict[TestId, str]:
    """Return the text of each test, which is taken to reach from its name up to the next of these tests."""
    by_file: dict[str, dict[TestId, str]] = {}
    for test in definitions:
        by_file.setdefault(file_of(test), {})[test] = without_parameters(name_of(test)).rpartition("::")[2]
    head.load(by_file)
    texts: dict[TestId, str] = {}
    for path, names in by_file.items():
        source, by_name = (head.read(path) or b"").decode(errors="replace"), dict.fromkeys(names.values(), "")
        starts = [word for word in WORD.finditer(source) if word[0] in by_name]
        for word, end in zip(starts, [*(later.start() for later in starts[1:]), len(source)], strict=False):
            by_name[word[0]] += source[word.end() : end]
        texts |= {test: by_name[name] for test, name in names.items()}
    return texts


def by_rarity(mentioned: Mapping[Key, Collection[str]]) -> dict[Key, float]:
    """Add up what each mentions, so that a term which few others have counts most."""
    counts = Counter(term for terms in mentioned.values() for term in terms)
    return {key: sum(1 / counts[term] for term in sorted(terms)) for key, terms in mentioned.items()}
