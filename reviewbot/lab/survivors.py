"""Which surviving mutants are worth a comment. The lab looks closer at these, and the rules report them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mutators.model import Lines, Site
from mutators.names import has_part
from mutators.words import words
from reviewbot.model.experiment import Run

_TABLE_LINES = 4
_ARITHMETIC = frozenset("+-*/")
_LIMITS = ("limit", "max", "min", "threshold")
_BOUNDARIES = frozenset(["<", "<=", ">", ">="])
_CACHES = ("cache", "cached", "memo", "memoize")
_JUMP = re.compile(r"(?:\A|[\n:]\s*)(?:return|continue|break)\b.*[\s}]*\Z")
_DEFENCE = re.compile(
    r"(?:not )?(?:[\w.]+ (?:is|is not|==|!=) (?:None|nil)|(?:[\w.]*\bis\w+|hasattr|callable)\([^()]*(?:\([^()]*\))?\)"
    r"|len\([\w.]+\) (?:>|>=|==|!=) [01]|ok|\w+Error|\(\)|\[\]|\{\}|\"\"|'')"
)
_TIDYING = re.compile(
    r"del .*|(?:finally:\s*)?[\w.()]+\.(?:[Cc]lose|[Ff]lush|__init__)\(\)"
    r"|[\w.]+ = (?:0|None|nil)|(\w+) = (?:list|tuple)\(\1\)"
)


def worth_reporting(runs: Sequence[Run], sites: Sequence[Site]) -> Iterator[tuple[Lines, list[Run]]]:
    """The survivors of each line, the most telling first, but for those that a loose site or branch explains."""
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
        own.sort(
            key=lambda run: (not is_telling(run, runs), run.outcome.name != "survived", run.experiment.kind != "term")
        )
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
    if run.experiment.in_moved_code:
        return False
    return run.missed if run.experiment.kind == "term" else run.experiment.is_mutant and run.outcome.name == "survived"


def is_proved(run: Run) -> bool:
    """Whether the edit was seen to change behaviour. That a `None` put in shows in some field is no news."""
    experiment = run.experiment
    plants_none = experiment.kind == "operator" and "None" in set(words(experiment.new_text)) - set(
        words(experiment.head_text)
    )
    return bool(run.effect.example or (run.effect.witness and not plants_none))


def is_telling(run: Run, runs: Sequence[Run]) -> bool:
    """Whether a mutant's survival most likely shows a missing test. Of the others, too many change nothing."""
    before, after = run.experiment.head_text, run.experiment.new_text
    if is_unreached(run, runs):
        return True
    old, new = Counter(words(before)), Counter(words(after))
    changed = set(old - new) | set(new - old)
    if run.experiment.kind == "operator":
        return len(changed) == 2 and changed <= _ARITHMETIC
    if changed and changed <= _BOUNDARIES:
        return any("(" not in side and any(map(_is_a_threshold, words(side))) for side in re.split("[<>]", before))
    is_needless_guard = after == "True" or _DEFENCE.fullmatch(before)
    return not (is_needless_guard or _TIDYING.fullmatch(before) or only_saves_work(run, runs))


def _is_a_threshold(word: str) -> bool:
    """At 0, at 1 and between two variables, both sides of a boundary mostly do the same."""
    return word not in ("0", "1") and (word[0].isdigit() or word.isupper() or has_part(word, _LIMITS))


def is_unreached(run: Run, runs: Sequence[Run]) -> bool:
    """No test runs it, or it is a branch that no test enters."""
    outcomes = {each.outcome.name for each in _below(run, runs)}
    return run.outcome.name == "uncovered" or outcomes == {"uncovered"}


def only_saves_work(run: Run, runs: Sequence[Run]) -> bool:
    """A cache, or a way out that tests take and that leads to the same result as going on."""
    text = run.experiment.head_text
    if has_part(text.partition("\n")[0], _CACHES):
        return True
    taken = (each.experiment for each in (run, *_below(run, runs)) if each.outcome.name == "survived")
    return bool(_JUMP.search(text)) and any(_JUMP.match(each.head_text) and not each.new_text for each in taken)


def _below(run: Run, runs: Sequence[Run]) -> list[Run]:
    """The mutants in the body of a branch."""
    lines = run.experiment.lines
    if not (lines and lines.first < lines.last and run.experiment.head_text.startswith(("if ", "elif "))):
        return []
    mutants = (each for each in runs if each.experiment.is_mutant and each.outcome.name != "skipped")
    body = Lines(lines.path, lines.first + 1, lines.last)
    return [each for each in mutants if body.contains(each.experiment.reach[0])]
