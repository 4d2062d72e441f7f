"""Which surviving mutants are worth a comment. The lab looks closer at these, and the rules report them."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mutators.model import Lines, Site
from reviewbot.lab.evidence import Run

_TABLE_LINES = 4


def worth_reporting(runs: Sequence[Run], sites: Sequence[Site]) -> Iterator[tuple[Lines, list[Run]]]:
    """The survivors of each line, terms first, but for those that a loose site or a loose branch already explains."""
    loose = {key for run in runs if run.experiment.kind == "revert" and run.missed for key in run.experiment.sites}
    explained = [site.lines for site in sites if site.key in loose]
    by_line: dict[tuple[str, int], list[Run]] = {}
    for run in runs:
        if (lines := run.experiment.lines) and _counts(run):
            by_line.setdefault((lines.path, lines.first), []).append(run)
    held = [run.experiment.lines for run in runs if run.experiment.is_mutant and run.caught and run.experiment.lines]
    lines_of_statement = Counter(own[0].experiment.reach for own in by_line.values())
    unreached: set[tuple[str, str]] = set()
    for (path, line), own in sorted(by_line.items()):
        own.sort(key=lambda run: (run.outcome.name != "survived", run.experiment.kind != "term"))
        first = own[0].experiment
        assert first.lines
        if any(other.contains(Lines(path, line, line)) for other in explained):
            continue
        if own[0].outcome.name == "uncovered":  # one comment says that of a whole function
            if (path, first.function) in unreached:
                continue
            unreached.add((path, first.function))
        below = Lines(path, line + 1, first.lines.last)
        if first.kind == "term" and not any(below.contains(lines) for lines in held):
            explained.append(below)
        if lines_of_statement[first.reach] >= _TABLE_LINES:  # one comment says that of a whole table
            explained += first.reach
        yield first.lines, own


def _counts(run: Run) -> bool:
    return run.missed if run.experiment.kind == "term" else run.experiment.is_mutant and run.outcome.name == "survived"
