"""Reads the log in which a test binary, under `-test.testlogfile`, names the files that its tests open."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

_SYSTEM = (Path("/proc"), Path("/sys"), Path("/dev"))


def finished_lines(log: Path) -> list[str]:
    """Read a log without its last line if that has no end, as when the process was killed while it wrote."""
    try:
        return log.read_bytes().decode(errors="surrogateescape").split("\n")[:-1]
    except FileNotFoundError:
        return []


def opened_files(log: Path) -> set[Path]:
    """Return the files that were opened or looked for. A relative path counts from the package's folder."""
    folder, files = Path(), set()
    for line in finished_lines(log):
        action, _, name = line.partition(" ")
        if action == "chdir":
            folder /= name
        elif action in ("open", "stat") and "\0" not in name:
            files.add(folder / name)
    return files


def outside(files: Iterable[Path], folders: Sequence[Path]) -> frozenset[Path]:
    """Keep the absolute paths that lie beyond these folders and the system's, and are not on the way to one."""
    inside = {form for folder in (*folders, *_SYSTEM) for form in (folder, Path(os.path.realpath(folder)))}
    on_the_way = {parent for folder in inside for parent in folder.parents}
    found = set()
    for file in files:
        as_named, real = Path(os.path.normpath(file)), Path(os.path.realpath(file))
        if inside.isdisjoint((real, *real.parents)) and real not in on_the_way and not as_named.is_relative_to("/proc"):
            # A link of the project's own may lead outside.
            found.add(as_named if inside.isdisjoint(as_named.parents) else real)
    return frozenset(found)
