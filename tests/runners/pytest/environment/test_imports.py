import subprocess

import pytest

from reviewbot.runners.pytest.environment import find_environment
from tests.python_support import SETUPTOOLS, install, setup_for, site_packages, virtualenv

SHOP = '[project]\nname = "shop"\nversion = "1"\n'


def imported(setup, *modules):
    """Where a child process in some other folder finds each module: a path in the last copy, or else None."""
    copy = setup.copies[-1]
    environment = find_environment(setup)
    program = (
        "import importlib, os, sys\nfor m in sys.argv[1:]: print(os.path.realpath(importlib.import_module(m).__file__))"
    )
    command = [environment.python, "-c", program, *modules]
    files = subprocess.check_output(command, cwd=copy.temporary, env=environment.variables(copy), text=True).split("\n")
    return [file.removeprefix(f"{copy.root}/") if file.startswith(f"{copy.root}/") else None for file in files[:-1]]


@pytest.mark.parametrize(
    ("folder", "files"),
    [
        ("", {}),
        ("src/", {}),
        ("lib/", {"pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["lib"]\n'}),
        ("lib/", {"pyproject.toml": '[tool.hatch.build.targets.wheel]\npackages = ["lib/shop"]\n'}),
        ("lib/", {"pyproject.toml": '[tool.poetry]\npackages = [{ include = "shop", from = "lib" }]\n'}),
        ("lib/", {"setup.cfg": "[options]\npackage_dir =\n    = lib\n"}),
        ("lib/", {"setup.py": "from setuptools import setup\nsetup(package_dir={'': 'lib'})\n"}),
    ],
)
def test_a_project_that_is_not_installed_comes_from_the_copy(repo, folder, files):
    repo.commit({f"{folder}shop/__init__.py": "", **files})
    assert imported(setup_for(repo), "shop") == [f"{folder}shop/__init__.py"]


def test_a_path_file_into_the_checkout_is_followed_into_the_copy(repo, tmp_path):
    repo.commit({"odd/place/shop.py": ""})
    (tmp_path / "alias").symlink_to(repo.root)
    python = virtualenv(repo.root / ".venv", tmp_path / "alias/odd/place")
    assert imported(setup_for(repo, python), "shop", "pytest") == ["odd/place/shop.py", None]


def test_the_users_pythonpath_is_kept_and_leads_into_the_copy(repo, tmp_path, monkeypatch):
    repo.commit({"odd/shop.py": ""})
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/helper.py").touch()
    monkeypatch.chdir(repo.root)
    monkeypatch.setenv("PYTHONPATH", "odd:../outside")
    assert imported(setup_for(repo), "shop", "helper") == ["odd/shop.py", None]


def test_an_import_hook_is_overtaken_even_for_a_package_whose_folder_has_another_name(repo, tmp_path):
    layout = '[tool.setuptools]\npackages = ["shop", "till"]\npackage-dir = { shop = "lib", till = "more/till" }\n'
    repo.commit({"pyproject.toml": SETUPTOOLS + SHOP + layout, "lib/__init__.py": "", "more/till/__init__.py": ""})
    install(python := virtualenv(tmp_path / "env"), "-e", repo.root)
    assert list(site_packages(python).glob("__editable__*finder.py"))
    assert imported(setup_for(repo, python), "shop", "till") == ["lib/__init__.py", "more/till/__init__.py"]


def test_an_installed_copy_lends_what_its_build_made_but_not_what_was_since_deleted(repo, tmp_path):
    setup_py = (
        "import setuptools as s\ns.setup(name='SHOP'.lower(), packages=['shop'], package_dir={'': 'ODD'.lower()})"
    )
    repo.commit(
        {"setup.py": setup_py, ".gitignore": "build\n*.egg-info", "odd/shop/__init__.py": "", "odd/shop/old.py": ""}
    )
    repo.write({"odd/shop/_version.py": ""})
    install(python := virtualenv(tmp_path / "env"), repo.root)
    repo.commit({"odd/shop/_version.py": None, "odd/shop/old.py": None})
    setup = setup_for(repo, python, copies=2)
    assert imported(setup, "shop", "shop._version") == ["odd/shop/__init__.py", "odd/shop/_version.py"]
    assert not (setup.copies[0].root / "odd/shop/old.py").exists()


def test_a_namespace_package_keeps_its_installed_portions(repo, tmp_path):
    repo.commit({"src/acme/shop/__init__.py": ""})
    python = virtualenv(tmp_path / "env")
    for portion in ("shop", "ledger"):
        (site_packages(python) / "acme" / portion).mkdir(parents=True)
        (site_packages(python) / "acme" / portion / "__init__.py").touch()
    assert imported(setup_for(repo, python), "acme.shop", "acme.ledger") == ["src/acme/shop/__init__.py", None]


def test_a_sibling_that_the_project_depends_on_comes_from_the_copy(repo):
    repo.commit(
        {
            "apps/shop/pyproject.toml": SHOP + 'dependencies = ["The_Ledger"]\n',
            "apps/shop/shop.py": "",
            "libs/ledger/pyproject.toml": '[project]\nname = "the-ledger"\n',
            "libs/ledger/src/ledger.py": "",
        }
    )
    setup = setup_for(repo, project="apps/shop", build_environment=False)
    assert imported(setup, "shop", "ledger") == ["apps/shop/shop.py", "libs/ledger/src/ledger.py"]


def test_the_standard_library_is_not_shadowed(repo, tmp_path):
    repo.commit({"src/shop.py": "", "src/types.py": "raise SystemExit(9)", "src/queue.py": ""})
    python = virtualenv(tmp_path / "env", repo.root / "src")
    assert imported(setup_for(repo, python), "shop", "queue") == ["src/shop.py", None]


def test_a_guess_at_the_layout_does_not_hide_an_installed_package(repo):
    repo.commit({"src/pluggy.py": ""})
    assert imported(setup_for(repo), "pluggy") == [None]
