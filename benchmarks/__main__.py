"""python -m benchmarks [PART]..."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click

from benchmarks import inputs, tools
from benchmarks.measure import HEADER, Sample, row, timed
from benchmarks.tools import REVIEWBOT, Subject


@dataclass(frozen=True)
class Benchmarks:
    folder: Path
    interpreter: str
    repeats: int
    peer_limit: float

    def humanize(self) -> None:
        self._beside_peers("humanize")

    def tomlkit(self) -> None:
        self._beside_peers("tomlkit")

    def slow_suite(self) -> None:
        for name, loose in (("slow suite, all held", False), ("slow suite, one loose", True)):
            subject = self._generated(name, tests=200, work=2_600_000, loose=loose)
            row(name, "plain suite", partial(tools.plain_suite, subject), 1)
            row(name, "reviewbot", partial(tools.reviewbot, subject), 1)

    def start_up(self) -> None:
        repo = inputs.generated(self.folder / "no-code", {"README.md": "1"}, {"README.md": "2"})
        commands: dict[str, list[str | Path]] = {
            "import rich.console": [sys.executable, "-c", "import rich.console"],
            "reviewbot --help": [REVIEWBOT, "--help"],
            "a change with no code": [REVIEWBOT, "run", "main...pr"],
        }
        for label, command in commands.items():
            row("start-up", label, partial(timed, command, repo), 5 * self.repeats)

    def scale(self) -> None:
        sizes = {
            "20 sites, 200 tests": {"sites": 20, "tests": 200},
            "200 sites, 200 tests": {"sites": 200, "tests": 200},
            "20 sites, 2,000 tests": {"sites": 20, "tests": 2000},
            "20 sites, 200 tests, 50,000 files": {"sites": 20, "tests": 200, "files": 50_000},
        }
        for name, size in sizes.items():
            row(name, "reviewbot", partial(tools.reviewbot, self._generated(name, **size)), 1)

    def shards(self) -> None:
        subject = self._released("humanize")
        tools.reviewbot(subject)
        findings, work, files = subject.report["findings"], [], []
        for index in range(1, 5):
            row("humanize", f"shard {index}/4", partial(tools.reviewbot, subject, f"--shard={index}/4"), 1)
            work.append(subject.report["timings"]["Running experiments"])
            files.append(subject.repo.with_suffix(".json").rename(self.folder / f"shard-{index}.json"))
        merged = self.folder / "merged.json"
        subprocess.run([REVIEWBOT, "merge", *files, f"--json={merged}"], capture_output=True)
        equal = json.loads(merged.read_text())["findings"] == findings
        print(
            f"| humanize | slowest shard: {max(work) / sum(work):.0%} of the work; findings equal: {equal} | | | | | |"
        )

    def go(self) -> None:
        subject = Subject("Go module", inputs.go_module(self.folder / "go"), None)
        row(subject.name, "plain suite", partial(tools.plain_suite, subject), self.repeats)
        row(subject.name, "reviewbot, cold", partial(tools.reviewbot, subject), self.repeats)
        row(subject.name, "reviewbot, rerun", partial(tools.reviewbot, subject, cold=False), self.repeats)
        row(subject.name, "gremlins", partial(tools.gremlins, subject, self.folder), 1)
        row(subject.name, "the plain way", partial(tools.plain_way, subject), 1)

    def _beside_peers(self, name: str) -> None:
        subject = self._released(name)
        row(name, "plain suite", partial(tools.plain_suite, subject), self.repeats)
        row(name, "reviewbot, cold", partial(tools.reviewbot, subject), self.repeats)
        row(name, "reviewbot, rerun", partial(tools.reviewbot, subject, cold=False), self.repeats)
        row(name, "mutmut, changed functions", partial(tools.mutmut, subject, self.peer_limit), 1)
        row(name, "moonbuggy --since", partial(tools.moonbuggy, subject, self.peer_limit), 1)
        row(name, "the plain way", partial(tools.plain_way, subject), 1)
        row(name, "reviewbot, one-line push", partial(_after_push, subject), self.repeats)

    def _released(self, name: str) -> Subject:
        python = inputs.environment(
            self.folder / f"{name}-venv", self.interpreter, *inputs.RELEASES[name][2:], *inputs.PEERS
        )
        return Subject(name, inputs.released(self.folder / name, name), python)

    def _generated(self, name: str, **size: int) -> Subject:
        repo = inputs.python_project(self.folder / "".join(filter(str.isalnum, name)), **size)
        return Subject(name, repo, inputs.environment(self.folder / "venv", self.interpreter))


def _after_push(subject: Subject) -> Sample:
    """The push adds a statement, never the same one, before the first changed line of a function."""
    site = next(each for each in subject.report["sites"] if each["function"] and each["head_text"])
    inputs.git(subject.repo, "checkout", "-qB", "pushed", "pr")
    try:
        lines = (subject.repo / site["path"]).read_text().splitlines(keepends=True)
        line = lines[site["line"] - 1]
        lines.insert(site["line"] - 1, f"{line[: -len(line.lstrip())]}assert {subject.report['head']!r}\n")
        inputs.commit(subject.repo, {site["path"]: "".join(lines)}, "Push one line")
    finally:
        inputs.git(subject.repo, "checkout", "-q", "pr")
    report = subject.report
    sample = tools.reviewbot(subject, target="main...pushed", cold=False)
    subject.report = {**report, "head": subject.report["head"]}
    return sample


PARTS = [name for name in vars(Benchmarks) if not name.startswith("_")]


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--interpreter", default="python3.12", show_default=True, help="Runs the suites; moonbuggy needs 3.12.")
@click.option("--repeats", default=3, show_default=True, help="For the quick rows. Slow ones are run once.")
@click.option("--peer-limit", default=900.0, show_default=True, help="Seconds after which a peer is stopped.")
@click.option("--folder", type=click.Path(path_type=Path), default=Path(tempfile.gettempdir(), "reviewbot-benchmarks"))
def main(parts: tuple[str, ...], interpreter: str, repeats: int, peer_limit: float, folder: Path) -> None:
    """Build the inputs, or reuse those in the folder, and print one table."""
    folder.mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(folder.absolute(), interpreter, repeats, peer_limit)
    print(HEADER)
    for part in parts or PARTS:
        getattr(benchmarks, part)()


main()
