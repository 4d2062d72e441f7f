"""Real virtualenvs and installs, and a runner's set-up for a real repository."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from functools import cache
from pathlib import Path

import pytest
from uv import find_uv_bin

from reviewbot.change.copy import Copy
from reviewbot.config import Config
from reviewbot.runners.clock import Clock
from reviewbot.runners.protocol import Setup

# Asked before any test moves the cache folder, so that each package is downloaded once.
UV_CACHE = subprocess.check_output([find_uv_bin(), "cache", "dir", "--color=never"], text=True).strip()
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


def virtualenv(folder, *on_path, with_pytest=True):
    """Make a virtualenv that borrows this suite's pytest and has `on_path` as if editable. Return its python."""
    venv.create(folder, symlinks=True)
    python = folder / "bin/python"
    entries = [*on_path, sysconfig.get_path("purelib")] if with_pytest else on_path
    (site_packages(python) / "extra.pth").write_text("".join(f"{entry}\n" for entry in entries))
    return python


def site_packages(python):
    return next(python.parents[1].glob("lib/*/site-packages"))


def pretend_installed(python, name, version="1.0"):
    (site_packages(python) / f"{name}-{version}.dist-info").mkdir()


def unavailable(reason):
    (pytest.fail if os.environ.get("REVIEWBOT_REQUIRE_PYTHONS") else pytest.skip)(reason)


def uv(*args):
    env = {**os.environ, "UV_CACHE_DIR": UV_CACHE}
    return subprocess.run([find_uv_bin(), *map(str, args)], env=env, capture_output=True, text=True)


@cache
def _index_answers():
    with tempfile.TemporaryDirectory() as folder:
        return not uv("pip", "install", "--python", sys.executable, "--target", folder, "iniconfig").returncode


def need_index():
    if not _index_answers():
        unavailable("the package index cannot be reached")


def install(python, *what):
    need_index()
    done = uv("pip", "install", "--python", python, *what)
    assert not done.returncode, done.stderr


def other_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    found = next(pyenv.glob(f"versions/{version}.*/bin/python"), None)
    return (
        found
        or uv("python", "find", "--system", version).stdout.strip()
        or unavailable(f"Python {version} is not installed")
    )


def python_with_pytest(version, folder, requirement="pytest"):
    uv("venv", "--python", other_python(version), folder)
    install(folder / "bin/python", requirement)
    return folder / "bin/python"


def need_program(name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")


def setup_for(
    repo, python=None, project="", changed=(), copies=1, said=None, verbose=False, tentative=(), texts=(), **settings
):
    folder = Path(tempfile.mkdtemp(dir=repo.root.parent))
    head = repo.git("rev-parse", "HEAD")
    made = [Copy(repo.root, head, folder / str(number)) for number in range(copies)]
    (scratch := folder / "scratch").mkdir()
    say = (said if said is not None else []).append
    production = tuple(path for path in changed if path not in tentative)
    given = (project, changed, made, repo.root, scratch, Config(**settings), python, Clock(), say)
    return Setup(*given, production=production, tentative=tentative, texts=texts, verbose=verbose)


def start_afresh(monkeypatch):
    """Act as in a shell with no environment active, whose `python` is the one that runs reviewbot."""
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("UV_CACHE_DIR", UV_CACHE)
