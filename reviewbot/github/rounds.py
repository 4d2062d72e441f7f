"""Each reviewed push is a round. What became of the findings since the last one is stored in the summary comment."""

import hashlib
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Collection
from typing import Literal

import msgspec

from mutators.prose import count, listing
from reviewbot.github.earlier import earlier_ids, own_ids
from reviewbot.model.experiment import OUT_OF_TIME
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_name
from reviewbot.model.report import Report
from reviewbot.report.escaping import cut, one_line

MARKER = "<!-- reviewbot:summary "
# These keep the state to a third of a comment.
_MOST_TRACKED = 300
_MOST_NAMED = 25
_LONGEST_NAME = 60


class Round(msgspec.Struct, frozen=True, kw_only=True):
    """This is the state that a summary comment hides. `open` and `before` map a finding's key to its short name."""

    format: Literal[1]
    number: int
    head: str
    open: dict[str, str]
    before: dict[str, str]  # open when the round began, so that posting a commit again tells the same story
    fingerprints: dict[str, str] = {}  # of the findings that the summary shows, by key
    dismissals: dict[str, str] = {}  # the fingerprint that each request is tied to, by its name


def key(finding_id: str) -> str:
    """Digest a finding's id, which survives a rebase, into a key of fixed size that cannot end a hidden comment."""
    return hashlib.sha256(finding_id.encode(errors="replace")).hexdigest()[:12]


def keys_by_finding(report: Report, known: Collection[str]) -> dict[str, dict[str, str]]:
    """Map each finding's id to the keys that stand for it, with their short names.

    Those are the `known` keys that its gaps were posted under or, if there are none, its own.
    """
    earlier, keys = earlier_ids(report), {}
    for finding in report.findings_and_dismissed:
        names = {key(old): _place(survivor.path, survivor.line) for old, survivor in earlier[finding.id].items()}
        names[key(finding.id)] = name_of(finding)
        own = {key(finding.id): name_of(finding)} if finding.settled else {}  # a doubt is not news
        keys[finding.id] = {old: name for old, name in names.items() if old in known} or own
    return keys


def still_open(report: Report, known: Collection[str]) -> dict[str, str]:
    """Return the keys and names of all that is open. A `known` survivor stays so, even if it has no finding now."""
    found: dict[str, str] = {}
    for keys in keys_by_finding(report, known).values():
        found |= keys
    for old, survivor in own_ids(report).items():
        if key(old) in known:
            found.setdefault(key(old), _place(survivor.path, survivor.line))
    return found


def dismissers(report: Report, known: Collection[str]) -> dict[str, str]:
    """Map the keys that stand only for dismissed findings to those who dismissed them."""
    keys = keys_by_finding(report, known)
    in_use = {own for finding in report.findings for own in keys[finding.id]}
    return {own: entry.by for entry in report.dismissed for own in keys[entry.finding.id] if own not in in_use}


def is_complete(report: Report) -> bool:
    """Tell whether a review ran to its end. If not, a finding that it lacks may be unreached rather than closed."""
    reasons = [experiment.reason or "" for experiment in report.experiments]
    if report.verdict == "inconclusive" or report.cut_short or OUT_OF_TIME in reasons:
        return False
    return not any("time budget ran out" in why for why in (*report.caveats, *reasons))  # as release 0.1.0 said it


def next_round(last: Round | None, report: Report) -> Round:
    if last is None:
        number, before = 1, {}
    elif last.head == report.head:
        number, before = last.number, last.before
    else:
        number, before = last.number + 1, last.open
    found = still_open(report, before | last.open if last else ())
    if last and not is_complete(report):
        found |= last.open
    kept = {}
    for index, finding_key in enumerate(list(found)[:_MOST_TRACKED]):
        kept[finding_key] = found[finding_key] if index < _MOST_NAMED else ""
    return Round(format=1, number=number, head=report.head, open=kept, before=before)


def note(current: Round, report: Report) -> str:
    """Say in prose which findings are closed, still open and new. Return "" in the first round."""
    if current.number == 1:
        return ""
    return f"Round {current.number}: {changes(current.before, report, current.open) or 'no findings, as before'}."


def changes(before: dict[str, str], report: Report, known: Collection[str] = ()) -> str:
    """List in prose which of the findings that were open `before` are closed and still open, and which are new."""
    found, dismissed = still_open(report, {*before, *known}), dismissers(report, {*before, *known})
    left = {finding_key: name for finding_key, name in found.items() if finding_key not in dismissed}
    gone = "closed" if is_complete(report) else "not checked again"
    groups = {
        gone: [name for finding_key, name in before.items() if finding_key not in found],
        "dismissed": [found[finding_key] for finding_key in dismissed],
        "still open": [name for finding_key, name in left.items() if finding_key in before],
        "new": [name for finding_key, name in left.items() if finding_key not in before],
    }
    parts: list[str] = []
    for state, names in groups.items():
        if names:
            how_many = str(len(names)) if parts else count(len(names), "finding")  # only the first has the noun
            parts.append(f"{how_many} {state}{_in_brackets(names)}")
    return "; ".join(parts)


def encode_state(current: Round) -> str:
    return f"{MARKER}{b64encode(zlib.compress(msgspec.json.encode(current))).decode()} -->"


def decode_state(body: str) -> Round | None:
    """Read the state from a comment's body. Return None if it is damaged or of another format."""
    found = re.match(rf"{MARKER}([A-Za-z0-9+/=]+) -->", body)
    try:
        return msgspec.json.decode(zlib.decompress(b64decode(found[1])), type=Round) if found else None
    except (ValueError, zlib.error, msgspec.DecodeError):
        return None


def name_of(finding: Finding) -> str:
    if finding.test:
        return cut(one_line(short_name(finding.test)), _LONGEST_NAME)
    return _place(finding.path, finding.line) or finding.kind


def _place(path: str | None, line: int | None) -> str:
    return cut(one_line(f"{path}:{line}"[-_LONGEST_NAME:] if path and line else path or ""), _LONGEST_NAME)


def _in_brackets(names: list[str]) -> str:
    """Return the first names in brackets, or "" if some of them were not stored."""
    return f" ({listing(names)})" if all(names[:3]) else ""
