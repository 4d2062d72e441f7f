"""Repeats one experiment, or the proof of one finding, the plain way."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mutators.prose import code
from reviewbot.change.model import Target
from reviewbot.change.patches import edits_of
from reviewbot.change.targets import find_commit
from reviewbot.errors import UsageError
from reviewbot.lab.options import Listener, Options
from reviewbot.lab.workshop import Workshop
from reviewbot.model.experiment import CAUGHT, MISSED
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report, ReportedExperiment
from reviewbot.review import read
from reviewbot.runners.clock import Clock
from reviewbot.runners.janitor import scratch_folder, watched
from reviewbot.runners.protocol import Result, Trial

_SLACK_SECONDS = 60


@dataclass(frozen=True)
class Step:
    heading: str  # prose
    patches: tuple[str, ...]
    test: str | None  # None for the whole suite
    expected_green: bool | None  # None where the review made no claim


def steps_of(subject: Finding | ReportedExperiment, report: Report) -> list[Step]:
    if isinstance(subject, ReportedExperiment):
        green = True if subject.outcome in MISSED else False if subject.outcome in CAUGHT else None
        return [Step(f"The whole suite, with {subject.action}", (subject.patch,), None, green)]
    experiment = _first_experiment(subject, report)
    if subject.kind == "regression":
        steps = [Step("The test at head", (), subject.test, False)]
        if experiment and len(subject.experiments) == 1:
            steps.append(Step(f"The test, with {experiment.action}", (experiment.patch,), subject.test, True))
        return steps
    if experiment is None:
        if not subject.test:
            raise UsageError(
                "nothing-to-rerun", f"Finding {code(subject.id)} rests on no run.", "Its text says it all."
            )
        return [Step("The test at head", (), subject.test, None if subject.kind == "flaky-test" else True)]
    whose = "The test" if subject.test else "The whole suite"
    steps = [Step(f"{whose}, with {experiment.action}", (experiment.patch,), subject.test, True)]
    if subject.fix:
        steps.append(Step("The same, with the fix too", (subject.fix, experiment.patch), subject.test, False))
    return steps


def replay(
    subject: Finding | ReportedExperiment, report: Report, target: Target, python: Path | None, listener: Listener
) -> Iterator[tuple[Step, Result]]:
    steps = steps_of(subject, report)
    with scratch_folder() as scratch, watched(scratch):
        change, files, _ = read(target, Options(), scratch)
        experiment = subject if isinstance(subject, ReportedExperiment) else _first_experiment(subject, report)
        projects = [
            project
            for project in files.projects
            if (
                (project.folder, project.language.name) == (experiment.project, experiment.language)
                if experiment
                else subject.path in project.changed or len(files.projects) == 1
            )
        ]
        moved_on = UsageError("moved-on", "The code has changed since the review.", "Run `reviewbot run` again.")
        if not projects:
            raise moved_on
        workshop = Workshop(scratch, target.checkout, python, Clock(), listener)
        with workshop.bench(projects[0], workshop.copies(change.head, 1)) as bench:
            for step in steps:
                edits = [edits_of(patch, change.head.read) for patch in step.patches]
                if None in edits:
                    raise moved_on
                trial = Trial(
                    edits=tuple(edit for own in edits for edit in own or ()),
                    tests=(step.test,) if step.test else None,
                    fresh=True,
                    verbose=True,
                    set_aside=frozenset(test for suite in report.suites for test in suite.set_aside) - {step.test},
                )
                yield step, bench.run_within(_SLACK_SECONDS + 5 * sum(suite.seconds for suite in report.suites), trial)


def target_of(report: Report, repository: Path, checkout: Path | None) -> Target:
    for commit in (report.head, report.merge_base):
        if not find_commit(repository, commit):
            cause = f"This repository does not have the reviewed commit {code(commit[:7])}."
            raise UsageError("unknown-revision", cause, "Fetch it, or review the change again from here.")
    return Target(repository, checkout, report.merge_base, report.head, report.base, report.uncommitted)


def _first_experiment(finding: Finding, report: Report) -> ReportedExperiment | None:
    return next((each for each in report.experiments if each.id in finding.experiments[:1]), None)
