"""Lists all that a review did not check."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mutators.prose import code, count, listing
from reviewbot.change.model import Change
from reviewbot.change.projects import Role, SortedFiles
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import OUT_OF_TIME

_UNREVIEWED: dict[Role, str] = {
    "foreign": "Not reviewed, as only `test-command` can test other languages",
    "data": "Changed, but not code that can be put back",
    "generated": "Generated, and so not mutated",
    "vendored": "Vendored, and so not mutated",
    "excluded": "Left out by the configuration",
    "unreadable": "Not reviewed, being a link or larger than 8 MiB",
    "tooling": "Taken for examples, docs or scripts, and so not mutated",
}


def of_change(change: Change, files: SortedFiles, required_trailers: Sequence[str]) -> Iterator[str]:
    for role, why in _UNREVIEWED.items():
        if paths := files.with_role(role):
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


def of_project(evidence: Evidence) -> Iterator[str]:
    yield from evidence.caveats
    if evidence.red:
        yield f"Red at head, and so set aside: {listing(evidence.red, most=5)}."
    if evidence.flaky:
        yield f"Flaky at head, and so set aside: {listing(evidence.flaky, most=5)}."
    absent = [
        record.test.id
        for record in evidence.tests
        if record.at_head in ("skipped", "not run") and not record.test.unrunnable
    ]
    if absent:
        yield f"New, but skipped or not run here: {listing(absent, most=5)}."
    late = Counter(run.experiment.kind for run in evidence.runs if run.outcome.reason == OUT_OF_TIME)
    if late:
        yield f"The time budget left out {', '.join(count(number, kind) for kind, number in late.items())}."
    reverts = [
        (run, f"{lines.path}:{lines.first}") for run in evidence.of_kind("revert") if (lines := run.experiment.lines)
    ]
    if invalid := [place for run, place in reverts if run.outcome.name == "invalid"]:
        yield f"Could not be put back in working form, so nothing is known of: {listing(invalid, most=5)}."
    arid = {site.key for site in evidence.sites if site.arid}
    if skipped := [place for run, place in reverts if run.experiment.skip and arid.issuperset(run.experiment.decides)]:
        yield f"Arid (logging, wording and the like), and so not tried: {listing(skipped)}."
