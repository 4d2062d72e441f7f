import pytest

from tests.layouts.postage import BASE, HEAD, PROJECT, TEST, TEST_IN_A_CHILD, assert_right, change
from tests.python_support import (
    SETUPTOOLS,
    install,
    need_index,
    need_program,
    python_with_pytest,
    virtualenv,
)

EXTENSION = {
    "pyproject.toml": SETUPTOOLS + PROJECT,
    "setup.py": "from setuptools import *\nsetup(ext_modules=[Extension('postage._fast', ['src/postage/fast.c'])])",
    "src/postage/__init__.py": "from postage import _fast\nfrom postage.rates import cents\n",
    "src/postage/fast.c": """
        #include <Python.h>
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast"};
        PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&module); }
    """,
}


@pytest.mark.parametrize(
    ("path", "layout", "how", "test"),
    [
        pytest.param("src/postage/__init__.py", "", ["-e"], TEST_IN_A_CHILD, id="editable by path file"),
        pytest.param(
            "lib/__init__.py",
            '[tool.setuptools]\npackages = ["postage"]\npackage-dir.postage = "lib"',
            ["-e"],
            TEST,
            id="editable by import hook",
        ),
        pytest.param("src/postage/__init__.py", "", [], TEST, id="an installed copy"),
    ],
)
def test_the_edits_are_what_runs_however_the_project_is_installed(repo, path, layout, how, test):
    change(repo, path, {"pyproject.toml": SETUPTOOLS + PROJECT + layout}, test=test)
    install(virtualenv(repo.root / ".venv"), *how, repo.root)
    assert_right(repo.review(python=None), path)


def test_an_extension_built_in_the_checkout_comes_along(repo):
    need_program("cc")
    change(repo, "src/postage/rates.py", EXTENSION)
    install(virtualenv(repo.root / ".venv"), "-e", repo.root)
    assert_right(repo.review(python=None), "src/postage/rates.py")


def test_a_fresh_clone_gets_an_environment_with_its_extension_built_once(repo):
    need_program("cc")
    need_index()
    change(repo, "src/postage/rates.py", EXTENSION)
    first, second = repo.review(python=None), repo.review("--no-cache", python=None)
    for review in (first, second):
        assert_right(review, "src/postage/rates.py")
    assert "Building an environment" in " ".join(first.output.split())
    assert "Building an environment" not in " ".join(second.output.split())
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_python_3_9_with_pytest_7_is_enough(repo, tmp_path):
    change(repo, "postage.py", {})
    review = repo.review(python=python_with_pytest("3.9", tmp_path / "old", "pytest==7.0.1"))
    assert_right(review, "postage.py")
    assert "pytest 7.0.1 on Python 3.9" in review.report["suites"][0]["engine"]


def test_the_projects_syntax_may_be_newer_than_reviewbots_own(repo, tmp_path):
    python = python_with_pytest("3.13", tmp_path / "new")
    newer = 'type Zone[T = str] = T\nLABEL = f"{"nested"}"\n'
    base, head = (source.replace("cents(", "cents[T](") + newer for source in (BASE, HEAD))
    repo.change({"postage.py": base}, {"postage.py": head, "test_postage.py": TEST.format(module="postage")})
    assert_right(repo.review(python=python), "postage.py")


def test_a_django_project_keeps_its_database_apart_for_each_experiment(repo, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    files = {
        "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = settings\n",
        "requirements.txt": "django\n",
        "settings.py": """
            INSTALLED_APPS = ["parcels"]
            DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "TEST": {"NAME": "test.db"}}}
        """,
        "parcels/__init__.py": "",
        "parcels/models.py": """
            from django.db import models

            class Parcel(models.Model):
                cents = models.IntegerField(unique=True)
        """,
    }
    test = """
        import pytest
        from parcels.models import Parcel
        from {module} import cents

        @pytest.mark.django_db(transaction=True)
        def test_minimum():
            Parcel.objects.create(cents=cents(5, "HOME"))
            assert Parcel.objects.get().cents == 400
    """
    need_index()
    change(repo, "parcels/rates.py", files, module="parcels.rates", test=test)
    assert_right(repo.review("--jobs", 2, python=None), "parcels/rates.py")
    assert repo.git("status", "--porcelain", "--ignored") == ""
