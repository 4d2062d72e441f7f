import pytest

from reviewbot.runners.pytest.environment.metadata import PythonProject
from reviewbot.runners.pytest.environment.needs import Needs
from reviewbot.runners.pytest.environment.requirements import poetry_specifier

SHOP = '[project]\nname = "shop"\n'
BUILT = '[build-system]\nrequires = ["hatchling"]\n' + SHOP


def needs_of(repo, files, *pytest_args):
    repo.commit(files)
    return Needs(PythonProject(repo.root, ""), True, pytest_args)


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": SHOP + 'dependencies = ["ledger"]\noptional-dependencies.tests = ["pytest", "Fake_Clock"]'},
        {
            "pyproject.toml": """
                [project]
                name = "shop"
                dependencies = ["ledger"]
                optional-dependencies = { time = ["fake-clock"], docs = ["theme"] }
                [dependency-groups]
                base = ["pytest", { include-group = "test" }]
                test = ["shop[time]", { include-group = "base" }]
                dev = ["huge", { include-group = "test" }]
            """
        },
        {
            "pyproject.toml": """
                [tool.poetry]
                name = "shop"
                dependencies = { python = "^3.9", ledger = "^1.2", spare = { version = "*", optional = true } }
                group.dev.dependencies = { pytest = "*", fake-clock = [{ version = "~2", python = "<4" }], black = "*" }
            """
        },
        {
            "pyproject.toml": SHOP + 'dependencies = ["ledger"]\n'
            '[tool.hatch.envs.test]\ndependencies = ["pytest", "fake-clock"]'
        },
        {
            "setup.cfg": "[options]\ninstall_requires = ledger\n"
            "[options.extras_require]\ntest =\n  pytest\n  fake-clock\n"
        },
        {
            "setup.py": "T = ['pytest', 'fake-clock']\n"
            "setup(name='shop', install_requires=['ledger'], extras_require={'test': T})"
        },
        {
            "requirements.txt": "ledger==1.0 \\\r\n  --hash=sha256:00  # pinned\r\n".encode("utf-16"),
            "requirements/test.txt": b"\xef\xbb\xbfpytest\n-r more.txt\n",
            "requirements/more.txt": "-r test.txt\n-e git+file:///clock#egg=fake-clock\n",
            "requirements/docs.txt": "theme\n",
        },
        {
            "pyproject.toml": SHOP + 'dependencies = ["ledger"]\noptional-dependencies.time = ["fake-clock"]',
            "requirements.txt": "-e .[time]\nmkdocs-material\npytest\nruff\n",
        },
        {
            "setup.py": "setup(name='shop', install_requires=['ledger'], extras_require={'time': ['fake-clock']})",
            "tox.ini": "[testenv]\nextras = time\ndeps =\n  pytest\n  old: ancient\n  {[base]deps}\n",
        },
    ],
)
def test_requirements_are_found_wherever_they_are_declared(repo, files):
    needs = needs_of(repo, files)
    assert (needs.to_run.names(), needs.to_test.names()) == ({"ledger"}, {"pytest", "fake-clock"})


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "[project", "setup.cfg": "no section", "tox.ini": b"\xff\x00"},
        {
            "pyproject.toml": "project = 3\ndependency-groups = { test = 4 }\n"
            'tool.poetry = { group = [1], extras = "x" }'
        },
        {"pyproject.toml": '[project]\nrequires-python = "three"\ndependencies = ["a b c", 7]'},
    ],
)
def test_metadata_that_cannot_be_read_declares_nothing(repo, files):
    needs = needs_of(repo, files)
    assert (needs.to_run.packages, needs.to_test.packages, str(needs.python), needs.install) == ([], [], ">=3.9", False)


def test_options_and_settings_call_for_their_plugins(repo):
    ini = (
        "[pytest]\naddopts = --cov=shop -n auto\n  --no-header\nasyncio_mode = auto\nrequired_plugins = pytest-odd>=2\n"
    )
    needs = needs_of(repo, {"pytest.ini": ini}, "--timeout=5")
    assert needs.to_start.names() == {"pytest", "pytest-cov", "pytest-xdist", "pytest-odd", "pytest-timeout"}
    assert needs.to_test.names() == {"pytest-asyncio"}


@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({"pyproject.toml": BUILT}, False),
        ({"pyproject.toml": BUILT + '[project.scripts]\nshop = "shop:main"'}, True),
        ({"pyproject.toml": BUILT + '[tool.hatch.build.hooks.vcs]\nversion-file = "v.py"'}, True),
        ({"pyproject.toml": BUILT, "shop.py": "from importlib.metadata import version"}, True),
        ({"pyproject.toml": SHOP, "shop.py": "from importlib.metadata import version"}, False),
        ({"setup.py": "setup(name='shop', install_requires=read())"}, True),
        ({"setup.py": "setup(**about)"}, True),
        ({"setup.py": "print 'old'"}, True),
    ],
)
def test_a_project_needs_installing_only_where_its_source_will_not_do(repo, files, install):
    assert needs_of(repo, files).install is install


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0", ">=0.0,<0.1"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("~1", ">=1,<2"),
        ("~=1.2", "~=1.2"),
        ("1.2.*", "==1.2.*"),
        (">= 1.2, < 1.5", ">=1.2,<1.5"),
        ("^2.7 || ^3.6", ">=3.6,<4"),
        ("*", ""),
    ],
)
def test_poetrys_constraints_keep_their_meaning(poetry, standard):
    assert poetry_specifier(poetry) == standard
