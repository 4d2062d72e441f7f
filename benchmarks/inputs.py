"""Each input is a repository with the branches main and pr: two releases of a package, or a generated project."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Mapping
from pathlib import Path

# The old release, the new one, and what the tests need.
RELEASES = {"humanize": ("4.12.3", "4.13.0", "freezegun"), "tomlkit": ("0.13.2", "0.13.3", "pyyaml")}
PEERS = ("mutmut==3.10.0", "moonbuggy==0.2.0")


def git(repo: Path, *args: str) -> str:
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost")
    return subprocess.run(["git", *identity, *args], cwd=repo, check=True, capture_output=True, text=True).stdout


def environment(folder: Path, interpreter: str, *packages: str) -> Path:
    python = folder / "bin/python"
    if not python.exists():
        subprocess.run([interpreter, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "pytest", *packages], check=True)
    return python


def _commit(repo: Path, files: Mapping[str, str], subject: str) -> None:
    for name, text in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(text)
    git(repo, "add", "--all")
    git(repo, "commit", "-q", "-m", subject)


def generated(repo: Path, base: Mapping[str, str], head: Mapping[str, str]) -> Path:
    if not repo.exists():
        repo.mkdir(parents=True)
        git(repo, "init", "-qb", "main")
        _commit(repo, base, "Start")
        git(repo, "checkout", "-qb", "pr")
        _commit(repo, head, "Change")
    return repo


def released(repo: Path, name: str) -> Path:
    if not repo.exists():
        repo.mkdir(parents=True)
        git(repo, "init", "-qb", "main")
        _commit_release(repo, name, RELEASES[name][0])
        git(repo, "checkout", "-qb", "pr")
        git(repo, "rm", "-rq", ".")
        _commit_release(repo, name, RELEASES[name][1])
    return repo


def at_commit(repo: Path, clone: Path, commit: str) -> Path:
    """Make a change of one commit of a repository that is already on this machine."""
    if not repo.exists():
        repo.mkdir(parents=True)
        git(repo, "init", "-qb", "none")
        git(repo, "fetch", "-q", "--depth=2", str(clone), git(clone, "rev-parse", commit).strip())
        git(repo, "branch", "main", "FETCH_HEAD^")
        git(repo, "checkout", "-qb", "pr", "FETCH_HEAD")
    return repo


def _commit_release(repo: Path, name: str, version: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        download = ["download", "-q", "--no-deps", "--no-binary", name, "--dest", scratch, f"{name}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            archive.extractall(scratch, filter="data")
        shutil.copytree(Path(scratch, f"{name}-{version}"), repo, copy_function=shutil.copy, dirs_exist_ok=True)
    _commit(repo, {}, f"Release {version}")


def python_project(
    repo: Path, sites: int = 2, tests: int = 100, work: int = 0, sleep: float = 0, loose: bool = False, files: int = 0
) -> Path:
    """Generate a change that caps `sites` fees.

    Each old test computes for `work` steps, and sleeps for `sleep` seconds. If `loose`, one site is left untested.
    `files` is the number of files that only make the repository large.
    """

    def library(cap: bool) -> str:
        body = "min(amount * {0}, 100)" if cap else "amount * {0}"
        return "".join(f"def fee_{n}(amount):\n    return {body.format(n + 2)}\n\n\n" for n in range(sites))

    def old_test(number: int) -> str:
        check = f"sum(i % 7 for i in range({work})) >= fees.fee_{number % sites}(0)"
        pause = f"    time.sleep({sleep})\n" if sleep else ""
        return f"\n\ndef test_{number}():\n{pause}    assert {check}\n"

    old_tests = {}
    for file in range(tests // 10):
        numbers = range(file * 10, file * 10 + 10)
        old_tests[f"tests/test_old_{file}.py"] = "import time\n\nimport fees\n" + "".join(map(old_test, numbers))
    new_tests = "import fees\n"
    for site in range(1 if loose else 0, sites):
        new_tests += f"\n\ndef test_cap_{site}():\n    assert fees.fee_{site}(1000) == 100\n"
    filler = {f"assets/{n // 500}/{n}.txt": str(n) for n in range(files)}
    base = {"pytest.ini": "[pytest]\ntestpaths = tests\n", "fees.py": library(False), **old_tests, **filler}
    return generated(repo, base, {"fees.py": library(True), "tests/test_cap.py": new_tests})


def sleeping_go_module(repo: Path, loose: bool) -> Path:
    """Generate a change that caps a fee, in a module whose 30 other packages each test that fee for 20 seconds."""
    code = "package fees\n\nfunc Fee(amount int) int {{\n\treturn {}\n}}\n"
    test = "\nfunc Test{0}(t *testing.T) {{\n\ttime.Sleep({1})\n\tif fees.Fee({2}) != {3} {{\n\t\tt.Fail()\n\t}}\n}}\n"
    imports = '\n\nimport (\n\t"testing"\n\t"time"\n\n\t"example.com/fees"\n)\n'
    old_tests = "".join(test.format(f"Old{n}", "time.Second", 1, 2) for n in range(20))
    base = {f"shop{n}/shop_test.go": f"package shop{n}{imports}{old_tests}" for n in range(30)}
    base |= {"go.mod": "module example.com/fees\n\ngo 1.22\n", "fees.go": code.format("amount * 2")}
    new_tests = {} if loose else {"fees_test.go": f"package fees_test{imports}{test.format('Cap', 0, 1000, 100)}"}
    return generated(repo, base, {"fees.go": code.format("min(amount*2, 100)"), **new_tests})


def go_module(repo: Path, functions: int = 12) -> Path:
    code = "package fees\n" + "".join(
        f"\nfunc Fee{n}(amount int, member bool) int {{\n\tif amount <= 0 {{\n\t\treturn 0\n\t}}\n"
        f"\tfee := amount*{n + 2} + 1\n\tif member && amount > 10 {{\n\t\tfee -= 5\n\t}}\n\treturn fee\n}}\n"
        for n in range(functions)
    )
    tests = 'package fees\n\nimport "testing"\n' + "".join(
        f"\nfunc TestFee{n}(t *testing.T) {{\n"
        f"\tgot := [...]int{{Fee{n}(0, false), Fee{n}(1, true), Fee{n}(20, true), Fee{n}(20, false)}}\n"
        f"\tif want := [...]int{{0, {n + 3}, {20 * (n + 2) - 4}, {20 * (n + 2) + 1}}}; got != want {{\n"
        '\t\tt.Errorf("got %v, want %v", got, want)\n\t}\n}\n'
        for n in range(functions)
    )
    return generated(repo, {"go.mod": "module example.com/fees\n\ngo 1.22\n"}, {"fees.go": code, "fees_test.go": tests})
