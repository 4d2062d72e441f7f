"""The two ways to run a trial: turn on its variants in a binary that holds many, or edit the files and build."""

import posixpath
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from mutators.go.instrument.variants import Variant, as_variant
from mutators.go.source import Source
from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.runners.go.build import Build
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.survey import survey
from reviewbot.runners.go.switchboard import Switchboard
from reviewbot.runners.go.trials import Baseline, Plan, plan, run_binaries
from reviewbot.runners.go.workshop import Workshop, tidy
from reviewbot.runners.protocol import Result, Setup, Survey, Trial

REBUILT = "rebuilt"
KEPT_BUILDS = 4  # for each copy, beside the one with no edits


class GoRunner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._workshop = Workshop(setup)
        self._baseline = Baseline()
        self._testers: dict[str, set[Package]] = {}  # the packages whose tests run each watched file
        self._variants: dict[Edits, Variant] = {}
        self._boards: list[Switchboard] = []
        self._builds = defaultdict[Path, OrderedDict[Edits, Build]](OrderedDict)
        self._head = cache(self._read_head)

    def fingerprint(self) -> str:
        return self._workshop.toolchain.fingerprint()

    def survey(self, watch: Collection[Lines]) -> Survey:
        found, verdicts = survey(self._workshop, watch, self._build(self._setup.copies[0], ()))
        self._baseline = Baseline(verdicts, frozenset(test.id for test in found.tests))
        for span, tests in found.reached.items():
            self._testers.setdefault(span.path, set()).update(filter(None, map(self._workshop.head.holding, tests)))
        return found

    def prepare(self, variants: Sequence[Edits]) -> None:
        names = self._workshop.head.names
        new = {
            edits: variant
            for edits in dict.fromkeys(variants)
            if edits not in self._variants and (variant := as_variant(edits, self._head, names))
        }
        if not new:
            return
        # A later board holds the earlier variants too, because a trial may want one of each.
        self._variants |= new
        board = Switchboard(self._workshop, self._variants, self._head)
        wanted = {package for edits in new for edit in edits for package in self._testers.get(edit.path, ())}
        board.link(self._setup.copies[0], [package for package in wanted if not package.builds_go])
        self._boards.append(board)

    def run(self, trial: Trial, copy: Copy) -> Result:
        chosen = plan(trial, self._workshop.module(copy), self._setup.changed)
        try:
            return self._switched(trial, chosen, copy) or self._rebuilt(trial, chosen, copy)
        finally:
            tidy(copy)

    def close(self) -> None:
        self._workshop.toolchain.close()

    def _switched(self, trial: Trial, chosen: Plan, copy: Copy) -> Result | None:
        # A test that compiles the module itself needs the edits in the files.
        if trial.fresh or copy not in self._setup.copies or any(package.builds_go for package in chosen):
            return None
        packages = [package for package in chosen if package.test_files]
        for number, board in enumerate(self._boards, 1):
            if (switches := board.switches(trial.edits)) and board.link(copy, packages):
                variables = {"REVIEWBOT_VARIANTS": "" if trial.control else " ".join(map(str, switches))}
                binaries = (
                    self._workshop.binary(path, package, copy, variables)
                    for package in packages
                    if (path := board.build.binaries[package])
                )
                # To a binary from another copy, `runtime.Caller` and the working directory disagree.
                moved = [package.import_path for package in packages if board.build.built_in[package] is not copy]
                engine = f"switchboard {number}" + (f", moved: {' '.join(sorted(moved))}" if moved else "")
                return run_binaries(trial, chosen, binaries, self._baseline, engine)
        return None

    def _rebuilt(self, trial: Trial, chosen: Plan, copy: Copy) -> Result:
        edits = () if trial.control else trial.edits
        paths, build = {edit.path for edit in edits}, self._build(copy, edits)
        with copy.edited(edits):
            build.add(copy, list(chosen))
            if errors := [build.errors[each] for each in chosen if each in build.errors and _counts(each, trial)]:
                return Result("unbuilt", engine=REBUILT, output=errors[0])
            binaries = (
                self._workshop.binary(path, package, copy, {}, paths)
                for package in chosen
                if (path := build.binaries.get(package))
            )
            baseline = self._baseline if copy in self._setup.copies else Baseline()
            result = run_binaries(trial, chosen, binaries, baseline, REBUILT)
            # It is no kill if the edit breaks the build of a package that was not asked for.
            others = [each for each in self._workshop.module(copy).affected_by(paths) if _counts(each, trial)]
            if not (chosen and result.green) and (error := build.compile_errors(copy, others)):
                return Result("unbuilt", engine=REBUILT, output=error)
            return result

    def _build(self, copy: Copy, edits: Edits) -> Build:
        builds = self._builds[copy.root]
        if edits not in builds:
            builds[edits] = self._workshop.new_build()
        builds.move_to_end(edits)
        for old in [each for each in builds if each][:-KEPT_BUILDS]:
            builds.pop(old).delete()
        return builds[edits]

    def _read_head(self, path: str) -> Source | None:
        """None for a file that the switchboard's compiler run would not check."""
        module = self._workshop.head
        if path not in module.compiled or posixpath.dirname(path) not in module.packages:
            return None
        return Source(path, (self._setup.copies[0].root / path).read_bytes())


def _counts(package: Package, trial: Trial) -> bool:
    return package.id not in trial.set_aside
