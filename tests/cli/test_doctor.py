import re

import pytest

from tests.go_support import needs_go
from tests.in_process import reviewbot
from tests.python_support import virtualenv

TESTS = "def test_green():\n    pass\n\n\ndef test_red():\n    assert False\n"


def doctor(folder, *args):
    done = reviewbot("doctor", *args, cwd=folder)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def test_it_names_all_that_a_review_would_use(repo):
    base = {".gitignore": ".venv", "shop/pyproject.toml": "[tool.reviewbot]\nbudget = 300", "shop/test_a.py": TESTS}
    repo.change(base, {"shop/a.py": "a = 1\n", "cart.js": "f()\n"})
    python = virtualenv(repo.root / ".venv")
    status, said = doctor(repo.root)
    assert status == 0, said
    for words in (
        "Base `main` at",
        "Nothing here can test `cart.js`",
        "Project `shop` (python)",
        "Settings `budget` from `shop/pyproject.toml`",
        f"`{python}`: `.venv`",
        f"Engine pytest {pytest.__version__}",
        "1 green, 1 red",
        "`shop/test_a.py::test_red`",
        "Ready to review.",
    ):
        assert words in said


def test_it_lists_the_projects_of_a_monorepo_that_have_tests(repo):
    tested = {"shop/setup.cfg": "", "shop/test_a.py": "", "till/go.mod": "module till", "till/a_test.go": ""}
    repo.commit({**tested, "notes/pyproject.toml": "", "notes/reviewbot.toml": "budjet = 1", "notes/a.py": ""})
    assert "Projects `shop` (python) and `till` (go). Those" in doctor(repo.root / "notes")[1]


def test_without_a_base_it_still_checks_the_project_and_starts_no_command(repo, tmp_path):
    repo.commit({"a.sh": f"touch {tmp_path}/started", "reviewbot.toml": 'test-command = "sh a.sh"'})
    repo.git("branch", "-m", "odd")
    status, said = doctor(repo.root)
    assert status == 3
    assert "BASE...HEAD" in said
    assert "`sh a.sh`, which was not started" in said
    assert not (tmp_path / "started").exists()


def test_it_leaves_most_of_a_long_suite_untried(repo, monkeypatch):
    monkeypatch.setattr("reviewbot.cli.doctor.diagnosis._SAMPLE_SECONDS", 0.1)
    tests = "import time, pytest\n@pytest.mark.parametrize('n', range(500))\ndef test_a(n):\n    time.sleep(0.02)\n"
    repo.commit({"test_a.py": tests})
    status, said = doctor(repo.root)
    assert status == 0, said
    assert int(re.search(r"(\d+) not tried", said)[1]) > 250


@needs_go
def test_a_stray_script_does_not_make_a_go_module_a_python_project(repo):
    test = 'package a\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n'
    repo.commit({"go.mod": "module a\n\ngo 1.21\n", "a.go": "package a\n", "a_test.go": test, "tidy.py": ""})
    status, said = doctor(repo.root)
    assert status == 0, said
    assert "(go)" in said
    assert "(python)" not in said


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.py": "", "reviewbot.toml": "budjet = 1"}, "Did you mean `budget`?"),
        ({"a.py": "", "requirements.txt": "ledger"}, "lacks `ledger`"),
        ({"cart.js": ""}, "error[no-project]"),
    ],
)
def test_each_problem_comes_with_its_cure(repo, files, words):
    repo.commit(files)
    status, said = doctor(repo.root, "--no-build-environment")
    assert status == 3
    assert words in said


def test_outside_a_checkout_it_says_so(tmp_path):
    status, said = doctor(tmp_path)
    assert status == 3
    assert "not in a git checkout" in said
