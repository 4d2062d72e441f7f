import os
import sys
from pathlib import Path

import pytest

from reviewbot.errors import NoVerdictError, UsageError
from reviewbot.runners.pytest.environment import find_environment
from tests.python_support import other_python, pretend_installed, setup_for, site_packages, virtualenv

NEEDS_LEDGER = {"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["ledger>=2"]\n'}


def find(repo, **options):
    return find_environment(setup_for(repo, build_environment=False, **options))


def script(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)


def test_each_place_gives_way_to_the_one_before(repo, tmp_path, monkeypatch):
    repo.commit({"pyproject.toml": '[tool.poetry]\nname = "shop"\n'})
    assert find(repo).python.parent == Path(sys.executable).parent

    python = virtualenv(tmp_path / "poetry")
    script(tmp_path / "bin/poetry", f"echo {tmp_path}/poetry")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert find(repo).python == python

    for variable, folder in [
        ("UV_PROJECT_ENVIRONMENT", tmp_path / "uv"),
        (None, repo.root / "venv"),
        (None, repo.root / ".venv"),
        ("CONDA_PREFIX", tmp_path / "conda"),
        ("VIRTUAL_ENV", tmp_path / "active"),
    ]:
        python = virtualenv(folder)
        if variable:
            monkeypatch.setenv(variable, str(folder))
        assert find(repo).python == python

    python = virtualenv(tmp_path / "given")
    assert find(repo, python=python).python == python
    assert find(repo, python=tmp_path / "given").python == python


def test_a_project_in_a_subfolder_uses_the_virtualenv_at_the_root(repo):
    repo.commit({"services/shop/setup.cfg": ""})
    python = virtualenv(repo.root / ".venv")
    found = find(repo, project="services/shop")
    assert (found.python, found.origin, found.pytest_version) == (python, "`.venv`", pytest.__version__)


def test_an_environment_activated_only_for_reviewbot_does_not_hide_the_projects(repo, monkeypatch):
    repo.commit({"shop.py": ""})
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    python = virtualenv(repo.root / ".venv")
    assert find(repo).python == python


@pytest.mark.parametrize("fault", ["no pytest", "no dependency", "old dependency", "broken"])
def test_an_active_environment_that_cannot_run_the_tests_is_passed_over(repo, tmp_path, monkeypatch, fault):
    repo.commit(NEEDS_LEDGER)
    active = virtualenv(tmp_path / "active", with_pytest=fault != "no pytest")
    if fault != "no dependency":
        pretend_installed(active, "ledger", "1.0" if fault == "old dependency" else "2.0")
    if fault == "broken":
        active.unlink()
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "active"))
    pretend_installed(python := virtualenv(repo.root / ".venv"), "ledger", "2.0")
    assert find(repo).python == python


def test_the_projects_own_environment_need_not_hold_every_test_tool(repo):
    repo.commit({"pyproject.toml": '[dependency-groups]\ntest = ["pytest", "pytest-sugarcoat"]\n'})
    python = virtualenv(repo.root / ".venv")
    assert find(repo).python == python


def test_a_dependency_for_another_python_is_not_missed(repo):
    repo.commit({"requirements.txt": 'ledger; python_version < "3.9"\n'})
    assert find(repo).origin.endswith("on the PATH")


def test_with_building_forbidden_the_error_says_what_each_interpreter_lacks(repo):
    repo.commit(NEEDS_LEDGER)
    virtualenv(repo.root / ".venv", with_pytest=False)
    with pytest.raises(NoVerdictError, match=r"`.venv` lacks `pytest>?=?7?`; .* on the PATH lacks `ledger`") as caught:
        find(repo)
    assert "build-environment" in caught.value.cure


def test_with_building_forbidden_an_interpreter_that_lacks_only_a_test_tool_is_tried(repo):
    repo.commit({"requirements-test.txt": "pytest-sugarcoat\n"})
    said = []
    assert find(repo, said=said).origin.endswith("which lacks `pytest-sugarcoat`")
    assert "although" in said[0]


def test_a_given_python_is_never_replaced(repo, tmp_path):
    repo.commit({"shop.py": ""})
    with pytest.raises(UsageError, match="not a working Python 3"):
        find(repo, python=tmp_path / "absent")
    bare = virtualenv(tmp_path / "bare", with_pytest=False)
    with pytest.raises(NoVerdictError, match="lacks `pytest`"):
        find(repo, python=bare)
    assert find_environment(setup_for(repo, bare), needs_pytest=False).pytest_version == ""
    pretend_installed(bare, "pytest", "6.2.5")
    with pytest.raises(NoVerdictError, match="lacks `pytest>=7`"):
        find(repo, python=bare)


def test_the_oldest_supported_python_answers_the_probe(repo):
    repo.commit({"shop.py": ""})
    assert find_environment(setup_for(repo, Path(other_python("3.9"))), needs_pytest=False).version.startswith("3.9.")


def test_tests_see_an_activated_environment_and_no_token(repo, tmp_path, monkeypatch):
    repo.commit({"shop.py": ""})
    monkeypatch.setenv("GITHUB_TOKEN", "not-a-real-token")
    setup = setup_for(repo, virtualenv(tmp_path / "env"))
    variables = find_environment(setup).variables(setup.copies[0])
    assert variables["VIRTUAL_ENV"] == str(tmp_path / "env")
    assert variables["PATH"].startswith(f"{tmp_path}/env/bin{os.pathsep}")
    assert variables["TMPDIR"] == str(setup.copies[0].temporary)
    assert variables["PYTHONPATH"] == str(setup.copies[0].root)
    assert "GITHUB_TOKEN" not in variables


def test_the_fingerprint_follows_what_can_change_an_outcome_and_nothing_else(repo, tmp_path):
    repo.commit({"src/shop.py": ""})
    (library := tmp_path / "library").mkdir()
    python = virtualenv(tmp_path / "env", library, repo.root / "src")
    seen = [find(repo, python=python).fingerprint]

    repo.commit({"src/shop.py": "changed = True\n"})
    assert find(repo, python=python).fingerprint == seen[0]

    for alter in (
        lambda: python.with_name("formatter").write_text("#!/bin/sh\n"),
        lambda: pretend_installed(python, "ledger"),
        lambda: (site_packages(python) / "ledger-1.0.dist-info").rename(site_packages(python) / "ledger-2.dist-info"),
        lambda: (library / "helper.py").write_text("edited = True\n"),
    ):
        alter()
        seen.append(find(repo, python=python).fingerprint)
    assert len(set(seen)) == 5
