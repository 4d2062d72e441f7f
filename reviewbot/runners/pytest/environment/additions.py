"""Where tests import a package that only another list of requirements has, that list is added and remembered."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.folders import cache_folder, store, trim
from reviewbot.runners.fingerprint import digest
from reviewbot.runners.pytest.environment.declared import FOR_DEVELOPMENT, named_lists
from reviewbot.runners.pytest.environment.metadata import PythonProject
from reviewbot.runners.pytest.environment.requirements import Requirements

_MOST_BYTES = 1 << 20
_MOST_TRIES = 2  # of each kind, as each builds an environment


class Addition(msgspec.Struct, frozen=True):
    module: str
    list_name: str
    list_number: int  # an extra and a group may share a name

    @property
    def caveat(self) -> str:
        return f"The tests import {code(self.module)}, so all of {code(self.list_name)} was installed too."


class OtherLists:
    def __init__(self, project: PythonProject) -> None:
        self.project, self._lists = project, named_lists(project)

    def requirements(self, additions: Sequence[Addition]) -> Requirements:
        return sum((self._lists[addition.list_number][1] for addition in additions), Requirements())

    def that_may_provide(self, module: str, installed: Collection[str]) -> list[Addition]:
        """List what is worth a try, the likeliest and smallest first. Only an import can tell what a package holds."""
        alike: list[tuple[int, int]] = []
        for_development = []  # what a developer has installed may bring it unnamed, as mypy brings typing_extensions
        for number, (name, listed) in enumerate(self._lists):
            lacking = listed.names().difference(installed, [self.project.name])
            if ranks := [rank for package in lacking if (rank := _likeness(module, package)) is not None]:
                alike.append((min(ranks), number))
            elif lacking and FOR_DEVELOPMENT.fullmatch(name):
                for_development.append(number)
        alike.sort(key=lambda ranked: (ranked[0], len(self._lists[ranked[1]][1].packages)))
        numbers = [number for _, number in alike[:_MOST_TRIES]] + for_development[:_MOST_TRIES]
        return [Addition(module, self._lists[number][0] or "requirements.txt", number) for number in numbers]

    def remembered(self) -> list[Addition]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=list[Addition])
        except (OSError, msgspec.DecodeError):
            return []

    def remember(self, additions: Sequence[Addition]) -> None:
        """Keep them for the merge base's runner, for `rerun` and for later reviews, while the lists stay the same."""
        with suppress(OSError):
            store(self._file, msgspec.json.encode(additions))
            trim(self._file.parent, _MOST_BYTES)

    @property
    def _file(self) -> Path:
        return cache_folder("additions") / digest([self.project.name, self.project.path, self._lists])


def _likeness(module: str, package: str) -> int | None:
    """Rank a package's name as that of `six`, then as `pyyaml` is to `yaml`, then as `scikit-learn` is to `sklearn`."""
    top, name = (re.sub(r"[-_]", "", text.lower()) for text in (module.partition(".")[0], package))
    matches = [top == name, top in name or name in top, bool(re.match(".*?".join(map(re.escape, top)), name))]
    return matches.index(True) if any(matches) else None
