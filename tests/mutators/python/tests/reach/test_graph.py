from textwrap import dedent

import pytest

from mutators import python
from tests.mutators.reaching import reached

PATH = "tests/test_it.py"
LIBRARY = {
    "pyproject.toml": "[project.scripts]\nmy-tool = 'lib.cli:main'\n",
    "lib/__init__.py": "from .core import *\nfrom .parse import parse\n",
    "lib/parse.py": "def parse():\n    return 1  # @parse\n",
    "lib/cli.py": "def main():\n    return 1  # @main\nif __name__ == '__main__':\n    main()\n",
    "lib/core.py": """
        import sys
        LIMIT = 5  # @limit
        if sys.platform == "win32":  # @platform
            END = 2
        def clamp(x):
            return min(x, LIMIT)  # @clamp
        def lazy():
            from lib.cli import main as run
            return run(), END
        def _logged(function):
            return function
        @_logged
        def first():
            return 1  # @first
        @_logged
        def second():
            return 2  # @second
    """,
    "lib/shapes.py": """
        import ast
        class Shape:
            def __eq__(self, other):
                return True  # @eq
            def area(self):
                return 0  # @area
            def draw(self):
                return 0  # @draw
        class Unrelated:
            def area(self):
                return 1  # @unrelated
        class Visitor(ast.NodeVisitor):
            def visit_Name(self, node):
                return 1  # @visit
        class Machine:
            def run(self, name):
                return getattr(self, name)()
            def stop(self):
                return 1  # @stop
    """,
    "lib/square.py": """
        from lib import shapes
        class Square(shapes.Shape):
            def area(self):
                return self._side()
            def _side(self):
                return 2  # @side
    """,
    "lib/web.py": """
        from flask import Flask
        app = Flask()
        _HANDLERS = {}
        def handler(function):
            _HANDLERS[function.__name__] = function
        def handle(kind):
            return _HANDLERS[kind]()
    """,
    "lib/views.py": """
        from .web import app as site, handler
        @site.route("/")
        def home():
            return 1  # @home
        def about():
            return 1  # @about
        site.add_url_rule("/about", about)
        @handler
        def on_save():
            return 1  # @on_save
    """,
    "tests/conftest.py": """
        import pytest, lib
        @pytest.fixture(name="parsed")
        def make_parsed():
            return lib.parse()
        @pytest.fixture
        def outer(parsed): ...
    """,
}
IMPORTS = "import subprocess, sys, unittest, pytest, lib\nfrom lib import core, shapes, web\nfrom lib import second\n"
ALL = "about area clamp draw eq first home limit main on_save parse platform second side stop unrelated visit"


def reached_by(text, *tests, **files):
    return reached(python, {**LIBRARY, PATH: IMPORTS + dedent(text), **files}, *(PATH + test for test in tests))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("pass", ""),
        ("lib.clamp(1)", "clamp limit"),
        ("lib.parse()", "parse"),
        ("core.lazy()", "main platform"),
        ("core.first()", "first"),
        ("shapes.Shape()", "eq"),
        ("shapes.Shape().area()", "area eq side"),
        ("shapes.Visitor()", "visit"),
        ("shapes.Machine().run(input())", "stop"),
        ("getattr(shapes.Shape(), 'draw')", "draw eq"),
        ("web.app.test_client()", "about home"),
        ("web.handle('x')", "on_save"),
        ("pytest.importorskip('lib.core').first()", "first"),
        ("getattr(core, input())", "clamp first limit main platform second"),
        ("subprocess.run(['git', 'init'])", ""),
        ("subprocess.run('my-tool --help')", "main"),
        ("subprocess.run([sys.executable, '-m', 'lib'])", ALL),
    ],
)
def test_a_test_reaches_what_it_names_and_what_that_runs_implicitly(body, expected):
    assert reached_by(f"def test_a():\n    {body}\ndef test_b():\n    second()\n", "::test_a") == [expected]


def test_fixtures_count_by_parameter_by_mark_and_by_autouse():
    text = """
        @pytest.fixture(autouse=True)
        def always(): core.first()
        def test_a(outer): ...
        @pytest.mark.usefixtures("parsed")
        def test_b(): ...
        def test_c(): ...
    """
    assert reached_by(text, "::test_a", "::test_b", "::test_c") == ["first parse", "first parse", "first"]


def test_a_method_reaches_its_set_up_its_helpers_and_its_heirs_but_not_its_siblings():
    text = """
        class Base(unittest.TestCase):
            def setUp(self): lib.parse()
            def helper(self): core.first()
            def test_a(self): self.helper()
            def test_b(self): second()
        class TestHeir(Base):
            subject = shapes.Shape
    """
    assert reached_by(text, "::Base::test_a", "") == ["eq first parse", "eq first parse second"]


def test_what_cannot_be_found_or_read_may_reach_all():
    assert reached_by("def test_a(): ...", "::test_gone", "x") == [ALL, ALL]
    assert reached_by("def test_a(:", "::test_a") == [ALL]
    assert reached_by("import new\ndef test_a(): new.f()", "::test_a", **{"new.py": "def f(:"}) == [ALL]


def test_a_django_test_may_reach_all():
    text = """
        from django.test import TestCase
        class Views(TestCase):
            def test_a(self): self.client.get("/")
        @pytest.mark.django_db
        def test_b(client): client.get("/")
    """
    assert reached_by(text, "::Views::test_a", "::test_b") == [ALL, ALL]
