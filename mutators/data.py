"""The sites of templates and data files. Every byte may count in these, so each run of changed lines is a site."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

from mutators.align import shared_ends
from mutators.hunks import MOST_LINES
from mutators.model import Analysis, ChangedFile, Edit, Edits, Lines, Site

MOST_HUNKS = 20  # a table that was made anew has hundreds, and is put back as one


def with_data_sites(analysis: Analysis, files: Sequence[ChangedFile]) -> Analysis:
    found = {site: edit for file in files for site, edit in _sites(file.path, file.base or b"", file.head or b"")}

    def revert(sites: Collection[Site]) -> Edits:
        in_code = [site for site in sites if site not in found]
        return (*(analysis.revert(in_code) if in_code else ()), *sorted(found[site] for site in sites if site in found))

    return replace(analysis, sites=(*analysis.sites, *found), revert=revert) if found else analysis


def _hunks(old: list[bytes], new: list[bytes]) -> list[tuple[slice, slice]]:
    start, end = shared_ends(old, new)
    was, now = slice(start, len(old) - end), slice(start, len(new) - end)
    if max(len(old[was]), len(new[now])) > MOST_LINES:
        return [(was, now)]
    hunks = [
        (slice(start + old_first, start + old_end), slice(start + new_first, start + new_end))
        for verb, old_first, old_end, new_first, new_end in SequenceMatcher(None, old[was], new[now]).get_opcodes()
        if verb != "equal"
    ]
    return hunks if len(hunks) <= MOST_HUNKS else [(was, now)]


def _sites(path: str, base: bytes, head: bytes) -> Iterator[tuple[Site, Edit]]:
    old, new = base.splitlines(keepends=True), head.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, new))]
    repeats: Counter[str] = Counter()
    for was, now in _hunks(old, new):
        before, after = b"".join(old[was]), b"".join(new[now])
        digest = hashlib.sha256(repr((before, after)).encode()).hexdigest()[:12]
        repeats[digest] += 1
        first = max(1, min(now.start + 1, len(new)))
        lines = Lines(path, first, max(first, now.stop))
        head_text, base_text = _shown(after, before), _shown(before, after)
        site = Site(f"{path}:{digest}:{repeats[digest]}", lines, lines, "", head_text, base_text)
        yield site, Edit(path, offsets[now.start], offsets[now.stop], before)


def _shown(text: bytes, other: bytes) -> str:
    """Spell out white space where nothing else differs."""
    decoded = text.decode(errors="replace")
    return repr(decoded) if text and text.split() == other.split() else decoded.strip()
