"""A site whose tests `manage.py test` runs."""

import os
import subprocess
import tempfile

import pytest

from reviewbot.lab.effects.compare import compare
from reviewbot.runners.scenario import SomeTests, WholeSuite
from tests.python_support import install, need_program, python_with_pytest
from tests.runners.support import colours, red_tests

FILES = {
    "site/manage.py": """
        import os

        from django.core.management import execute_from_command_line

        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
        execute_from_command_line()
        """,
    "site/settings.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite"}}
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
        TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
        TEST_RUNNER = "runner.Runner"
        """,
    "site/runner.py": """
        from django.conf import settings
        from django.test.runner import DiscoverRunner

        from shop import models


        class Runner(DiscoverRunner):
            def __init__(self, **options):
                settings.CURRENCY = "EUR"
                super().__init__(**{**options, "parallel": 2})

            def suite_result(self, suite, result, **options):
                return super().suite_result(suite, result, **options) + len(models.LEAKS)
        """,
    "site/shop/__init__.py": "",
    "site/shop/models.py": """
        from django.db import models

        LEAKS = []


        class Fruit(models.Model):
            name = models.CharField(max_length=9)


        def add(name):
            Fruit.objects.create(name=name)
            return Fruit.objects.count()
        """,
    "site/shop/migrations/__init__.py": "",
    "site/shop/migrations/0001_initial.py": """
        from django.db import migrations, models


        class Migration(migrations.Migration):
            operations = [
                migrations.CreateModel(
                    "Fruit", [("id", models.AutoField(primary_key=True)), ("name", models.CharField(max_length=9))]
                ),
                migrations.RunSQL("insert into shop_fruit (name) values ('pear')"),
            ]
        """,
    "site/shop/templates/price.txt": "{{ price }} only\n",
    "site/shop/templates/unused.txt": "",
    "site/shop/tests.py": """
        from django.conf import settings
        from django.template.loader import render_to_string
        from django.test import SimpleTestCase, TestCase, TransactionTestCase

        from shop.models import add


        class Flushing(TransactionTestCase):
            def test_add(self):
                self.assertTrue(add("fig"))


        class Rolling(TestCase):
            def test_add(self):
                self.assertEqual(add("fig"), 2)


        class Showing(SimpleTestCase):
            def test_currency(self):
                self.assertEqual(settings.CURRENCY, "EUR")

            def test_renders(self):
                self.assertTrue(render_to_string("price.txt"))

            def test_text(self):
                self.assertEqual(render_to_string("price.txt", {"price": 3}), "3 only\\n")
        """,
}
MODELS, TESTS = "site/shop/models.py", "site/shop/tests.py::"
FLUSHING, ROLLING = f"{TESTS}Flushing::test_add", f"{TESTS}Rolling::test_add"
PRICE, UNUSED = "site/shop/templates/price.txt", "site/shop/templates/unused.txt"
HOOK = "site/runner.py::suite_result"


@pytest.fixture(scope="module")
def site(shared_project):
    driver = shared_project(FILES, changed=(MODELS,), texts=(PRICE, UNUSED))
    driver.start([driver.line(MODELS, "objects.count"), driver.line(PRICE, "only")])
    return driver


def test_the_projects_runner_runs_the_suite_in_djangos_order(site):
    showing = [f"{TESTS}Showing::test_{name}" for name in ("currency", "renders", "text")]
    survey = site.session.survey
    assert list(colours(survey).items()) == [(test, "green") for test in (ROLLING, FLUSHING, *showing, HOOK)]
    assert survey.reached[site.line(MODELS, "objects.count")] == {ROLLING, FLUSHING}


def test_each_fork_finds_the_database_as_the_migrations_left_it(site):
    edits = site.edit(MODELS, "objects.count()", "objects.all().count()")
    for _ in range(2):
        result = site.run(SomeTests(edits, (FLUSHING, ROLLING)))
        assert (result.engine, result.passed) == ("collected", {FLUSHING, ROLLING})


def test_under_pytest_django_the_forks_share_one_run_of_the_migrations(python_project, tmp_path, monkeypatch):
    python = python_with_pytest("3.13", tmp_path / "venv", "pytest-django")
    install(python, "Django")
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    first, count = "site/shop/migrations/0001_initial.py", tmp_path / "count"
    counting = f"migrations.RunPython(lambda *_: print(file=open({str(count)!r}, 'a'))), migrations.RunSQL("
    settings = (
        "[pytest]\npython_files = tests.py\npythonpath = site\nDJANGO_SETTINGS_MODULE = settings\naddopts = -k add"
    )
    files = {**FILES, first: FILES[first].replace("migrations.RunSQL(", counting), "pytest.ini": settings}
    site = python_project(files, python=python, changed=(MODELS,))
    site.start([site.line(MODELS, "objects.count")])
    for _ in range(2):
        result = site.run(SomeTests(site.edit(MODELS, "objects.count()", "objects.all().count()"), (ROLLING, FLUSHING)))
        assert (result.engine, result.passed) == ("collected", {FLUSHING, ROLLING})
    assert count.read_text() == "\n"


def test_a_label_may_name_a_method(python_project):
    survey = python_project(FILES, pytest_args=(label := ("shop.tests.Rolling.test_add",)), runner_args=label).start()
    assert colours(survey) == {ROLLING: "green", HOOK: "green"}


def test_a_failed_system_check_is_a_kill(site):
    result = site.run(SomeTests(site.edit(MODELS, "max_length=9", "max_length=-1"), (ROLLING,)))
    assert [(failure.test, failure.message[:16]) for failure in result.failures] == [
        ("site/manage.py", "SystemCheckError")
    ]


def test_the_projects_runner_can_fail_a_run_whose_tests_pass(site):
    edits = site.edit(MODELS, "    Fruit.objects.create", "    LEAKS.append(name)\n    Fruit.objects.create")
    assert red_tests(site.run(WholeSuite(edits))) == [HOOK]


def test_a_template_is_reached_by_every_test_that_renders_it_and_edited_in_a_fork(site):
    survey, tests = site.session.survey, (f"{TESTS}Showing::test_renders", f"{TESTS}Showing::test_text")
    assert (survey.loaded, survey.reached[site.line(PRICE, "only")]) == ({PRICE}, set(tests))
    result = site.run(SomeTests(site.edit(PRICE, "only", "just"), tests))
    assert (result.engine, red_tests(result)) == ("collected", [tests[1]])


def test_the_rows_that_a_function_writes_are_observed(site):
    observer = site.session.observer(["site/shop/tests.py"], [(MODELS, "add")], [])
    heads = [observer.observe([ROLLING], (), site.copies[0])[ROLLING]]

    def differences(statement):
        edits = site.edit(MODELS, "Fruit.objects.create(name=name)", statement)
        found = compare((MODELS, "add"), heads, observer.observe([ROLLING], edits, site.copies[0])[ROLLING]).differences
        return {(one.values.path, one.values.altered.text) for one in found}

    assert differences("Fruit.objects.create(name='')") == {(("table shop_fruit", "[0]", "['name']"), "''")}
    assert not differences("fruit = Fruit.objects.create(); fruit.name = name; fruit.save()")


@pytest.fixture
def postgres():
    """Start a server that listens only on a socket in a folder of its own, and give that folder."""
    need_program("pg_ctl")
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o777)

        def pg_ctl(*arguments):
            command = ["pg_ctl", "-s", "-D", f"{folder}/data", "-l", f"{folder}/log", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        pg_ctl("init", "-o", "--no-sync --auth=trust --username=shop")
        pg_ctl("start", "-o", f"-F -h '' -k {folder}")
        yield folder
        pg_ctl("stop", "-m", "immediate")


def test_on_postgresql_each_fork_has_a_clone_and_no_database_is_left(postgres, python_project):
    def sql(statement):
        command = ["psql", "-h", postgres, "-U", "shop", "postgres", "-Atc", statement]
        return set(subprocess.check_output(command, text=True).split())

    sql("create database test_shop")  # the user's own
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": "shop", "USER": "shop", "HOST": postgres}
    settings = f"INSTALLED_APPS = ['shop']\nDATABASES = {{'default': {database}}}\n"
    only = ("-k", "test_add")
    site = python_project(
        {**FILES, "site/settings.py": settings}, changed=(MODELS,), pytest_args=only, runner_args=only
    )
    assert colours(site.start()) == {ROLLING: "green", FLUSHING: "green"}
    crashed = site.run(SomeTests(site.edit(MODELS, "Fruit.objects.count()", "__import__('os')._exit(1)"), (ROLLING,)))
    assert (crashed.engine, red_tests(crashed)) == ("collected", [ROLLING])
    assert site.run(SomeTests((), (FLUSHING, ROLLING))).passed == {FLUSHING, ROLLING}
    site.runner.close()
    assert sql("select datname from pg_database where not datistemplate") == {"postgres", "test_shop"}
