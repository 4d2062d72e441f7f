"""Finds and runs the `go` command, and makes the environment in which it and the tests run."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from reviewbot.change.copy import Copy
from reviewbot.errors import NoVerdictError
from reviewbot.runners import process
from reviewbot.runners.fingerprint import digest
from reviewbot.runners.go.flags import sort_flags
from reviewbot.runners.go.modules import GoModule, workspace_of
from reviewbot.runners.go.stable_paths import StablePaths
from reviewbot.runners.protocol import Setup

OLDEST = (1, 21)  # the first to build several test binaries with one command
OUTPUT_LIMIT = 32 << 20
_INSTALL = "Install a newer Go (in a workflow: actions/setup-go with `go-version: stable`)."
_TOO_OLD = re.compile(r"requires go >= .*|.*toolchain not available|download go1.*|.*requires Go 1\.\d+.*")
_STARVED = re.compile(r": (signal: killed|resource temporarily unavailable|cannot allocate memory)$", re.MULTILINE)
_TRIES = 3
# Of `go env`, those that name no folder of this run and can change what a build does.
_SETTINGS = re.compile(r"GO(VERSION|OS|ARCH|AMD64|ARM\d*|DEBUG|EXPERIMENT|FIPS140|FLAGS)|CGO_\w+|CC|CXX")


class Toolchain:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.module = GoModule(setup.project)
        self._stable_paths = StablePaths()
        if not (found := shutil.which("go")):
            raise NoVerdictError(
                "go-not-found",
                "The change has Go code, and there is no `go` command on PATH.",
                "Install Go (in a workflow: actions/setup-go), or leave the Go files out with `exclude`.",
            )
        self._go = found
        try:
            self._settings = self._read_settings(setup.copies[0])
        except BaseException:
            self.close()
            raise
        self.version = self._settings["GOVERSION"]
        self.flags = sort_flags(shlex.split(self._settings["GOFLAGS"]), setup.config.go_flags)

    def fingerprint(self) -> str:
        settings = {name: value for name, value in self._settings.items() if _SETTINGS.fullmatch(name)}
        return digest([sorted(settings.items()), self.flags])

    @property
    def narrowed_by(self) -> str:
        """This is the name of the setting that leaves out tests, or "" if none does."""
        if not self.flags.leave_out_tests:
            return ""
        config = self._setup.config
        return config.source_of("go-flags") if sort_flags((), config.go_flags).leave_out_tests else "GOFLAGS"

    @property
    def folders(self) -> list[Path]:
        """These hold Go itself and its caches, whose content the fingerprint and go.sum stand for."""
        named = (self._settings.get(name, "") for name in ("GOROOT", "GOMODCACHE", "GOCACHE"))
        return [Path(folder) for folder in named if os.path.isabs(folder)]

    def root(self, copy: Copy) -> Path:
        return self._stable_paths.root(copy)

    def go(self, copy: Copy, module: GoModule, verb: str, arguments: Sequence[str]) -> process.Finished:
        # GOFLAGS are already among the flags. An empty value would bring back those of `go env -w`.
        return self._run(copy, module, [verb, *self.flags.build, *arguments], GOFLAGS="-vet=off")

    def parse(self, copy: Copy, path: str) -> Mapping[str, Any]:
        """Return what a go.mod or go.work says, which is nothing if it does not parse."""
        arguments = [path.rpartition(".")[2], "edit", "-json", str(self.root(copy) / path)]
        done = self._run(copy, self.module, arguments, GOFLAGS="-vet=off")
        return next(iter(json_objects(done.output)), {})

    def gofmt(self, copy: Copy, source: bytes) -> bytes | None:
        """Return a file as gofmt would have it, or None if it does not parse or there is no gofmt."""
        program = shutil.which("gofmt", path=os.path.join(self._settings["GOROOT"], "bin")) or shutil.which("gofmt")
        file = copy.temporary / "formatted.go"
        file.write_bytes(source)
        try:
            done = program and process.run([program, "-w", str(file)], copy.temporary, {}, self._setup.clock)
            return file.read_bytes() if done and done.status == 0 else None
        finally:
            file.unlink()

    def test_environment(self, copy: Copy, module: GoModule, folder: Path) -> dict[str, str]:
        path = os.pathsep.join([os.path.join(self._settings["GOROOT"], "bin"), os.environ.get("PATH", "")])
        return self._environment(copy, module, PWD=str(folder), PATH=path, TMPDIR=str(copy.temporary))

    def close(self) -> None:
        self._stable_paths.close()

    def _run(self, copy: Copy, module: GoModule, arguments: Sequence[str], **extra: str) -> process.Finished:
        """Run `go`, and again if the machine was short of memory or processes, which says nothing of the code."""
        folder = self.root(copy) / module.folder
        # A killed build leaves its work folder behind.
        environment = self._environment(copy, module, PWD=str(folder), GOTMPDIR=str(self._setup.scratch), **extra)
        command = [self._go, *arguments]
        for _ in range(_TRIES):
            done = process.run(command, folder, environment, self._setup.clock, output_limit=OUTPUT_LIMIT)
            if done.status == 0 or (done.status and done.status > 0 and not _STARVED.search(done.output)):
                return done
        cause = "The `go` command was killed or could not start a compiler, each time that it was tried."
        raise NoVerdictError("go-suite-does-not-start", cause, "Free some memory, or lower --jobs.", done.output)

    def _environment(self, copy: Copy, module: GoModule, **extra: str) -> dict[str, str]:
        environment = process.child_environment(**extra)
        if module.detached or self._has_foreign_workspace(copy, module):
            environment["GOWORK"] = "off"
        elif environment.get("GOWORK") != "off":
            # It would name the user's own files. Any value would also bind a test that makes its own workspace.
            environment.pop("GOWORK", None)
        return environment

    def _has_foreign_workspace(self, copy: Copy, module: GoModule) -> bool:
        """Tell whether Go, searching upwards, would find a go.work that is not the repository's."""
        above = {*self.root(copy).parents, *copy.root.parents, *copy.temporary.parents}
        return not workspace_of(copy.root, module.folder) and any(os.path.isfile(path / "go.work") for path in above)

    def _read_settings(self, copy: Copy) -> dict[str, str]:
        self._setup.scratch.mkdir(parents=True, exist_ok=True)
        done = self._run(copy, self.module, ["env", "-json"])
        if done.status != 0:
            raise cannot_start(done.output)
        settings: dict[str, str] = json_objects(done.output)[0]
        version = re.search(r"go(\d+)\.(\d+)", settings.get("GOVERSION", "go1.0"))
        if version and (int(version[1]), int(version[2])) < OLDEST:
            cause = f"reviewbot needs Go {OLDEST[0]}.{OLDEST[1]} or later, and {self._go} is older."
            raise NoVerdictError("go-too-old", cause, _INSTALL)
        # Go would also take a go.mod from a folder above the copy.
        if not (settings["GOMOD"] and Path(settings["GOMOD"]).resolve().is_relative_to(copy.root.resolve())):
            raise NoVerdictError(
                "no-go-module",
                f"The changed Go files under `{self._setup.project or '.'}` belong to no module.",
                "Commit a go.mod, or leave those files out with `exclude`.",
            )
        return settings


def is_too_old(output: str) -> bool:
    return bool(_TOO_OLD.search(output))


def cannot_start(output: str) -> NoVerdictError:
    if found := _TOO_OLD.search(output):
        return NoVerdictError("go-too-old", f"This Go is too old for the module: {found[0]}.", _INSTALL, output)
    cure = "Make `go test ./...` work in a fresh clone, and put any flags that it needs in `go-flags`."
    return NoVerdictError("go-suite-does-not-start", "Go could not build or start the tests at head.", cure, output)


def json_objects(output: str) -> list[Any]:
    """Parse the objects that a command printed, among whatever it said about downloads."""
    return [json.loads(text) for text in re.findall(r"^\{$.*?^\}$", output, re.MULTILINE | re.DOTALL)]
