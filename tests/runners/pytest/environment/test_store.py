import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from reviewbot.errors import NoVerdictError
from reviewbot.folders import cache_folder
from reviewbot.runners.clock import Clock, OutOfTimeError
from reviewbot.runners.pytest import open_runner
from reviewbot.runners.pytest.environment import find_environment, with_missing_modules
from tests.python_support import need_index, other_python, setup_for

NEEDS_SIX = {"requirements.txt": "six==1.15.0\n"}
VERSIONED = {
    "pyproject.toml": """
        [build-system]
        requires = ["hatchling", "hatch-vcs"]
        build-backend = "hatchling.build"
        [project]
        name = "shop"
        dynamic = ["version"]
        dependencies = ["six"]
        [tool.hatch]
        version.source = "vcs"
        build.hooks.vcs.version-file = "src/shop/_version.py"
    """,
    "pdm.lock": '[[package]]\nname = "six"\nversion = "1.15.0"\n',
    "src/shop/__init__.py": "",
}


@pytest.fixture(autouse=True)
def index():
    need_index()


def output_of(program, setup):
    environment, copy = find_environment(setup), setup.copies[-1]
    command = [environment.python, "-c", program]
    return subprocess.check_output(command, cwd=copy.temporary, env=environment.variables(copy), text=True).strip()


def test_an_environment_is_built_once_and_serves_later_commits(repo):
    repo.commit(VERSIONED)
    repo.git("tag", "v3.1")
    program = "import shop._version, six; print(shop._version.version, six.__version__, getattr(shop, 'new', 0))"
    said = []
    assert output_of(program, setup_for(repo, copies=2, said=said)) == "3.1 1.15.0 0"
    repo.commit({"src/shop/__init__.py": "new = 1\n"})
    assert output_of(program, setup_for(repo, copies=2, said=said)) == "3.1 1.15.0 1"
    assert len(said) == 1
    assert "Building an environment" in said[0]
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert not list(cache_folder("environments").glob("*/lib/*/site-packages/shop/__init__.py"))


def test_changed_requirements_get_another_environment(repo):
    for version in ("1.14.0", "1.15.0"):
        repo.commit({"requirements.txt": f"six=={version}\n"})
        assert output_of("import six; print(six.__version__)", setup_for(repo)) == version


@pytest.mark.parametrize(
    ("head", "environments"),
    [
        ({"pyproject.toml": "[tool.ruff]\n"}, 1),
        ({"requirements.txt": "six==1.14.0\n"}, 2),
        ({"pyproject.toml": '[project.scripts]\nshop = "shop:main"\n'}, 2),
    ],
    ids=["setting", "requirement", "entry point"],
)
def test_the_merge_base_has_an_environment_of_its_own_only_if_it_installs_something_else(repo, head, environments):
    red = {"requirements.txt": "six==1.15.0\n", "pyproject.toml": "", "test_a.py": "def test_a():\n    assert 0\n"}
    repo.change(red, head).review(python=None)
    assert len(list(cache_folder("environments").iterdir())) == environments


def test_pins_of_test_tools_that_cannot_be_met_are_let_go(repo):
    repo.commit(
        {
            **NEEDS_SIX,
            "requirements-test.txt": "pytest==4.6\n",
            "poetry.lock": '[[package]]\nname = "six"\nversion = "1.9"',
        }
    )
    assert int(find_environment(setup_for(repo)).pytest_version.split(".")[0]) >= 7


def test_an_old_commit_gets_the_releases_of_its_day(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-06-01T00:00:00Z")
    repo.commit({"requirements.txt": "six\n"})
    assert output_of("import six; print(six.__version__)", setup_for(repo)) == "1.16.0"


def test_the_python_is_one_that_the_project_allows(repo):
    other_python("3.9")
    repo.commit({"pyproject.toml": '[project]\nrequires-python = "<3.10"\n'})
    assert find_environment(setup_for(repo)).version.startswith("3.9.")


def test_two_reviews_at_once_end_up_with_the_same_environment(repo):
    repo.commit(NEEDS_SIX)
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(find_environment, [setup_for(repo), setup_for(repo)])
    assert one.python == other.python
    assert list(cache_folder("environments").iterdir()) == [one.python.parents[1]]


def test_an_interrupted_build_leaves_nothing_and_a_broken_one_is_replaced(repo):
    repo.commit(NEEDS_SIX)
    clock = Clock()
    with pytest.raises(OutOfTimeError):
        find_environment(replace(setup_for(repo), clock=clock, say=lambda _: clock.stop()))
    assert not list(cache_folder("environments").iterdir())

    find_environment(setup_for(repo)).python.unlink()
    (abandoned := cache_folder("environments") / "killed.partial").mkdir()
    os.utime(abandoned, (0, 0))
    assert output_of("import six; print(six.__version__)", setup_for(repo)) == "1.15.0"
    assert not abandoned.exists()


def test_a_build_that_fails_shows_why(repo):
    repo.commit({"requirements.txt": "six>1,<1\n"})
    with pytest.raises(NoVerdictError, match="uv could not install") as caught:
        find_environment(setup_for(repo))
    assert "six" in caught.value.output
    assert not list(cache_folder("environments").iterdir())


def test_the_uv_is_one_that_the_project_allows(repo):
    repo.commit({**NEEDS_SIX, "uv.toml": 'required-version = "==0.8.22"'})
    assert "uv = 0.8.22" in (find_environment(setup_for(repo)).virtualenv / "pyvenv.cfg").read_text()


def test_a_group_that_has_the_plugin_of_an_unknown_hook_is_added(repo):
    groups = '[dependency-groups]\ntest = ["pytest"]\nslow = ["pytest-timeout"]\n'
    repo.commit({"pyproject.toml": groups, "conftest.py": "def pytest_timeout_set_timer(item, settings): pass"})
    error = "unknown hook 'pytest_timeout_set_timer' in plugin"
    found = with_missing_modules(setup_for(repo), find_environment(setup_for(repo)), [error])

    assert "pytest-timeout" in found.packages


def test_a_group_that_provides_what_the_tests_miss_is_added_and_remembered(repo):
    groups = '[dependency-groups]\ntest = ["pytest"]\nlint = ["pyflakes"]\ndocs = ["python-slugify"]\n'
    repo.commit(
        {
            "pyproject.toml": groups,
            "test_a.py": "import pytest\npytest.importorskip('slugify')\ndef test_a(): pass",
            "conftest.py": "import pyflakes",
        }
    )
    with closing(open_runner(setup_for(repo, changed=("test_a.py",)))) as runner:
        survey = runner.start(()).survey
    assert [test.colour for test in survey.tests] == ["green"]
    assert survey.caveats == (
        "The tests import `pyflakes`, so all of `lint` was installed too.",
        "The tests import `slugify`, so all of `docs` was installed too.",
    )
    assert find_environment(setup_for(repo)).python == runner.environment.python
