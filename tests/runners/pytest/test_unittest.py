"""A project whose interpreter has no pytest."""

import subprocess

import pytest

from reviewbot.runners.scenario import PlainTests, SomeTests, WholeSuite
from tests.python_support import virtualenv
from tests.runners.support import colours, red_tests

FILES = {
    "shop.py": '''
        LIMIT = 3


        def total(prices):
            """
            >>> total([1, 2])
            3
            """
            return sum(prices)


        def stock():
            return {"pear": 2}
        ''',
    "tests/__init__.py": "",
    "tests/test_shop.py": """
        import doctest
        import sys
        import unittest

        import shop

        STATE = []


        def setUpModule():
            STATE.append("module")


        class Serving(unittest.TestSuite):
            def run(self, result):
                STATE.append("serving")
                super().run(result)
                STATE.pop()
                return result


        class Stock(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.stock = shop.stock()

            def test_first(self):
                self.assertEqual(STATE, ["serving", "module"])

            def test_second(self):
                self.assertEqual(self.stock, {"pear": 2})


        class Total(unittest.TestCase):
            def test_rows(self):
                for prices, wanted in [([], 0), ([1, 2], 3)]:
                    with self.subTest(prices):
                        self.assertEqual(shop.total(prices), wanted)

            def test_no_pytest(self):
                self.assertNotIn("pytest", sys.modules)

            @unittest.skip("later")
            def test_skipped(self):
                pass

            @unittest.expectedFailure
            def test_limit(self):
                self.assertEqual(shop.LIMIT, 4)


        def load_tests(loader, tests, pattern):
            return unittest.TestSuite([Serving([tests]), doctest.DocTestSuite(shop)])
        """,
    "tests/test_broken.py": "import nowhere\nclass Never(nowhere.Case): pass\n",
    "tests/test_elsewhere.py": "import unittest\nraise unittest.SkipTest('no printer')\n",
    "tests/test_fixtures.py": """
        import unittest


        class Broken(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                raise OSError("no server")

            def test_a(self):
                pass

            def test_b(self):
                pass


        class Leaky(unittest.TestCase):
            @classmethod
            def tearDownClass(cls):
                raise OSError("still open")

            def test_a(self):
                pass


        class Sound(unittest.TestCase):
            def test_a(self):
                pass
        """,
}
SHOP = "tests/test_shop.py::"


@pytest.fixture(scope="module")
def project(shared_project, tmp_path_factory):
    python = virtualenv(tmp_path_factory.mktemp("bare"), with_pytest=False)
    driver = shared_project(FILES, python=python, changed=("shop.py",))
    driver.start([driver.line("shop.py", "return sum"), driver.line("shop.py", "pear")])
    return driver


def test_each_test_has_a_verdict_and_a_reason(project):
    survey = project.session.survey
    assert {test.id: (test.colour, test.stop, test.error) for test in survey.tests if test.colour != "green"} == {
        "tests/test_broken.py": ("red", "collection", "ModuleNotFoundError: No module named 'nowhere'"),
        "tests/test_elsewhere.py": ("skipped", "skip", "no printer"),
        "tests/test_fixtures.py::Broken::test_a": ("red", "set-up", "OSError: no server"),
        "tests/test_fixtures.py::Broken::test_b": ("red", "set-up", "OSError: no server"),
        "tests/test_fixtures.py::Leaky::test_a": ("red", "set-up", "OSError: still open"),
        f"{SHOP}Total::test_skipped": ("skipped", "skip", "later"),
        f"{SHOP}Total::test_limit": ("skipped", "expected failure", ""),
    }
    assert list(colours(survey).values()).count("green") == 6
    assert survey.engine.startswith("`python -m unittest discover`")


def test_what_a_class_sets_up_is_shared(project):
    survey, in_total = project.session.survey, project.line("shop.py", "return sum")
    assert survey.reached[in_total] == {f"{SHOP}Total::test_rows", "shop.py::shop.total"}
    assert survey.shared == {project.line("shop.py", "pear")}


