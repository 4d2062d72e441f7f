"""Where a built environment has its packages from. Two local servers stand for the public index and a private one."""

import os
import re
import subprocess
import sysconfig
import zipfile
from contextlib import closing

import pytest
from packaging.version import Version

from reviewbot.errors import NoVerdictError
from reviewbot.runners.pytest.environment import find_environment, with_missing_modules
from reviewbot.runners.pytest.environment.indexes import Indexes, declared_indexes, locked_indexes
from reviewbot.runners.pytest.environment.installer import pythons_asked_for
from reviewbot.runners.pytest.environment.metadata import PythonProject
from tests.python_support import other_python, setup_for, uv
from tests.runners.pytest.environment.index import Index, wheel

# A backend that needs no package, and is asked only for what the tests' projects declare.
BACKEND = """
    import pathlib, zipfile

    def build_wheel(folder, *_, **__):
        with zipfile.ZipFile(pathlib.Path(folder, "NAME-1-py3-none-any.whl"), "w") as wheel:
            wheel.writestr("NAME-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: NAME\\nVersion: 1\\n")
            wheel.writestr("NAME-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
            wheel.writestr("NAME-1.dist-info/RECORD", "")
        return "NAME-1-py3-none-any.whl"
"""
BUILT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
PLATFORM = re.sub(r"\W", "_", sysconfig.get_platform())
SHOP = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.9"\n'
NEEDS_LEDGER = SHOP + 'dependencies = ["ledger"]\n'
PINNED = '[tool.uv]\nsources.ledger.index = "own"\nindex = [{ name = "own", url = "PRIVATE", explicit = true }]\n'
WORKSPACE = {
    "pyproject.toml": '[dependency-groups]\ndev = ["clock"]\n'
    + PINNED
    + 'sources.core.workspace = true\nworkspace.members = ["libs/*"]',
    "libs/shop/pyproject.toml": SHOP + 'dependencies = ["core[books]"]',
    "libs/core/pyproject.toml": BUILT + SHOP.replace("shop", "core") + 'optional-dependencies.books = ["ledger"]',
    "libs/core/backend.py": BACKEND.replace("NAME", "core"),
    "libs/core/core.py": "ORIGIN = 'the copy'",
}


@pytest.fixture
def public(tmp_path, monkeypatch):
    with closing(Index(tmp_path / "public")) as index:
        for name in ("ledger", "shop", "core"):
            index.add(name, "9")
        index.add("clock", "1")
        for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
        monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        yield index


@pytest.fixture
def private(tmp_path, public):
    with closing(Index(tmp_path / "private")) as index:
        index.add("ledger", "1")
        yield index


def commit(repo, files, private, lock=False):
    repo.commit({path: text.replace("PRIVATE", private.url) for path, text in files.items()})
    if lock:
        done = uv("lock", "--no-cache", "--project", repo.root)
        assert not done.returncode, done.stderr
        repo.commit({})


def build(repo, *modules, project=""):
    """Return where each module came from, and the environment."""
    setup = setup_for(repo, project=project)
    found, copy = find_environment(setup, needs_pytest=False), setup.copies[0]
    program = "".join(f"import {name}; print({name}.ORIGIN)\n" for name in modules)
    output = subprocess.check_output([found.python, "-c", program], env=found.variables(copy), text=True)
    return output.splitlines(), found


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"pyproject.toml": NEEDS_LEDGER + PINNED + "package = false"}, id="uv"),
        pytest.param(
            {
                "pyproject.toml": BUILT
                + SHOP
                + 'optional-dependencies.books = ["ledger"]\n[dependency-groups]\ntest = ["shop[books]"]\n'
                + PINNED,
                "backend.py": BACKEND.replace("NAME", "shop"),
            },
            id="a group that names the project's own extra",
        ),
        pytest.param(
            {
                "pyproject.toml": """
                    [tool.poetry]
                    dependencies.ledger = { version = "*", source = "own" }
                    source = [{ name = "own", url = "PRIVATE", priority = "explicit" }]
                """
            },
            id="Poetry",
        ),
        pytest.param(
            {
                "pyproject.toml": NEEDS_LEDGER
                + '[[tool.pdm.source]]\nname = "own"\nurl = "PRIVATE"\n[tool.uv]\npackage = false'
            },
            id="PDM",
        ),
        pytest.param(
            {"pyproject.toml": NEEDS_LEDGER + "[tool.uv]\npackage = false", "requirements.txt": "-i PRIVATE\n-e ."},
            id="pip",
        ),
    ],
)
def test_a_private_package_is_never_sought_on_the_public_index(repo, public, private, files):
    commit(repo, files, private)
    assert build(repo, "ledger")[0] == ["private 1"]
    assert not public.asked & {"ledger", "shop"}


