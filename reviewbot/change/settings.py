"""A review has the settings of one commit, under those that the command line gives."""

import os
import shlex
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from mutators.prose import code, listing
from reviewbot.change.model import Change
from reviewbot.config import Config, Layer, Overrides, given_layer, layers, merge
from reviewbot.errors import UsageError


class ChangeSettings:
    def __init__(self, change: Change, overrides: Overrides) -> None:
        self._change, self._overrides = change, overrides
        self._tree = change.base_tip if change.target.gated else change.head
        self.of = cache(self._of)

    def layers(self, project: str) -> list[Layer]:
        return [*layers(self._tree.read, project), *filter(None, [self._given])]

    def _of(self, project: str) -> Config:
        config, arguments = merge(self.layers(project)), self._overrides.runner_args
        return replace(
            config,
            build_environment=config.build_environment and self._overrides.build_environment,
            pytest_args=config.pytest_args + arguments,
            runner_args=arguments,
            go_flags=config.go_flags + arguments,
            test_command=config.test_command and " ".join([config.test_command.rstrip(), *map(shlex.quote, arguments)]),
        )

    def caveats(self) -> Iterator[str]:
        """Say what the command line has set, since a reader of the report cannot find that in the repository."""
        if self._given and (keys := list(self._given.settings)):
            yield f"`--config` set {listing(keys, len(keys))}, from {code(PurePosixPath(self._given.file).name)}."
        if self._overrides.runner_args:
            yield f"The test runner was given {code(shlex.join(self._overrides.runner_args), 200)}."

    def ignored(self, project: str) -> Iterator[str]:
        """Say which of the working tree's settings do not apply, because the commit that is read has others."""
        if not (checkout := self._change.target.checkout):
            return
        try:
            at_hand = layers(lambda path: _content(checkout / path), project)
        except UsageError as error:
            yield f"The working tree's settings do not apply to this review, and have a fault: {error.cause}"
            return
        for own, used in zip(at_hand, layers(self._tree.read, project), strict=True):
            if not own.settings or own.settings in (used.settings, self._given and self._given.settings):
                continue
            cause = f"The working tree's settings in {code(own.file)} are ignored"
            if self._change.target.gated:
                yield f"{cause}: a pull request is reviewed with those of {code(self._change.target.base_name)}."
            else:
                cure = code(f"--config {shlex.quote(os.path.relpath(checkout / own.file))}", 200)
                yield f"{cause}, as the reviewed commit does not have them. To apply them, pass {cure}."

    @cached_property
    def _given(self) -> Layer | None:
        if not (file := self._overrides.file):
            return None
        inside = self._in_checkout(file)
        # A workflow that names a file of the checkout would otherwise let each pull request rewrite its own gate.
        if self._change.target.gated and (path := next(filter(self._is_committed, inside), None)):
            if (content := self._tree.read(str(path))) is None:
                cause = f"{code(str(path))} is not a file of {code(self._change.target.base_name)}."
                cure = "A pull request may not bring its own settings. Merge them first, or name a file elsewhere."
                raise UsageError("bad-config", cause, cure)
            return given_layer(str(path), path.parent, content)
        try:
            content = file.read_bytes()
        except OSError as error:
            cause = f"{code(str(file), 300)} cannot be read: {error.strerror}."
            raise UsageError("bad-config", cause, "Give `--config` the path of a TOML file.") from error
        return given_layer(str(file), inside[0].parent if inside else PurePosixPath(), content)

    def _in_checkout(self, file: Path) -> list[PurePosixPath]:
        """List the paths from the checkout's root that lead to a file, with ever more of its links followed."""
        if not (checkout := self._change.target.checkout):
            return []
        root, absolute = checkout.resolve(), Path(os.path.abspath(file))
        ways = [folder.resolve() / absolute.relative_to(folder) for folder in (*reversed(absolute.parents), absolute)]
        return [PurePosixPath(way.relative_to(root)) for way in ways if way.is_relative_to(root)]

    def _is_committed(self, path: PurePosixPath) -> bool:
        """Tell whether the pull request or its base holds this file, or a link or a submodule on the way to it."""
        return any(str(part) in tree for part in (path, *path.parents) for tree in (self._change.head, self._tree))


def _content(file: Path) -> bytes | None:
    try:
        return None if file.is_symlink() else file.read_bytes()  # a commit's links are not followed either
    except OSError:
        return None
