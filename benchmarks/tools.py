"""Each tool is run with two workers. All but reviewbot get a fresh clone, since they write to it."""

import ast
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from benchmarks.inputs import git
from benchmarks.measure import Sample, timed

REVIEWBOT = Path(sys.executable).with_name("reviewbot")
_PLAIN_SAMPLE = 6


@dataclass
class Workload:
    name: str
    repo: Path
    python: Path | None  # None for Go
    report: dict[str, Any] = field(default_factory=dict)  # of the latest review

    @property
    def cache(self) -> Path:
        return self.repo.with_name(f"{self.repo.name}-cache")

    @property
    def experiments_run(self) -> list[dict[str, Any]]:
        return [experiment for experiment in self.report["experiments"] if experiment["outcome"] != "skipped"]

    @contextmanager
    def clone(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder, "clone")
            shutil.copytree(self.repo, clone, symlinks=True)
            yield clone


def _import_path(clone: Path) -> dict[str, str]:
    return {"PYTHONPATH": str(clone / "src")} if (clone / "src").is_dir() else {}


def plain_suite(workload: Workload, patch: str = "") -> Sample:
    flags = "-xq" if patch else "-q"  # a test that is red at head must not cut the reference short
    arguments = ["manage.py", "test"] if (workload.repo / "manage.py").exists() else ["-m", "pytest", flags]
    command = [workload.python, *arguments] if workload.python else ["go", "test", "-count=1", "-vet=off", "./..."]
    with workload.clone() as clone:
        if patch:
            subprocess.run(["git", "apply"], cwd=clone, input=patch.encode(errors="surrogateescape"), check=True)
        sample = timed(command, clone, _import_path(clone), limit=120 if patch else math.inf)
    if not patch and sample.status not in (0, 1):
        raise SystemExit(f"The suite of {workload.name} does not start. Does it need a variable?\n{sample.output}")
    return sample


def plain_way(workload: Workload) -> Sample:
    """Estimate the cost of one run of the suite for each experiment, from an evenly spaced sample."""
    patches = [experiment["patch"] for experiment in workload.experiments_run]
    step = math.ceil(len(patches) / _PLAIN_SAMPLE)
    samples = [plain_suite(workload, patch) for patch in patches[::step]]
    scale = len(patches) / len(samples)
    wall = scale * sum(sample.wall for sample in samples)
    cpu = scale * sum(sample.cpu for sample in samples)
    return replace(samples[0], wall=wall, cpu=cpu).counting(len(patches), f" (from {len(samples)})")


def reviewbot(workload: Workload, *options: str, cold: bool = True, effects: bool = True) -> Sample:
    if cold:
        shutil.rmtree(workload.cache / "reviewbot/outcomes", ignore_errors=True)
    out = workload.repo.with_suffix(".json")
    out.unlink(missing_ok=True)
    program = [REVIEWBOT] if effects else [Path(sys.executable), Path(__file__).with_name("without_effects.py")]
    command: list[str | Path] = [*program, "run", "main...pr", "--jobs=2", f"--json={out}", *options]
    env = {"XDG_CACHE_HOME": str(workload.cache)}
    if workload.python:
        command.append(f"--python={workload.python}")
    else:
        env["GOCACHE"] = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    sample = timed(command, workload.repo, env)
    workload.report = json.loads(out.read_text())
    if workload.report["problems"]:
        raise SystemExit(f"reviewbot gave no verdict on {workload.name}:\n{sample.output}")
    return sample.counting(len(workload.experiments_run))


def findings_of(report: dict[str, Any]) -> list[dict[str, Any]]:
    """Leave out the examples, since a shard shares its variations among fewer survivors."""
    return [
        {**finding, "survivors": len(finding["survivors"]), "fix": bool(finding["fix"])}
        for finding in report["findings"]
    ]


def what_was_met(workload: Workload) -> str:
    """Sum up the latest review of a suite that did not fit."""
    report = workload.report
    (suite,) = report["suites"]
    findings = ", ".join(f"{finding['severity']} {finding['kind']}" for finding in report["findings"]) or "no finding"
    met = [str(run["tests_met"]) for run in report["experiments"] if run["kind"] == "revert" and run["tests_met"]]
    survivors = f"; surviving reverts met {', '.join(met)}" if met else ""
    return f"{report['verdict']}; {findings}; tests run: {suite['tests']}, not run: {suite['tests_not_run']}{survivors}"


def mutmut(workload: Workload, limit: float) -> Sample:
    assert workload.python
    files, patterns = _changed_functions(workload)
    with workload.clone() as clone:
        source = "src" if (clone / "src").is_dir() else workload.name
        settings = {"source_paths": [source], "only_mutate": files, "process_isolation": "forkserver"}
        with (clone / "pyproject.toml").open("a") as file:
            file.write(
                "\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
            )
        sample = timed([workload.python.with_name("mutmut"), "run", "--max-children=2", *patterns], clone, limit=limit)
        codes = [
            code for meta in clone.rglob("*.meta") for code in json.loads(meta.read_text())["exit_code_by_key"].values()
        ]
    done = sum(code is not None for code in codes)
    if sample.wall > limit:
        return sample.counting(done, " (stopped unfinished)")
    return sample.counting(done, "" if done else " (no verdicts)")


def _changed_functions(workload: Workload) -> tuple[list[str], list[str]]:
    """List the changed production files, and mutmut's names for the functions in them that differ from the base."""
    paths = sorted({experiment["path"] for experiment in workload.report["experiments"] if experiment["path"]})
    patterns = []
    for path in paths:
        old, new = (dict(_functions(git(workload.repo, "show", f"{branch}:{path}"))) for branch in ("main", "pr"))
        module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        patterns += [f"{module}.{name}__mutmut_*" for name, body in new.items() if old.get(name) != body]
    return paths, patterns


def _functions(source: str) -> Iterator[tuple[str, str]]:
    """Yield mutmut's name for each function and method, with a dump of its body but for the docstring."""
    for node in ast.parse(source).body:
        prefix, members = (f"x\u01c1{node.name}\u01c1", node.body) if isinstance(node, ast.ClassDef) else ("x_", [node])
        for member in members:
            if isinstance(member, ast.FunctionDef):
                body = member.body[1:] if ast.get_docstring(member) else member.body
                yield prefix + member.name, "".join(map(ast.dump, body))


def moonbuggy(workload: Workload, limit: float) -> Sample:
    assert workload.python
    with workload.clone() as clone:
        command = [workload.python.with_name("moonbuggy"), "--since=main", "--jobs=2", "--no-cache"]
        sample = timed(command, clone, _import_path(clone), limit)
        results = clone / ".moonbuggy/results.jsonl"
        done = len(results.read_text().splitlines()) if results.exists() else 0
    return sample.counting(done, "" if done else " (no verdicts)")


def gremlins(workload: Workload, folder: Path) -> Sample:
    if not (folder / "gremlins").exists():
        timed(["go", "install", "github.com/go-gremlins/gremlins/cmd/gremlins@v0.6.0"], folder, {"GOBIN": str(folder)})
    with workload.clone() as clone:
        # Its default deadline is a multiple of a very short run, which times most mutants out.
        sample = timed([folder / "gremlins", "unleash", "--workers=2", "--timeout-coefficient=100"], clone)
    return sample.counting(len(re.findall(r"^\s*(?:KILLED|LIVED|TIMED OUT|NOT COVERED) ", sample.output, re.MULTILINE)))