def test_a_fork_runs_a_test_inside_its_suite_module_and_class(project):
    tests = (f"{SHOP}Stock::test_second", f"{SHOP}Total::test_rows", f"{SHOP}Stock::test_first")
    result = project.run(SomeTests(project.edit("shop.py", '"pear": 2', '"pear": 1'), tests, keep_going=True))
    assert (result.engine, red_tests(result), result.passed) == ("collected", [tests[0]], set(tests[1:]))


def test_one_red_subtest_makes_its_test_red(project):
    result = project.run(SomeTests(project.edit("shop.py", "sum(prices)", "0"), (f"{SHOP}Total::test_rows",)))
    assert [(failure.by_check, failure.message) for failure in result.failures] == [(True, "AssertionError: 0 != 3")]


def test_an_unexpected_success_is_red(project):
    result = project.run(SomeTests(project.edit("shop.py", "LIMIT = 3", "LIMIT = 4"), (f"{SHOP}Total::test_limit",)))
    assert (result.engine, red_tests(result)) == ("before-import", [f"{SHOP}Total::test_limit"])


def test_an_edit_that_does_not_compile_is_no_kill(project):
    edits = project.edit("shop.py", "LIMIT = 3", "LIMIT =")
    assert project.run(PlainTests(edits, (f"{SHOP}Total::test_rows",))).status == "unbuilt"


def test_the_whole_suite_has_as_many_tests_as_a_plain_run(project):
    command = [project.runner.environment.python, "-m", "unittest", "-v"]
    plain = subprocess.run(command, cwd=project.copies[0].root, capture_output=True, text=True).stderr
    result = project.run(WholeSuite((), keep_going=True))
    assert len(result.passed) == plain.count(" ... ok\n") - 1  # the error of `tearDownClass` is laid on its last test


def test_a_trace_holds_what_the_class_set_up_for_an_earlier_test(project):
    tests = [f"{SHOP}Stock::test_first", f"{SHOP}Stock::test_second"]
    traces = project.session.trace((), tests, project.copies[0])
    assert traces[tests[1]].lines["shop.py"] == {project.line("shop.py", "pear").first}


def test_a_review_puts_back_data_and_writes_a_test_that_unittest_runs(repo, project):
    shop = """
        import json
        import pathlib

        RATES = json.loads(pathlib.Path("rates.json").read_text())


        def change(paid, price):
            return {}
        """
    tests = """
        import unittest

        import shop


        class Shop(unittest.TestCase):
            def test_change(self):
                self.assertEqual(shop.change(5, 3), 2)

            def test_rate(self):
                self.assertGreater(shop.RATES["DE"], {})
        """
    rates = '{{\n"DE": {},\n"ES": 21,\n"FR": {}\n}}\n'
    base = {"shop.py": shop.format("paid - price"), "rates.json": rates.format(16, 19), "tests.py": tests.format(0)}
    head = {"shop.py": shop.format("max(paid - price, 0)"), "rates.json": rates.format(19, 20)}
    repo.change({**base, "unread.json": "1"}, {**head, "tests.py": tests.format(18), "unread.json": "2"})
    python = project.runner.environment.python
    review = repo.review("--jobs", 1, python=python)
    assert review.outcomes() == {"shop.py:8": "survived", "rates.json:2": "killed", "rates.json:4": "survived"}
    assert review.report["unreviewed"] == ["unread.json"]
    assert review.summary() == [
        ("unguarded-change", "minor", "shop.py:8"),
        ("unguarded-change", "note", "rates.json:4"),
    ]
    (finding,) = (finding for finding in review.findings() if finding["fix"])
    revert = next(run["patch"] for run in review.report["experiments"] if run["id"] == finding["experiments"][0])
    for patch, status in ((finding["fix"], 0), (revert, 1)):
        repo.git("apply", stdin=patch.encode())
        assert subprocess.run([python, "-Bm", "unittest"], cwd=repo.root, capture_output=True).returncode == status
