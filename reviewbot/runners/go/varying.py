"""Runs variations of tests, many in one process. One fenced build serves them all, at head and under each switch."""

import itertools
import json
import os
import posixpath
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import msgspec

from mutators.edits import apply, by_path
from mutators.examples import Passing, Variation
from mutators.go.instrument import joined
from mutators.go.instrument.fence import guards, risks
from mutators.go.instrument.tracing import traced
from mutators.go.syntax.source import Source
from mutators.go.tests.variations.changes import Change
from mutators.go.tests.variations.program import ENTRY, mended
from mutators.model import Edit, Edits
from reviewbot.change.copy import Copy
from reviewbot.model.experiment import Place
from reviewbot.runners import process
from reviewbot.runners.go.build import GoBuild
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.packages import GoPackage
from reviewbot.runners.go.project import GoProject
from reviewbot.runners.go.schemata import Schemata
from reviewbot.runners.go.testlog import finished_lines
from reviewbot.runners.observing import Call, Observation, Value

_MOST_BUILDS = 6  # of one package, each without what the compiler refused in the one before
_MOST_CRASHES, _MOST_HANGS = 40, 6  # in one batch; after two hangs, a seed is varied no further
_TOO_LONG = 97  # the status with which the guest ends a variation that loops
_SECONDS = 60  # for one process, as the guest times each variation itself
_ERROR = re.compile(r"([^\s/\\]+_test\.go):(\d+):(\d+): (.*)")
_KEPT_ELSEWHERE = re.compile(r"PATH|PWD|TMPDIR|GO\w+|REVIEWBOT_\w+")
_FAILURES = {
    "outside": "The test may reach the network, start a program, write outside its temporary folder or draw numbers.",
    "type": "The value does not fit its type.",
}
_numbers = itertools.count()


class SeedRun(msgspec.Struct):
    class Observed(msgspec.Struct):
        point: tuple[str, str, str]  # the place, the call and the key
        value: Value

    seen: list[Observed] | None
    probes: list[str] | None


class Outcome(msgspec.Struct):
    """This is one line of the log that `guest/variations.go` writes."""

    runs: list[SeedRun] | None
    failure: str


