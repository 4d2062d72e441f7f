"""How each tool is run. All get two workers, and all but reviewbot a fresh clone, since they write to it."""

import ast
import json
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
class Subject:
    name: str
    repo: Path
    python: Path | None  # None for Go
    report: dict[str, Any] = field(default_factory=dict)  # of the latest review

    @property
    def cache(self) -> Path:
        return self.repo.with_name(f"{self.repo.name}-cache")

    @contextmanager
    def clone(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder, "clone")
            shutil.copytree(self.repo, clone, symlinks=True)
            yield clone


def _import_path(clone: Path) -> dict[str, str]:
    return {"PYTHONPATH": str(clone / "src")} if (clone / "src").is_dir() else {}


def plain_suite(subject: Subject, patch: str = "") -> Sample:
    command = (
        [subject.python, "-m", "pytest", "-xq"] if subject.python else ["go", "test", "-count=1", "-vet=off", "./..."]
    )
    with subject.clone() as clone:
        if patch:
            subprocess.run(["git", "apply"], cwd=clone, input=patch.encode(errors="surrogateescape"), check=True)
        return timed(command, clone, _import_path(clone), limit=120)


def plain_way(subject: Subject) -> Sample:
    """One run of the suite for each experiment, worked out from an evenly spaced sample."""
    patches = [each["patch"] for each in subject.report["experiments"] if each["outcome"] != "skipped"]
    samples = [plain_suite(subject, patch) for patch in patches[:: -(-len(patches) // _PLAIN_SAMPLE)]]
    scale = len(patches) / len(samples)
    wall, cpu = (scale * sum(getattr(each, name) for each in samples) for name in ("wall", "cpu"))
    return replace(samples[0], wall=wall, cpu=cpu).counting(len(patches), f" (from {len(samples)})")


def reviewbot(subject: Subject, *options: str, target: str = "main...pr", cold: bool = True) -> Sample:
    if cold:
        shutil.rmtree(subject.cache / "reviewbot/outcomes", ignore_errors=True)
    out = subject.repo.with_suffix(".json")
    out.unlink(missing_ok=True)
    command = [REVIEWBOT, "run", target, "--jobs=2", f"--json={out}", *options]
    env = {"XDG_CACHE_HOME": str(subject.cache)}
    if subject.python:
        command.append(f"--python={subject.python}")
    else:
        env["GOCACHE"] = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    sample = timed(command, subject.repo, env)
    subject.report = json.loads(out.read_text())
    if subject.report["problems"]:
        raise SystemExit(f"reviewbot gave no verdict on {subject.name}:\n{sample.output}")
    return sample.counting(sum(each["outcome"] != "skipped" for each in subject.report["experiments"]))


def mutmut(subject: Subject, limit: float) -> Sample:
    assert subject.python
    files, patterns = _changed_functions(subject)
    with subject.clone() as clone:
        source = "src" if (clone / "src").is_dir() else subject.name
        settings = {"source_paths": [source], "only_mutate": files, "process_isolation": "forkserver"}
        with (clone / "pyproject.toml").open("a") as file:
            file.write(
                "\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
            )
        sample = timed([subject.python.with_name("mutmut"), "run", "--max-children=2", *patterns], clone, limit=limit)
        codes = [
            code for meta in clone.rglob("*.meta") for code in json.loads(meta.read_text())["exit_code_by_key"].values()
        ]
    done = sum(code is not None for code in codes)
    note = " (stopped unfinished)" if sample.wall > limit else "" if done else " (no verdicts)"
    return sample.counting(done, note)


def _changed_functions(subject: Subject) -> tuple[list[str], list[str]]:
    """The changed production files, and mutmut's names for the functions in them that differ from the base."""
    paths = sorted({each["path"] for each in subject.report["experiments"] if each["path"]})
    patterns = []
    for path in paths:
        old, new = (dict(_functions(git(subject.repo, "show", f"{branch}:{path}"))) for branch in ("main", "pr"))
        module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        patterns += [f"{module}.{name}__mutmut_*" for name, body in new.items() if old.get(name) != body]
    return paths, patterns


def _functions(source: str) -> Iterator[tuple[str, str]]:
    for node in ast.parse(source).body:
        prefix, members = (f"x\u01c1{node.name}\u01c1", node.body) if isinstance(node, ast.ClassDef) else ("x_", [node])
        for member in members:
            if isinstance(member, ast.FunctionDef):
                body = member.body[bool(ast.get_docstring(member)) :]
                yield prefix + member.name, "".join(map(ast.dump, body))


def moonbuggy(subject: Subject, limit: float) -> Sample:
    assert subject.python
    with subject.clone() as clone:
        command = [subject.python.with_name("moonbuggy"), "--since=main", "--jobs=2", "--no-cache"]
        sample = timed(command, clone, _import_path(clone), limit)
        results = clone / ".moonbuggy/results.jsonl"
        done = len(results.read_text().splitlines()) if results.exists() else 0
    return sample.counting(done, "" if done else " (no verdicts)")


def gremlins(subject: Subject, folder: Path) -> Sample:
    if not (folder / "gremlins").exists():
        timed(["go", "install", "github.com/go-gremlins/gremlins/cmd/gremlins@v0.6.0"], folder, {"GOBIN": str(folder)})
    with subject.clone() as clone:
        # Its default deadline is a multiple of a very short run, which times most mutants out.
        sample = timed([folder / "gremlins", "unleash", "--workers=2", "--timeout-coefficient=100"], clone)
    return sample.counting(len(re.findall(r"^\s*(?:KILLED|LIVED|TIMED OUT|NOT COVERED) ", sample.output, re.MULTILINE)))
