"""The pytest recorder and the lab's comparison together, on one edit of each of many small modules."""

from contextlib import ExitStack
from textwrap import dedent, indent

import msgspec
import pytest

from reviewbot.lab.effects.compare import compare, value_differences
from reviewbot.lab.effects.describe import describe_witness
from reviewbot.lab.effects.subjects import ProvedDifference
from reviewbot.runners.observing import Value
from reviewbot.runners.pytest.guest.observing.snapshots import Snapshotter
from tests.python_support import python_with_pytest, start_afresh
from tests.runners.support import drive_pytest
from tests.support import Repo

IMPORTS = "import asyncio, collections, functools, logging, pathlib, sys, threading, time, uuid, warnings\n"


def case(source, old, new, test, expected, function="f"):
    """`expected` is "same", or the kind of difference and then words of its description."""
    return dedent(source).strip(), old, new, dedent(test).strip(), expected, function


CASES = {
    "private_field": case(
        "class Box:\n    def f(self):\n        self._key = None",
        "None",
        "1",
        "m.Box().f()",
        ["inner", "Box.f()", "`self._key`", "None"],
        "Box.f",
    ),
    "field_left_unset": case(
        "class Box:\n    def f(self):\n        self.size = 1", "self.size", "size", "m.Box().f()", ["inner"], "Box.f"
    ),
    "namesake": case(
        "class A:\n    def f(self):\n        return 1\nclass B:\n    def f(self):\n        return 2\n"
        "def g():\n    return A().f() + B().f() > 0",
        "return 2",
        "return 3",
        "m.g()",
        ["inner", "B.f()"],
        "B.f",
    ),
    "property": case(
        "class Box:\n    @property\n    def f(self):\n        return 1\ndef g():\n    return Box().f > 0",
        "return 1",
        "return 2",
        "m.g()",
        ["inner", "the result"],
        "Box.f",
    ),
    "callback": case(
        "def g(xs):\n    def f(x):\n        return x + 1\n    return sorted(xs, key=f)",
        "+ 1",
        "+ 2",
        "m.g([2, 1])",
        ["inner", "g.f(2)"],
        "g.f",
    ),
    "closure": case(
        "def g():\n    n = 0\n    def f():\n        nonlocal n\n        n += 1\n    return f",
        "+= 1",
        "+= 2",
        "m.g()()",
        ["inner", "`n`"],
        "g.f",
    ),
    "thread": case(
        "def f(n):\n    return n + 1",
        "+ 1",
        "+ 2",
        "threads = [threading.Thread(target=m.f, args=[n]) for n in range(4)]\n"
        "[thread.start() for thread in threads], [thread.join() for thread in threads]",
        ["inner", "the result"],
    ),
    "inner_generator": case(
        "def f():\n    yield 1\n    yield 2\ndef g():\n    return len(list(f()))", "2", "3", "m.g()", ["inner", "[1]"]
    ),
    "unfinished_generator": case("def f():\n    yield 1\n    yield 2", "d 1", "d 3", "next(m.f())", ["seen", "[0]"]),
    "returned_generator": case("def f():\n    return (n + 1 for n in [5])", "+ 1", "+ 2", "list(m.f())", ["seen", "6"]),
    "task": case(
        "async def f():\n    await asyncio.sleep(0)\n    return 1\nasync def g():\n    await asyncio.gather(f(), f())",
        "return 1",
        "return 2",
        "asyncio.run(m.g())",
        ["inner", "the result"],
    ),
    "async_generator": case(
        "async def f():\n    await asyncio.sleep(0)\n    yield 1\nasync def g():\n    async for _ in f(): pass",
        "yield 1",
        "yield 2",
        "asyncio.run(m.g())",
        ["inner", "[0]"],
    ),
    "field_of_an_error": case(
        "class Frost(Exception):\n    def __init__(self, depth):\n        super().__init__('frost')\n"
        "        self.depth = depth\ndef f():\n    raise Frost(3)",
        "(3)",
        "(4)",
        "with pytest.raises(m.Frost):\n    m.f()",
        ["seen", "`error.depth`"],
    ),
    "global": case(
        "OPEN = {1}\ndef f():\n    OPEN.discard(1)", "discard", "add", "m.f()", ["inner", "`OPEN`", "as it was"]
    ),
    "global_of_a_callee": case(
        "N = 0\ndef add(n):\n    global N\n    N += n\ndef f():\n    add(1)", "(1)", "(2)", "m.f()", ["inner", "`N`"]
    ),
    "class_variable": case(
        "class Box:\n    made = 0\ndef f():\n    Box.made += 1", "+= 1", "+= 2", "m.f()", ["inner", "`Box.made`"]
    ),
    "file": case("def f(p):\n    p.write_text('1')", "'1'", "'2'", "m.f(tmp_path / 'a')", ["inner", "the file", "'2'"]),
    "output": case("def f():\n    print(1)", "1", "2", "m.f()", ["inner", "the output"]),
    "warning": case("def f():\n    warnings.warn('old')", "warnings.warn", "str", "m.f()", ["inner", "UserWarning"]),
    "decorator": case(
        "def twice(g):\n    @functools.wraps(g)\n    def wrapper():\n        return 2 * g()\n    return wrapper\n"
        "@twice\ndef f():\n    return 1",
        "@twice\n",
        "",
        "m.f()",
        ["seen", "f()"],
    ),
    "real_beside_incidental": case(
        "class Box:\n    def f(self):\n        self._n = 1\n        return []",
        "1\n        return []",
        "2\n        return ()",
        "m.Box().f()",
        ["inner", "_n"],
        "Box.f",
    ),
    "computed_from_a_constant": case("N = 3\ndef f():\n    return N * 2", "3", "4", "m.f()", ["seen", "6"], ""),
    "constant": case(
        "__version__ = '1.4'\ndef f():\n    return f'a/{__version__}'", "1.4", "1.5", "m.f()", ["constant"], ""
    ),
    "class_constant": case("class Box:\n    SIZE = 3", "3", "4", "m.Box()", ["constant", "`Box.SIZE`"], ""),
    "generator_for_a_list": case(
        "def f(xs):\n    yield from xs", "yield from xs", "return list(xs)", "list(m.f([1, 2]))", ["container"]
    ),
    "deque": case("def f():\n    return [1]", "[1]", "collections.deque([1])", "m.f()", ["container"]),
    "set": case("def f():\n    return [1]", "[1]", "{1}", "m.f()", ["container"]),
    "path": case("def f():\n    return 'a/b'", "'a/b'", "pathlib.Path('a/b')", "m.f()", ["path"]),
    "message": case(
        "def f():\n    raise KeyError('no')", "no", "none", "pytest.raises(KeyError, m.f)", ["wording", "message"]
    ),
    "repeats": case("def f(c):\n    c.rate(1)", "c.rate(1)", "c.rate(1), c.rate(1)", "m.f(mock.Mock())", ["repeats"]),
    "logger": case(
        "def f(path):\n    log = logging.Logger('own')\n    log.addHandler(logging.StreamHandler(sys.stdout))\n"
        "    log.addHandler(logging.FileHandler(path, delay=True))\n    log.error('%d', 1)\n    print('done')",
        "1)",
        "2)",
        "m.f(tmp_path / 'log')",
        "same",
    ),
    "noise_in_the_receiver": case(
        "class Box:\n    def __init__(self):\n        self._id = uuid.uuid4(), id(self)\n"
        "    def f(self):\n        self._at = time.time()\n        return 1 + 1",
        "1 + 1",
        "2",
        "m.Box().f()",
        "same",
        "Box.f",
    ),
    "name_from_an_address": case(
        "def f():\n    functions = [lambda: 1, lambda: 2]\n    return f'lambda_{hash(functions[0])}'",
        "functions[0]",
        "functions[1]",
        "m.f()",
        "same",
    ),
    "added_lock": case(
        "class Box:\n    def __init__(self):\n        self._lock = threading.Lock()",
        "self._lock",
        "lock",
        "m.Box()",
        "same",
        "Box.__init__",
    ),
}


