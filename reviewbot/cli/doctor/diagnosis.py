"""Finds out whether a checkout can be reviewed, by taking the first steps of a review."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mutators.model import ChangedFile, Sources
from mutators.prose import code, count, listing, sentence_list
from reviewbot.change import targets
from reviewbot.change.layout import has_own_suite, is_marked, project_folder
from reviewbot.change.model import Change, Target
from reviewbot.change.projects import Project, SortedFiles
from reviewbot.change.settings import ChangeSettings
from reviewbot.cures import explained
from reviewbot.errors import NoVerdictError, ReviewbotError
from reviewbot.lab.options import Listener, Options
from reviewbot.lab.workspace import Workspace
from reviewbot.languages import GO, LANGUAGES, PYTHON, Language, language_of
from reviewbot.model.ids import is_whole_file
from reviewbot.review import read
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.janitor import scratch_folder, watched
from reviewbot.runners.protocol import Survey
from reviewbot.runners.registry import runs_by_command

_SAMPLE = 30  # files that stand in for a change, where there is none
_MOST_RETRIED = 3
_SAMPLE_SECONDS = 2  # of tests, which is enough to show that they can pass here


@dataclass(frozen=True)
class Fact:
    topic: str
    prose: str


Remark = Fact | ReviewbotError


def diagnose(spec: str | None, folder: Path, options: Options, listener: Listener) -> Iterator[Remark]:
    """Yield what each step finds. An error is yielded too, and the steps that do not depend on it go on."""
    with scratch_folder() as scratch, watched(scratch):
        try:
            target = yield from _target(spec, folder)
            change, files, settings = read(target, options, scratch)
            yield from _change(change, files)
            yield from _all_projects(change)
            projects = files.projects or tuple(_projects_at(folder, change, settings))
        except ReviewbotError as error:
            yield error
            return
        if not projects:
            cure = "Run it in a Python or Go project, or set `test-command` for another language."
            yield NoVerdictError("no-project", "There is nothing here that reviewbot can test.", cure)
        for project in projects:
            workspace = Workspace(scratch, target.checkout, options.python, Clock(project.config.budget), listener)
            yield from _project(project, change, settings, workspace)


def _target(spec: str | None, folder: Path) -> Generator[Remark, None, Target]:
    yield Fact("Checkout", code(str(targets.checkout_root(folder)), 300))
    try:
        target = targets.resolve(spec, folder)
    except ReviewbotError as error:
        yield error
        return targets.resolve("HEAD...HEAD", folder)
    yield Fact("Base", f"{code(target.base_name)} at {code(target.base[:12])}")
    return target


def _change(change: Change, files: SortedFiles) -> Iterator[Fact]:
    roles = ", ".join(f"{number} {role}" for role, number in Counter(files.roles.values()).most_common())
    since = f"since the merge base {code(change.base.commit[:12])}"
    yield Fact("Change", f"{count(len(files.roles), 'file')} {since}: {roles}" if roles else f"nothing {since}")
    if foreign := files.with_role("foreign"):
        yield Fact("Note", f"Nothing here can test {listing(foreign)}. Set `test-command` to have them reviewed.")


def _all_projects(change: Change) -> Iterator[Fact]:
    """List the repository's projects that have tests, if there are several."""
    head, homes = change.head, []
    for language in (PYTHON, GO):
        marked = {path.rpartition("/")[0] for path in head.paths() if PurePosixPath(path).name in language.markers}
        homes += [(folder, language) for folder in marked if has_own_suite(head, folder, language)]
    if len(homes) > 1:
        listed = sentence_list([_name(*home) for home in sorted(homes, key=lambda home: (home[0], home[1].name))])
        yield Fact("Projects", f"{listed}. Those that changed are checked, or else the one in the current folder.")


def _name(folder: str, language: Language) -> str:
    return f"{code(folder) if folder else 'the root'} ({language.name})"


