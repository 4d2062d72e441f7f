"""A copy is a private checkout that experiments may write to."""

import itertools
import os
import shutil
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from mutators.edits import apply, by_path
from mutators.model import Edits
from reviewbot.change.git import git, nul_terminated
from reviewbot.folders import make_writable, remove

# Bytecode is matched to its source by size and whole second, so no two edits may share a time stamp.
_unused_seconds = itertools.count(int(time.time()) - 86400, -1)


def init_with_alternates(repository: Path, folder: Path) -> None:
    """Make an empty repository that reads another's objects. Unlike `clone --shared`, it works on shallow ones."""
    folder.mkdir(parents=True)
    answers = git(repository, "rev-parse", "--show-object-format", "--git-path", "objects", "--git-path", "shallow")
    object_format, objects, shallow = answers.split("\n")
    git(folder, "init", "-q", "--template=", f"--object-format={object_format}")
    (folder / ".git/objects/info/alternates").write_bytes(os.fsencode((repository / objects).resolve()) + b"\n")
    if (repository / shallow).exists():
        shutil.copy(repository / shallow, folder / ".git/shallow")
    # Patches are made for the bytes that git stores, so a copy holds those on every platform.
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/attributes").write_text("* -text -eol -ident -filter -working-tree-encoding\n")


class Copy:
    def __init__(self, repository: Path, commit: str, folder: Path, temporary: Path | None = None) -> None:
        self.root = folder / "tree"
        self.temporary = temporary or folder / "tmp"  # for the tests' own temporary files
        init_with_alternates(repository, self.root)
        self.temporary.mkdir(exist_ok=True)
        git(self.root, "checkout", "-q", "--detach", commit)

    def carry(self, files: Mapping[str, Path]) -> None:
        """Add files that no commit holds, where the copy lacks them. `restore` leaves them in place."""
        added = [path for path in files if not os.path.lexists(self.root / path)]
        for path in added:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(files[path], self.root / path, follow_symlinks=False)
        if added:
            git(self.root, "update-index", "--add", "--replace", "-z", "--stdin", stdin=nul_terminated(added))

    @contextmanager
    def edited(self, edits: Edits) -> Iterator[None]:
        """Write the edits to disk for the length of a `with` block."""
        originals: dict[Path, tuple[bytes, float] | None] = {}  # content and time stamp; None for a new file
        try:
            for path, file_edits in by_path(edits).items():
                file = self.root / path
                self._regain_access(file)
                original = (file.read_bytes(), file.stat().st_mtime) if file.exists() else None
                originals[file] = original
                _write(file, apply(original[0] if original else b"", file_edits), next(_unused_seconds))
            yield
        finally:
            for file, original in originals.items():
                self._regain_access(file)
                if original:
                    _write(file, *original)
                else:
                    file.unlink(missing_ok=True)

    def restore(self) -> bool:
        """Undo whatever the tests wrote, and say whether they wrote anything."""
        had_read_only = make_writable(self.root, skipped=self.root / ".git")
        keep_bytecode = ("--exclude=__pycache__", "--exclude=*.pyc")
        removed = git(self.root, "clean", "-ffdx", *keep_bytecode)
        if changed := git(self.root, "ls-files", "-z", "--modified"):
            git(self.root, "checkout-index", "-f", "-u", "-z", "--stdin", stdin=os.fsencode(changed))
        return bool(had_read_only or removed or changed)

    def clear_temporary(self, kept: Collection[str] = ()) -> None:
        """Remove the tests' temporary files, except those with these names."""
        self.temporary.mkdir(exist_ok=True)
        self.temporary.chmod(0o700)
        for name in os.listdir(self.temporary):
            if name not in kept:
                remove(self.temporary / name)

    def _regain_access(self, file: Path) -> None:
        """Make sure that a file can be replaced, as a test may have left it or its folder read-only."""
        can_write_file = os.access(file, os.R_OK | os.W_OK) or not os.path.exists(file)
        if not (can_write_file and os.access(file.parent, os.W_OK | os.X_OK)):
            make_writable(self.root, skipped=self.root / ".git")


def _write(file: Path, content: bytes, modified: float) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    os.utime(file, (modified, modified))
