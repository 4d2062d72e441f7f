"""`fix` and `rerun` work from a checkout's last review, which is kept in the cache. The next is compared with it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import msgspec

from mutators.prose import code
from reviewbot.change.model import Target
from reviewbot.change.targets import checkout_root, current_branch, enclosing_checkout
from reviewbot.config import Overrides
from reviewbot.errors import UsageError
from reviewbot.folders import cache_folder, store, trim
from reviewbot.github import rounds
from reviewbot.model.finding import Finding
from reviewbot.model.ids import short_id
from reviewbot.model.report import Report, ReportedExperiment
from reviewbot.report.storage import encode, load_report

_MOST_BYTES = 100 << 20
Named = TypeVar("Named", bound=Finding | ReportedExperiment)


@dataclass(frozen=True)
class LastReview:
    report: Report
    repository: Path  # has its commits
    checkout: Path | None
    python: Path | None = None
    overrides: Overrides = field(default_factory=Overrides)


def remember(
    report: Report, target: Target, python: Path | None, spec: str | None = None, overrides: Overrides | None = None
) -> None:
    file = _file()
    with suppress(OSError):  # a cache that cannot be written costs only `fix` and `rerun` their default
        store(file, encode(report))
        paths = json.dumps([target.repository, target.checkout, python], default=str)
        store(file.with_suffix(".where"), paths.encode())
        store(file.with_suffix(".change"), _name_of_change(report, spec))
        store(file.with_suffix(".settings"), msgspec.json.encode(overrides or Overrides(), enc_hook=str))
        trim(file.parent, _MOST_BYTES)


def since(report: Report, spec: str | None, overrides: Overrides) -> str:
    """Say in prose what became of the last review's findings. Return "" if it had none, or was not of this kind."""
    try:
        if _file().with_suffix(".change").read_bytes() != _name_of_change(report, spec) or _overrides() != overrides:
            return ""
        before = rounds.still_open(load_report(_file()), ())
    except (OSError, ValueError, UsageError):
        return ""
    return f"Since the last run: {rounds.changes(before, report)}." if before else ""


def _name_of_change(report: Report, spec: str | None) -> bytes:
    return json.dumps([spec, current_branch(Path.cwd()), report.merge_base]).encode()


def recall(report_file: Path | None) -> LastReview:
    """Load the given report or, without one, this checkout's last review."""
    if report_file:
        report, here = load_report(report_file), checkout_root(Path.cwd())
        return LastReview(report, here, here)
    try:
        repository, checkout, python = json.loads(_file().with_suffix(".where").read_bytes())
        paths = Path(repository), checkout and Path(checkout), python and Path(python)
        return LastReview(load_report(_file()), *paths, _overrides())
    except (OSError, ValueError, UsageError) as error:
        cure = "Run `reviewbot run` first, or name a saved report with `--report`."
        raise UsageError("no-review", "There is no review of this checkout to work from.", cure) from error


def _overrides() -> Overrides:
    file = _file().with_suffix(".settings")  # the first release kept none
    stored = file.read_bytes() if file.exists() else b"{}"
    return msgspec.json.decode(stored, type=Overrides, dec_hook=lambda kind, text: Path(text))


def pick(candidates: Sequence[Named], prefix: str) -> Named:
    """Return the one finding or experiment whose id starts with `prefix`."""
    found = [candidate for candidate in candidates if candidate.id.startswith(prefix)]
    if len(found) != 1:
        cause = f"{code(prefix)} fits {'several ids' if found else 'no id'} in the report."
        raise UsageError("unknown-id", cause, "Copy the whole id from the review, or name its report with `--report`.")
    return found[0]


def _file() -> Path:
    folder = str(enclosing_checkout(Path.cwd()) or Path.cwd())
    return cache_folder("reviews") / f"{short_id(folder)}.json"
