"""Every command that has a report takes the same options to write it to files."""

import functools
import os
import stat
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mutators.prose import code
from reviewbot.errors import NoVerdictError, UsageError

if TYPE_CHECKING:
    from reviewbot.model.report import Report

# An option, the module of reviewbot.report whose `encode` makes its bytes, and its help.
FORMATS = {
    "json": ("storage", "Write the whole report as JSON."),
    "markdown": ("markdown", "Write the summary as Markdown."),
    "html": ("page", "Write one self-contained HTML page."),
    "sarif": ("sarif", "Write the findings as SARIF, for code scanning."),
    "stryker": ("stryker", "Write the experiments for Stryker's report viewers."),
}
_CHOOSE_ANOTHER = "Name a file that you may write, in a folder that exists."


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add an option for each format, and hand the command those that were given as `outputs`."""

    @functools.wraps(command)
    def with_outputs(*args: object, **options: Any) -> object:
        given = {name: options.pop(name) for name in FORMATS}
        outputs = {name: Path(path).absolute() for name, path in given.items() if path is not None}
        _refuse_unwritable(outputs)
        return command(*args, outputs=outputs, **options)

    for name, (_, description) in reversed(FORMATS.items()):
        click.option(f"--{name}", metavar="FILE", help=description)(with_outputs)
    return with_outputs


def write_outputs(report: "Report", outputs: dict[str, Path]) -> None:
    """Write the report in each format. A file that fails is reported after all the others are written."""
    failures = []
    for name, path in outputs.items():
        module, _ = FORMATS[name]
        try:
            _write(path, import_module(f"reviewbot.report.{module}").encode(report))
        except OSError as error:
            failures.append(f"{code(str(path), limit=300)} could not be written: {error.strerror}.")
    if failures:
        raise NoVerdictError("output-failed", " ".join(failures), "Check the folder and its free space, and run again.")


def _refuse_unwritable(outputs: dict[str, Path]) -> None:
    taken: dict[str, str] = {}
    for name, path in outputs.items():
        other = taken.setdefault(os.path.realpath(path), name)
        why = f"`--{other}` writes there too" if other != name else _obstacle(path)
        if why:
            cause = f"`--{name}` cannot write {code(str(path), limit=300)}: {why}."
            raise UsageError("unwritable-output", cause, _CHOOSE_ANOTHER)


def _obstacle(path: Path) -> str | None:
    """Say why a path cannot be written, or return None if it can."""
    if path.name == "-":
        return "for standard output, name `/dev/stdout`"
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            return "it is a folder"
        return None if os.access(path, os.W_OK) else "it is read-only"
    except FileNotFoundError:
        folder = path.resolve().parent
        if not folder.is_dir():
            return "its folder does not exist"
        return None if os.access(folder, os.W_OK | os.X_OK) else "its folder is read-only"
    except OSError as error:
        return error.strerror


def _write(path: Path, data: bytes) -> None:
    """Replace a file atomically. A device, a pipe or a file in a read-only folder is written to in place."""
    target = path.resolve()
    if path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file()):
        with path.open("ab") as stream:
            stream.write(data)
    elif not os.access(target.parent, os.W_OK):
        target.write_bytes(data)
    else:
        draft = target.with_name(f".reviewbot-{os.urandom(6).hex()}")
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
