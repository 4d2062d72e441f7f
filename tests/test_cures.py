import pytest

from reviewbot.cures import explained, likely_cure


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        ("ImportError: libGL.so.1: cannot open shared object file: No such file or directory", "library `libGL.so.1`"),
        ('ImproperlyConfigured: Could not find the GDAL library (tried "gdal")', "library `GDAL`"),
        ("wrap.c:3:10: fatal error: graphviz/cgraph.h: No such file or directory", "provides `graphviz/cgraph.h`"),
        ("Error: pg_config executable not found.", "program `pg_config`"),
        ("/bin/sh: 1: cargo: not found", "program `cargo`"),
        ("ModuleNotFoundError: No module named 'yaml'", "package that provides `yaml`"),
        ("FixtureLookupError: ('mocker', <FixtureRequest>)", "plugin that provides the fixture `mocker`"),
        ('OperationalError: connection to server at "db", port 5432 failed: Connection refused', "PostgreSQL"),
        ("ConnectionError: Error 111 connecting to localhost:6379. Connection refused.", "at `localhost:6379`"),
        ("ImproperlyConfigured: Requested setting DEBUG, but settings are not configured.", "--settings=MODULE"),
        ("PluginValidationError: unknown hook 'pytest_html_report_title' in plugin", "provides `pytest_html`"),
        ("KeyError: 'SECRET_KEY'", "variable `SECRET_KEY`"),
    ],
)
def test_the_cure_names_what_the_error_misses(error, cure):
    assert cure in likely_cure(error)


def test_the_most_frequent_error_is_quoted_and_an_ordinary_one_has_no_cure():
    errors = ["", "", "", "KeyError: 'TOKEN'", "KeyError: 'name'", "KeyError: 'name'"]
    assert explained(errors) == (" 2 stop with `KeyError: 'name'`.", None)
    assert explained([""]) == ("", None)
