"""Repeats one experiment, or the proof of one finding, the plain way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mutators.model import Edits
from mutators.prose import code
from reviewbot.change.model import Target
from reviewbot.change.patches import edits_of
from reviewbot.change.projects import Project
from reviewbot.change.targets import find_commit
from reviewbot.errors import UsageError
from reviewbot.lab.options import Listener, Options
from reviewbot.lab.workspace import Workspace
from reviewbot.model.experiment import CAUGHT, MISSED
from reviewbot.model.finding import Finding
from reviewbot.model.report import Report, ReportedExperiment
from reviewbot.report.wording import MOST_SURVIVORS
from reviewbot.review import read
from reviewbot.runners.clock import Clock
from reviewbot.runners.janitor import scratch_folder, watched
from reviewbot.runners.scenario import PlainScenario, PlainTests, Result, WholeSuite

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
        return [Step(f"The suite, with {subject.action}", (subject.patch,), None, green)]
    experiment = _first_experiment(subject, report)
    if subject.kind in ("regression", "failing-test"):
        steps = [Step("The test at head", (), subject.test, False)]
        if experiment and len(subject.experiments) == 1:
            steps.append(Step(f"The test, with {experiment.action}", (experiment.patch,), subject.test, True))
        return steps
    if subject.kind == "weakened-test":
        if experiment and experiment.sampled:
            return [
                Step(f"The suite, with {experiment.action}", (experiment.patch,), None, True),
                Step(
                    "The test's old version, with the same edit",
                    (report.old_tests, experiment.patch),
                    subject.test,
                    False,
                ),
            ]
        return [Step("The test's old version, on the new code", (report.old_tests,), subject.test, False)]
    if experiment is None:
        if not subject.test:
            raise UsageError(
                "nothing-to-rerun", f"Finding {code(subject.id)} rests on no run.", "Its text says it all."
            )
        return [Step("The test at head", (), subject.test, None if subject.kind == "flaky-test" else True)]
    if len(subject.survivors) > 1:
        return _steps_of_a_table(subject, experiment, report)
    whose = "The test" if subject.test else "The suite"
    steps = [Step(f"{whose}, with {experiment.action}", (experiment.patch,), subject.test, experiment.holds)]
    if subject.fix:
        steps.append(Step("The same, with the fix too", (subject.fix, experiment.patch), subject.test, False))
    return steps


def _steps_of_a_table(finding: Finding, first: ReportedExperiment, report: Report) -> list[Step]:
    """Repeat each row that the finding shows, and then the fix against the edit that it was proved on."""
    ids = {key for row in finding.survivors[:MOST_SURVIVORS] for key in row.experiments[:1]}
    by_id = {experiment.id: experiment for experiment in report.experiments}
    rows = [by_id[key] for key in finding.experiments if key in ids and key in by_id]
    steps = [Step(f"The suite, with {row.action}", (row.patch,), None, True) for row in rows]
    if finding.fix:
        steps.append(Step(f"The suite, with the fix and {first.action}", (finding.fix, first.patch), None, False))
    return steps


def replay(
    subject: Finding | ReportedExperiment, report: Report, target: Target, options: Options, listener: Listener
) -> Iterator[tuple[Step, Result]]:
    steps = steps_of(subject, report)
    with scratch_folder() as scratch, watched(scratch):
        change, files, _ = read(target, options, scratch)
        moved_on = UsageError("moved-on", "The code has changed since the review.", "Run `reviewbot run` again.")
        if not (project := _project_of(subject, report, files.projects)):
            raise moved_on
        workspace = Workspace(scratch, target.checkout, options.python, Clock(), listener)
        (copy,) = workspace.copies(change.head, 1)
        limit = _SLACK_SECONDS + 5 * sum(suite.seconds for suite in report.suites)
        with workspace.runner(project, [copy], verbose=True) as runner:
            for step in steps:
                edits: Edits = ()
                for patch in step.patches:
                    if (more := edits_of(patch, change.head.read)) is None:
                        raise moved_on
                    edits += more
                yield step, workspace.run_within(limit, runner, copy, _scenario(step, edits, report))


def _project_of(subject: Finding | ReportedExperiment, report: Report, projects: Sequence[Project]) -> Project | None:
    experiment = subject if isinstance(subject, ReportedExperiment) else _first_experiment(subject, report)
    for project in projects:
        if experiment:
            fits = (project.folder, project.language.name) == (experiment.project, experiment.language)
        else:
            fits = subject.path in project.changed or len(projects) == 1
        if fits:
            return project
    return None


def _scenario(step: Step, edits: Edits, report: Report) -> PlainScenario:
    set_aside = frozenset(test for suite in report.suites for test in suite.set_aside if test != step.test)
    return PlainTests(edits, (step.test,), set_aside=set_aside) if step.test else WholeSuite(edits, set_aside=set_aside)


def target_of(report: Report, repository: Path, checkout: Path | None) -> Target:
    for commit in (report.head, report.merge_base):
        if not find_commit(repository, commit):
            cause = f"This repository does not have the reviewed commit {code(commit[:7])}."
            raise UsageError("unknown-revision", cause, "Fetch it, or review the change again from here.")
    return Target(repository, checkout, report.merge_base, report.head, report.base, report.uncommitted)


def _first_experiment(finding: Finding, report: Report) -> ReportedExperiment | None:
    return next((experiment for experiment in report.experiments if experiment.id in finding.experiments[:1]), None)
