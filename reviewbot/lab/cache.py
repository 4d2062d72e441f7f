"""Keeps a project's evidence on disk, for as long as both trees and all around them stay as they are."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from reviewbot.change.model import Change
from reviewbot.change.projects import Project
from reviewbot.errors import NoVerdictError
from reviewbot.folders import cache_folder, store, trim
from reviewbot.lab.workspace import Workspace
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import OUT_OF_TIME
from reviewbot.release import release
from reviewbot.runners.clock import OutOfTimeError
from reviewbot.runners.fingerprint import digest, file_state, programs_in, relevant_variables
from reviewbot.runners.janitor import own_folders

_MOST_BYTES = 200 << 20


class _Stored(msgspec.Struct):
    fingerprint: str  # the runner's
    outside_files: dict[str, str]  # the state of each path that the tests read or looked for
    evidence: Evidence


class CachedReview:
    """The file is a checksum, a newline, and JSON. Its name digests all that is known before a runner is opened."""

    def __init__(self, change: Change, project: Project, workspace: Workspace, shard: tuple[int, int] | None) -> None:
        self._change, self._project, self._workspace = change, project, workspace
        carried = [(path, _content_digest(file)) for path, file in sorted(workspace.carried_files(change.head).items())]
        settings = [release(), project.folder, project.language.name, project.config, shard]
        contents = [change.head.tree_id(), change.base.tree_id(), project.changed, carried]
        surroundings = [relevant_variables(), programs_in(os.get_exec_path())]
        self._began = time.time_ns()
        self.file = cache_folder("outcomes") / digest([*settings, *contents, *surroundings])

    def load(self) -> Evidence | None:
        if not (stored := self._read()):
            return None
        if any(file_state(Path(path)) != state for path, state in stored.outside_files.items()):
            return None
        with (
            suppress(NoVerdictError, OutOfTimeError),
            self._workspace.runner(self._project, self._workspace.copies(self._change.head, 1)) as runner,
        ):
            return stored.evidence if runner.fingerprint() == stored.fingerprint else None
        return None

    def save(self, evidence: Evidence, fingerprint: str, outside_files: Iterable[Path]) -> None:
        own = own_folders(self._workspace.scratch)
        files = [file for file in outside_files if not any(map(file.is_relative_to, own))]
        states = {str(file): file_state(file) for file in files}
        if not _is_repeatable(evidence) or any(map(self._was_written_meanwhile, files)):
            return
        content = json.dumps(msgspec.to_builtins(_Stored(fingerprint, states, evidence))).encode()
        with suppress(OSError):  # a cache that cannot be written only costs time
            store(self.file, _checksum(content) + b"\n" + content)
            trim(self.file.parent, _MOST_BYTES)

    def _was_written_meanwhile(self, file: Path) -> bool:
        """Tell whether a file has changed since the review began, so that the tests may have read something else."""
        try:
            return file.is_file() and file.stat().st_ctime_ns >= self._began
        except OSError:
            return False

    def _read(self) -> _Stored | None:
        """Take a file that cannot be read for absent."""
        try:
            checksum, _, content = self.file.read_bytes().partition(b"\n")
            if _checksum(content) != checksum:
                return None
            os.utime(self.file)  # what is used is the last to be trimmed
            return msgspec.convert(json.loads(content), _Stored)
        except (OSError, ValueError, msgspec.ValidationError):
            return None


def _is_repeatable(evidence: Evidence) -> bool:
    """Tell whether nothing in the evidence may be down to chance, the clock or an outage."""
    outcomes = [run.outcome for run in evidence.runs]
    if any(outcome.name == "timeout" or outcome.reason == OUT_OF_TIME or outcome.by_chance for outcome in outcomes):
        return False
    if any(run.effect.reason == OUT_OF_TIME or run.is_partial for run in evidence.by_id().values()):
        return False
    suite = evidence.suite
    return evidence.complete and not (evidence.problem or (suite and (suite.set_aside or suite.tests_not_run)))


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _content_digest(file: Path) -> str:
    if file.is_symlink():
        return os.readlink(file)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
