from tests.layouts.postage import assert_right, change
from tests.python_support import need_program

UNITTEST = """
    import unittest
    from {module} import cents

    class Postage(unittest.TestCase):
        def test_minimum(self):
            self.assertEqual(cents(5, "HOME"), 400)
"""


def killers(review):
    reverts = [experiment for experiment in review.report["experiments"] if experiment["kind"] == "revert"]
    return {test for revert in reverts for test in revert["killed_by"]}


def test_a_command_with_no_xml_still_tells_held_from_unheld(repo):
    change(
        repo, "src/postage.py", {"reviewbot.toml": 'test-command = "python -m unittest discover tests"'}, test=UNITTEST
    )
    review = repo.review(python=None)
    assert_right(review, "src/postage.py")
    assert killers(review) == {"test-command"}
    assert not review.findings("vacuous-test")


def test_with_xml_a_kill_names_its_test_and_a_red_one_is_set_aside(repo):
    files = {
        "reviewbot.toml": 'test-command = "python -m pytest --junitxml=out.xml"\njunit-xml = "out.xml"',
        "tests/test_old.py": "def test_red():\n    assert False\n",
    }
    change(repo, "postage.py", files, test=UNITTEST)
    review = repo.review()
    assert_right(review, "postage.py")
    assert killers(review) == {"tests/test_postage.py::Postage::test_minimum"}


def test_another_language_gets_its_hunks_put_back_and_is_told_so(repo):
    base = "cents() {\n  grams=$1\n  :\n  zone=$2\n  echo $((grams * 4))\n}\n"
    head = base.replace("=$1", "=$(($1 < 100 ? 100 : $1))").replace("=$2", "=${2:-HOME}")
    repo.change(
        {"reviewbot.toml": 'test-command = "sh test.sh"', "postage.sh": base},
        {"postage.sh": head, "test.sh": '. ./postage.sh\n[ "$(cents 5 HOME)" = 400 ]\n'},
    )
    review = repo.review(python=None)
    assert review.outcomes() == {"postage.sh:2": "killed", "postage.sh:4": "survived"}, review.output
    assert any("only hunk-level reverts" in caveat for caveat in review.report["caveats"])


def test_hunks_that_compile_only_together_go_back_together(repo):
    need_program("cc")
    base = "int cents(int grams) {\n  int rate = 4;\n  grams += 0;\n  return grams * rate;\n}\n"
    head = base.replace("rate = 4", "price = 5").replace("* rate", "* price")
    files = {
        "reviewbot.toml": 'test-command = "cc -o check postage.c tests/check.c && ./check"',
        "tests/check.c": "int cents(int);\nint main(void) { return cents(0); }\n",
    }
    repo.change({**files, "postage.c": base}, {"postage.c": head})
    review = repo.review(python=None)
    assert list(review.outcomes().values()) == ["survived"], review.output
