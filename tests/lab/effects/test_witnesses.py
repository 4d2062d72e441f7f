"""One declared refactor of many small modules, reviewed once. Only a witness makes a finding major there."""

from textwrap import dedent, indent

import pytest

from tests.python_support import python_with_pytest
from tests.support import Repo

PRELUDE = "import asyncio, dataclasses, itertools, os, random, time, traceback, uuid\n\n"


def case(source, old, new, test, shows=()):
    """`source` is the module at the merge base. `shows` has the words of the witness, if there is one."""
    return dedent(source), old, new, dedent(test).strip(), shows


WITNESSED = {
    "before_many_calls": case(
        "class Key:\n    def __hash__(self):\n        return 1\ndef f():\n    return 7",
        "return 7",
        "return 8",
        "assert m.f()\nkey = m.Key()\nfor _ in range(60000):\n    hash(key)",
        ["`7`", "`8`"],
    ),
    "result": case(
        "def f(xs):\n    return {'at': time.time(), 'mean': sum(xs) / len(xs)}",
        " / ",
        " // ",
        "assert m.f([2, 3])",
        ["`f([2, 3])`", "`result['mean']`", "`2`", "`2.5`"],
    ),
    "raised": case(
        "def f():\n    raise KeyError('no')",
        "KeyError",
        "IndexError",
        "with pytest.raises(LookupError):\n    m.f()",
        ["raises IndexError", "raises KeyError"],
    ),
    "argument": case("def f(xs):\n    xs.append(1)", "(1)", "(2)", "m.f([])", ["`xs[0]`", "`2`", "`1`"]),
    "mock": case(
        "def f(client):\n    client.send('hi', retries=1)",
        "=1",
        "=3",
        "client = mock.Mock()\nm.f(client)\nassert client.send.called",
        ["`retries` in the call of `mock.send`"],
    ),
    "fake": case("def f(send):\n    send(1)", "(1)", "(2)", "m.f(lambda size: None)", ["`size` in the call of"]),
    "attribute": case(
        "class Box:\n    def __init__(self, n):\n        self.size = n",
        "= n",
        "= n + 1",
        "assert m.Box(1)",
        ["`Box(1)`", "`result.size`"],
    ),
    "generator": case("def f():\n    yield 0\n    yield 1", "d 1", "d 2", "assert len(list(m.f())) == 2", ["`2`"]),
    "function_attribute": case(
        "def f():\n    g = lambda: 0\n    g.limit = 1\n    return g", "= 1", "= 2", "assert m.f()", ["`result.limit`"]
    ),
    "one_second": case("def f():\n    return 1.7e9 + 1", "+ 1", "+ 2", "assert m.f()", ["`1700000002.0`"]),
    "many_calls": case(
        "def f(n):\n    return n + 1", "+ 1", "+ 2", "assert all(m.f(n) for n in range(200))", ["`f(0)`"]
    ),
    "coroutine": case(
        "async def f():\n    await asyncio.sleep(0)\n    return 1", "n 1", "n 2", "assert asyncio.run(m.f())", ["`2`"]
    ),
    "beside_chance": case("def f():\n    return [random.random(), 1]", "1]", "2]", "assert m.f()", ["`result[1]`"]),
    "secret": case(
        "def f(password):\n    return 'x' + password",
        "'x'",
        "'y'",
        "assert m.f('hunter' + '22')",
        ["f(<hidden>)"],
    ),
    "long_text": case(
        "def f():\n    return 'a' * 900 + 'old' + 'z' * 900", "old", "new", "assert m.f()", ["…aaa", "anewz", "aoldz"]
    ),
    "hostile": case(
        """
        class Hostile:
            def __repr__(self): os._exit(1)
            def __eq__(self, other): os._exit(1)
            def __getattribute__(self, name): os._exit(1)
            @property
            def size(self): os._exit(1)
        def f(numbers):
            loop = []
            loop.append(loop)
            return [1, Hostile(), loop, numbers, list(range(10**5))]
        """,
        "[1,",
        "[2,",
        "assert list(m.f(iter([7]))[3]) == [7]",
        ["`result[0]`"],
    ),
}
INNOCENT = {
    "noise_after_a_long_text": case(
        "def f():\n    return [{'text': 'x' * 400, 'id': uuid.uuid4().hex} for _ in range(0, 2)]",
        "range(0, 2)",
        "range(2)",
        "assert m.f()",
    ),
    "equal_numbers": case("def f():\n    return {1: 4 / 2}", "{1: 4 / 2}", "{1.0: 4 // 2}", "assert m.f()"),
    "rounding": case("def f():\n    return 0.1 + (0.2 + 0.3)", "0.1 + (0.2 + 0.3)", "0.3 + 0.2 + 0.1", "assert m.f()"),
    "key_order": case("def f():\n    return dict(a=1, b=2)", "dict(a=1, b=2)", "{'b': 2, 'a': 1}", "assert m.f()"),
    "set_order": case(
        "def f(xs):\n    return list(set(xs))",
        "list(set(xs))",
        "list(set(xs))[::-1]",
        "assert len(m.f(['a', 'b'])) == 2",
    ),
    "private": case(
        "class Box:\n    def __init__(self):\n        self._items, self.cache = [], []",
        "[], []",
        "(), {}",
        "assert m.Box()",
    ),
    "wording": case(
        "def f(x):\n    problem = 'bad'\n    raise ValueError(problem)",
        "'bad'",
        "str(x)",
        "with pytest.raises(ValueError):\n    m.f(1)",
    ),
    "inner_call": case(
        "def g():\n    return 1\ndef f():\n    return g() > 0", "return 1", "return 2", "assert m.f() is True"
    ),
    "half_a_refactor": case(
        "def g():\n    return 1\ndef f():\n    return g() * 100",
        "return 1\ndef f():\n    return g() * 100",
        "return 100\ndef f():\n    return g() * 1",
        "assert m.f()",
    ),
    "seeded": case(
        "def f():\n    return random.choice([0, 1])",
        "random.choice([0, 1])",
        "1 - random.choice([0, 1])",
        "random.seed(1)\nassert m.f() in (0, 1)",
    ),
    "made_at_import": case(
        "A, B = uuid.uuid4().hex[:8], uuid.uuid4().hex[:8]\ndef f():\n    return A", "return A", "return B", "m.f()"
    ),
    "address": case(
        "def f():\n    return repr(object())", "repr(object())", "str([object(), object()][1])", "assert m.f()"
    ),
    "lazy": case("def f(xs):\n    return list(xs)", "list(xs)", "iter(xs)", "assert list(m.f([1])) == [1]"),
    "default": case(
        "class Box:\n    def get(self, n=0, seen=[]):\n        seen.append(n)\n        return n or 5",
        "n=0",
        "n=None",
        "assert m.Box().get() == 5",
    ),
    "by_name": case("def f(send):\n    send(1, 2)", "1, 2", "1, to=2", "m.f(mock.Mock())"),
    "tmp_path": case("def f(p):\n    return str(p / 'a')", "str(p / 'a')", "os.path.join(p, 'a')", "m.f(tmp_path)"),
}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    """The recorder's two ways of following calls are held against each other in `test_differences`."""
    python = python_with_pytest("3.13", tmp_path_factory.mktemp("python"))
    base, head = {"pytest.ini": "[pytest]\nfilterwarnings = error\naddopts = -p no:asyncio\n"}, {}
    for name, (source, old, new, test, _) in {**WITNESSED, **INNOCENT}.items():
        assert source.count(old) == 1, name
        base[f"m_{name}.py"] = f"{PRELUDE}{source}\n"
        head[f"m_{name}.py"] = f"{PRELUDE}{source.replace(old, new)}\n"
        imports = f"import asyncio, random\nfrom unittest import mock\nimport pytest\nimport m_{name} as m\n"
        base[f"tests/test_{name}.py"] = f"{imports}def test_it(tmp_path):\n{indent(test, '    ')}\n"
    repo = Repo(tmp_path_factory.mktemp("witnesses") / "repo")
    return repo.change(base, head, "refactor: tidy up").review("--no-cache", "--jobs", "2", python=python)


