import subprocess
import sys

import pytest

from tests.support import Repo

FILES = {
    "pytest.ini": "[pytest]\nfilterwarnings = error\naddopts = -p no:asyncio --doctest-modules\n",
    "shipping.py": """
        FREE_FROM = 50


        def shipping(total):
            if total >= FREE_FROM:
                return 0
            return 5
        """,
    "guard.py": """
        def half(number):
            if number < 0:
                raise ValueError("negative")
            return number // 2
        """,
    "documented.py": '''
        def is_adult(age):
            """
            >>> is_adult(3), is_adult(40)
            (False, True)
            """
            return age >= 18
        ''',
    "writer.py": """
        import os


        def keep(size):
            if size >= 50:
                if size == 50:
                    open(f"{os.environ['MARKER']}{size}", "w").close()
                return True
            return False
        """,
    "dated.py": """
        import datetime


        def label(age):
            return datetime.datetime.now().year if age >= 18 else 0
        """,
    "endless.py": """
        def steps(n):
            while n == 50:
                pass
            return n >= 50
        """,
    "counter.py": """
        import registry


        def add(name):
            registry.names.append(name)
            return name
        """,
    "registry.py": "names = []\n",
    "tests/test_all.py": """
        import unittest

        import counter, dated, endless, writer
        from guard import half
        from shipping import shipping


        def test_shipping():
            assert shipping(10) == 5
            assert shipping(90) == 0


        def test_others():
            assert (writer.keep(10), writer.keep(90)) == (False, True)
            assert dated.label(3) == 0 and dated.label(40) > 2000
            assert (endless.steps(10), endless.steps(90)) == (False, True)
            assert counter.add("a") == "a"


        class HalfTest(unittest.TestCase):
            def test_half(self):
                self.assertEqual(half(8), 4)
        """,
}


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("missing")
    repo = Repo(folder / "repo").change({"README.md": "Hello\n"}, FILES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MARKER", str(folder / "marker"))
        return repo, repo.review("--no-cache", "--jobs", "2")


def finding_at(reviewed, path, line):
    (finding,) = [
        finding
        for finding in reviewed[1].findings("untested-term")
        if (finding["path"], finding["line"]) == (path, line)
    ]
    return finding


def test_a_boundary_that_no_test_sits_on_gets_a_test(reviewed):
    finding = finding_at(reviewed, "shipping.py", 5)
    assert "+def test_shipping_with_50():\n+    assert shipping(50) == 0\n" in finding["fix"]
    assert "own inputs make no difference" in finding["message"]
    assert finding["severity"] == "minor"


def test_a_guard_gets_a_test_of_its_error_in_the_style_of_its_neighbour(reviewed):
    assert (
        "+        with self.assertRaises(ValueError):\n+            half(-1)\n"
        in finding_at(reviewed, "guard.py", 2)["fix"]
    )


def test_a_function_with_only_doctests_gets_a_new_file(reviewed):
    fix = finding_at(reviewed, "documented.py", 6)["fix"]
    assert "+from documented import is_adult\n" in fix
    assert "+    assert is_adult(18) is True\n" in fix


def test_an_invented_input_is_kept_from_writing_a_file(reviewed):
    assert finding_at(reviewed, "writer.py", 5)["fix"] is None
    assert not (reviewed[0].root.parent / "marker50").exists()


def test_a_result_that_depends_on_the_date_is_not_pinned(reviewed):
    assert finding_at(reviewed, "dated.py", 5)["fix"] is None


def test_an_input_that_never_ends_is_passed_over(reviewed):
    assert finding_at(reviewed, "endless.py", 4)["fix"] is None


def test_no_gap_is_named_for_an_effect_on_another_module(reviewed):
    assert "No test has an input" not in finding_at(reviewed, "counter.py", 5)["message"]


def test_the_suite_passes_with_every_fix_applied(reviewed):
    repo, _ = reviewed
    assert repo.reviewbot("fix", "--report", repo.root.parent / "report.json").returncode == 0
    done = subprocess.run([sys.executable, "-m", "pytest", "-v"], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert done.stdout.count("_with_") >= 3
