import pytest

from reviewbot.runners.pytest.environment.metadata import PythonProject
from reviewbot.runners.pytest.frameworks import find_framework

CASE = "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self): pass\n"
FUNCTION = "def test_it(): pass\n"
MANAGE = "import os, django\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings')\n"
SITE = {"manage.py": MANAGE, "shop/__init__.py": "", "shop/tests.py": CASE}
SETENV = "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = tests.settings\n"


def framework_of(repo, files, asks_for_pytest=False):
    repo.write(files)
    repo.git("add", "-A")
    return find_framework(PythonProject(repo.root, ""), asks_for_pytest)


@pytest.mark.parametrize(
    ("files", "command", "folder"),
    [
        (SITE, "manage.py test", "."),
        ({**SITE, "shop/test_more.py": FUNCTION, "requirements-dev.txt": "pytest"}, "manage.py test", "."),
        ({f"src/{path}": text for path, text in SITE.items()}, "manage.py test", "src"),
        ({**SITE, "conftest.py": ""}, "", "."),
        ({**SITE, "requirements-test.txt": "pytest-django"}, "", "."),
        ({**SITE, "tox.ini": "[testenv]\ncommands = coverage run -m pytest {posargs}"}, "", "."),
        ({"manage.py": MANAGE, "test_shop.py": FUNCTION}, "", "."),
        ({"example/manage.py": MANAGE, "test_shop.py": CASE}, "-m unittest discover", "."),
        ({"manage.py": "import flask", "test_shop.py": CASE}, "-m unittest discover", "."),
        ({"runtests.py": "import django", "tests/test_shop.py": CASE}, "runtests.py", "."),
        ({"tox.ini": SETENV, "tests/test_shop.py": CASE}, "-m django test", "."),
        ({"tests/__init__.py": "", "tests/test_shop.py": CASE}, "-m unittest discover", "."),
        ({"tests/shop_test.py": CASE}, "-m unittest discover -s tests -p *_test.py", "."),
        ({"a/test_a.py": CASE, "b/test_b.py": CASE}, "", "."),
        ({"test_a.py": CASE, "test_b.py": FUNCTION}, "", "."),
        ({"test_a.py": CASE, "pyproject.toml": "[dependency-groups]\ntest = ['pytest']"}, "", "."),
    ],
)
def test_the_command_follows_from_the_files(repo, files, command, folder):
    framework = framework_of(repo, files)
    assert (" ".join(framework.command), framework.folder) == (command, folder)


@pytest.mark.parametrize(
    ("lines", "command"),
    [
        ("commands = {envpython} -W error manage.py test {posargs:shop}", "manage.py test shop"),
        ("commands =\n python manage.py check\n coverage run -p ./manage.py test -v 2", "./manage.py test -v 2"),
        ("commands = {envbindir}/django-admin test \\\n  --settings=ci", "-m django test --settings=ci"),
        ("changedir = {toxinidir}/shop\ncommands = python {toxinidir}/manage.py test", "../manage.py test"),
        ("commands =\n mysql: python manage.py test --settings=mysql", "manage.py test"),
        ("commands = python manage.py test --settings={[other]name}", "manage.py test"),
    ],
)
def test_the_command_of_tox_comes_first(repo, lines, command):
    assert " ".join(framework_of(repo, {**SITE, "tox.ini": f"[testenv]\n{lines}"}).command) == command


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"manage.py": "import django\n"}, "site.settings.test"),
        ({}, None),
        ({"manage.py": "import django\n", ".env": "DJANGO_SETTINGS_MODULE=site.settings.dev\n"}, None),
        ({"manage.py": "import django\n", "other/settings/test.py": ""}, None),
    ],
)
def test_a_manage_py_that_names_no_settings_gets_those_for_tests(repo, files, settings):
    framework = framework_of(repo, {**SITE, "site/settings/test.py": "", **files})
    assert (framework.name, framework.variables.get("DJANGO_SETTINGS_MODULE")) == ("django", settings)


def test_pytest_args_ask_for_pytest(repo):
    assert framework_of(repo, SITE, asks_for_pytest=True).name == "pytest"


def test_pytest_gets_the_variables_of_tox_and_the_users_own_win(repo):
    tox = SETENV + "  KEY = {env:NO_SUCH_VARIABLE:k}\n  DATA = {toxinidir}/data\n  py39: OLD = 1\n  USER = tox\n"
    variables = framework_of(repo, {"tox.ini": tox, "conftest.py": ""}).variables_in(repo.root, {"USER": "me"})
    assert variables == {
        "DJANGO_SETTINGS_MODULE": "tests.settings",
        "KEY": "k",
        "DATA": f"{repo.root}/data",
        "USER": "me",
        "PYTHONPATH": "",
        "PWD": str(repo.root),
    }


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({}, "site.settings"),
        ({"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = ci"}, None),
        ({"conftest.py": "settings.configure()"}, None),
    ],
)
def test_pytest_django_gets_the_settings_of_manage_py_unless_it_has_its_own(repo, files, settings):
    framework = framework_of(repo, {**SITE, "requirements-test.txt": "pytest-django", **files})
    assert framework.variables.get("DJANGO_SETTINGS_MODULE") == settings
