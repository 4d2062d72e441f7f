import subprocess
import sys
from contextlib import suppress
from textwrap import dedent, indent

import pytest

from mutators.edits import apply
from mutators.model import VALUES_FILE
from mutators.python import read_tests
from tests.mutators.python.tests.inline import PATH, only_test, with_body
from tests.support import sources

KEEPS = "def send(options, to=lambda x: x):\n    return to(options)\n"
WIPES = "def send(options, to=lambda x: x):\n    options['a'].clear()\n    return to(options)\n"
ALIASING = """
    import unittest
    from unittest import mock

    import pytest

    from app import send

    SHARED = {"a": [1]}


    @pytest.fixture
    def options():
        return {"a": [1]}


    @pytest.fixture
    def sender(options):
        return lambda: send(options)


    def roundtrip(want):
        assert send(want) == want


    def test_direct():
        want = {"a": [1]}
        got = send(want)
        assert got == want


    def test_expected_on_the_left():
        want = {"a": [1]}
        assert want == send(want)


    def test_part():
        want = {"a": [1]}
        assert send(want)["a"] == want["a"]


    def test_inside_another_object():
        items = [1]
        request = {"a": items}
        assert send(request)["a"] == items


    def test_built_around_the_argument():
        items = [1]
        want = {"a": items}
        assert send({"a": items}) == want


    def test_after_the_set_up():
        want = {}
        want["a"] = []
        want["a"].append(1)
        assert send(want) == want


    def test_shallow():
        stored = {"a": [1]}
        before = stored.copy()
        send(stored)
        assert stored == before


    def test_constant():
        assert send(SHARED) == SHARED


    def test_fixture(options):
        assert send(options) == options


    def test_through_a_fixture(sender, options):
        assert sender() == options


    @pytest.mark.parametrize("want", [{"a": [1]}])
    def test_parameter(want):
        assert send(want) == want


    def test_loop():
        for want in [{"a": [1]}]:
            with mock.patch("os.getcwd"):
                got = send(want)
            assert got == want


    def test_mock():
        to, want = mock.Mock(), {"a": [1]}
        send(want, to)
        to.assert_called_once_with(want)


    def test_call_args():
        to, want = mock.Mock(), {"a": [1]}
        send(want, to)
        assert to.call_args == mock.call(want)


    def test_recorded():
        seen, want = [], {"a": [1]}

        def record(options):
            seen.append(options)

        send(want, record)
        assert seen == [want]


    def test_helper():
        roundtrip({"a": [1]})


    def test_names_that_are_taken():
        expected = copy = {"a": [1]}
        assert send(copy) == copy
        assert expected


    class Case(unittest.TestCase):
        def setUp(self):
            self.want = {"a": [1]}

        def test_attribute(self):
            self.assertDictEqual(send(self.want), self.want)
"""


def repairs_of(data):
    tests = read_tests(sources({"app.py": KEEPS}, {PATH: data}))
    return [repair for test in tests for repair in test.repairs]


def repaired(data):
    return apply(data, [edit for repair in repairs_of(data) for edit in repair.edits])


def pytest_says(folder, app, tests):
    (folder / "app.py").write_text(app)
    (folder / "test_it.py").write_bytes(tests)
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "--disable-plugin-autoload"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.splitlines()[-1].split(" in ")[0]


def test_repaired_tests_pass_and_catch_the_write_that_they_had_let_through(tmp_path):
    tests = dedent(ALIASING).encode()
    assert pytest_says(tmp_path, WIPES, tests) == "18 passed"
    assert pytest_says(tmp_path, KEEPS, repaired(tests)) == "18 passed"
    assert pytest_says(tmp_path, WIPES, repaired(tests)) == "18 failed"


def test_values_are_shown_though_the_test_replaces_open_and_leaves_the_folder(tmp_path):
    tests = dedent("""
        from app import send
        class Tall(dict):
            def __repr__(self):
                return "é\\n" + str(self["a"])
        def test_it(monkeypatch):
            monkeypatch.chdir("/")
            for name in ("builtins.open", "io.open", "os.open"):
                monkeypatch.setattr(name, None)
            want = Tall(a=[1])
            assert (
                send(want) == want
            )  # with no line end""").encode()
    (repair,) = repairs_of(tests)
    showing = apply(tests, repair.showing_values).replace(VALUES_FILE, bytes(tmp_path / "values"))
    assert pytest_says(tmp_path, WIPES, showing) == "1 failed"
    assert (tmp_path / "values").read_text("utf-8") == "before\té [1]\nafter\té []\nsame\n"


@pytest.mark.parametrize(
    ("body", "same"),
    [
        ("assert wipe(want) == want", True),
        ("assert[wipe(want)] == [want]", True),
        ("before = dict(want)\nwipe(want)\nassert want == before", True),
        ("to = mock.Mock()\nto(wipe(want))\nto.assert_called_with(want)", True),
        ("assert copy.deepcopy(wipe(want)) == want", False),
        ("assert wipe(want)['b'] == want['b']", False),
    ],
)
def test_same_is_shown_where_both_sides_hold_what_was_written_to(tmp_path, body, same):
    text = "import copy\nfrom unittest import mock\ndef test_it():\n  want = {'a': [1], 'b': [2]}\n"
    tests = (text + indent(body, "  ")).encode()
    (repair,) = repairs_of(tests)
    names = {"wipe": lambda options: options["a"].clear() or options}
    exec(apply(tests, repair.showing_values).replace(VALUES_FILE, bytes(tmp_path / "values")), names)
    with suppress(AssertionError):
        names["test_it"]()
    assert (tmp_path / "values").read_text().splitlines()[2:] == (["same"] if same else [])