def test_a_private_package_of_another_group_is_left_out_until_the_tests_miss_it(repo, public, private):
    public.add("report", "1", requires="ledger")
    pyproject = SHOP + 'dependencies = ["report"]\n[dependency-groups]\ndocs = ["ledger"]\n' + PINNED
    commit(repo, {"pyproject.toml": pyproject + "package = false"}, private)
    found = build(repo)[1]
    assert "ledger" not in found.packages
    with_missing_modules(setup_for(repo), found, ["No module named 'ledger'"])
    assert build(repo, "ledger")[0] == ["private 1"]
    assert "ledger" not in public.asked


def test_pips_own_settings_name_a_private_index(repo, public, private, tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text(f"[global]\nextra-index-url = {private.url}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    repo.commit({"requirements.txt": "ledger\nclock"})
    assert build(repo, "ledger", "clock")[0] == ["private 1", "public 1"]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": '[tool.poetry.dependencies]\nledger.path = "wheels/ledger-1-py3-none-any.whl"'},
        {"requirements.txt": "ledger\n./wheels/ledger-1-py3-none-any.whl"},
        {"requirements.txt": "--no-index\n-f wheels\nledger"},
    ],
)
def test_a_package_in_the_repository_is_taken_from_there(repo, public, files):
    wheel(repo.root / "wheels", "ledger", "1", "repository")
    repo.commit(files)
    assert build(repo, "ledger")[0] == ["repository 1"]
    assert "ledger" not in public.asked


@pytest.mark.parametrize("lock", [False, True])
def test_a_member_gets_its_workspaces_sources_groups_and_lock(repo, public, private, lock):
    commit(repo, WORKSPACE, private, lock)
    public.add("clock", "2")
    origins, found = build(repo, "ledger", "core", "clock", project="libs/shop")
    assert origins == ["private 1", "the copy", "public 1" if lock else "public 2"]
    assert not public.asked & {"ledger", "core"}
    assert found.caveats == ()


def test_a_private_index_that_lacks_the_package_is_an_error_and_no_reason_to_look_elsewhere(repo, public, private):
    commit(repo, {"pyproject.toml": NEEDS_LEDGER + PINNED}, private, lock=True)
    (private.folder / "ledger").rename(private.folder / "gone")
    with pytest.raises(NoVerdictError, match=r"uv could not install .*ledger"):
        build(repo)
    assert "ledger" not in public.asked


def test_what_a_stale_lock_lacks_is_added_from_its_source_and_said(repo, public, private):
    commit(repo, {"pyproject.toml": SHOP + 'dependencies = ["clock"]'}, private, lock=True)
    commit(repo, {"pyproject.toml": SHOP + 'dependencies = ["clock", "ledger"]\n' + PINNED}, private)
    public.add("clock", "2")
    origins, found = build(repo, "ledger", "clock")
    assert origins == ["private 1", "public 1"]
    assert found.caveats == ("`uv.lock` lacks `ledger`, so that much of the environment is not as locked.",)


