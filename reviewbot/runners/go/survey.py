"""One run of the tests at head, with probes that record which test runs which watched span."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from mutators.model import Lines
from reviewbot.runners.go.binary import Verdicts
from reviewbot.runners.go.build import Build
from reviewbot.runners.go.coverage import Coverage, instrument
from reviewbot.runners.go.names import holders
from reviewbot.runners.go.packages import Package
from reviewbot.runners.go.shared import SharedBuild
from reviewbot.runners.go.tidiness import sweep
from reviewbot.runners.go.toolchain import cannot_start, is_too_old
from reviewbot.runners.go.trials import Baseline
from reviewbot.runners.go.workshop import Workshop
from reviewbot.runners.protocol import Colour, Survey, TestCase


def survey(workshop: Workshop, watch: Collection[Lines], at_head: Build) -> tuple[Survey, Baseline]:
    """`at_head` is the first copy's build with no edits, which gives the colours wherever the probes' run is red."""
    copy, module = workshop.setup.copies[0], workshop.head
    packages = module.affected_by({*workshop.setup.changed, *(span.path for span in watch)})
    if not any(each.test_files for each in packages):
        # One package's tests show that the module has a suite, and that it is only this code that it leaves out.
        tested = [each for each in module.packages.values() if each.test_files]
        packages += sorted(tested, key=lambda each: (each.runs_unseen, len(each.test_files)))[:1]
    log = workshop.setup.scratch / "hits"
    log.write_bytes(b"")
    edits, spans = instrument(workshop, sorted(watch), packages)
    shared = SharedBuild(workshop, edits)
    shared.binaries(copy, packages)
    probed = shared.first
    sweep(copy)  # of the guest's empty folder
    workshop.tidiness.tests_write = False
    first = _run_all(workshop, probed, packages, {"REVIEWBOT_HITS": str(log)})

    doubtful = [each for each in packages if each in probed.errors or (each in first and _red(first[each]))]
    at_head.add(copy, doubtful)
    _stop_if_nothing_can_be_built(at_head.errors, first)
    verdicts = first | _run_all(workshop, at_head, doubtful, {})

    coverage, tests = Coverage(log, spans), list[TestCase]()
    for package in sorted(packages, key=lambda package: package.import_path):
        if package in at_head.errors:
            tests.append(TestCase(package.id, package.id, "red", 0))
        elif package in verdicts:
            tests += _cases(package, verdicts[package], first.get(package), coverage, workshop.setup.changed)
    # Nothing is known of the code that a package would have run, had it been built.
    blind = {path for path in {span.path for span in watch} if probed.errors.keys() & set(module.affected_by([path]))}
    unbuilt = {span.path for span in watch if span.path.endswith(".go") and not span.path.endswith("_test.go")}
    unbuilt -= module.compiled
    found = Survey(
        tuple(tests),
        {span: reached for span, reached in coverage.reached(tests).items() if span.path not in blind},
        coverage.shared,
        sum(each.seconds for each in verdicts.values()),
        f"{workshop.toolchain.version}, with a package's experiments in one test binary",
        sees_edits=not unbuilt,
        caveats=tuple(map(_left_out, sorted(unbuilt))),
    )
    listed = frozenset(test.id for test in tests)
    return found, Baseline(verdicts, listed, shared, frozenset(packages).difference(doubtful))


def _run_all(
    workshop: Workshop, build: Build, packages: Sequence[Package], variables: Mapping[str, str]
) -> dict[Package, Verdicts]:
    copy = workshop.setup.copies[0]
    paths = {package: path for package in packages if (path := build.binaries.get(package))}
    if not paths:
        return {}
    binaries = [workshop.binary(path, package, copy, variables) for package, path in paths.items()]
    try:
        with ThreadPoolExecutor(len(workshop.setup.copies)) as pool:
            try:
                return dict(zip(paths, pool.map(lambda binary: binary.run(), binaries), strict=True))
            except KeyboardInterrupt:
                workshop.setup.clock.stop()
                raise
    finally:
        workshop.tidiness.tests_write |= sweep(copy)


def _red(verdicts: Verdicts) -> bool:
    return bool(verdicts.failures or verdicts.hung)


def _stop_if_nothing_can_be_built(errors: Mapping[Package, str], ran: Collection[Package]) -> None:
    """Code that does not compile is a red test. A missing module or an old toolchain is not the change's fault."""
    outputs = list(errors.values())
    if outputs and not ran and all("[build failed]" not in output or is_too_old(output) for output in outputs):
        raise cannot_start(outputs[0])


def _cases(
    package: Package, verdicts: Verdicts, probed: Verdicts | None, coverage: Coverage, changed: Collection[str]
) -> list[TestCase]:
    """Top-level tests and the methods of suites. Under a red one its green subtests too, so that they can kill."""
    red, definitions = set[str](), dict[str, str]()
    for failure in (*verdicts.failures, *verdicts.hung):
        chain = holders(failure.test)
        red.update(chain[: next((count for count, each in enumerate(chain, 1) if coverage.method(each)), None)])
    partly_skipped = {each for test, run in verdicts.runs.items() if run.state == "SKIP" for each in holders(test)}
    cases = [TestCase(package.id, package.id, "red", 0)] if package.id in red else []
    for test, run in verdicts.runs.items():
        parent = next((holder for holder in holders(test)[1:] if holder in definitions), None)
        definitions[test] = coverage.method(test) or definitions.get(parent or "", test)
        if parent and not coverage.method(test) and (test in red or parent not in red):
            continue
        colour: Colour = "red" if test in red else "green" if run.state in ("PASS", "FAIL") else "skipped"
        unprobed = not probed or test not in probed.runs or probed.runs[test].state != run.state
        # The checks of a subtest that is skipped here may well run elsewhere.
        unsure = test in partly_skipped and definitions[test].partition("::")[0] in changed
        unseen = colour == "green" and (package.runs_unseen or unprobed or unsure)
        cases.append(TestCase(test, definitions[test], colour, run.seconds, unseen=unseen))
    return cases


def _left_out(path: str) -> str:
    return f"`{path}` is not compiled here, so no test runs it. If it needs a build tag, add `-tags` to `go-flags`."
