"""Parses both versions of the changed files, and sorts out those that cannot be compared."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from mutators.model import ChangedFile, Lines, Sources, Unanalysed
from mutators.prose import code
from mutators.python.diff.renames import FilePair
from mutators.python.syntax.files import FileVersion, module_name
from mutators.python.syntax.source import BrokenError, UnreadableError, parse
from mutators.python.tests.reach.index import OutlineIndex
from mutators.python.tests.reach.outline import parse_tree


@dataclass
class LoadedFiles:
    pairs: list[FilePair] = field(default_factory=list)
    unanalysed: list[Unanalysed] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    # The changed lines of each file that only the head can parse. Such a file is read as an added one.
    mended: dict[str, list[Lines]] = field(default_factory=dict)

    def is_changed(self, lines: Lines) -> bool:
        """Whether code that is read as added really is new."""
        return lines.path not in self.mended or any(map(lines.overlaps, self.mended[lines.path]))


def load(sources: Sources, given_up: Mapping[str, str]) -> LoadedFiles:
    """`given_up` has the files that an earlier attempt could not analyse, each with the reason."""
    paths = {*sources.head.paths(), *(file.base_path for file in sources.production)}
    loaded = LoadedFiles()
    for file in sources.production:
        reason = given_up.get(file.path) or _load_file(file, sources, paths, loaded)
        if reason and file.head not in (None, file.base):  # a deleted or merely moved file has no new code
            loaded.unanalysed.append(Unanalysed(file.path, reason))
    return loaded


def _load_file(file: ChangedFile, sources: Sources, paths: Collection[str], loaded: LoadedFiles) -> str | None:
    """Add a file to `loaded`, or return why it cannot be analysed."""

    def version(path: str, data: bytes | None) -> FileVersion:
        return FileVersion(path, module_name(path, sources.project, paths), parse(data or b""), data is not None)

    try:
        head = version(file.path, file.head)
    except UnreadableError as error:
        if _is_broken(file.base) and _is_broken(file.head) and not OutlineIndex(sources).is_imported(file.path):
            loaded.caveats.append(f"{code(file.path)} was taken for data: it never parsed, and nothing imports it.")
            return None
        return f"it {error}"
    try:
        base = version(file.base_path, file.base)
    except UnreadableError as error:
        if file.base is None or file.head is None or not _is_broken(file.base):
            return f"at the merge base it {error}"
        base = version(file.base_path, None)
        loaded.mended[file.path] = _changed_lines(file.path, file.base, file.head)
        loaded.caveats.append(f"{code(file.path)} does not parse at the merge base, so it got mutants but no revert.")
    loaded.pairs.append((base, head))
    return None


def _is_broken(data: bytes | None) -> bool:
    """Whether no Python could run a file. Both parsers must agree, as each refuses some code that is sound."""
    try:
        parse(data or b"")
    except UnreadableError as error:
        return isinstance(error, BrokenError) and parse_tree(data or b"") is None
    return False


def _changed_lines(path: str, base: bytes, head: bytes) -> list[Lines]:
    """Return the head's lines that differ. Deleted lines count for the two around them."""
    changes = SequenceMatcher(None, base.splitlines(), head.splitlines()).get_opcodes()
    return [
        Lines(path, first + 1, end) if first < end else Lines(path, first, first + 1)
        for verb, _, _, first, end in changes
        if verb != "equal"
    ]
