"""Guesses, from its words, whether a survivor shows a missing test. `rewrites.py` does the same for whole sites."""

import re
from collections.abc import Sequence

from mutators.names import has_part
from mutators.words import words
from reviewbot.findings.reach import mutants_in_branch
from reviewbot.model.experiment import Run

_LIMITS = ("limit", "max", "min", "threshold")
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
_LAST_RESORT = re.compile(r"except BaseException\b|(?:.*\n)?\s*raise (?:AssertionError|NotImplementedError)\b")


def is_telling(run: Run, runs: Sequence[Run]) -> bool:
    """Guess whether the survival of a mutant that tests run shows a missing test. Most others change nothing."""
    mutant = run.experiment
    if mutant.kind == "operator":
        return mutant.form == "arithmetic"
    if mutant.form == "call":  # most conversions and copies only play safe
        return False
    if mutant.form == "boundary":
        plain_sides = [side for side in re.split("[<>]", mutant.head_text) if "(" not in side]
        return any(_is_a_threshold(word) for side in plain_sides for word in words(side))
    is_needless_guard = mutant.new_text == "True" or _DEFENCE.fullmatch(mutant.head_text)
    return not (is_needless_guard or _TIDYING.fullmatch(mutant.head_text) or only_saves_work(run, runs))


def is_last_resort(run: Run) -> bool:
    """Guess whether the code only handles what should never happen."""
    return bool(_LAST_RESORT.match(run.experiment.head_text))


def only_saves_work(run: Run, runs: Sequence[Run]) -> bool:
    """Guess whether it is a cache, or a way out that tests take and that leads to the same result as going on."""
    text = run.experiment.head_text
    if has_part(text.partition("\n")[0], _CACHES):
        return True
    survivors = [other for other in (run, *mutants_in_branch(run, runs)) if other.outcome.name == "survived"]
    return bool(_JUMP.search(text)) and any(map(_removes_a_jump, survivors))


def _removes_a_jump(run: Run) -> bool:
    experiment = run.experiment
    if experiment.is_mutant:
        return experiment.form == "jump"
    return bool(_JUMP.match(experiment.head_text)) and not experiment.new_text


def _is_a_threshold(word: str) -> bool:
    """Guess whether a word is a limit. At 0, at 1 and between two variables, both sides mostly do the same."""
    return word not in ("0", "1") and (word[0].isdigit() or word.isupper() or has_part(word, _LIMITS))
