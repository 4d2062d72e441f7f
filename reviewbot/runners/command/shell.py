"""Runs the configured command once on a copy, and reads the JUnit XML that it wrote."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.change.listing import tracked
from reviewbot.model.ids import TestId
from reviewbot.runners import process
from reviewbot.runners.command.dependencies import Dependencies
from reviewbot.runners.command.junit import JUnitCase, JUnitIds, read_cases
from reviewbot.runners.command.signs import without_colours
from reviewbot.runners.protocol import Colour, Setup

_SHELL = ("cmd", "/c") if os.name == "nt" else ("/bin/sh", "-c")


@dataclass(frozen=True)
class CommandRun:
    ended: process.Finished
    output: str
    cases: list[JUnitCase] | None  # None without XML

    @property
    def ids(self) -> list[TestId]:
        return [case.id for case in self.cases or ()]

    def renamed(self, names: Mapping[TestId, TestId]) -> "CommandRun":
        if not self.cases:
            return self
        return replace(self, cases=[replace(case, id=names.get(case.id, case.id)) for case in self.cases])

    def tests(self, colour: Colour) -> frozenset[TestId]:
        return frozenset(case.id for case in self.cases or () if case.colour == colour)


class ShellCommand:
    def __init__(self, setup: Setup) -> None:
        assert setup.config.test_command
        self.setup = setup
        self.text = setup.config.test_command
        self.junit_xml = setup.config.junit_xml
        self._ids = JUnitIds(tracked(setup.copies[0].root), setup.project)
        self.dependencies = Dependencies(setup, self.text)

    def run(self, edits: Edits, copy: Copy, seconds: float) -> CommandRun:
        folder = copy.root / self.setup.project
        variables = self.dependencies.variables(copy)
        before = self._reports(folder)
        try:
            with copy.edited(edits):
                _touch(edits, copy)
                command = [*_SHELL, self.text]
                ended = process.run(command, folder, variables, self.setup.clock, seconds, process.MEMORY_LIMIT)
            # A report that was committed says nothing of this run.
            written = [file for file, stamp in self._reports(folder).items() if before.get(file) != stamp]
            output = without_colours(ended.output).replace(f"{copy.root}{os.sep}", "")  # the same from every copy
            return CommandRun(ended, output, read_cases(written, self._ids, copy.root))
        finally:
            copy.restore()
            _touch(edits, copy)

    def _reports(self, folder: Path) -> dict[Path, int]:
        """Return the files that `junit-xml` names, each with its time stamp."""
        if not self.junit_xml:
            return {}
        files = []
        for path in sorted(folder.glob(self.junit_xml)):
            files += sorted(path.rglob("*.xml")) if path.is_dir() else [path]
        return {file: file.stat().st_mtime_ns for file in files if file.is_file()}


def _touch(edits: Edits, copy: Copy) -> None:
    """Make the edited files new, since build tools redo only what is older than its source."""
    for file in {copy.root / edit.path for edit in edits}:
        if file.suffix != ".py" and file.exists():  # Python's bytecode goes by the times that `edited` sets
            file.touch()
