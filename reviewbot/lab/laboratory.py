"""The lab's front door: from a change's projects to the evidence on each."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from reviewbot.change.model import Change
from reviewbot.change.projects import Project
from reviewbot.errors import NoVerdictError
from reviewbot.lab.cache import WholeReview
from reviewbot.lab.examination import Examination
from reviewbot.lab.journal import journal
from reviewbot.lab.options import Listener, Options
from reviewbot.lab.plan import Plan, make_plan
from reviewbot.lab.results import SUITE_TOO_SLOW, unexamined
from reviewbot.lab.workshop import Workshop
from reviewbot.model.evidence import Evidence, Problem
from reviewbot.model.experiment import OUT_OF_TIME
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
    stored = WholeReview(change, project, workshop, options.shard) if options.cache and options.run_tests else None
    if stored and (remembered := stored.recall()):
        workshop.listener.say("Nothing has changed since an earlier review, so its outcomes stand.")
        return remembered

    @cache
    def plan() -> Plan:
        workshop.listener.stage("Planning experiments")
        return make_plan(project, options.shard or (1, 1))

    if not options.run_tests or not (project.sources.production or plan().needs_tests):
        return unexamined(plan(), change.head)
    try:
        workshop.listener.stage("Making private copies")
        copies = workshop.copies(change.head, options.jobs or min(_cores(), _MOST_JOBS))
        with workshop.bench(project, copies) as bench:
            bench.runner.warm_up()  # before planning, which leaves all cores but one idle
            bench.record = journal(options.logs, plan()) if options.logs else None
            fingerprint = bench.runner.fingerprint()
            evidence = Examination(plan(), change, workshop, bench).run(share)
    except OutOfTimeError:
        return _untested(plan(), change, OUT_OF_TIME, SUITE_TOO_SLOW)
    except NoVerdictError as error:
        problem = Problem(name=error.name, cause=error.cause, cure=error.cure, output=error.output)
        return _untested(plan(), change, "The tests could not be run.", problem)
    if stored:
        stored.keep(evidence, fingerprint)
    return evidence


def _untested(plan: Plan, change: Change, reason: str, problem: Problem) -> Evidence:
    if plan.needs_tests:
        return unexamined(plan, change.head, reason, problem)
    evidence = unexamined(plan, change.head)
    return replace(evidence, caveats=(*evidence.caveats, f"There was nothing to try, and no test ran. {problem.cause}"))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
