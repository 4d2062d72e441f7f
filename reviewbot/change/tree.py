"""A tree gives the files of one commit, with no checkout."""

import io
from collections.abc import Collection, Sequence
from pathlib import Path

from reviewbot.change.git import fields, git, git_bytes, git_or_none, nul_terminated

LARGEST_FILE = 8 << 20


class GitTree:
    def __init__(self, repository: Path, commit: str, is_working_tree: bool = False) -> None:
        self.repository = repository
        self.commit = commit
        self.is_working_tree = is_working_tree  # its submodules are then as they are checked out, edits and all
        self._contents: dict[str, bytes | None] = {}
        self._entries: dict[str, str] | None = None

    def entries(self) -> dict[str, str]:
        """Map each path to its "MODE TYPE OBJECT SIZE", as `git ls-tree` gives it."""
        if self._entries is None:
            listed = fields(git(self.repository, "ls-tree", "-r", "-l", "-z", "--full-tree", self.commit))
            self._entries = {path: details for details, path in (entry.split("\t", 1) for entry in listed)}
        return self._entries

    def tree_id(self) -> str:
        return git(self.repository, "rev-parse", f"{self.commit}^{{tree}}")

    def paths(self) -> Sequence[str]:
        return list(self.entries())

    def __contains__(self, path: str) -> bool:
        return path in self.entries()

    def submodules(self) -> dict[str, str]:
        """Map the path of each submodule to the commit that this tree records for it."""
        return {path: details.split()[2] for path, details in self.entries().items() if details.startswith("160000")}

    def is_file(self, path: str) -> bool:
        """Tell whether a path is a regular file, rather than a link or a submodule."""
        return self.entries().get(path, "").startswith("100")

    def is_readable(self, path: str) -> bool:
        """Tell whether a path is a regular file of a size worth reading, rather than a link or a submodule."""
        details = self.entries().get(path, "")
        return details.startswith("100") and int(details.split()[3]) <= LARGEST_FILE

    def load(self, paths: Collection[str]) -> None:
        """Read many files with one process."""
        wanted = [path for path in paths if path not in self._contents and self.is_readable(path)]
        if not wanted:
            return
        objects = "".join(self.entries()[path].split()[2] + "\n" for path in wanted)
        stream = io.BytesIO(git_bytes(self.repository, "cat-file", "--batch", stdin=objects.encode()))
        for path in wanted:
            size = int(stream.readline().split()[2])  # each is "OBJECT TYPE SIZE\n", its content, and "\n"
            self._contents[path] = stream.read(size)
            stream.read(1)

    def read(self, path: str) -> bytes | None:
        self.load([path])
        return self._contents.get(path)

    def mentioning(self, words: Collection[str]) -> Sequence[str]:
        """List the text files that hold any of these as a whole word."""
        if not words:
            return []
        patterns = [part for word in words for part in ("-e", word)]
        found = git_or_none(self.repository, "grep", "-lzwIF", "--no-color", "--full-name", *patterns, self.commit)
        return [entry.removeprefix(f"{self.commit}:") for entry in fields(found)]

    def with_attribute(self, paths: Collection[str], attribute: str, index: Path) -> set[str]:
        """Return the paths on which this commit's `.gitattributes` set an attribute. `index` is a scratch file."""
        rules = [path for path in self.entries() if path.endswith(".gitattributes")]
        self.load(rules)
        if not any(attribute.encode() in (self.read(path) or b"") for path in rules):
            return set()
        env = {"GIT_INDEX_FILE": str(index)}
        git(self.repository, "read-tree", self.commit, env=env)
        names = nul_terminated(paths)
        answers = fields(
            git(self.repository, "check-attr", "--cached", "-z", "--stdin", attribute, stdin=names, env=env)
        )
        values = zip(answers[::3], answers[2::3], strict=True)  # each answer is a path, the attribute and its value
        return {path for path, value in values if value in ("set", "true")}
