"""Runs tests the plain way: writes the edits to the files, and builds new binaries."""

from collections import OrderedDict, defaultdict
from dataclasses import replace
from functools import partial
from posixpath import dirname

from mutators.go.instrument.variants import as_variant
from mutators.model import Edits
from reviewbot.change.copy import Copy
from reviewbot.runners.go.build import GoBuild
from reviewbot.runners.go.failures import not_built
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.selection import HeadVerdicts, Selection, run_binaries
from reviewbot.runners.scenario import Result

_KEPT_BUILDS = 4  # for each copy, beside the one with no edits


class Rebuilder:
    def __init__(self, project: GoProject) -> None:
        self._project = project
        self._builds = defaultdict[Copy, OrderedDict[Edits, GoBuild]](OrderedDict)

    def run(self, edits: Edits, selection: Selection, copy: Copy, at_head: HeadVerdicts) -> Result:
        with self._project.cleaner.thorough(copy):
            return replace(self._build_and_run(edits, selection, copy, at_head), engine="rebuilt")

    def build_for(self, edits: Edits, copy: Copy) -> GoBuild:
        """Return the build of these edits in this copy, and delete those that were used longest ago."""
        builds = self._builds[copy]
        if edits not in builds:
            builds[edits] = GoBuild(self._project.toolchain, self._project.setup.scratch)
        builds.move_to_end(edits)
        edited = [key for key in builds if key]
        for stale in edited[:-_KEPT_BUILDS]:
            builds.pop(stale).delete()
        return builds[edits]

    def _build_and_run(self, edits: Edits, selection: Selection, copy: Copy, at_head: HeadVerdicts) -> Result:
        build = self.build_for(edits, copy)
        edited_paths = {edit.path for edit in edits}
        packages = list(selection.packages)
        at_risk = [
            package
            for package in self._may_not_build(edits, copy)
            if package.id not in selection.set_aside and package not in at_head.unbuilt
        ]
        with copy.edited(edits):
            build.add(copy, packages)
            errors = {
                package: build.errors[package]
                for package in packages
                if package in build.errors and package.id not in selection.set_aside
            }
            if edits and (new_errors := [errors[package] for package in errors if package not in at_head.unbuilt]):
                return Result("unbuilt", output=new_errors[0])
            binaries = (
                self._project.binary(path, package, copy, {}, edited_paths)
                for package in packages
                if (path := build.binaries.get(package))
            )
            result = run_binaries(selection, binaries, at_head)
            # It is no kill if the edit breaks the build of a package that was not asked for.
            if not (packages and result.green) and (error := build.compile_errors(copy, at_risk)):
                return Result("unbuilt", output=error)
        # A package with no tests passes by being built.
        built = {path for package in packages if package in build.binaries for path in package.files}
        # Likewise a whole module passes by being listed.
        suite = self._project.suite
        built.update(module.id for module in suite.listed_modules)
        unlisted = [failure for failure in suite.unlisted.values() if failure.test in selection.requested]
        unbuilt = [not_built(package.id, error) for package, error in errors.items()]
        return replace(
            result,
            failures=(*unlisted, *unbuilt, *result.failures),
            passed=result.passed | built.intersection(selection.requested),
            output="".join([*errors.values(), result.output]),
        )

    def _may_not_build(self, edits: Edits, copy: Copy) -> list[GoPackage]:
        suite, paths = self._project.suite, {edit.path for edit in edits}
        # An edit that stays inside function bodies cannot break an importer's build.
        if as_variant(edits, partial(self._project.source, copy), suite.names):
            folders = {dirname(path) for path in paths}
            return [package for package in suite.packages.values() if package.folder in folders]
        return suite.affected_by(paths)