def test_a_repair_keeps_the_encoding_the_line_ends_and_the_indentation():
    text = "# coding: latin-1\nimport os\ndef test_it():\n\twant = ['é']\n\tassert send('é', want) == want\n"
    want = (
        "# coding: latin-1\nimport copy\nimport os\ndef test_it():\n\twant = ['é']\n"
        "\texpected = copy.deepcopy(want)\n\tassert send('é', want) == expected\n"
    )
    assert repaired(text.replace("\n", "\r\n").encode("latin-1")) == want.replace("\n", "\r\n").encode("latin-1")


@pytest.mark.parametrize(
    ("header", "want"),
    [
        ("", "import copy\n\n\n"),
        ('"""Doc."""\n', '"""Doc."""\n\nimport copy\n'),
        ("from __future__ import annotations\n", "from __future__ import annotations\n\nimport copy\n"),
        ("import abc\nimport os\n", "import abc\nimport copy\nimport os\n"),
        ("import abc\n\nimport pytest\n", "import abc\nimport copy\n\nimport pytest\n"),
        ("import pytest\n", "import copy\n\nimport pytest\n"),
        ("import copy\n", "import copy\n"),
        ("from copy import deepcopy\n", "from copy import deepcopy\n"),
        ("from shutil import copy\n", "from copy import deepcopy\nfrom shutil import copy\n"),
    ],
)
def test_the_import_goes_where_a_maintainer_would_put_it(header, want):
    text = repaired(f"{header}def test_it(want):\n    assert send(want) == want\n".encode()).decode()
    assert text.partition("def test_it")[0] == want


@pytest.mark.parametrize(
    "body",
    [
        "want = [1]\nassert run(want) is want",
        "want = [1]\nself.assertIs(run(want), want)",
        "want = [1]\nassert run(want) != want",
        "want = [1]\nassert run() == want",
        "want = ('a', 1)\nassert run(want) == want",
        "want = f'{app.x}'\nassert run(want) == want",
        "for want in ('a', 'b'):\n  assert run(want) == want",
        "want = [[1]]\nassert run(copy.deepcopy(want)) == want",
        "want = mock.Mock()\nassert run(want) == want",
        "items = [1]\nrun(items)\nassert items == [1, 2]",
        "items = [1]\nwant = [1, 2]\nrun(items)\nassert items == want",
        "items = [1]\nrun(items)\nassert items == items",
        "items = [1]\nrun(items)\nassert app.x in items",
        "items = [[1]]\nbefore = copy.deepcopy(items)\nrun(items)\nassert items == before",
        "items = [1]\nbefore = list(items)\nrun(items)\nassert items == before",
    ],
)
def test_no_run_is_spent_on_a_snapshot_that_cannot_matter(body):
    assert with_body(body).repairs == ()


def test_each_object_gets_a_turn_before_any_gets_a_second():
    test = with_body("a, b = [1], [2]\ngot = run(a, b)\nassert got.x == a\nassert got.y == a\nassert got.z == b")
    assert [repair.subject for repair in test.repairs] == ["a", "b", "a"]


def test_a_constant_of_the_code_under_test_is_within_its_reach():
    app = {"app.py": "DEFAULTS = {'a': 1}\nLIMIT = 3\n"}
    test = only_test("def test_it():\n  assert run() == app.DEFAULTS\n  assert run() == app.LIMIT\n", **app)
    assert [repair.subject for repair in test.repairs] == ["app.DEFAULTS"]


@pytest.mark.parametrize(
    ("name", "body", "own"),
    [
        ("test_it", "a = [1]\noriginal = a\nrun(a)\nassert a == original", True),
        ("test_input_is_not_changed", "a = {1: []}\nb = dict(a)\nrun(a)\nself.assertEqual(b, a)", True),
        ("test_it", "a = [1]\nb = a\nrun(a)\nassert a == b", False),
        ("test_sorts_in_place", "a = [1]\noriginal = a\nrun(a)\nassert a == original", False),
        ("test_it", "a = [1]\noriginal = a\nrun(a)\nassert a == original\nassert a == [1, 2]", False),
        ("test_it", "a = [1]\noriginal = a\nrun(a)\na.append(2)\nassert a == original", False),
        ("test_it", "a = [1]\noriginal = a\nassert run(a) == original", False),
        ("test_it", "a = [1]\noriginal = run(a)\nassert a == original", False),
        ("test_it", "a = [app.Thing()]\noriginal = list(a)\nrun(a)\nassert a == original", False),
        ("test_it", "a = [[]]\napp.fill(a)\noriginal = list(a)\nrun(a)\nassert a == original", False),
    ],
)
def test_an_alias_is_the_tests_own_only_where_it_plainly_means_unchanged(name, body, own):
    assert any(repair.own_alias for repair in with_body(body, name).repairs) == own
