"""Chooses the surviving mutants that are worth a comment, one group for each line."""

from collections import Counter
from collections.abc import Sequence

from mutators.model import Lines, Site
from reviewbot.findings.guesses import is_telling
from reviewbot.findings.reach import is_unreached
from reviewbot.model.experiment import Place, Run

_TABLE_LINES = 4


def worth_reporting(runs: Sequence[Run], sites: Sequence[Site]) -> list[list[Run]]:
    """Return the survivors of each line, the most telling first, unless a loose site or branch explains them."""
    loose = {key for run in runs if run.experiment.kind == "revert" and run.missed for key in run.experiment.sites}
    explained = [site.lines for site in sites if site.key in loose]
    by_line: dict[tuple[str, int], list[Run]] = {}
    for run in runs:
        if (lines := run.experiment.lines) and _is_candidate(run):
            by_line.setdefault((lines.path, lines.first), []).append(run)
    held = [run.experiment.lines for run in runs if run.experiment.is_mutant and run.caught and run.experiment.lines]
    lines_of_statement = Counter(group[0].experiment.reach for group in by_line.values())

    def rank(run: Run) -> tuple[bool, bool, bool]:
        is_likely = is_unreached(run, runs) or is_telling(run, runs)
        return not is_likely, run.outcome.name != "survived", run.experiment.kind != "term"

    groups = []
    said_to_be_unrun: set[Place] = set()
    for (path, line), group in sorted(by_line.items()):
        group.sort(key=rank)
        first = group[0].experiment
        assert first.lines
        if any(span.contains(Lines(path, line, line)) for span in explained):
            continue
        if group[0].outcome.name == "uncovered":
            if (path, first.function) in said_to_be_unrun:  # one comment says that of a whole function
                continue
            said_to_be_unrun.add((path, first.function))
        below = Lines(path, line + 1, first.lines.last)
        if first.kind == "term" and not any(below.contains(lines) for lines in held):
            explained.append(below)
        if lines_of_statement[first.reach] >= _TABLE_LINES:  # one comment says that of a whole table
            explained += first.reach
        groups.append(group)
    return groups


def is_proved(run: Run) -> bool:
    """Tell whether the edit was seen to change behaviour. That a null which it put in shows in a field is no news."""
    return bool(run.effect.example or (run.effect.witness and run.experiment.form != "null"))


def _is_candidate(run: Run) -> bool:
    if run.experiment.in_moved_code or run.experiment.sampled:
        return False
    return run.missed if run.experiment.kind == "term" else run.experiment.is_mutant and run.outcome.name == "survived"
