"""What earlier reviews found, kept on disk. A file that cannot be read counts as absent."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from reviewbot.change.model import Change
from reviewbot.change.projects import Project
from reviewbot.errors import NoVerdictError
from reviewbot.folders import cache_folder, store, trim
from reviewbot.lab.workshop import Workshop
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import OUT_OF_TIME
from reviewbot.release import release
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.fingerprint import digest

_MOST_BYTES = 200 << 20
Stored = TypeVar("Stored")


def load(key: str, kind: type[Stored]) -> Stored | None:
    try:
        checksum, _, content = _file(key).read_bytes().partition(b"\n")
        if hashlib.sha256(content).hexdigest().encode() != checksum:
            return None
        os.utime(_file(key))  # what is used is the last to be trimmed
        return msgspec.convert(json.loads(content), kind)
    except (OSError, ValueError, msgspec.ValidationError):
        return None


def save(key: str, value: object) -> None:
    content = json.dumps(msgspec.to_builtins(value)).encode()
    with suppress(OSError):  # a cache that cannot be written only costs time
        store(_file(key), hashlib.sha256(content).hexdigest().encode() + b"\n" + content)
        trim(_file(key).parent, _MOST_BYTES)


def _file(key: str) -> Path:
    return cache_folder("outcomes") / key


class WholeReview:
    """A project's evidence, which holds for as long as both trees and all around them stay as they are."""

    def __init__(self, change: Change, project: Project, workshop: Workshop, shard: tuple[int, int] | None) -> None:
        self.change, self.project, self.workshop = change, project, workshop
        carried = workshop.carried(change.head)
        untracked = [(path, _content_digest(file)) for path, file in sorted(carried.items())]
        # The same for every revision of a change, so that its experiments can be looked up one by one.
        self.setting = digest([release(), project.folder, project.language.name, project.config, shard, untracked])
        self._key = digest([self.setting, change.head.tree_id(), change.base.tree_id(), project.changed])

    def recall(self) -> Evidence | None:
        if not (stored := load(self._key, tuple[str, Evidence])):
            return None
        fingerprint, evidence = stored
        with (
            suppress(NoVerdictError, OutOfTimeError),
            self.workshop.bench(self.project, self.workshop.copies(self.change.head, 1)) as bench,
        ):
            return evidence if bench.runner.fingerprint() == fingerprint else None
        return None

    def keep(self, evidence: Evidence, fingerprint: str) -> None:
        """Not if anything in it may be down to chance, the clock or an outage."""
        late = any(
            run.outcome.name == "timeout" or run.outcome.reason == OUT_OF_TIME or run.outcome.by_chance
            for run in evidence.runs
        )
        if evidence.complete and not (late or evidence.problem or evidence.flaky or evidence.red):
            save(self._key, (fingerprint, evidence))


def _content_digest(file: Path) -> str:
    if file.is_symlink():
        return os.readlink(file)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
