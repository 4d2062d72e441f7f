"""Real repositories, and the real command run in them."""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from mutators.model import ChangedFile, Sources
from tests import in_process

COMMAND = [sys.executable, "-m", "reviewbot"]


def as_bytes(text):
    return text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode()


@dataclass
class Review:
    status: int
    output: str
    report: dict

    def findings(self, kind=None):
        return [finding for finding in self.report["findings"] if kind in (None, finding["kind"])]

    def summary(self):
        """Each finding as (kind, severity, its test's name or else "path:line")."""
        return sorted(
            (f["kind"], f["severity"], f["test"].split("::")[-1] if f["test"] else f"{f['path']}:{f['line']}")
            for f in self.report["findings"]
        )

    def outcomes(self, kind="revert"):
        return {f"{e['path']}:{e['line']}": e["outcome"] for e in self.report["experiments"] if e["kind"] == kind}


class Repo:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True)
        self.git("init", "-qb", "main")

    def git(self, *args, stdin=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
        done = subprocess.run(["git", *identity, *args], cwd=self.root, input=stdin, capture_output=True, check=True)
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, text in files.items():
            file = self.root / name
            if text is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(as_bytes(text))

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def change(self, base, head, message="feat: change"):
        """Commit `base` on main and `head` on the branch pr."""
        self.commit(base, "Start")
        self.git("checkout", "-qb", "pr")
        self.commit(head, message)
        return self

    def reviewbot(self, *args, **options):
        return subprocess.run(
            [*COMMAND, *map(str, args)], cwd=self.root, capture_output=True, text=True, errors="replace", **options
        )

    def review(self, *args, target="main...pr", python=sys.executable):
        out = self.root.parent / "report.json"
        out.unlink(missing_ok=True)
        chosen = [*([target] if target else []), *(["--python", python] if python else [])]
        done = in_process.reviewbot("run", *chosen, "--json", out, *args, cwd=self.root)
        output = done.stdout + done.stderr
        assert out.exists(), output
        return Review(done.returncode, output, json.loads(out.read_text()))


class InProcessRepo(Repo):
    def reviewbot(self, *args, env=None):
        return in_process.reviewbot(*args, cwd=self.root, env=env)


class MemoryTree:
    def __init__(self, files):
        self.files = {path: as_bytes(text) for path, text in files.items() if text is not None}

    def paths(self):
        return sorted(self.files)

    def load(self, paths):
        pass

    def read(self, path):
        return self.files.get(path)

    def mentioning(self, words):
        patterns = [rb"\b" + re.escape(word.encode()) + rb"\b" for word in words]
        return [path for path, text in self.files.items() if any(re.search(pattern, text) for pattern in patterns)]


def sources(base, head, suffix=".py", **options):
    """A change for the mutators: `head` holds the files that differ from `base`, with None for a deleted one."""
    before, after = MemoryTree(base), MemoryTree({**base, **head})
    files = [ChangedFile(path, path, before.read(path), after.read(path)) for path in head if path.endswith(suffix)]

    def is_test(path):
        return bool(re.search(r"(^|/)(tests/|test_|conftest)|_test\.", path))

    production = tuple(file for file in files if not is_test(file.path))
    tests = tuple(file for file in files if is_test(file.path))
    return Sources("", production, tests, before, after, is_test, **options)


def plain_suite_is_green(repo, *patches):
    """The law's own way: a fresh clone, real files, a new process."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "-q", repo.root, folder], check=True)
        for patch in patches:
            subprocess.run(["git", "apply"], cwd=folder, input=patch.encode(errors="surrogateescape"), check=True)
        return subprocess.run([sys.executable, "-m", "pytest", "-xq"], cwd=folder, capture_output=True).returncode == 0


def unlawful(repo, review, kinds=("revert", "term")):
    """The experiments whose outcome a plain run contradicts."""
    green = {"killed": False, "survived": True, "uncovered": True}
    return [
        (experiment["path"], experiment["line"], experiment["action"], experiment["outcome"])
        for experiment in review.report["experiments"]
        if experiment["kind"] in kinds
        and green.get(experiment["outcome"]) != plain_suite_is_green(repo, experiment["patch"])
    ]
