"""Turns the sites and mutants that the mutators found into a list of experiments."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mutators.data import with_data_sites
from mutators.excerpts import abridged, excerpt
from mutators.model import Analysis, Edits, Lines, Mutant, NewTest, OldTests, Site, Tree
from mutators.prose import count, quote
from reviewbot.change.moved import moved_lines
from reviewbot.change.patches import patch
from reviewbot.change.projects import Project
from reviewbot.change.suppressions import suppressors
from reviewbot.model.experiment import SUPPRESSED, Experiment, Place, without_repeats
from reviewbot.model.ids import short_id


@dataclass(frozen=True)
class Plan:
    project: Project
    analysis: Analysis
    new_tests: tuple[NewTest, ...]
    experiments: tuple[Experiment, ...]  # in the order of their worth: reverts, terms, operators
    share: tuple[Experiment, ...]  # those of them that fall to this shard
    leads: bool = True  # this is the first shard, or the only one, and does the work that is not shared out

    @property
    def head(self) -> Tree:
        return self.project.sources.head

    @cached_property
    def old_tests(self) -> OldTests:
        return self.project.language.mutators().old_tests(self.project.sources)

    @property
    def is_shard(self) -> bool:
        """Tell whether other machines run some of the experiments."""
        return self.share != self.experiments

    @property
    def watched_lines(self) -> set[Lines]:
        """Return the spans for which the run at head has to record which tests run them."""
        spans = set(self.analysis.bodies)
        spans.update(span for experiment in self.experiments for span in experiment.reach)
        spans.update(addition.body for addition in self.analysis.additions if addition.body)
        for test in self.new_tests:
            spans.update([test.body, *(check.lines for check in test.checks)])
        return spans


def make_plan(project: Project, shard: tuple[int, int] = (1, 1)) -> Plan:
    mutators, sources = project.language.mutators(), project.sources
    analysis = with_data_sites(mutators.analyse(sources), project.texts)
    comments = suppressors(sources)

    def unless_suppressed(experiment: Experiment) -> Experiment:
        lines = experiment.lines
        suppressed = lines and any(comment.silences(lines.path, lines.first) for comment in comments)
        return replace(experiment, skip=SUPPRESSED) if suppressed and not experiment.skip else experiment

    singles = [revert(sources.head, analysis, site, with_needed(analysis, [site])) for site in analysis.sites]
    # Of reverts that put back the same sites the first is kept, and that must not be a skipped one.
    reverts = without_repeats(sorted(map(unless_suppressed, singles), key=lambda single: single.skip is not None))
    if any(experiment.skip is None for experiment in reverts):
        reverts.append(_revert_all(project, analysis))
    moved = moved_lines(sources.production)
    terms_first = sorted(analysis.mutants, key=lambda mutant: mutant.kind != "term")
    experiments = (*reverts, *(unless_suppressed(mutation(sources.head, mutant, moved)) for mutant in terms_first))
    share = _share_of_shard(experiments, analysis.bodies, *shard)
    return Plan(project, analysis, mutators.read_tests(sources), experiments, share, shard[0] == 1)


def with_needed(analysis: Analysis, sites: Iterable[Site]) -> list[Site]:
    """Return these sites and all that must be put back with them."""
    by_key = {site.key: site for site in (*analysis.sites, *analysis.pinned)}
    keys, pending = set(), [site.key for site in sites]
    while pending:
        if (key := pending.pop()) not in keys:
            keys.add(key)
            pending += by_key[key].needs
    return [site for key, site in by_key.items() if key in keys]


def putting_back(analysis: Analysis, sites: Iterable[Site]) -> Edits:
    """Return the edits that put back these sites and all that they need."""
    return analysis.revert(with_needed(analysis, sites))


def revert(head: Tree, analysis: Analysis, site: Site, group: Collection[Site]) -> Experiment:
    """Make the experiment that decides `site` by putting back `group`, which holds it."""
    action = _revert_action(site)
    if len(group) > 1:
        action += f", and {count(len(group) - 1, 'related change')} undone"
    edits = analysis.revert(group)
    return Experiment(
        id=short_id("revert", site.key),
        kind="revert",
        lines=site.lines,
        reach=tuple(member.reach for member in group),
        function=site.function,
        action=action,
        head_text=site.head_text,
        new_text=site.base_text,
        edits=edits,
        patch=patch(head, edits),
        sites=tuple(member.key for member in group),
        decides=(site.key,),
        decision=site.decision if len(group) == 1 else None,
        skip=site.arid and f"It needs no test: {site.arid}.",
    )


def _revert_action(site: Site) -> str:
    if not site.base_text:
        return f"the added {excerpt(site.head_text)} removed"
    if not site.head_text:
        return f"the deleted {excerpt(site.base_text)} restored"
    return abridged(f"{quote(site.head_text)} put back to {quote(site.base_text)}")


def _revert_all(project: Project, analysis: Analysis) -> Experiment:
    edits = analysis.revert(analysis.sites)
    return Experiment(
        id=short_id("revert-all", project.folder, project.language.name),
        kind="revert-all",
        lines=None,
        reach=tuple(site.reach for site in analysis.sites),
        function="",
        action="the whole change undone",
        head_text="",
        new_text="",
        edits=edits,
        patch=patch(project.sources.head, edits),
        sites=tuple(site.key for site in analysis.sites),
    )


def mutation(head: Tree, mutant: Mutant, moved: Collection[tuple[str, int]] = ()) -> Experiment:
    lines = mutant.lines
    return Experiment(
        id=short_id(mutant.kind, mutant.key),
        kind=mutant.kind,
        form=mutant.form,
        lines=lines,
        reach=(mutant.reach,),
        function=mutant.function,
        action=abridged(mutant.action),
        head_text=mutant.head_text,
        new_text=mutant.new_text,
        edits=mutant.edits,
        patch=patch(head, mutant.edits),
        decision=mutant.decision,
        in_moved_code=all((lines.path, line) in moved for line in range(lines.first, lines.last + 1)),
    )


def _share_of_shard(
    experiments: tuple[Experiment, ...], bodies: Sequence[Lines], index: int, shards: int
) -> tuple[Experiment, ...]:
    """Deal each function, the dearest first, to the shard with the least so far. All shards work out one deal.

    A function's experiments stay together, since one patch closes its gaps.
    """

    def cost(experiment: Experiment) -> int:
        """Estimate in killed mutants. An edit outside every function needs a new import, and meets more tests."""
        if experiment.skip:
            return 0
        if not all(any(body.contains(span) for body in bodies) for span in experiment.reach):
            return 40
        return 1 if experiment.is_mutant else 3

    by_function: dict[Place | None, list[Experiment]] = {}
    for experiment in experiments:
        by_function.setdefault(experiment.place if experiment.lines else None, []).append(experiment)
    loads, own = [0] * shards, set[str]()
    for group in sorted(by_function.values(), key=lambda group: sum(map(cost, group)), reverse=True):
        lightest = loads.index(min(loads))
        loads[lightest] += sum(map(cost, group))
        if lightest == index - 1:
            own.update(experiment.id for experiment in group)
    return tuple(experiment for experiment in experiments if experiment.id in own)
