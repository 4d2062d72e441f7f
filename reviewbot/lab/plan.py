"""From what the mutators found to a list of experiments."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from mutators.model import Analysis, Lines, Mutant, NewTest, Site, Tree
from mutators.prose import code, count
from reviewbot.change.moved import moved_lines
from reviewbot.change.patches import patch
from reviewbot.change.projects import Project
from reviewbot.change.suppressions import suppressors
from reviewbot.model.experiment import SUPPRESSED, Experiment, without_repeats
from reviewbot.model.ids import short_id


@dataclass(frozen=True)
class Plan:
    project: Project
    analysis: Analysis
    new_tests: tuple[NewTest, ...]
    experiments: tuple[Experiment, ...]  # in the order of their worth: reverts, terms, operators
    share: tuple[Experiment, ...]  # those of them that fall to this shard

    @property
    def needs_tests(self) -> bool:
        """If not, the suite is still run, to find regressions, but need not start."""
        return bool(self.new_tests or any(experiment.skip is None for experiment in self.experiments))


def make_plan(project: Project, shard: tuple[int, int] = (1, 1)) -> Plan:
    mutators, sources = project.language.mutators(), project.sources
    analysis = mutators.analyse(sources)
    silencing = suppressors(sources)

    def unless_suppressed(experiment: Experiment) -> Experiment:
        lines = experiment.lines
        suppressed = lines and any(each.silences(lines.path, lines.first) for each in silencing)
        return replace(experiment, skip=SUPPRESSED) if suppressed and not experiment.skip else experiment

    singles = [
        unless_suppressed(revert(sources.head, analysis, site, closure(analysis, [site]))) for site in analysis.sites
    ]
    reverts = without_repeats(sorted(singles, key=lambda experiment: experiment.skip is not None))
    if any(experiment.skip is None for experiment in reverts):
        reverts.append(_revert_all(project, analysis))
    mutants = sorted(analysis.mutants, key=lambda mutant: mutant.kind != "term")
    moved = moved_lines(sources.production)
    experiments = (*reverts, *(unless_suppressed(_mutation(sources.head, mutant, moved)) for mutant in mutants))
    return Plan(
        project, analysis, mutators.read_tests(sources), experiments, _share(experiments, analysis.bodies, *shard)
    )


def _share(
    experiments: tuple[Experiment, ...], bodies: Sequence[Lines], index: int, count: int
) -> tuple[Experiment, ...]:
    """Each goes to the shard with the least so far, the dearest first. Every shard works out the same deal."""

    def cost(experiment: Experiment) -> int:
        """About, in killed mutants. An edit outside every function needs a new import, and faces more tests."""
        if experiment.skip:
            return 0
        if not all(any(body.contains(span) for body in bodies) for span in experiment.reach):
            return 40
        return 1 if experiment.is_mutant else 3

    loads, own = [0] * count, set()
    for experiment in sorted(experiments, key=cost, reverse=True):
        lightest = loads.index(min(loads))
        loads[lightest] += cost(experiment)
        if lightest == index - 1:
            own.add(experiment.id)
    return tuple(experiment for experiment in experiments if experiment.id in own)


def closure(analysis: Analysis, sites: Iterable[Site]) -> list[Site]:
    """These sites and all that must be put back with them."""
    by_key = {site.key: site for site in analysis.sites}
    keys, pending = set(), [site.key for site in sites]
    while pending:
        if (key := pending.pop()) not in keys:
            keys.add(key)
            pending += by_key[key].needs
    return [site for site in analysis.sites if site.key in keys]


def revert(head: Tree, analysis: Analysis, site: Site, group: Collection[Site]) -> Experiment:
    if not site.base_text:
        action = f"{code(site.head_text, 60)} removed"
    elif not site.head_text:
        action = f"{code(site.base_text, 60)} restored"
    else:
        now, before = _from_the_difference(site.head_text, site.base_text)
        action = f"{code(now, 60)} put back to {code(before, 60)}"
    if len(group) > 1:
        action += f" (and {count(len(group) - 1, 'site')} tied to it)"
    return Experiment(
        id=short_id("revert", site.key),
        kind="revert",
        lines=site.lines,
        reach=tuple(member.reach for member in group),
        function=site.function,
        action=action,
        head_text=site.head_text,
        new_text=site.base_text,
        edits=(edits := analysis.revert(group)),
        patch=patch(head, edits),
        sites=tuple(member.key for member in group),
        decides=(site.key,),
        skip=site.arid and f"It is arid: {site.arid}.",
    )


def _from_the_difference(*texts: str) -> list[str]:
    """Two long texts that begin alike would look the same once they are cut short."""
    lines = [" ".join(text.split()) for text in texts]
    alike = next(
        (at for at, (one, other) in enumerate(zip(*lines, strict=False)) if one != other), min(map(len, lines))
    )
    return [f"…{line[alike - 20 :]}" for line in lines] if alike > 40 and max(map(len, lines)) > 60 else list(texts)


def _revert_all(project: Project, analysis: Analysis) -> Experiment:
    return Experiment(
        id=short_id("revert-all", project.folder, project.language.name),
        kind="revert-all",
        lines=None,
        reach=tuple(site.reach for site in analysis.sites),
        function="",
        action="every site put back",
        head_text="",
        new_text="",
        edits=(edits := analysis.revert(analysis.sites)),
        patch=patch(project.sources.head, edits),
        sites=tuple(site.key for site in analysis.sites),
    )


def _mutation(head: Tree, mutant: Mutant, moved: Collection[tuple[str, int]]) -> Experiment:
    lines = mutant.lines
    return Experiment(
        id=short_id(mutant.kind, mutant.key),
        kind=mutant.kind,
        lines=lines,
        reach=(mutant.reach,),
        function=mutant.function,
        action=mutant.action,
        head_text=mutant.head_text,
        new_text=mutant.new_text,
        edits=mutant.edits,
        patch=patch(head, mutant.edits),
        form=mutant.form,
        in_moved_code=all((lines.path, line) in moved for line in range(lines.first, lines.last + 1)),
    )
