"""Takes each project through the pipeline, unless the cache has its evidence or its suite does not start."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache

from reviewbot.change.model import Change
from reviewbot.change.projects import Project
from reviewbot.change.submodules import require_submodules
from reviewbot.errors import NoVerdictError
from reviewbot.lab.baseline import Baseline
from reviewbot.lab.cache import CachedReview
from reviewbot.lab.context import Lab
from reviewbot.lab.evidence import SUITE_TOO_SLOW, planned_only
from reviewbot.lab.first_run import start_session
from reviewbot.lab.journal import Journal
from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.options import Options
from reviewbot.lab.pipeline import examine
from reviewbot.lab.plan import Plan, make_plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.workspace import Workspace
from reviewbot.model.evidence import Evidence, Problem
from reviewbot.model.experiment import OUT_OF_TIME
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.janitor import watched
from reviewbot.runners.registry import runs_by_command

_MOST_JOBS = 8  # unless more are asked for: each costs a copy of the repository and a warm process


def gather_evidence(
    change: Change, projects: Sequence[Project], workspace: Workspace, options: Options
) -> tuple[Evidence, ...]:
    evidence = []
    with watched(workspace.scratch):
        for index, project in enumerate(projects):
            # An error stops the clock to end the project's other runs, and must leave the later projects their time.
            own = replace(workspace, clock=Clock(within=workspace.clock))
            evidence.append(_evidence_on(project, change, own, options, 1 / (len(projects) - index)))
    return tuple(evidence)


def _evidence_on(
    project: Project, change: Change, workspace: Workspace, options: Options, time_share: float
) -> Evidence:
    listener = workspace.listener
    # Nothing sees what a `test-command` reads, so nothing could say when its outcomes have gone stale.
    uses_cache = options.cache and options.run_tests and not runs_by_command(project.language, project.config)
    cached = CachedReview(change, project, workspace, options.shard) if uses_cache else None
    if cached and (evidence := cached.load()):
        listener.say("Nothing has changed since an earlier review, so its outcomes stand.")
        return evidence

    @cache
    def plan(loaded: frozenset[str]) -> Plan:
        """Plan on first use. That takes one core, so it is best done while the runner warms up on the others."""
        listener.stage("Planning experiments")
        return make_plan(project.given(loaded), options.shard or (1, 1))

    if not options.run_tests:
        return planned_only(plan(frozenset()))
    try:
        workspace.clock.check()
        listener.stage("Making private copies")
        copies = workspace.copies(change.head, options.jobs or min(_cores(), _MOST_JOBS))
        with (
            workspace.runner(project, copies) as runner,
            closing(MergeBase(workspace, project, change.base)) as merge_base,
        ):
            runner.warm_up()
            widest, fingerprint = plan(project.tentative), runner.fingerprint()
            quick = options.quick or project.config.quick
            session = start_session(runner, widest, copies, workspace.clock.left * time_share, quick)
            require_submodules(change, has_red_tests=any(test.colour == "red" for test in session.survey.tests))
            final = plan(session.survey.loaded)
            pool = Pool(session, copies, workspace.clock, Journal(options.logs, final).record if options.logs else None)
            lab = Lab(final, pool, merge_base, listener, workspace.folder(), quick)
            evidence = examine(lab, Baseline.of(session.survey, final.new_tests), time_share)
    except OutOfTimeError:
        return replace(planned_only(plan(frozenset()), OUT_OF_TIME), problem=SUITE_TOO_SLOW)
    except NoVerdictError as error:
        is_given_arguments = error.name == "suite-does-not-start" and project.config.runner_args
        cure = f"Check the arguments after `--`. If they are right: {error.cure}" if is_given_arguments else error.cure
        problem = Problem(name=error.name, cause=error.cause, cure=cure, output=error.output)
        return replace(planned_only(plan(frozenset()), "The tests could not be run."), problem=problem)
    if cached:
        cached.save(evidence, fingerprint, session.survey.outside_files)
    return evidence


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
