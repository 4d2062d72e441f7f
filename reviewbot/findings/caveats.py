"""Lists all that a review did not check."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from mutators.prose import code, count, listing
from reviewbot.change.model import Change
from reviewbot.change.projects import SortedFiles
from reviewbot.change.roles import Role
from reviewbot.model.evidence import AtHead, Evidence
from reviewbot.model.experiment import INTERRUPTED, OUT_OF_TIME

_UNREVIEWED: dict[Role, str] = {
    "foreign": "Not reviewed, as only `test-command` can test other languages",
    "data": "Data that no test was seen to read, or that has no hunk to put back",
    "generated": "Generated, and so not mutated",
    "vendored": "Vendored, and so not mutated",
    "excluded": "Left out by the configuration",
    "unreadable": "Not reviewed, being a link or too large",
    "tooling": "Examples or scripts that no test loads, and so not mutated",
}
_SET_ASIDE: dict[AtHead, str] = {
    "red": "Failing at head",
    "flaky": "Flaky",
    "skipped": "Skipped here",
    "not run": "Not collected here",
}
_MOST_ERRORS = 5


def of_change(
    change: Change, files: SortedFiles, loaded: Collection[str], required_trailers: Sequence[str]
) -> Iterator[str]:
    for role, why in _UNREVIEWED.items():
        if paths := [path for path in files.with_role(role) if path not in loaded]:
            yield f"{why}: {listing(paths, most=5)}."
    for trailer in required_trailers:
        wanted = re.compile(rf"^{re.escape(trailer.rstrip(': '))}: *\S", re.IGNORECASE | re.MULTILINE)
        if lacking := [commit[:7] for commit, message in change.messages.items() if not wanted.search(message)]:
            yield f"No {code(trailer)} trailer in {count(len(lacking), 'commit')}: {listing(lacking, most=5)}."
    for submodule in change.missing_submodules:
        whose = "the head's" if submodule.at_head else "the merge base's"
        yield f"The checkout lacks {whose} commit of the submodule {code(submodule.path)}, so no test ran with it."
    if change.behind:
        yield f"The branch is {count(change.behind, 'commit')} behind {code(change.target.base_name)}."


def of_project(evidence: Evidence, interrupted: bool) -> Iterator[str]:
    yield from _part_of_the_suite(evidence)
    yield from evidence.caveats
    if evidence.suite and not (evidence.complete or interrupted):
        yield "The time budget ran out before the search for aliases, weak tests and witnesses was finished."
    yield from _set_aside(evidence)
    late = Counter(run.experiment.kind for run in evidence.runs if run.outcome.reason in (OUT_OF_TIME, INTERRUPTED))
    if late:
        cause = "The interruption" if interrupted else "The time budget"
        yield f"{cause} left out {', '.join(count(number, kind) for kind, number in late.items())}."
    reverts = [
        (run, f"{lines.path}:{lines.first}") for run in evidence.of_kind("revert") if (lines := run.experiment.lines)
    ]
    if invalid := [place for run, place in reverts if run.outcome.name == "invalid"]:
        yield f"Not judged, as the old code does not work when put back at {listing(invalid, most=5)}."
    arid = {site.key for site in evidence.sites if site.arid}
    if skipped := [place for run, place in reverts if run.experiment.skip and arid.issuperset(run.experiment.decides)]:
        yield f"Not tried, as logging, wording and the like need no test: {listing(skipped)}."


def _part_of_the_suite(evidence: Evidence) -> Iterator[str]:
    if not (suite := evidence.suite):
        return
    if suite.tests_not_run:
        yield f"Regressions were not sought in the {suite.tests_not_run} of {suite.size} tests that did not run."
    if met := [run.outcome.tests_met for run in evidence.runs if run.outcome.tests_met is not None]:
        how_many = f"{min(met)}" if min(met) == max(met) else f"{min(met)} to {max(met)}"
        survivors = f"{count(len(met), 'survivor')} met only {how_many} of {count(suite.size, 'test')}"
        yield f"{survivors}. No major finding rests on a survivor that the others may kill."


def _set_aside(evidence: Evidence) -> Iterator[str]:
    """Give one line to the tests that share a colour and an error."""
    alike: dict[tuple[AtHead, str], list[str]] = {}
    for test in evidence.set_aside:
        alike.setdefault((test.at_head, test.error), []).append(test.test)
    groups = list(alike.items())
    for (at_head, error), tests in groups[:_MOST_ERRORS]:
        why = f" ({code(error, 160)})" if error else ""
        yield f"{_SET_ASIDE[at_head]}, and so not counted: {listing(tests)}{why}."
    if others := [test for _, tests in groups[_MOST_ERRORS:] for test in tests]:
        yield f"Also not counted, with their errors in the JSON report: {listing(others)}."
