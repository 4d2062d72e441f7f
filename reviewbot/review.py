"""A review from end to end: target, change, evidence, findings, report."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import msgspec

from reviewbot.change.claims import claims
from reviewbot.change.intent import declared
from reviewbot.change.model import Change, Description, Target
from reviewbot.change.patches import diff
from reviewbot.change.projects import SortedFiles, sort_files
from reviewbot.change.reading import merge_base_of, read_change
from reviewbot.change.settings import ChangeSettings
from reviewbot.change.suppressions import suppressors
from reviewbot.change.tree import LARGEST_FILE
from reviewbot.conclusion import conclude
from reviewbot.config import Config
from reviewbot.errors import ReviewbotError, UsageError
from reviewbot.findings import caveats
from reviewbot.findings.problems import not_analysed
from reviewbot.lab.options import Listener, Options, Stopwatch
from reviewbot.languages import OTHER
from reviewbot.model.evidence import ChangeEvidence, Evidence, Problem
from reviewbot.model.report import File, Report
from reviewbot.runners.clock import Clock
from reviewbot.runners.janitor import scratch_folder
from reviewbot.runners.registry import runs_by_command
from reviewbot.shards import as_shard

_LONGEST_BUDGET = 1e9  # seconds; the stages take shares of it, which `--budget inf` has none of
_SECONDS_TO_REPORT = 3  # are kept back from the budget, to clear up and write the report


def review(target: Target, options: Options, listener: Listener, until: Clock | None = None) -> Report:
    """If the clock `until` is stopped, the report holds what was known by then, and no verdict."""
    stopwatch, began = Stopwatch(listener), time.monotonic()
    with scratch_folder() as scratch:
        stopwatch.stage("Reading the change")
        change, files, settings = read(target, options, scratch)
        folders = sorted({project.folder for project in files.projects})
        config = settings.of(folders[0] if len(folders) == 1 else "")  # for the review as a whole
        for notice in dict.fromkeys(notice for folder in folders or [""] for notice in settings.ignored(folder)):
            listener.say(notice)
        evidence: tuple[Evidence, ...] = ()
        if files.projects:
            # A change to prose alone need not load the lab.
            from reviewbot.lab.projects import gather_evidence
            from reviewbot.lab.workspace import Workspace

            budget = min(options.budget or config.budget, _LONGEST_BUDGET)
            to_report = min(budget / 20, _SECONDS_TO_REPORT)
            clock = Clock(budget - to_report - (time.monotonic() - began), within=until)
            workspace = Workspace(scratch, target.checkout, options.python, clock, stopwatch)
            evidence = gather_evidence(change, files.projects, workspace, options)
        whole = _change_evidence(change, files, config, settings, evidence)
        whole = replace(whole, interrupted=bool(until and until.left <= 0))
        heading = _heading(change, files, config, options, {path for project in evidence for path in project.loaded})
    report = as_shard(heading, whole, *options.shard) if options.shard else conclude(heading, whole, options.run_tests)
    return msgspec.structs.replace(report, timings=stopwatch.stop())


def stopped(target: Target, error: ReviewbotError) -> Report:
    """Write the report of a review that an error has ended."""
    return Report(
        schema=1,
        verdict="inconclusive",
        head=target.head,
        merge_base=merge_base_of(target) or target.base,
        base=target.base_name,
        pull_request=target.pull_request,
        experiments=(),
        findings=(),
        problems=(Problem(name=error.name, cause=error.cause, cure=error.cure, output=error.output),),
    )


def read(target: Target, options: Options, scratch: Path) -> tuple[Change, SortedFiles, ChangeSettings]:
    change = read_change(target, scratch)
    settings = ChangeSettings(change, options.overrides)
    files = sort_files(change, settings.of, scratch)
    runners = {runs_by_command(own.language, own.config) or own.language.name for own in files.projects}
    if options.overrides.runner_args and len(runners) > 1:
        cause = "The change has projects with different test runners, which would all get what follows `--`."
        raise UsageError("bad-config", cause, "Put `pytest-args` or `go-flags` in a file, and name it with `--config`.")
    return change, files, settings


def _change_evidence(
    change: Change, files: SortedFiles, config: Config, settings: ChangeSettings, evidence: tuple[Evidence, ...]
) -> ChangeEvidence:
    description = change.target.description or Description()
    subjects = [message.partition("\n")[0] for message in change.messages.values()]
    huge = [path for path in files.with_role("unreadable") if change.head.is_file(path)]
    loaded = {path for project in evidence for path in project.loaded}
    generated = files.with_role("generated")
    return ChangeEvidence(
        intent=declared(description.title, subjects, description.labels),
        projects=evidence,
        claims=tuple(claims(change, touches_tests=bool(files.with_role("test", "test data", "foreign")))),
        only_generated=tuple(generated) if len(generated) == len(files.roles) else (),
        unreviewed=tuple(
            path for path in files.with_role("data", "foreign", "excluded", "unreadable") if path not in loaded
        ),
        problems=tuple(not_analysed(path, f"it is larger than {LARGEST_FILE >> 20} MiB") for path in huge),
        suppressors=tuple(comment for project in files.projects for comment in suppressors(project.sources)),
        severities={"": config.severity, **{project.folder: project.config.severity for project in files.projects}},
        caveats=(*settings.caveats(), *caveats.of_change(change, files, loaded, config.required_trailers)),
    )


def _heading(change: Change, files: SortedFiles, config: Config, options: Options, loaded: Collection[str]) -> Report:
    target = change.target
    shown = (
        File(
            path=file.path,
            language=OTHER.name if project.is_text(file.path) else project.language.name,
            source=file.head.decode(errors="replace"),
            diff=diff(file.path, file.base, file.head).encode(errors="surrogateescape").decode(errors="replace"),
        )
        for project in files.projects
        for file in (*project.sources.production, *project.given(loaded).texts, *project.sources.tests)
        if file.head is not None
    )
    return Report(
        schema=1,
        verdict="inconclusive",
        fail_on=options.fail_on or config.fail_on,
        head=target.head,
        merge_base=change.base.commit,
        base=target.base_name,
        uncommitted=change.head.commit != target.head,
        pull_request=target.pull_request,
        experiments=(),
        findings=(),
        files=tuple(shown),
    )
