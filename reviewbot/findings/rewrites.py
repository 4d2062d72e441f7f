"""Guesses whether a site changes what the code does, or says the same in another way.

No test can hold the second kind, and no run tells the two apart, so this goes by the words that a site gains and loses.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from mutators.model import Site
from mutators.words import bound_names, is_name, words
from reviewbot.model.evidence import Evidence
from reviewbot.model.experiment import Run

_MANY_SITES = 4


class SiteWords:
    """These are the words of the sites that one revert puts back, beside those of the rest of the change."""

    def __init__(self, run: Run, evidence: Evidence) -> None:
        own = [site for site in evidence.sites if site.key in run.experiment.sites and not site.arid]
        others = [site for site in evidence.sites if site.key not in run.experiment.sites]
        neighbours = [site for site in others if (site.reach.path, site.function) == run.experiment.place]
        self._head, self._base = _words(site.head_text for site in own), _words(site.base_text for site in own)
        new_locals = _bound(site.head_text for site in own + neighbours) - _bound(site.base_text for site in own)
        self._gained = set(self._head) - set(self._base)
        self._lost = set(self._base) - set(self._head)
        defines_it = self._gained <= _bound(site.head_text for site in own)
        self._stands_for_a_local = set() < self._gained <= new_locals and (defines_it or bool(self._lost))
        replaces_a_block = any("\n" in site.base_text for site in own)
        self._amid_a_rewrite = replaces_a_block or any(is_name(word) for site in neighbours for word in _lost_by(site))
        # Code that stands where its neighbour was deleted may only do that one's work.
        deleted = [site.lines.first for site in neighbours if not site.head_text]
        self._takes_over = any(abs(line - site.lines.last) <= 1 for line in deleted for site in own if site.base_text)
        self._function = own + neighbours
        lost_elsewhere: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for site in others:
            lost_elsewhere[site.reach.path, site.function] |= _lost_by(site)
        moved_here = max(lost_elsewhere.values(), key=lambda lost: len(lost & self._gained), default=set())
        self._said_nearby = set(_words(site.head_text for site in neighbours))
        self._additions = {addition.name.rpartition(".")[2] for addition in evidence.additions}
        self._news = self._gained - new_locals - moved_here

    @property
    def is_respelt(self) -> bool:
        """Tell whether it keeps its words in their order, makes an `if` an expression, or only names an expression."""
        if _turns_an_if(self._function):
            return True
        return self._head == self._base or (self._stands_for_a_local and self._lost <= self._said_nearby)

    @property
    def says_something_new(self) -> bool:
        """Tell whether more happened than that code was deleted, moved, or given a function or constant of its own."""
        return bool(self._news - self._additions if self._lost else self._news)

    @property
    def adjusts(self) -> bool:
        """Tell whether it adds to the old code, or changes only values and operators in a line that stays."""
        kept, head = self._base if self._amid_a_rewrite else filter(is_name, self._base), iter(self._head)
        keeps_them = all(word in head for word in kept)  # in their order
        return self.says_something_new and keeps_them and not self._takes_over


def reads_as_a_refactor(evidence: Evidence) -> bool:
    """Tell whether a change has many sites, few of which adjust anything, and no new test that needs it."""
    reverts = [run for run in evidence.of_kind("revert") if not run.experiment.skip]
    if len(reverts) < _MANY_SITES or any(record.under_revert_all == "red" for record in evidence.tests):
        return False
    return 3 * sum(SiteWords(run, evidence).adjusts for run in reverts) <= len(reverts)


def _turns_an_if(sites: Sequence[Site]) -> bool:
    """Tell whether together they keep every word, and only one version has a conditional expression."""
    head, base = [site.head_text for site in sites], [site.base_text for site in sites]
    is_one_sided = any(" else " in text for text in head) != any(" else " in text for text in base)
    return is_one_sided and set(_words(head)) ^ set(_words(base)) <= {"return"}


def _words(texts: Iterable[str]) -> list[str]:
    return [word for text in texts for word in words(text)]


def _bound(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in bound_names(text)}


@cache
def _lost_by(site: Site) -> frozenset[str]:
    return frozenset(words(site.base_text)).difference(words(site.head_text))
