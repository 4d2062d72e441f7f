"""One run of the tests at head, with probes that record which test runs which watched span."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Literal

from mutators.go.instrument import import_guest
from mutators.go.instrument.probes import announce, entry_points, probes
from mutators.go.source import Source
from mutators.model import Edit, Edits, Lines
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import Build
from reviewbot.runners.go.guest import guest_file
from reviewbot.runners.go.names import Names, holders
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.toolchain import cannot_start, is_too_old
from reviewbot.runners.go.workshop import Workshop, tidy
from reviewbot.runners.protocol import Survey, TestCase


def survey(workshop: Workshop, watch: Collection[Lines], at_head: Build) -> tuple[Survey, dict[Package, Verdicts]]:
    """`at_head` is the first copy's build with no edits, which gives the colours wherever the probes' run is red."""
    copy, module = workshop.setup.copies[0], workshop.head
    packages = module.affected_by({*workshop.setup.changed, *(span.path for span in watch)})
    log = workshop.setup.scratch / "hits"
    log.write_bytes(b"")
    edits, spans = _instrument(workshop, sorted(watch), packages)
    probed = workshop.new_build()
    with copy.edited(edits):
        probed.add(copy, packages)
    first = _run_all(workshop, probed, packages, {"REVIEWBOT_HITS": str(log)})
    probed.delete()

    doubtful = [each for each in packages if each in probed.errors or (each in first and _red(first[each]))]
    at_head.add(copy, doubtful)
    _stop_if_nothing_can_be_built(at_head.errors, first)
    verdicts = first | _run_all(workshop, at_head, doubtful, {})

    tests: list[TestCase] = []
    for package in sorted(packages, key=lambda package: package.import_path):
        if package in at_head.errors:
            tests.append(TestCase(package.id, package.id, "red", 0))
        elif package in verdicts:
            tests += _cases(package, verdicts[package], first.get(package, Verdicts()), workshop.setup.changed)
    # Nothing is known of the code that a package would have run, had it been built.
    blind = {path for path in {span.path for span in watch} if probed.errors.keys() & set(module.affected_by([path]))}
    hits = _read_hits(log, spans)
    unbuilt = sorted({span.path for span in watch if span.path not in module.compiled and span.path.endswith(".go")})
    found = Survey(
        tuple(tests),
        {span: _listed(hits[span], tests) for span in spans if span.path not in blind},
        frozenset(span for span in spans if "" in hits[span]),
        sum(each.seconds for each in verdicts.values()),
        f"{workshop.toolchain.version}, with a package's experiments in one test binary",
        caveats=tuple(_left_out(path) for path in unbuilt if not path.endswith("_test.go")),
    )
    return found, verdicts


def _instrument(workshop: Workshop, watch: Sequence[Lines], packages: Sequence[Package]) -> tuple[Edits, list[Lines]]:
    """The edits, and the spans that got a probe, by its number."""
    root = workshop.setup.copies[0].root
    watched = defaultdict[str, list[Lines]](list)
    for span in watch:
        watched[span.path].append(span)
    names = {
        path: each
        for package in packages
        for each in [Names(root, package, package.test_files)]
        for path in package.test_files
    }
    edits: list[Edit] = []
    spans: list[Lines] = []
    for path in sorted(names.keys() | {path for path in watched if path.endswith(".go") and (root / path).is_file()}):
        source, own = Source(path, (root / path).read_bytes()), list[Edit]()
        for function in entry_points(source) if path in names else ():
            own += announce(source, function, names[path].id(function.name))
        for span in watched[path]:
            if found := probes(source, span, len(spans)):
                own += found
                spans.append(span)
        edits += _joined([import_guest(source, workshop.guest), *own]) if own else []
    return (*edits, guest_file(workshop.setup.project, "probes", len(spans))), spans


def _joined(edits: Sequence[Edit]) -> list[Edit]:
    """Two closing braces at one place are both meant, where `apply` would take them for one edit given twice."""
    texts = defaultdict[Edit, bytes](bytes)
    for edit in edits:
        texts[replace(edit, text=b"")] += edit.text
    return [replace(place, text=text) for place, text in texts.items()]


def _run_all(
    workshop: Workshop, build: Build, packages: Sequence[Package], variables: Mapping[str, str]
) -> dict[Package, Verdicts]:
    copy = workshop.setup.copies[0]
    paths = {package: path for package in packages if (path := build.binaries.get(package))}
    binaries = [workshop.binary(path, package, copy, variables) for package, path in paths.items()]
    try:
        with ThreadPoolExecutor(len(workshop.setup.copies)) as pool:
            try:
                return dict(zip(paths, pool.map(lambda binary: binary.run(), binaries), strict=True))
            except KeyboardInterrupt:
                workshop.setup.clock.stop()
                raise
    finally:
        tidy(copy)


def _red(verdicts: Verdicts) -> bool:
    return bool(verdicts.failures or verdicts.hung)


def _stop_if_nothing_can_be_built(errors: Mapping[Package, str], ran: Collection[Package]) -> None:
    """Code that does not compile is a red test. A missing module or an old toolchain is not the change's fault."""
    outputs = list(errors.values())
    if outputs and not ran and all("[build failed]" not in output or is_too_old(output) for output in outputs):
        raise cannot_start(outputs[0])


def _cases(package: Package, verdicts: Verdicts, probed: Verdicts, changed: Collection[str]) -> list[TestCase]:
    """The top-level tests. Under a red one, its green subtests are listed too, so that they can still kill."""
    red = {holder for failure in (*verdicts.failures, *verdicts.hung) for holder in holders(failure.test)}
    partly_skipped = {holders(test)[-1] for test, run in verdicts.runs.items() if run.state == "SKIP"}
    cases = [TestCase(package.id, package.id, "red", 0)] if package.id in red else []
    for test, run in verdicts.runs.items():
        parents = [holder for holder in holders(test)[1:] if holder in verdicts.runs]
        if parents and (test in red or parents[0] not in red):
            continue
        colour: Literal["green", "red", "skipped"] = (
            "red" if test in red else "green" if run.state in ("PASS", "FAIL") else "skipped"
        )
        unprobed = test not in probed.runs or probed.runs[test].state != run.state
        # The checks of a subtest that is skipped here may well run elsewhere.
        unsure = test in partly_skipped and test.partition("::")[0] in changed
        unseen = colour == "green" and (package.starts_processes or unprobed or unsure)
        cases.append(TestCase(test, holders(test)[-1], colour, run.seconds, unseen=unseen))
    return cases


def _read_hits(log: Path, spans: Sequence[Lines]) -> dict[Lines, set[str]]:
    """The empty id stands for no test."""
    hits: dict[Lines, set[str]] = {span: set() for span in spans}
    for line in log.read_text(encoding="utf-8", errors="surrogateescape").splitlines():
        number, _, test = line.partition(" ")
        hits[spans[int(number)]].add(test)
    return hits


def _listed(top_level_tests: Collection[str], tests: Sequence[TestCase]) -> frozenset[str]:
    return frozenset(test.id for test in tests if test.defined_as in top_level_tests)


def _left_out(path: str) -> str:
    return f"`{path}` is not compiled here, so no test runs it. If it needs a build tag, add `-tags` to `go-flags`."
