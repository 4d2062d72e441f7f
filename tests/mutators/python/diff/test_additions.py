from tests.mutators.python.changes import AnalysedChange

BASE = "def f(a):\n    return a\n"


def uses(head, base=BASE):
    found = AnalysedChange(base, head).analysis.additions
    return {one.name: (one.used_by_production, one.used_by_tests, one.used_without_sites) for one in found}


def test_a_private_helper_that_only_tests_name_is_told_apart():
    head = {"m.py": BASE + "def _shout(a):\n    return _shout(a)  # _shout\n", "test_m.py": "_shout(1)\n"}
    assert uses(head) == {"_shout": (False, True, False)}


def test_a_namesake_in_an_unrelated_file_is_no_use():
    base = {"m.py": BASE, "other.py": "def _g(): pass\n"}
    assert uses(BASE + "def _g(): return 1\n", base) == {"_g": (False, False, False)}


def test_what_only_a_site_reaches_is_not_used_without_sites():
    head = "def f(a):\n    return _g(a)\ndef _g(a):\n    return a * LIMIT\nLIMIT = 2\n"
    assert uses(head) == {"_g": (True, False, False), "LIMIT": (True, False, False)}


def test_special_methods_decorators_and_dispatch_by_name_are_uses():
    base = "class C:\n    def run(self, kind):\n        return getattr(self, f'_on_{kind}')()\n"
    added = (
        "    def __len__(self): return _n()\n    def _on_x(self): pass\n@route\ndef _v(): pass\ndef _n(): return 1\n"
    )
    assert uses(base + added, base) == dict.fromkeys(["C.__len__", "C._on_x", "_v", "_n"], (True, False, True))


def test_a_body_leaves_out_the_def_line_and_the_docstring():
    analysis = AnalysedChange(
        {}, 'class C:\n    @property\n    def f(self):\n        """Doc."""\n        return 1\n'
    ).analysis
    whole, method = analysis.additions
    assert (whole.body, method.lines.first, method.body.first) == (None, 3, 5)
    assert analysis.bodies == (method.body,)


def test_a_function_with_nothing_to_get_wrong_is_trivial():
    methods = {
        "name": "return self._name",
        "__repr__": "return str(self.a + 1)",
        "__iter__": "return iter(self.rows)",
        "load": "raise NotImplementedError",
        "stop": "return",
        "trace": "log.debug(self.a); log.debug(self.b)",
        "reset": "self.a = 0",
        "__del__": "self.flush(); self.close()",
        "total": "return sum(self.rows)",
        "__eq__": "return self.a == self.b",
    }
    text = "class C:\n" + "".join(f"    def {name}(self):\n        {body}\n" for name, body in methods.items())
    assert [addition.name for addition in AnalysedChange({}, text).analysis.additions if not addition.trivial] == [
        "C",
        "C.reset",
        "C.__del__",
        "C.total",
        "C.__eq__",
    ]
