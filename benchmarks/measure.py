"""Whole commands are timed here, and the medians printed as rows of a Markdown table."""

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
    status: int
    experiments: int = 0
    output: str = ""
    note: str = ""

    def counting(self, experiments: int, note: str = "") -> "Sample":
        return replace(self, experiments=experiments, note=note)


def timed(
    command: Sequence[str | Path], folder: Path, env: Mapping[str, str] | None = None, limit: float = float("inf")
) -> Sample:
    """Run a command and measure it. After `limit` seconds, it is killed with its children."""
    with tempfile.TemporaryFile() as log:
        began, own_bytes = time.perf_counter(), 0
        child = subprocess.Popen(command, cwd=folder, env={**os.environ, **(env or {})}, stdout=log, stderr=log)
        watched = psutil.Process(child.pid)
        while True:
            ended, status, usage = os.wait4(child.pid, os.WNOHANG)
            if ended:
                break
            elapsed = time.perf_counter() - began
            with suppress(psutil.Error):
                own_bytes = max(own_bytes, watched.memory_info().rss)
                if elapsed > limit:
                    for process in [*watched.children(recursive=True), watched]:
                        process.kill()
            time.sleep(0.001 if elapsed < 1 else 0.02)
        wall = time.perf_counter() - began
        child.returncode = status = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read().decode(errors="replace")
    return Sample(
        wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, own_bytes / 2**20, status, output=output
    )


def print_note(workload: str, note: str) -> None:
    print(f"| {workload} | {note} | | | | | |", flush=True)


def print_counts(workload: str, counts: Mapping[str, int]) -> None:
    print_note(workload, ", ".join(f"{name}: {number}" for name, number in counts.items()))


def print_row(workload: str, label: str, measure: Callable[[], Sample], repeats: int) -> float:
    """Return the median of the CPU seconds too."""
    samples = [measure() for _ in range(repeats)]
    wall = median(sample.wall for sample in samples)
    cpu = median(sample.cpu for sample in samples)
    largest_mb = median(sample.largest_mb for sample in samples)
    own_mb = median(sample.own_mb for sample in samples)
    figures = f"{wall:.2f} | {cpu:.2f} | {largest_mb:.0f} | {own_mb:.0f}"
    print(f"| {workload} | {label}{samples[-1].note} | {figures} | {samples[-1].experiments or ''} |", flush=True)
    return cpu
