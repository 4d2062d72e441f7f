"""Run the benchmarks with `python -m benchmarks [PART]...`."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import click

from benchmarks import accuracy, inputs, tools
from benchmarks.measure import HEADER, print_counts, print_note, print_row, timed
from benchmarks.tools import REVIEWBOT, Workload


@dataclass(frozen=True)
class Benchmarks:
    """Each public method is a part that can be named on the command line, and prints its rows."""

    folder: Path
    interpreter: str
    repeats: int
    peer_limit: float
    real_commits: Sequence[tuple[Path, Path, str]]

    def humanize(self) -> None:
        self._beside_peers("humanize")

    def tomlkit(self) -> None:
        self._beside_peers("tomlkit")

    def effects(self) -> None:
        """Give the share of a review that goes into effects and examples, from reviews with and without in turn."""
        for workload in map(self._released, ("humanize", "tomlkit")):
            pairs = [(tools.reviewbot(workload), tools.reviewbot(workload, effects=False)) for _ in range(self.repeats)]
            wall = median(1 - without.wall / whole.wall for whole, without in pairs)
            cpu = median(1 - without.cpu / whole.cpu for whole, without in pairs)
            print_row(workload.name, "reviewbot, cold", (whole for whole, _ in pairs).__next__, self.repeats)
            print_note(workload.name, f"effects and examples: {wall:.0%} of the wall time, {cpu:.0%} of the CPU time")

    def commits(self) -> None:
        """Compare the CPU time of a review with that of the plain suite, for each `--commit`."""
        ratios = []
        for workload in self._commits():
            plain = print_row(workload.name, "plain suite", partial(tools.plain_suite, workload), 1)
            ratios.append(print_row(workload.name, "reviewbot", partial(tools.reviewbot, workload), 1) / plain)
        if ratios:
            print_note(f"{len(ratios)} commits", f"median CPU: {median(ratios):.1f} times the plain suite's")

    def gaps(self) -> None:
        """Take the tests of each `--commit` away, and count the gaps that are reported and closed."""
        self._count(accuracy.count_gaps)

    def rewrites(self) -> None:
        """Respell the source at each `--commit`, and count the comments. The right number is none."""
        self._count(accuracy.count_rewrites)

    def slow_suite(self) -> None:
        for name, loose in (("slow suite, all held", False), ("slow suite, one loose", True)):
            workload = self._generated(name, tests=200, work=2_600_000, loose=loose)
            print_row(name, "plain suite", partial(tools.plain_suite, workload), 1)
            print_row(name, "reviewbot", partial(tools.reviewbot, workload), 1)

    def ten_minute_suite(self) -> None:
        """The suite sleeps, so the time of a plain run is known without one."""
        self._in_part(self._generated("ten minutes, one loose", tests=600, sleep=1, loose=True), "--budget=60")
        self._in_part(self._generated("ten minutes, all held", tests=600, sleep=1), "--quick")

    def ten_minute_go(self) -> None:
        for name, loose, option in (("one loose", True, "--budget=60"), ("all held", False, "--quick")):
            repo = inputs.sleeping_go_module(self.folder / f"go-{name.replace(' ', '-')}", loose)
            self._in_part(Workload(f"ten minutes of Go, {name}", repo, None), option)

    def start_up(self) -> None:
        repo = inputs.generated(self.folder / "no-code", {"README.md": "1"}, {"README.md": "2"})
        commands: dict[str, list[str | Path]] = {
            "import rich.console": [sys.executable, "-c", "import rich.console"],
            "reviewbot --help": [REVIEWBOT, "--help"],
            "a change with no code": [REVIEWBOT, "run", "main...pr"],
        }
        for label, command in commands.items():
            print_row("start-up", label, partial(timed, command, repo), 5 * self.repeats)

    def scale(self) -> None:
        sizes = {
            "20 sites, 200 tests": {"sites": 20, "tests": 200},
            "200 sites, 200 tests": {"sites": 200, "tests": 200},
            "20 sites, 2,000 tests": {"sites": 20, "tests": 2000},
            "20 sites, 200 tests, 50,000 files": {"sites": 20, "tests": 200, "files": 50_000},
        }
        for name, size in sizes.items():
            print_row(name, "reviewbot", partial(tools.reviewbot, self._generated(name, **size)), 1)

    def shards(self) -> None:
        workload = self._released("humanize")
        tools.reviewbot(workload)
        findings = tools.findings_of(workload.report)
        work, files = [], []
        for index in range(1, 5):
            print_row("humanize", f"shard {index}/4", partial(tools.reviewbot, workload, f"--shard={index}/4"), 1)
            work.append(workload.report["timings"]["Running experiments"])
            files.append(workload.repo.with_suffix(".json").rename(self.folder / f"shard-{index}.json"))
        merged = self.folder / "merged.json"
        subprocess.run([REVIEWBOT, "merge", *files, f"--json={merged}"], capture_output=True)
        equal = tools.findings_of(json.loads(merged.read_text())) == findings
        slowest = max(work) / sum(work)
        print_note("humanize", f"slowest shard: {slowest:.0%} of the work; same findings, examples aside: {equal}")

    def go(self) -> None:
        workload = Workload("Go module", inputs.go_module(self.folder / "go"), None)
        print_row(workload.name, "plain suite", partial(tools.plain_suite, workload), self.repeats)
        print_row(workload.name, "reviewbot, cold", partial(tools.reviewbot, workload), self.repeats)
        print_row(workload.name, "reviewbot, rerun", partial(tools.reviewbot, workload, cold=False), self.repeats)
        print_row(workload.name, "gremlins", partial(tools.gremlins, workload, self.folder), 1)
        print_row(workload.name, "the plain way", partial(tools.plain_way, workload), 1)

    def _commits(self) -> Iterator[Workload]:
        for clone, python, commit in self.real_commits:
            repo = inputs.at_commit(self.folder / f"{clone.name}-{commit}", clone.absolute(), commit)
            yield Workload(f"{clone.name} {commit}", repo, None if python == Path("go") else python.absolute())

    def _count(self, measure: Callable[[Workload], Counter[str]]) -> None:
        total = Counter[str]()
        for workload in self._commits():
            total.update(counts := measure(workload))
            print_counts(workload.name, counts)
        if total:
            print_counts(f"{len(self.real_commits)} commits", total)

    def _in_part(self, workload: Workload, option: str) -> None:
        print_row(workload.name, f"reviewbot {option}", partial(tools.reviewbot, workload, option), 1)
        print_note(workload.name, tools.what_was_met(workload))

    def _beside_peers(self, name: str) -> None:
        workload = self._released(name)
        print_row(name, "plain suite", partial(tools.plain_suite, workload), self.repeats)
        print_row(name, "reviewbot, cold", partial(tools.reviewbot, workload), self.repeats)
        print_row(name, "reviewbot, rerun", partial(tools.reviewbot, workload, cold=False), self.repeats)
        print_row(name, "mutmut, changed functions", partial(tools.mutmut, workload, self.peer_limit), 1)
        print_row(name, "moonbuggy --since", partial(tools.moonbuggy, workload, self.peer_limit), 1)
        print_row(name, "the plain way", partial(tools.plain_way, workload), 1)

    def _released(self, name: str) -> Workload:
        _, _, test_dependency = inputs.RELEASES[name]
        python = inputs.environment(self.folder / f"{name}-venv", self.interpreter, test_dependency, *inputs.PEERS)
        return Workload(name, inputs.released(self.folder / name, name), python)

    def _generated(self, name: str, **size: int) -> Workload:
        repo = inputs.python_project(self.folder / "".join(filter(str.isalnum, name)), **size)
        return Workload(name, repo, inputs.environment(self.folder / "venv", self.interpreter))


PARTS = [name for name in vars(Benchmarks) if not name.startswith("_")]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--interpreter", default="python3.12", show_default=True, help="Runs the suites; moonbuggy needs 3.12.")
@click.option("--repeats", default=3, show_default=True, help="For the quick rows. Slow ones are run once.")
@click.option("--peer-limit", default=900.0, show_default=True, help="Seconds after which a peer is stopped.")
@click.option("--folder", type=click.Path(path_type=Path), default=Path(tempfile.gettempdir(), "reviewbot-benchmarks"))
@click.option("--commit", "commits", type=(Path, Path, str), multiple=True, metavar="CLONE PYTHON|go COMMIT")
def main(
    parts: tuple[str, ...],
    interpreter: str,
    repeats: int,
    peer_limit: float,
    folder: Path,
    commits: Sequence[tuple[Path, Path, str]],
) -> None:
    """Build the inputs, or reuse those in the folder, and print one table."""
    folder.mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(folder.absolute(), interpreter, repeats, peer_limit, commits)
    print(HEADER)
    for part in parts or PARTS:
        getattr(benchmarks, part)()


main()
