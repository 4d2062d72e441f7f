"""The lab's front door: from a change's projects to the evidence on each."""

import os
from collections.abc import Sequence
from pathlib import Path

from reviewbot.change.model import Change
from reviewbot.change.projects import Project
from reviewbot.errors import NoVerdictError
from reviewbot.lab.cache import Cache
from reviewbot.lab.evidence import OUT_OF_TIME, Evidence
from reviewbot.lab.examination import Examination
from reviewbot.lab.journal import journal
from reviewbot.lab.options import Listener, Options
from reviewbot.lab.plan import make_plan, share_of
from reviewbot.lab.results import BUDGET_ENDED, unexamined
from reviewbot.lab.workshop import Workshop
from reviewbot.report.model import Problem
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.janitor import watched

_MOST_JOBS = 8  # unless asked for: each costs a copy of the repository and a warm process


def investigate(
    change: Change, projects: Sequence[Project], options: Options, budget: float, scratch: Path, listener: Listener
) -> tuple[Evidence, ...]:
    workshop = Workshop(scratch, change.target.checkout, options.python, Clock(budget), listener)
    with watched(scratch):
        return tuple(
            _examine(project, change, workshop, options, share=1 / (len(projects) - index))
            for index, project in enumerate(projects)
        )


def _examine(project: Project, change: Change, workshop: Workshop, options: Options, share: float) -> Evidence:
    cache = Cache(change, project, options)
    if options.run_tests and (remembered := cache.recall(workshop)):
        return remembered
    workshop.listener.stage("Planning experiments")
    plan = make_plan(project)
    if not options.run_tests or not plan.needs_tests:
        return unexamined(plan, change.head)
    try:
        workshop.listener.stage("Making private copies")
        copies = workshop.copies(change.head, options.jobs or min(_cores(), _MOST_JOBS))
        with workshop.bench(project, copies, journal(options.logs, plan) if options.logs else None) as bench:
            mine = share_of(plan, *options.shard) if options.shard else None
            evidence = Examination(plan, change, workshop, bench, mine).run(share)
            cache.keep(evidence, bench.runner.fingerprint())
            return evidence
    except OutOfTimeError:
        return unexamined(plan, change.head, OUT_OF_TIME, BUDGET_ENDED)
    except NoVerdictError as error:
        problem = Problem(name=error.name, cause=error.cause, cure=error.cure, output=error.output)
        return unexamined(plan, change.head, "The tests could not be run.", problem)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