def test_a_lock_and_a_date_that_are_let_go_are_named_in_every_review(repo, public, private, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-06-01T00:00:00Z")  # these indexes tell no dates
    files = {"pyproject.toml": SHOP + 'dependencies = ["ledger", "clock", "core"]\n[tool.uv]\npackage = false'}
    with monkeypatch.context() as author:
        author.setenv("UV_INDEX", private.url)
        commit(repo, files, private, lock=True)
    next((public.folder / "clock").iterdir()).unlink()
    public.add("clock", "2")
    for _ in range(2):
        origins, found = build(repo, "ledger", "clock")
        assert origins == ["private 1", "public 2"]
        lock, date = found.caveats
        assert "without the versions in `uv.lock`: `Failed to download" in lock
        assert "without the releases of the commit's day, 2024-06-01" in date


@pytest.mark.parametrize("details", [{"requires_python": ">=3.13"}, {"tag": f"cp313-cp313-{PLATFORM}"}])
def test_the_python_is_the_one_that_the_resolver_asks_for(repo, public, details):
    other_python("3.13")
    other_python("3.9")
    public.add("picky", "1", **details)
    repo.commit({"requirements.txt": "picky", ".python-version": "3.9"})
    found = build(repo, "picky")[1]
    assert (Version(found.version) >= Version("3.13"), found.caveats) == (True, ())


def test_the_python_is_also_read_from_a_refusal_that_names_no_requirer():
    refusal = "Because the current Python version (3.11.7) does not satisfy Python>=3.12 and you require picky==6.1,"
    assert pythons_asked_for(refusal) == [">=3.12"]


def test_a_test_requirement_that_does_not_build_is_left_out(repo, public):
    backend = b"raise SystemExit('fatal error: mysql.h: No such file')"
    settings = b"[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    (public.folder / "driver").mkdir()
    with zipfile.ZipFile(public.folder / "driver/driver-1.zip", "w") as archive:
        archive.writestr("driver-1/backend.py", backend)
        archive.writestr("driver-1/pyproject.toml", settings)
    public.add("helper", "1")
    repo.commit({"requirements-test.txt": "driver==1\nhelper"})
    (caveat,) = build(repo, "helper")[1].caveats
    assert "without `driver`" in caveat
    assert "`mysql.h`" in caveat


def test_a_python_that_traces_quickly_is_preferred_where_the_project_supports_it(repo, public, tmp_path, monkeypatch):
    pyenv = tmp_path / "pyenv/versions/3.13.0/bin"
    pyenv.mkdir(parents=True)
    (pyenv / "python").symlink_to(other_python("3.13"))
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    classifiers = [f"Programming Language :: Python :: {version}" for version in ("3.9", "3.13")]
    repo.commit({"pyproject.toml": f"{NEEDS_LEDGER}classifiers = {classifiers}\n[tool.uv]\npackage = false"})
    assert build(repo)[1].version.startswith("3.13.")


def test_a_required_version_of_uv_that_cannot_be_had_is_named(repo, public):
    repo.commit({"pyproject.toml": NEEDS_LEDGER + '[tool.uv]\nrequired-version = "==0.0.1"'})
    with pytest.raises(NoVerdictError, match=r"requires uv `==0\.0\.1`"):
        build(repo)
    assert "uv" in public.asked


def test_a_locks_private_index_is_asked_first_however_many_packages_it_has(tmp_path):
    package = '[[package]]\nsource.registry = "https://{}/simple"\nwheels = [{{ url = "https://{}/a.whl" }}]\n'
    hosts = [("own.test", "own.test")] * 2 + [("public.test", "files.test")]
    (tmp_path / "uv.lock").write_text("".join(package.format(*pair) for pair in hosts))
    locked, own = locked_indexes(PythonProject(tmp_path, "")), "--extra-index-url https://own.test/simple"
    assert Indexes().lines(locked) == [own, "--index-url https://public.test/simple"]
    assert Indexes().lines(Indexes(defaults=("mirror",)) + locked) == [own, "--index-url mirror"]


def test_poetrys_primary_source_is_asked_before_a_supplemental_one(tmp_path):
    sources = '{ name = "a", url = "public", priority = "supplemental" }, { name = "b", url = "own" }'
    (tmp_path / "pyproject.toml").write_text(f"tool.poetry.source = [{sources}]")
    assert declared_indexes(PythonProject(tmp_path, "")).first == ("own", "public")
