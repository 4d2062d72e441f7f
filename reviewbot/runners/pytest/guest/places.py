"""Tells which files are a worker's own, and takes their folders out of text that must be the same in every copy."""

from __future__ import annotations

import os
import re

from .messages import Settings

_NUMBERED_FOLDER = re.compile(r"pytest-of-[^/\\]+[/\\]pytest-\d+")


def spellings(*folders: str) -> tuple[str, ...]:
    """List the prefixes that files in these folders may have, the longest first. On macOS, /var is a link."""
    prefixes = {os.path.join(spelt, "") for folder in folders for spelt in (folder, os.path.realpath(folder))}
    return tuple(sorted(prefixes, key=len, reverse=True))


class Places:
    def __init__(self, settings: Settings) -> None:
        self.tree = spellings(settings.root)
        self.temporary = spellings(settings.temporary)
        self.private = spellings(os.path.dirname(settings.root), settings.temporary)
        self._realpath, self._separator = os.path.realpath, os.sep

    def path_of(self, file: str) -> str:
        """Return a file's path from the repository's root, or "" for a file outside the copy."""
        if file.startswith(self.private) and not file.startswith(self.tree):
            file = self._realpath(file)  # a package may be imported through a link beside the tree
        for prefix in self.tree:
            if file.startswith(prefix) and "site-packages" not in file[len(prefix) :]:
                return file[len(prefix) :].replace(self._separator, "/")
        return ""

    def portable(self, text: str) -> str:
        for prefix in self.tree:
            text = text.replace(prefix, "").replace(prefix[:-1], ".")
        for prefix in self.temporary:
            if prefix[:-1] in text:
                text = _NUMBERED_FOLDER.sub("pytest", text.replace(prefix[:-1], "$TMPDIR"))
        return text
