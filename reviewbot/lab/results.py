"""Puts a plan and its outcomes together as evidence."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mutators.model import Tree
from reviewbot.lab.plan import Plan
from reviewbot.model.evidence import Evidence, Problem
from reviewbot.model.experiment import Experiment, Outcome, Run

BUDGET_ENDED = Problem(
    name="out-of-time",
    cause="The time budget ended before the reverts did.",
    cure="Raise `--budget`, or spread the review over machines with `--shard`.",
)
SUITE_TOO_SLOW = Problem(
    name="out-of-time",
    cause="The time budget ended before the suite had run once at head.",
    cure="Raise `--budget`. Shards do not help here, since each runs the suite.",
)


def runs_of(
    experiments: Iterable[Experiment], outcomes: Mapping[str, Outcome], head: Tree, unrun: str | None
) -> tuple[Run, ...]:
    """`unrun` is the reason given for an experiment that has no outcome."""
    return tuple(
        Run(
            each,
            replace(outcomes.get(each.id) or Outcome("skipped", reason=each.skip or unrun), untried=()),
        )
        for each in experiments
    )


def unexamined(plan: Plan, head: Tree, unrun: str | None = None, problem: Problem | None = None) -> Evidence:
    return Evidence(
        project=plan.project.folder,
        language=plan.project.language.name,
        sites=plan.analysis.sites,
        additions=plan.analysis.additions,
        planned=tuple(experiment.id for experiment in plan.experiments),
        runs=runs_of(plan.share, {}, head, unrun),
        caveats=plan.analysis.caveats,
        problem=problem,
    )