class Varier:
    def __init__(self, project: GoProject, functions: Collection[Place], schemata: Schemata | None) -> None:
        self._project, self._functions, self._schemata = project, functions, schemata
        self._building = threading.Lock()
        self._binaries: dict[tuple[Edits, Edits, GoPackage], Path | None] = {}
        self._mended: dict[Edit, bytes] = {}
        self._probes: dict[str, tuple[Place, set[int]]] = {}
        self._harmless: dict[tuple[str, str], bool] = {}

    def vary(
        self, rewritten: Edits, variations: Sequence[Variation], edits: Edits, copy: Copy, elsewhere: bool
    ) -> dict[Variation, Observation]:
        project = self._project
        switches = self._schemata.switches(edits) if self._schemata and edits else None
        by_package = defaultdict[GoPackage, list[Variation]](list)
        for variation in dict.fromkeys(variations):
            if package := project.suite.package_of(variation.test):
                by_package[package].append(variation)
        found: dict[Variation, Observation] = {}
        for package, own in by_package.items():
            if binary := self._binary(package, rewritten, () if switches else edits, copy):
                environment = self._environment(package, copy, switches or (), elsewhere)
                with project.cleaner.quick(copy, [package], tests_write=False):
                    outcomes = self._run(binary, project.toolchain.root(copy) / package.folder, environment, own)
                found |= {
                    variation: self._observation(variation, outcome, not edits)
                    for variation, outcome in outcomes.items()
                }
        return found

    def _binary(self, package: GoPackage, rewritten: Edits, edits: Edits, copy: Copy) -> Path | None:
        """With no `edits` of its own, a binary holds all the switches and the probes."""
        files = tuple(file for file in rewritten if posixpath.dirname(file.path) == package.folder)
        with self._building:
            if files and (files, edits, package) not in self._binaries:
                with copy.edited(edits or self._switches_and_probes(copy)):
                    self._binaries[files, edits, package] = self._build(package, files, copy)
            return self._binaries.get((files, edits, package))

    def _switches_and_probes(self, copy: Copy) -> Edits:
        edits = []
        for path in sorted({path for path, name in self._functions if name}):
            source = Source(path, (copy.root / path).read_bytes())
            file = traced(source, self._project.guest_import_path)
            watched = [function for function in source.functions if (path, function.dotted) in self._functions]
            for function in watched:
                start, end = function.node.byte_range
                edits += [edit for edit in file.edits if start <= edit.start <= end and edit.start < len(source.data)]
                lines = source.lines(function.node)
                own = {name: own for name, own in file.lines.items() if lines.first <= min(own) <= lines.last}
                self._probes |= {name: ((path, function.dotted), numbers) for name, numbers in own.items()}
            edits += [edit for edit in file.edits if edit.start == len(source.data)]
        return tuple(joined([*edits, *(self._schemata.rewrites if self._schemata else ())]))

    def _build(self, package: GoPackage, files: Edits, copy: Copy) -> Path | None:
        project = self._project
        paths = sorted({*project.suite.linked_into([package]), *package.test_files})
        sources = [Source(path, (copy.root / path).read_bytes()) for path in paths]
        sources += [Source(file.path, self._mended.get(file, file.text)) for file in files]
        fence = guards(sources, lambda path: self._is_harmless(package, path), project.guest_import_path)
        if fence is None:
            return None
        fences = by_path(joined(fence))
        texts = {file: apply(self._mended.get(file, file.text), fences.pop(file.path, ())) for file in files}
        guest = [guest_file(project.setup.project, name) for name in ("slots", "views")]
        guest.append(guest_file(project.setup.project, "variations", tooLong=_TOO_LONG))
        with copy.edited((*guest, *(edit for own in fences.values() for edit in own))):
            for _ in range(_MOST_BUILDS):
                own_flags = project.toolchain.flags.last("-gcflags").removeprefix("all=")
                flags = f"-gcflags=-e {own_flags if own_flags.startswith('-') else ''}"  # -e lists every error
                build = GoBuild(project.toolchain, project.setup.scratch, (flags,))
                with copy.edited(tuple(Edit(file.path, 0, 0, text) for file, text in texts.items())):
                    build.add(copy, [package])
                if package not in build.errors:
                    self._mended |= texts
                    return build.binaries[package]
                before = dict(texts)
                for file, text in before.items():
                    errors = _ERROR.findall(build.errors[package])
                    own = [
                        (int(line), int(column), why) for name, line, column, why in errors if file.path.endswith(name)
                    ]
                    texts[file] = mended(Source(file.path, text), own)
                if texts == before:
                    break
        return None

    def _is_harmless(self, package: GoPackage, import_path: str) -> bool:
        """Tell whether a package has guards of its own, or is another's and needs none."""
        listing, key = self._project.suite.listing_of(package), (package.module.folder, import_path)
        if import_path == self._project.guest_import_path or listing.is_of_repository(import_path):
            return True
        if key not in self._harmless:
            files = listing.files_of_dependency(import_path)
            sources = (Source(file.name, file.read_bytes()) for file in files)
            found = (
                risk for source in sources for risk in risks(source, lambda path: self._is_harmless(package, path))
            )
            self._harmless[key] = bool(files) and not any(found)
        return self._harmless[key]

    def _environment(self, package: GoPackage, copy: Copy, switches: Sequence[int], elsewhere: bool) -> dict[str, str]:
        project = self._project
        environment = project.toolchain.test_environment(
            copy, package.module, project.toolchain.root(copy) / package.folder
        )
        if elsewhere:
            environment = {name: value for name, value in environment.items() if _KEPT_ELSEWHERE.fullmatch(name)}
            environment |= {"TZ": "Pacific/Kiritimati", "HOME": str(copy.temporary), "USER": "nobody"}
        folders = [folder for other in project.setup.copies for folder in project.folders_of(other)]
        folders += [project.setup.scratch, Path.home()]
        return environment | {
            "REVIEWBOT_VARIANTS": " ".join(map(str, switches)),
            "REVIEWBOT_OWN_FOLDERS": "\n".join(map(str, folders)),
            "GOMAXPROCS": "1",  # a view takes none of the project's locks
            "GORACE": "report_bugs=0",
        }

    def _run(
        self, binary: Path, folder: Path, environment: Mapping[str, str], variations: list[Variation]
    ) -> dict[Variation, Outcome]:
        """Run the variations, and again from the one after any that ends the process."""
        setup = self._project.setup
        found: dict[Variation, Outcome] = {}
        table, log = (setup.scratch / f"{name}-{next(_numbers)}" for name in ("variations", "outcomes"))
        environment = {**environment, "REVIEWBOT_VARIATIONS": str(table), "REVIEWBOT_OUTCOMES": str(log)}
        flags = [
            flag for flag in self._project.toolchain.flags.test if not flag.startswith(("-test.cpu", "-test.skip"))
        ]
        command = [str(binary), *flags, f"-test.run=^{ENTRY}"]
        hangs = Counter[object]()
        for _ in range(_MOST_CRASHES):
            table.write_text(json.dumps([_as_table_row(variation) for variation in variations]))
            log.write_bytes(b"")
            done = process.run(command, folder, environment, setup.clock, _SECONDS, process.MEMORY_LIMIT)
            lines = finished_lines(log)
            found |= {
                own: msgspec.json.decode(line, type=Outcome) for own, line in zip(variations, lines, strict=False)
            }
            if len(lines) < len(variations) and done.status in (None, _TOO_LONG):
                hangs[_seed_of(variations[len(lines)])] += 1
            variations = [variation for variation in variations[len(lines) + 1 :] if hangs[_seed_of(variation)] < 2]
            if not variations or hangs.total() >= _MOST_HANGS:
                break
        os.unlink(table)
        os.unlink(log)
        return found

    def _observation(self, variation: Variation, outcome: Outcome, is_at_head: bool) -> Observation:
        if outcome.failure and not outcome.runs:
            return Observation(failure=_FAILURES[outcome.failure])
        # The lab takes a word that comes from the input for data, and not for wording.
        texts = [word for entry in variation.changes for word in re.findall(r"\w+", Change.decode(entry).code)]
        given: list[tuple[str, Passing, Value]] = [("changes", "default", Value("text", "", " ".join(texts)))]
        calls, ran = [], defaultdict[str, set[int]](set)
        for run in outcome.runs or ():
            probes = [self._probes[name] for name in run.probes or () if name in self._probes]
            for (path, _), lines in probes:
                ran[path] |= lines
            entered = sorted({function for (_, function), _ in probes})
            for observed in run.seen or ():
                place, function, key = observed.point
                # What the head crashes on is no example, while the values before the crash still are.
                value = Value("unseen", "…") if is_at_head and observed.value.kind == "raised" else observed.value
                calls.append(Call(function, given, seen={key: value}, place=place, entered=entered))
        if is_at_head:
            return Observation(calls, ran={path: sorted(lines) for path, lines in ran.items()})
        return Observation(calls, crashed=any(value.kind == "raised" for call in calls for value in call.seen.values()))


def _as_table_row(variation: Variation) -> dict[str, object]:
    return {"test": variation.test, "changes": [vars(Change.decode(entry)) for entry in variation.changes]}


def _seed_of(variation: Variation) -> object:
    return Change.decode(variation.changes[0]).seed if variation.changes else variation.test
