"""Fixes that were proved one by one go into one test file together."""

import pytest
from msgspec.structs import replace

from reviewbot.report.storage import encode
from tests.report.samples import CLEAN, diff, finding
from tests.support import InProcessRepo

TESTS = "import os\n\nfrom lib import f\n\n\ndef test_f():\n    assert f(1)\n"
NEW_TEST = "\n\ndef test_{0}():\n    assert {0}(2)\n"


def with_a_test(name, imports=""):
    return TESTS.replace("os\n", f"os\n{imports}").replace("import f", f"import f, {name}") + NEW_TEST.format(name)


@pytest.fixture
def fix(tmp_path):
    """Give a function that applies fixes, each given as the file that it leads to, with a command for each `turn`."""
    repo = InProcessRepo(tmp_path / "repo")
    head = repo.commit({"test_lib.py": TESTS})

    def run(*texts, turns=((),), others=()):
        findings = [finding(f"id{index}", fix=diff("test_lib.py", TESTS, text)) for index, text in enumerate(texts)]
        (tmp_path / "report.json").write_bytes(encode(replace(CLEAN, head=head, findings=(*findings, *others))))
        for ids in turns:
            done = repo.reviewbot("fix", *ids, "--report", tmp_path / "report.json")
            assert done.returncode == 0, done.stderr
        return (repo.root / "test_lib.py").read_text(), done.stdout

    return run


def test_a_patch_that_two_findings_carry_is_applied_once(fix):
    text, output = fix(with_a_test("g"), with_a_test("g"))
    assert (text, output.count("Fixed")) == (with_a_test("g"), 2)


@pytest.mark.parametrize("turns", [[()], [["id2"], ["id1"], ["id0"]]], ids=["at once", "one by one"])
def test_patches_that_add_to_one_file_share_its_imports_and_keep_each_check_in_its_test(fix, turns):
    check = "    assert f(3)\n"
    text, _ = fix(
        with_a_test("g", "import re\n"), with_a_test("h", "import re\nimport sys\n"), TESTS + check, turns=turns
    )

    start = TESTS.replace("os\n", "os\nimport re\nimport sys\n").replace("import f", "import f, g, h")
    assert text == start + check + NEW_TEST.format("g") + NEW_TEST.format("h")


def test_a_test_that_would_shadow_another_fixs_is_left_for_the_next_review(fix):
    text, output = fix(with_a_test("g"), with_a_test("g").replace("g(2)", "g(3)"))
    assert (text, "Left `id1`" in output) == (with_a_test("g"), True)


def test_the_weak_tests_that_no_fix_mends_are_listed_before_the_other_work(fix):
    weak = finding("weak", "vacuous-test", test="test_lib.py::test_f", title="It is weak", advice="Check the value.")
    _, output = fix(with_a_test("g"), others=(finding("gap", title="A gap"), weak))

    parts = ["Fixed `id0`", "still weak", "minor: It is weak.", "Check the value.", "by hand", "minor: A gap."]
    assert sorted(parts, key=output.index) == parts


@pytest.mark.parametrize(("source", "status"), [("def g(n): ...\n", 0), ("", 2)])
def test_on_another_branch_a_fix_needs_the_code_that_was_reviewed(tmp_path, source, status):
    repo = InProcessRepo(tmp_path / "repo")
    start = repo.commit({"test_lib.py": TESTS})
    head = repo.commit({"lib.py": "def g(n): ...\n"})
    repo.git("checkout", "-qb", "other", start)
    repo.commit({"lib.py": source}, "Another")
    gap = finding("gap", path="lib.py", fix=diff("test_lib.py", TESTS, with_a_test("g")))
    (tmp_path / "report.json").write_bytes(encode(replace(CLEAN, head=head, findings=(gap,))))

    assert repo.reviewbot("fix", "--report", tmp_path / "report.json").returncode == status
    assert (repo.root / "test_lib.py").read_text() == (TESTS if status else with_a_test("g"))
