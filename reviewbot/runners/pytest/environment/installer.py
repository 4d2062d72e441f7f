"""Runs the uv that a project allows, and reads what it says when it fails."""

import re
import shutil
from pathlib import Path

from uv import find_uv_bin

from mutators.prose import code
from reviewbot.errors import NoVerdictError
from reviewbot.runners import process
from reviewbot.runners.clock import Clock
from reviewbot.runners.pytest.environment.indexes import pips_indexes

_REQUIRED_VERSION = re.compile(r"Required uv version `([^`]+)`")
_PYTHON_RANGE = re.compile(
    r"(?:requires|depends on|does not satisfy) Python ?([<>=!~][<>=!~\d.*, ]*\d)|Python requirement: `([^`]+)`"
)
_WHEEL_TAGS = re.compile(r"with the following Python \w+ tags?:(.*)")
_UNREACHABLE = re.compile(r"error sending request|Network connectivity is disabled|network was disabled")


class Uv:
    """This is reviewbot's own uv, unless the `required-version` that applies in `folder` rules it out."""

    def __init__(self, folder: Path, work: Path, clock: Clock) -> None:
        self._folder, self._work, self._clock = folder, work, clock
        self._program = find_uv_bin()
        if required := _REQUIRED_VERSION.search(self.run("cache", "dir").output):
            self._switch_to(required[1])

    def run(self, *arguments: str, **variables: str) -> process.Finished:
        return self._run(self._program, self._folder, *arguments, **variables)

    def _switch_to(self, versions: str) -> None:
        on_path = shutil.which("uv")
        if on_path and not self._run(on_path, self._folder, "cache", "dir").status:
            self._program = on_path
            return
        (self._work / "uv.txt").write_text("\n".join([*pips_indexes().lines(), f"uv{versions}"]), "utf-8")
        done = self._run(self._program, self._work, "pip", "install", "--target", "uv", "-r", "uv.txt")
        if done.status:
            cause = f"The project requires uv {code(versions)}, which is not on the PATH and could not be installed."
            raise NoVerdictError("no-uv", cause, "Install it, or name an environment with --python.", done.output)
        self._program = str(self._work / "uv/bin/uv")

    def _run(self, program: str, folder: Path, *arguments: str, **extra: str) -> process.Finished:
        # An editable install would lead into a folder that is about to be deleted.
        variables = process.child_environment(NO_COLOR="1", UV_NO_WRAP="1", UV_NO_EDITABLE="1", TMPDIR=str(self._work))
        for name in ("PYTHONPATH", "VIRTUAL_ENV", "UV_SYSTEM_PYTHON", "UV_LOCKED", "UV_PROJECT", "UV_WORKING_DIR"):
            variables.pop(name, None)
        return process.run([program, *arguments], folder, variables | extra, self._clock)


def pythons_asked_for(output: str) -> list[str]:
    """List, as specifiers, the Pythons under which uv says that a failed install could work."""
    ranges = [found[1] or found[2] for found in _PYTHON_RANGE.finditer(output)]
    minors = [minor for tags in _WHEEL_TAGS.findall(output) for minor in re.findall(r"`cp3(\d+)`", tags)]
    return ranges + [f"==3.{minor}.*" for minor in reversed(minors)]


def unbuilt_package(output: str) -> str:
    """Return the name of the package whose build failed, or ""."""
    found = re.search(r"Failed to (?:download and )?build `([\w.-]+)", output)
    return found[1] if found else ""


def is_unreachable(output: str) -> bool:
    return bool(_UNREACHABLE.search(output))


def first_error(output: str) -> str:
    """Return uv's error with its first cause, on one line."""
    found = re.search(r"^(?:error:| *\u00d7) (.*)(?:\n *(?:cause:|Caused by:|[├╰]─▶) (.*))?", output, re.MULTILINE)
    error = ": ".join(filter(None, found.groups())) if found else output.strip().rpartition("\n")[2]
    return error.replace("`", "").removesuffix(".")