def findings_in(review, name):
    return [finding for finding in review.findings("unguarded-change") if finding["path"] == f"m_{name}.py"]


@pytest.mark.parametrize("name", WITNESSED)
def test_a_difference_that_the_test_could_have_seen_is_shown(review, name):
    (finding,) = findings_in(review, name)
    assert finding["severity"] == "major"
    for words in WITNESSED[name][4]:
        assert words in f"{finding['message']} {finding['values']}"


@pytest.mark.parametrize("name", INNOCENT)
def test_an_incidental_difference_is_no_witness(review, name):
    reverts = [run for run in review.report["experiments"] if (run["kind"], run["path"]) == ("revert", f"m_{name}.py")]
    assert {run["outcome"] for run in reverts} == {"survived"}
    assert not [run for run in reverts if run["effect"]["name"] == "seen" and not run["effect"]["incidental"]]
    assert "major" not in [finding["severity"] for finding in findings_in(review, name)]


def test_a_secret_is_nowhere_in_the_report(review):
    assert "hunter22" not in f"{review.report} {review.output}"


def test_a_witness_with_plain_arguments_becomes_a_test_of_the_steady_part_alone(review):
    assert "+    assert m.f([2, 3])['mean'] == 2\n" in findings_in(review, "result")[0]["fix"].replace('"', "'")
