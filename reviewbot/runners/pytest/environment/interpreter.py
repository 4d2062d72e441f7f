"""Finds out what an interpreter is and what it has installed, from one short process and a look at its folders."""

import csv
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from reviewbot.runners import process
from reviewbot.runners.clock import Clock

PROBE_SECONDS = 60
_ANSWER = re.compile(r"^reviewbot-probe (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Distribution:
    version: str
    info: Path  # its .dist-info or .egg-info

    def read(self, name: str) -> str:
        try:
            return (self.info / name).read_text("utf-8", "replace")
        except OSError:
            return ""

    @property
    def source(self) -> Path | None:
        """Return the folder or archive on this machine that it was installed from, if any."""
        with suppress(ValueError, KeyError, TypeError):
            url = urlsplit(json.loads(self.read("direct_url.json"))["url"])
            if url.scheme == "file":
                return Path(re.sub(r"^/(?=\w:)", "", unquote(url.path)))
        in_tree = self.info.suffix == ".egg-info" and not self.info.parent.name.endswith("-packages")
        return self.info.parent if in_tree else None

    def files(self) -> list[str]:
        """List the files that it put on the import path."""
        listed = (row[0] for row in csv.reader(self.read("RECORD").splitlines()) if row)
        return [path for path in listed if not re.search(r"^\.\.|^/|\.dist-info/|\.(pyc|pth)$|^__editable__", path)]


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str
    build: str
    implementation: str
    prefix: Path
    virtual: bool
    standard: tuple[Path, ...]  # the standard library's folders
    path: tuple[Path, ...]  # sys.path
    redirected: dict[str, Path]  # by the import hooks of editable installs
    packages: dict[str, Distribution]  # by canonical name

    def wants(self, requirement: Requirement) -> bool:
        markers = {
            "python_version": self.version.rpartition(".")[0],
            "python_full_version": self.version,
            "implementation_name": self.implementation,
            "platform_python_implementation": "PyPy" if self.implementation == "pypy" else "CPython",
        }
        try:
            return not requirement.marker or requirement.marker.evaluate(markers)
        except (ValueError, KeyError):
            return False


def users_path() -> list[Path]:
    """Return the entries of PYTHONPATH, made absolute so that they keep their meaning in another folder."""
    return [Path(os.path.abspath(entry)) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]


def probe(python: Path, folder: Path, clock: Clock) -> Interpreter | None:
    """Describe a working Python 3, or return None. `folder` decides which one a version manager's shim starts."""
    variables = process.child_environment(PYTHONPATH=os.pathsep.join(map(str, users_path())))
    command = [str(python), "-B", str(Path(__file__).with_name("probe.py"))]
    try:
        done = process.run(command, folder, variables, clock, PROBE_SECONDS, output_limit=1 << 22)
    except OSError:
        return None
    if not (answer := _ANSWER.search(done.output)):
        return None
    facts = json.loads(answer[1])
    path = tuple(Path(entry) for entry in facts["path"] if os.path.isabs(entry))
    return Interpreter(
        executable=Path(facts["executable"] or python),
        version=facts["version"],
        build=facts["build"],
        implementation=facts["implementation"],
        prefix=Path(facts["prefix"]),
        virtual=facts["virtual"],
        standard=tuple(map(Path, facts["standard"])),
        path=path,
        redirected={name: Path(place) for name, place in facts["redirected"].items()},
        packages={name: package for entry in reversed(path) for name, package in _packages(entry)},
    )


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _packages(folder: Path) -> Iterator[tuple[str, Distribution]]:
    for entry in names_in(folder):
        if found := re.fullmatch(r"(.+?)(?:-(\d[^-]*).*)?\.(?:dist|egg)-info", entry):
            yield canonicalize_name(found[1]), Distribution(found[2] or "", folder / entry)
