"""What became of the findings since the last push. The summary comment is the only store."""

import hashlib
import re
import zlib
from base64 import b64decode, b64encode
from typing import Literal

import msgspec

from mutators.prose import count, listing
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report
from reviewbot.report.escaping import cut, one_line
from reviewbot.report.wording import short_name

MARKER = "<!-- reviewbot:summary "
# These keep the state to a fifth of a comment.
_MOST_TRACKED = 300
_MOST_NAMED = 25
_LONGEST_NAME = 60


class Round(msgspec.Struct, frozen=True, kw_only=True):
    """Findings are held by key, each with a name to call it by."""

    format: Literal[1]
    number: int
    head: str
    open: dict[str, str]
    before: dict[str, str]  # open when the round began, so that posting a commit again tells the same story


def key(finding: Finding) -> str:
    """Its id survives a rebase. The digest is of a fixed size and cannot end a hidden comment."""
    return hashlib.sha256(finding.id.encode(errors="replace")).hexdigest()[:12]


def is_complete(report: Report) -> bool:
    """A review that stopped early cannot tell a closed finding from one that it did not reach."""
    left_out = (*report.caveats, *(experiment.reason or "" for experiment in report.experiments))
    return report.verdict != "inconclusive" and not any("time budget ran out" in why for why in left_out)


def next_round(last: Round | None, report: Report) -> Round:
    if last is None:
        number, before = 1, {}
    elif last.head == report.head:
        number, before = last.number, last.before
    else:
        number, before = last.number + 1, last.open
    found = {key(finding): _name(finding) for finding in report.findings}
    if last and not is_complete(report):
        found |= last.open
    tracked = enumerate(list(found.items())[:_MOST_TRACKED])
    kept = {each: name if index < _MOST_NAMED else "" for index, (each, name) in tracked}
    return Round(format=1, number=number, head=report.head, open=kept, before=before)


def note(current: Round, report: Report) -> str:
    """Prose, or nothing in the first round."""
    if current.number == 1:
        return ""
    found = {key(finding): _name(finding) for finding in report.findings}
    groups = {
        "closed" if is_complete(report) else "not checked again": [
            name for each, name in current.before.items() if each not in found
        ],
        "still open": [name for each, name in found.items() if each in current.before],
        "new": [name for each, name in found.items() if each not in current.before],
    }
    filled = [(state, names) for state, names in groups.items() if names]
    parts = [
        f"{len(names) if index else count(len(names), 'finding')} {state}{_named(names)}"
        for index, (state, names) in enumerate(filled)
    ]
    return f"Round {current.number}: {'; '.join(parts) or 'no findings, as before'}."


def stored(current: Round) -> str:
    return f"{MARKER}{b64encode(zlib.compress(msgspec.json.encode(current))).decode()} -->"


def recalled(body: str) -> Round | None:
    """None for a state that is damaged or of another format: the count of rounds then starts again."""
    found = re.match(rf"{MARKER}([A-Za-z0-9+/=]+) -->", body)
    try:
        return msgspec.json.decode(zlib.decompress(b64decode(found[1])), type=Round) if found else None
    except (ValueError, zlib.error, msgspec.DecodeError):
        return None


def _name(finding: Finding) -> str:
    place = f"{finding.path}:{finding.line}"[-_LONGEST_NAME:] if finding.path and finding.line else finding.path
    return cut(one_line(short_name(finding.test) if finding.test else place or finding.kind), _LONGEST_NAME)


def _named(names: list[str]) -> str:
    return f" ({listing(names)})" if all(names[:3]) else ""