def _projects_at(folder: Path, change: Change, settings: ChangeSettings) -> Iterator[Project]:
    """Yield for each language the project with most of the code under `folder`, where no change names one."""
    here = folder.resolve().relative_to(targets.checkout_root(folder).resolve())
    below = [path for path in change.head.paths() if PurePosixPath(path).is_relative_to(here)]
    homes = set()
    for language in LANGUAGES.values():
        own = [path for path in below if language_of(path) is language]
        if not own:
            continue
        project = _project_of(own[:: len(own) // _SAMPLE + 1], language, change, settings)
        marked = is_marked(change.head, project.folder, language)
        # A Go repository's stray script does not make it a Python project.
        natively = language.runner_module and (marked or 2 * len(own) >= _sources_in(below))
        if natively or (project.config.test_command and project.folder not in homes):
            homes.add(project.folder)
            yield project


def _project_of(paths: list[str], language: Language, change: Change, settings: ChangeSettings) -> Project:
    """Return the project with most of these files. They count as changed, or a runner might leave their tests out."""
    homes = {path: project_folder(change.head, str(PurePosixPath(path).parent), language) for path in paths}
    ((home, _),) = Counter(homes.values()).most_common(1)
    touched = tuple(ChangedFile(path, path, b"", b"") for path in paths if homes[path] == home)
    config = settings.of(home)
    return Project(home, language, config, Sources(home, (), touched, change.base, change.head, lambda path: False))


def _sources_in(paths: list[str]) -> int:
    return sum(language_of(path) is not None for path in paths)


def _project(project: Project, change: Change, settings: ChangeSettings, workspace: Workspace) -> Iterator[Remark]:
    yield Fact("Project", _name(project.folder, project.language))
    yield Fact("Settings", _settings(settings, project.folder))
    yield from (Fact("Note", notice) for notice in settings.ignored(project.folder))
    try:
        copies = workspace.copies(change.head, 1)
        with workspace.runner(project, copies) as runner:
            if python := getattr(runner, "environment", None):
                yield Fact("Python", f"{python.version} at {code(str(python.python), 300)}: {python.origin}")
            if runs_by_command(project.language, project.config):
                command = code(project.config.test_command or "")
                yield Fact("Engine", f"{command}, which was not started, as it can only run the whole suite")
            else:
                session = runner.start((), seconds=_SAMPLE_SECONDS)
                if doubtful := [test.id for test in session.survey.rest if test.was_red]:  # they have no error yet
                    session.extend_survey(doubtful[:_MOST_RETRIED], _SAMPLE_SECONDS, copies)
                yield from _suite(session.survey)
    except ReviewbotError as error:
        yield error
    except OutOfTimeError:
        cause = "The time budget ended before the tests were built and collected."
        yield NoVerdictError("out-of-time", cause, "Raise `budget`.")


def _settings(settings: ChangeSettings, project: str) -> str:
    layers = [layer for layer in settings.layers(project) if layer.settings]
    used = [f"{listing(list(keys), len(keys))} from {code(file, 300)}" for file, _, keys in layers]
    return "; ".join(used) or "the defaults"


def _suite(survey: Survey) -> Iterator[Remark]:
    colours = Counter(test.colour for test in survey.tests)
    colours["red"] += sum(test.was_red for test in survey.rest)
    parts = [f"{colours[colour]} {colour}" for colour in ("green", "red", "skipped") if colours[colour]]
    if untried := sum(not test.was_red for test in survey.rest):
        parts.append(f"{untried} not tried")
    yield Fact("Engine", survey.engine + ("" if survey.parallel else ", one worker"))
    yield Fact("Suite", ", ".join(parts) or "no tests")
    yield from (Fact("Note", caveat) for caveat in survey.caveats)
    if red := [test for test in survey.tests if test.colour == "red"]:
        quoted, likely = explained(test.error for test in red)
        aside = f"Red tests are set aside and hold nothing: {listing([test.id for test in red])}."
        yield Fact("Note", f"{aside}{quoted} {likely or 'Run them by hand to see why.'}")
    if not colours["green"] and (not untried or any(not is_whole_file(test.id) for test in red)):
        quoted, likely = explained(test.error for test in survey.tests)
        cure = likely or "Run the suite by hand to see why, or set `test-command` if another tool runs it."
        yield NoVerdictError("no-green-tests", f"No test that was tried passes at head.{quoted}", cure)
