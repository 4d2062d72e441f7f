import pytest

from tests.mutators.python.tests.inline import only_test

APP = {"app.py": "LIMIT = 3\ndef run(*args): ...\ndef each(): yield\n@cache\ndef cached(): ...\nclass Store: ...\n"}


@pytest.mark.parametrize(
    "text",
    [
        "def test_it():\n  assert app.LIMIT == 3",
        "def test_it():\n  assert app.Store()",
        "def test_it():\n  assert app.cached()",
        "def test_it():\n  assert app.each()",
        "def test_it():\n  assert run.__doc__",
        "def test_it():\n  from app import Store",
        "def test_it():\n  with pytest.raises(TypeError):\n    run(no=1)",
        "def test_it():\n  assert sys.modules['app']",
        "def test_it(client):\n  assert client.routes",
        "GOT = run()\ndef test_it():\n  assert GOT",
        "@pytest.mark.parametrize('got', [run()])\ndef test_it(got):\n  assert got",
        "@pytest.fixture\ndef limit():\n  return app.LIMIT\ndef test_it(limit):\n  assert limit",
        "import django\ndef test_it():\n  assert django.apps",
    ],
)
def test_a_use_of_production_code_need_not_run_a_line(text):
    assert only_test(text + "\n", **APP).reads_production


@pytest.mark.parametrize(
    "text",
    [
        "def test_it(tmp_path):\n  assert run(tmp_path) == app.run(1)",
        "def test_it():\n  with pytest.raises(Exception):\n    run(no=1)",
        "import inspect\ndef test_it():\n  assert 'x' in inspect.getsource(app.run)",
        "def test_it():\n  import app, inspect\n  assert 'x' in inspect.getsource(app) + open(app.__file__).read()",
        "def rule(x):\n  return x > 1\ndef test_it():\n  assert rule(2)",
        "class Case(unittest.TestCase):\n  def test_it(self):\n    self.assertTrue(mock.Mock().x)",
    ],
)
def test_plain_calls_source_text_and_own_copies_are_no_such_use(text):
    assert not only_test(text + "\n", **APP).reads_production
