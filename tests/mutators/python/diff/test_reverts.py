from dataclasses import replace

from mutators import edits
from mutators.model import ChangedFile
from mutators.python import analyse
from tests.mutators.python.changes import AnalysedChange, function, in_function, run
from tests.support import sources


def test_old_code_gets_its_helpers_their_constants_and_their_imports():
    base = """
        import re
        GAP = re.compile(" ")
        def _escape(text):
            return GAP.sub("%20", text)
        def _unused():
            return 1
        def url(name):
            return _escape(name)
    """
    head = "from urllib.parse import quote\ndef url(name):\n    return quote(name)\ndef added(): pass\n"
    module = run(AnalysedChange(base, head).reverted())
    assert module["url"]("a b&") == "a%20b&"
    assert "added" in module
    assert "_unused" not in module


def test_old_code_gets_a_deleted_method():
    base = "class C:\n    def _old(self):\n        return 1\n    def f(self):\n        return self._old()\n"
    assert AnalysedChange(base, "class C:\n    def f(self):\n        return 2\n").reverted() == base


def test_a_helper_comes_back_in_another_file():
    base = {"m.py": "from util import old\nx = old()\n", "util.py": "KEPT = 1\ndef old():\n    return 1\n"}
    change = AnalysedChange(base, {"m.py": "x = 2\n", "util.py": "KEPT = 1\n"})
    assert {path: change.reverted(path=path) for path in base} == base


def test_a_deleted_file_comes_back_with_the_deleted_files_that_it_imports():
    base = {"m.py": "import util\nx = util.old()\n", "util.py": "from deep import old\n", "deep.py": "old = int\n"}
    change = AnalysedChange(base, {"m.py": "x = 2\n", "util.py": None, "deep.py": None})
    assert {path: change.reverted(path=path) for path in base} == base


def test_an_import_comes_back_under_the_file_s_new_name():
    old, new = b"def g():\n    return 1\n", b"x = 2\n"
    given = sources({"m.py": "from old import g\nx = g()\n", "old.py": old}, {"m.py": new})
    analysis = analyse(replace(given, production=(*given.production, ChangedFile("new.py", "old.py", old, old))))
    assert edits.apply(new, analysis.revert(analysis.sites)) == b"from new import g\nx = g()\n"


def test_moved_code_imports_what_it_left_behind():
    body = "def g(a):\n    b = a * 2\n    c = b + a\n    return min(c, {})\n"
    change = AnalysedChange("LIMIT = 3\n" + body.format("LIMIT"), {"m.py": "LIMIT = 3\n", "util.py": body.format("9")})
    assert "    from m import LIMIT\n    return min(c, LIMIT)\n" in change.reverted(path="util.py")


def test_a_local_import_comes_back_before_its_use():
    base = "import math\nreturn math.floor(a)"
    assert in_function(base, "return int(a)").reverted() == function(base)


def test_a_star_import_comes_back_for_a_name_that_nothing_else_gives():
    assert run(AnalysedChange("from math import *\nx = floor(1.5)\n", "x = 7\n").reverted())["x"] == 1


def test_old_code_speaks_in_the_head_s_names():
    change = in_function("tmp = a + b\ng(tmp)\nreturn tmp", "total = a + b\ng(total)\nreturn max(total, 0)")
    assert change.reverted() == function("total = a + b\ng(total)\nreturn total")


def test_a_parameter_that_a_staying_signature_lost_keeps_its_default():
    base = "def g(a, old=3):\n    return a + old\n"
    change = AnalysedChange(base, {"m.py": "def g(a, *, k):\n    k()\n    return a\n", "test_m.py": "g(1, k=int)\n"})
    assert run(change.reverted())["g"](1, k=int) == 4


def test_old_code_keeps_its_meaning_where_it_binds_loosely():
    assert in_function("return a and (b or g())", "return a and b").reverted() == function("return a and (b or g())")
    assert run(AnalysedChange("x = [*(0 or [1])]\n", "x = [*[2]]\n").reverted())["x"] == [1]


def test_a_long_string_keeps_its_text_when_its_indentation_changes():
    change = in_function('return """\n  x"""', "if a:\n    if b:\n        return 1")
    assert run(change.reverted())["f"](0, 0) == "\n      x"


def test_a_new_doctest_stays():
    head = function('""">>> f(1, 2)"""\nreturn b')
    assert AnalysedChange(function("return a"), head).reverted() == head.replace("return b", "return a")


def test_a_statement_comes_back_after_one_that_starts_on_a_continued_line():
    head = "if a:\n    g(\n1); h()"
    assert in_function(head + "\n    k()", head).reverted() == function(head + "\n    k()")
