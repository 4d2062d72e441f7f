"""Trials that need no build, because their edits stand behind switches in binaries that are already there."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from mutators.go.instrument.variants import Variant, as_variant
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.shared import SharedBuild
from reviewbot.runners.go.switchboard import Switchboard
from reviewbot.runners.go.trials import Baseline, Plan, plan, run_binaries
from reviewbot.runners.go.workshop import Workshop
from reviewbot.runners.protocol import Result, Trial


class Switching:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._variants: dict[Edits, Variant] = {}
        self._boards: list[Switchboard] = []
        self._head = cache(partial(workshop.source, workshop.setup.copies[0]))
        # To a binary borrowed from another copy, `runtime.Caller` and the working directory disagree.
        self._indifferent: set[str] = set()  # the tests known not to mind that
        self._particular: set[Package] = set()  # the packages known to

    def prepare(self, variants: Sequence[Edits], testers: Mapping[str, Collection[Package]]) -> None:
        """`testers` are the packages whose tests run each file. Any other is linked when a trial asks for it."""
        new = {
            edits: variant
            for edits in dict.fromkeys(variants)
            if edits not in self._variants and (variant := as_variant(edits, self._head, self._workshop.head.names))
        }
        if not new:
            return
        # A later board holds the earlier variants too, because a trial may want one of each.
        board = Switchboard(self._workshop, self._variants | new, self._head)
        self._variants = {edits: each for edits, each in (self._variants | new).items() if board.switches(edits)}
        wanted = {package for edits in new for edit in edits for package in testers.get(edit.path, ())}
        board.build.binaries(self._workshop.setup.copies[0], [package for package in wanted if not package.builder])
        self._boards.append(board)

    def run(self, trial: Trial, chosen: Plan, copy: Copy, baseline: Baseline) -> Result | None:
        """None if the trial needs its edits in the files, as it does when a test compiles the module itself."""
        if trial.fresh or copy not in self._workshop.setup.copies or any(package.builder for package in chosen):
            return None
        if not trial.edits and baseline.probed and baseline.undisturbed >= chosen.keys():
            result = self._run_on(baseline.probed, [], trial, chosen, copy, baseline)
            return result and replace(result, engine="probed")
        for number, board in enumerate(self._boards, 1):
            if switches := board.switches(trial.edits):
                result = self._run_on(board.build, [] if trial.control else switches, trial, chosen, copy, baseline)
                return result and replace(result, engine=f"switchboard {number}")
        return None

    def _run_on(
        self, build: SharedBuild, switches: Sequence[int], trial: Trial, chosen: Plan, copy: Copy, baseline: Baseline
    ) -> Result | None:
        module, packages = self._workshop.head, [package for package in chosen if package.test_files]
        paths = build.binaries(copy, packages, borrow=self._particular.isdisjoint(packages))
        if len(paths) < len(packages):
            return None
        result = self._start(paths, switches, trial, chosen, copy, baseline)
        doubted = {
            failure.test: package
            for failure in result.failures
            if failure.test not in self._indifferent
            and (package := module.holding(failure.test))
            and build.is_borrowed(copy, package)
        }
        if not doubted:
            return result
        control = Trial(tests=tuple(doubted), set_aside=trial.set_aside, patient=True)
        if self._start(paths, [], control, plan(control, module, ()), copy, baseline).green:
            self._indifferent.update(doubted)
            return result
        self._particular.update(doubted.values())
        return self._run_on(build, switches, trial, chosen, copy, baseline)

    def _start(
        self,
        paths: Mapping[Package, Path],
        switches: Sequence[int],
        trial: Trial,
        chosen: Plan,
        copy: Copy,
        baseline: Baseline,
    ) -> Result:
        variables = {"REVIEWBOT_VARIANTS": " ".join(map(str, switches))}
        binaries = (self._workshop.binary(paths[each], each, copy, variables) for each in chosen if each in paths)
        with self._workshop.tidiness.quick(copy, chosen):
            return run_binaries(trial, chosen, binaries, baseline)
