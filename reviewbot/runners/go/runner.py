"""The two ways to run a trial: turn on its variants in a binary that holds many, or edit the files and build."""

from collections import OrderedDict, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from posixpath import dirname

from mutators.go.instrument.variants import as_variant
from mutators.model import Edits, Lines
from reviewbot.change.copy import Copy
from reviewbot.runners.go.build import Build
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.survey import survey
from reviewbot.runners.go.switching import Switching
from reviewbot.runners.go.trials import Baseline, Plan, plan, run_binaries
from reviewbot.runners.go.workshop import Workshop
from reviewbot.runners.protocol import Result, Setup, Survey, Trial

KEPT_BUILDS = 4  # for each copy, beside the one with no edits


class GoRunner:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._workshop = Workshop(setup)
        self._baseline = Baseline()
        self._testers: dict[str, set[Package]] = {}  # the packages whose tests run each watched file
        self._switching = Switching(self._workshop)
        self._builds = defaultdict[Path, OrderedDict[Edits, Build]](OrderedDict)

    def fingerprint(self) -> str:
        return self._workshop.toolchain.fingerprint()

    def warm_up(self) -> None:
        """What is built first depends on the watched lines."""

    def survey(self, watch: Collection[Lines]) -> Survey:
        found, self._baseline = survey(self._workshop, watch, self._build(self._setup.copies[0], ()))
        for span, tests in found.reached.items():
            self._testers.setdefault(span.path, set()).update(filter(None, map(self._workshop.head.holding, tests)))
        return found

    def prepare(self, variants: Sequence[Edits]) -> None:
        self._switching.prepare(variants, self._testers)

    def run(self, trial: Trial, copy: Copy) -> Result:
        chosen = plan(trial, self._workshop.module(copy), self._setup.changed)
        if switched := self._switching.run(trial, chosen, copy, self._baseline):
            return switched
        with self._workshop.tidiness.thorough(copy):
            return replace(self._rebuilt(trial, chosen, copy), engine="rebuilt")

    def close(self) -> None:
        self._workshop.toolchain.close()
        self._workshop.tidiness.close()

    def _rebuilt(self, trial: Trial, chosen: Plan, copy: Copy) -> Result:
        edits = () if trial.control else trial.edits
        paths, build = {edit.path for edit in edits}, self._build(copy, edits)
        at_risk = [package for package in self._may_not_build(edits, copy) if _counts(package, trial)]
        with copy.edited(edits):
            build.add(copy, list(chosen))
            errors = {each: build.errors[each] for each in chosen if each in build.errors and _counts(each, trial)}
            if errors and edits:
                return Result("unbuilt", output=next(iter(errors.values())))
            binaries = (
                self._workshop.binary(path, package, copy, {}, paths)
                for package in chosen
                if (path := build.binaries.get(package))
            )
            result = run_binaries(trial, chosen, binaries, self._baseline if copy in self._setup.copies else Baseline())
            # It is no kill if the edit breaks the build of a package that was not asked for.
            if not (chosen and result.green) and (error := build.compile_errors(copy, at_risk)):
                return Result("unbuilt", output=error)
        # A package with no tests passes by being built.
        built = {path for package in chosen if package in build.binaries for path in package.files}
        return replace(
            result,
            failures=(*(not_built(package, error) for package, error in errors.items()), *result.failures),
            passed=result.passed | built.intersection(trial.tests or ()),
            output="".join([*errors.values(), result.output]),
        )

    def _may_not_build(self, edits: Edits, copy: Copy) -> list[Package]:
        """An edit that stays inside function bodies cannot break an importer's build."""
        module, paths = self._workshop.module(copy), {edit.path for edit in edits}
        if as_variant(edits, partial(self._workshop.source, copy), module.names):
            return [package for package in module.packages.values() if package.folder in map(dirname, paths)]
        return module.affected_by(paths)

    def _build(self, copy: Copy, edits: Edits) -> Build:
        builds = self._builds[copy.root]
        if edits not in builds:
            builds[edits] = self._workshop.new_build()
        builds.move_to_end(edits)
        for old in [each for each in builds if each][:-KEPT_BUILDS]:
            builds.pop(old).delete()
        return builds[edits]


def _counts(package: Package, trial: Trial) -> bool:
    return package.id not in trial.set_aside