@pytest.fixture(scope="module", params=["3.9", "3.11", "3.13"])
def driver(request, tmp_path_factory):
    python = python_with_pytest(request.param, tmp_path_factory.mktemp("python"))
    files = {"pytest.ini": "[pytest]\naddopts = -p no:asyncio\n"}
    for name, (source, _, _, test, _, _) in CASES.items():
        files[f"m_{name}.py"] = f"{IMPORTS}{source}\n"
        imports = f"import asyncio, threading\nfrom unittest import mock\nimport pytest\nimport m_{name} as m\n"
        files[f"test_{name}.py"] = f"{imports}def test_it(tmp_path):\n{indent(test, '    ')}\n"
    with ExitStack() as stack:
        start_afresh(stack.enter_context(pytest.MonkeyPatch.context()))
        driver = stack.enter_context(drive_pytest(Repo(tmp_path_factory.mktemp("edits") / "repo"), files, python))
        driver.start()
        functions = [(f"m_{name}.py", function) for name, (*_, function) in CASES.items()]
        driver.observer = driver.session.observer([path for path in files if path.startswith("test_")], functions, [])
        tests = [f"test_{name}.py::test_it" for name in CASES]
        driver.heads = [driver.observer.observe(tests, (), driver.copies[0]) for _ in range(2)]
        yield driver


@pytest.mark.parametrize("name", CASES)
def test_the_most_telling_difference_is_found(driver, name):
    _, old, new, _, expected, function = CASES[name]
    path, test = f"m_{name}.py", f"test_{name}.py::test_it"
    altered = driver.observer.observe([test], driver.edit(path, old, new), driver.copies[0])[test]

    found = compare((path, function), [head[test] for head in driver.heads], altered)

    if expected == "same":
        assert (found.differences, found.doubts, found.calls) == ([], [], 1)
    else:
        first = found.differences[0]
        assert (first.incidental or ("seen" if first.is_seen else "inner")) == expected[0]
        for words in expected[1:]:
            assert words in repr(describe_witness(ProvedDifference(test, first)))


@pytest.mark.parametrize(("shown", "differences"), [("opening", 0), ("closing", 1)])
def test_a_text_that_only_one_run_hides_is_compared_all_the_same(shown, differences):
    def seen(text, name):
        return {"result": msgspec.convert(list(Snapshotter(()).take(text, name)), Value)}

    hidden = seen("opening", "token")
    assert hidden["result"].text == "<hidden>"
    assert len(list(value_differences(hidden, seen(shown, "")))) == differences
