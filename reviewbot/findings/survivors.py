"""Folds a function's survivors into gaps, so that none is listed that another explains."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from mutators.model import Lines
from reviewbot.findings import policy
from reviewbot.findings.wording import what_is_missing
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Place, Run
from reviewbot.model.finding import SEVERITIES, Severity

_BY_STRENGTH = ("seen", "inner", "example", "one-sided", "unknown", "same")


@dataclass(frozen=True)
class Gap:
    """A gap is one survivor that speaks for itself and for others."""

    run: Run
    severity: Severity | None
    missing: str  # prose: the input or the check that would close it, or why that is not settled
    explains: tuple[Run, ...] = ()

    @property
    def runs(self) -> tuple[Run, ...]:
        return self.run, *self.explains

    @property
    def is_settled(self) -> bool:
        return self.severity in ("major", "minor")


def lines_of(run: Run) -> Lines:
    assert run.experiment.lines  # only revert-all has none
    return run.experiment.lines


def lacks_a_side(run: Run) -> bool:
    """Tell whether no test runs the edit, or takes the other side of its decision."""
    return run.outcome.name == "uncovered" or run.effect.is_one_sided


def is_left_to_other_machines(run: Run, evidence: Evidence) -> bool:
    """Tell whether only tests that do not work here may run the edit, so that nothing is known of it."""
    return run.outcome.name == "uncovered" and bool(evidence.may_hold(run))


def strongest_first(gaps: Iterable[Gap]) -> list[Gap]:
    def rank(gap: Gap) -> tuple[object, ...]:
        effect = gap.run.effect
        severity = (*SEVERITIES, None).index(gap.severity)
        return severity, not effect.proof, not effect.fix, _BY_STRENGTH.index(effect.name), lines_of(gap.run)

    return sorted(gaps, key=rank)


def gaps_among(mutants: Sequence[Run], evidence: Evidence, weigh: Callable[[Run], Severity | None]) -> list[Gap]:
    """Fold the surviving mutants of one function. The strongest gap comes first."""
    gaps = []
    for group in _by_block(mutants, evidence):
        # A mutant that a block explains speaks for it only if it was seen to make a difference, and the block was not.
        speaker = next((run for run in group if run.effect.proof), group[0])
        severity = weigh(speaker)
        if speaker.effect.is_one_sided and evidence.new_test_may_hold(speaker):
            severity = "note"
        explained = tuple(run for run in group if run is not speaker)
        gaps.append(Gap(speaker, severity, what_is_missing(speaker), explained))
    terms_first = sorted(strongest_first(gaps), key=lambda gap: (not gap.is_settled, gap.run.experiment.kind != "term"))
    return strongest_first(_without_repeats(terms_first))


def without_twins(
    by_place: Mapping[Place, Sequence[Gap]], causes: Callable[[Run], Set[Hashable]]
) -> dict[Place, list[Gap]]:
    """Count a function to another if each of its gaps has a cause in common with that one.

    The functions with the most gaps come first, since only the first few findings become comments.
    """
    settled = {place: [gap.run for gap in gaps if gap.is_settled] for place, gaps in by_place.items()}
    kept: dict[Place, list[Gap]] = {}
    known: dict[Place, set[Hashable]] = {}
    for place in sorted(by_place, key=lambda place: -len(settled[place])):
        own = list(map(causes, settled[place]))
        home = next((other for other in kept if own and all(known[other] & one for one in own)), place)
        known.setdefault(home, set().union(*own))
        kept[home] = strongest_first([*kept.get(home, ()), *by_place[place]])
    return kept


def _by_block(mutants: Sequence[Run], evidence: Evidence) -> list[list[Run]]:
    """Put each mutant behind the outermost surviving branch, case or handler that explains it."""
    held = [lines_of(run) for run in evidence.of_kind("term", "operator") if run.caught]

    def explains(block: Run, run: Run) -> bool:
        lines = lines_of(block)
        if block.experiment.form not in policy.BLOCKS or not lines.contains(lines_of(run)):
            return False
        is_guard = block.experiment.decision and block.experiment.decision.only_leaves
        if _is_telling(run) and not (_is_telling(block) or is_guard):
            return False
        if run.outcome.name == "uncovered":
            return True
        if lines_of(run).first == lines.first:  # of a condition that is never true, no part can matter
            return block.effect.is_one_sided
        body = Lines(lines.path, lines.first + 1, lines.last)
        return not any(map(body.contains, held))

    def outermost_first(run: Run) -> tuple[int, bool, int]:
        return lines_of(run).first, run.experiment.form not in policy.BLOCKS, -lines_of(run).last

    groups: list[list[Run]] = []
    for run in sorted(mutants, key=outermost_first):
        if group := next((group for group in groups if explains(group[0], run)), None):
            group.append(run)
        else:
            groups.append([run])
    return groups


def _is_telling(run: Run) -> bool:
    return bool(run.effect.proof) or lacks_a_side(run)


def _without_repeats(gaps: Sequence[Gap]) -> list[Gap]:
    """Fold each gap into an earlier one that says as much."""
    kept: list[Gap] = []
    for gap in gaps:
        for index, earlier in enumerate(kept):
            if _repeats(gap, earlier):
                kept[index] = Gap(earlier.run, earlier.severity, earlier.missing, earlier.explains + gap.runs)
                break
        else:
            kept.append(gap)
    return kept


def _repeats(gap: Gap, earlier: Gap) -> bool:
    """Tell whether it lacks the same check, is more code that no test runs, or adds nothing on the same line."""
    one, other = gap.run.effect.proof, earlier.run.effect.proof
    if one and other and (one.test, one.call, one.aspect) == (other.test, other.call, other.aspect):
        return True
    if not one and gap.run.outcome.name == earlier.run.outcome.name == "uncovered":
        return True
    is_lesser = gap.run.experiment.kind == "operator" or not gap.is_settled or gap.missing == earlier.missing
    return is_lesser and lines_of(gap.run).first == lines_of(earlier.run).first
