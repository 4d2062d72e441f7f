"""Times whole commands, and prints the medians as rows of a Markdown table."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import psutil

HEADER = """\
| Input | Run | Wall s | CPU s | Largest process MB | Own process MB | Experiments |
|---|---|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float
    largest_mb: float
    own_mb: float
    experiments: int = 0
    output: str = ""
    note: str = ""

    def counting(self, experiments: int, note: str = "") -> "Sample":
        return replace(self, experiments=experiments, note=note)


def timed(
    command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None, limit: float = float("inf")
) -> Sample:
    with tempfile.TemporaryFile() as log:
        began, own = time.perf_counter(), 0
        child = subprocess.Popen(command, cwd=folder, env={**os.environ, **(env or {})}, stdout=log, stderr=log)
        watched = psutil.Process(child.pid)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            elapsed = time.perf_counter() - began
            with suppress(psutil.Error):
                own = max(own, watched.memory_info().rss)
                if elapsed > limit:
                    for process in [*watched.children(recursive=True), watched]:
                        process.kill()
            time.sleep(0.001 if elapsed < 1 else 0.02)
        wall, usage = time.perf_counter() - began, ended[2]
        child.returncode = ended[1]
        log.seek(0)
        output = log.read().decode(errors="replace")
    return Sample(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, own / 2**20, output=output)


def row(subject: str, label: str, take: Callable[[], Sample], repeats: int) -> Sample:
    samples = [take() for _ in range(repeats)]
    middle = replace(
        samples[-1],
        **{name: median(getattr(each, name) for each in samples) for name in ("wall", "cpu", "largest_mb", "own_mb")},
    )
    figures = f"{middle.wall:.2f} | {middle.cpu:.2f} | {middle.largest_mb:.0f} | {middle.own_mb:.0f}"
    print(f"| {subject} | {label}{middle.note} | {figures} | {middle.experiments or ''} |", flush=True)
    return middle
