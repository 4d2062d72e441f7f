from tests.layouts.postage import BASE, HEAD, PROJECT, TEST, assert_right, change
from tests.python_support import site_packages, virtualenv
from tests.support import Repo


def test_a_namespace_package_is_part_copy_and_part_install(repo):
    test = "import acme.ledger\n" + TEST
    change(repo, "src/acme/postage.py", {"pyproject.toml": PROJECT}, module="acme.postage", test=test)
    python = virtualenv(repo.root / ".venv", repo.root / "src")
    (site_packages(python) / "acme").mkdir()
    (site_packages(python) / "acme/ledger.py").touch()
    assert_right(repo.review(python=None), "src/acme/postage.py")


def test_each_project_of_a_repository_runs_its_own_suite_and_sees_its_sibling_at_head(repo):
    repo.change(
        {
            "lib/pyproject.toml": PROJECT,
            "lib/src/postage.py": BASE,
            "app/pyproject.toml": '[project]\nname = "shop"\ndependencies = ["postage"]\n',
            "app/shop.py": "from postage import cents\n\n\ndef total():\n    return cents(5, 'HOME')\n",
        },
        {
            "lib/src/postage.py": HEAD,
            "lib/tests/test_postage.py": TEST.format(module="postage"),
            "app/shop.py": "from postage import cents\n\n\ndef total():\n    return cents(5, 'HOME') + 1\n",
            "app/tests/test_shop.py": "import shop\n\n\ndef test_total():\n    assert shop.total() == 401\n",
        },
    )
    review = repo.review(python=None)
    expected = {"app/shop.py:5": "killed", "lib/src/postage.py:2": "killed", "lib/src/postage.py:3": "survived"}
    assert review.outcomes() == expected, review.output


def test_a_submodule_is_there_for_the_tests(repo, tmp_path):
    (tariffs := Repo(tmp_path / "tariffs")).commit({"__init__.py": ""})
    repo.git("submodule", "add", "-q", str(tariffs.root), "tariffs")
    change(repo, "postage.py", {}, test="import tariffs\nassert tariffs.__file__\n" + TEST)
    assert_right(repo.review(), "postage.py")


def test_code_reached_through_symlinks_is_the_copys(repo, tmp_path):
    (repo.root / "postage").symlink_to("real")
    change(repo, "real/__init__.py", {})
    (tmp_path / "alias").symlink_to(repo.root)
    repo.root = tmp_path / "alias"
    assert_right(repo.review(python=virtualenv(tmp_path / "env", repo.root)), "real/__init__.py")


def test_a_linked_worktree_may_use_an_environment_that_points_at_the_main_one(repo, tmp_path):
    change(repo, "src/postage.py", {"pyproject.toml": PROJECT})
    python = virtualenv(tmp_path / "env", repo.root / "src")
    repo.git("checkout", "-q", "main")
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"), "pr")
    repo.root = tmp_path / "linked"
    assert_right(repo.review(python=python, target=None), "src/postage.py")
