import sys

import pytest

from mutators.model import Edit
from reviewbot.errors import NoVerdictError
from reviewbot.runners.command import open_runner, runner
from reviewbot.runners.scenario import Build, Control, WholeSuite
from tests.python_support import need_program, setup_for, start_afresh, virtualenv

UNITTEST = {
    "src/shop.py": "total = 3\n",
    "test_shop.py": """
        import unittest, shop
        class Shop(unittest.TestCase):
            def test_total(self):
                open("litter", "x").close()
                self.assertEqual(shop.total, 3)
    """,
}
# The shell script under test writes the report itself.
REPORT = "echo '<testsuite>{}</testsuite>' > out.xml"
GREEN, RED = '<testcase name="{}"/>'.format, '<testcase name="{}"><failure/></testcase>'.format


@pytest.fixture(autouse=True)
def no_active_environment(monkeypatch):
    start_afresh(monkeypatch)


class Suite:
    """This is a project with one source file, whose whole text an edit replaces."""

    def __init__(self, repo, files, path, command, **settings):
        repo.commit(files)
        setup = setup_for(repo, changed=(path,), test_command=command, **settings)
        self.runner, self.copy, self.path = open_runner(setup), setup.copies[0], path

    def survey(self):
        return self.runner.start([]).survey

    def edits(self, text):
        return (Edit(self.path, 0, (self.copy.root / self.path).stat().st_size, text.encode()),)

    def with_source(self, text, **options):
        return self.runner.run(WholeSuite(self.edits(text), **options), self.copy)


def test_without_xml_the_suite_is_one_test(repo):
    suite = Suite(repo, UNITTEST, "src/shop.py", "python -m unittest")
    session = suite.runner.start([])
    survey = session.survey
    assert [(test.id, test.colour) for test in survey.tests] == [("test-command", "green")]
    assert not survey.reached
    assert len(survey.caveats) == 1
    assert suite.with_source("total = 1 + 2").passed == {"test-command"}
    assert session.run(Control(suite.edits("total = 4"), ("test-command",), "test-command"), suite.copy).green
    (failure,) = suite.with_source("total = 4").failures
    assert (failure.by_check, failure.signature_error, failure.message) == (True, False, "AssertionError: 4 != 3")
    assert suite.with_source("total = gone").failures[0].signature_error
    assert suite.with_source("total = = 3").status == "unbuilt"
    assert session.run(Build(suite.edits("total = = 3")), suite.copy).status == "unbuilt"
    assert session.run(Build(suite.edits("total = 4")), suite.copy).green
    assert not suite.copy.restore()


def test_an_endless_loop_runs_out_of_time(repo, monkeypatch):
    monkeypatch.setattr(runner, "SPARE_SECONDS", 0.2)
    assert Suite(repo, {"a.sh": "true"}, "a.sh", "sh a.sh").with_source("while :; do :; done").status == "timeout"


def test_pytests_xml_gives_pytests_ids(repo):
    files = {**UNITTEST, "test_red.py": "def test_red(): assert False"}
    suite = Suite(repo, files, "src/shop.py", "python -m pytest --junitxml=out/a.xml", junit_xml="out")
    total, red = "test_shop.py::Shop::test_total", "test_red.py::test_red"
    assert {test.id: test.colour for test in suite.survey().tests} == {total: "green", red: "red"}
    assert [failure.test for failure in suite.with_source("total = 4", set_aside={red}).failures] == [total]


def test_only_a_red_test_in_a_fresh_report_is_a_kill(repo):
    files = {"a.sh": REPORT.format(GREEN("a") + GREEN("b")), "out.xml": RED("stale")}
    suite = Suite(repo, files, "a.sh", "sh a.sh", junit_xml="*.xml")
    assert suite.with_source(REPORT.format(GREEN("a") + RED("b"))).failures[0].test == "b"
    assert suite.with_source(files["a.sh"] + "; exit 1").status == "broken"
    assert suite.with_source("exit 1").status == "broken"
    assert suite.with_source("exit 0").status == "broken"
    assert suite.with_source(REPORT.format(RED("a")) + "; exit 1", set_aside={"a"}).status == "broken"


def test_a_coverage_threshold_is_no_kill(repo):
    suite = Suite(repo, {"a.sh": "true"}, "a.sh", "sh a.sh")
    assert (
        suite.with_source("echo 'Coverage failure: total of 9 is less than fail-under=90'; exit 2").status == "broken"
    )


def test_a_failure_that_is_there_at_head_with_no_red_test_is_ignored(repo):
    files = {"a.sh": REPORT.format(GREEN("a"))}
    suite = Suite(repo, files, "a.sh", "sh a.sh; exit 1", junit_xml="out.xml")
    assert "fails at head with no red test" in suite.survey().caveats[0]
    assert suite.with_source(files["a.sh"]).green


@pytest.mark.parametrize(
    ("command", "junit_xml", "name"),
    [
        ("no-such-program", None, "command-failed"),
        ("echo 'Ran 0 tests in 0.0s'", None, "command-failed"),
        ("true", "out.xml", "no-junit-xml"),
        (REPORT.format(""), "out.xml", "command-failed"),
        ("true", None, "command-ignores-edits"),
    ],
)
def test_a_command_that_tests_nothing_gets_no_verdict(repo, command, junit_xml, name):
    with pytest.raises(NoVerdictError) as caught:
        Suite(repo, {"a.c": "int a;"}, "a.c", command, junit_xml=junit_xml).survey()
    assert caught.value.name == name


def test_a_script_that_no_test_loads_gets_a_caveat(repo):
    assert "gibberish" in Suite(repo, {"a.sh": "true"}, "a.sh", "true").survey().caveats[0]


def test_make_rebuilds_an_edit_and_a_compile_error_is_no_kill(repo, tmp_path):
    need_program("cc")
    need_program("make")
    files = {"a.c": "int main(void) { return 0; }", "Makefile": f"{tmp_path}/a: a.c\n\tcc -o $@ a.c\n"}
    suite = Suite(repo, files, "a.c", f"make && {tmp_path}/a")
    assert suite.with_source("int main(void) { return 1; }").failures
    assert suite.runner.run(WholeSuite(()), suite.copy).green
    assert suite.with_source("int main(void) { return gone; }").status == "unbuilt"


def test_node_finds_the_checkouts_packages_and_the_copys_workspace(repo):
    need_program("node")
    repo.write({"node_modules/@x/two/index.js": "module.exports = 2"})
    (repo.root / "node_modules/cart").symlink_to("../cart")
    files = {
        ".gitignore": "node_modules",
        "cart/index.js": "module.exports = require('@x/two')",
        "test.js": "require('assert').equal(require('cart'), 2)",
    }
    suite = Suite(repo, files, "cart/index.js", "node test.js")
    assert suite.with_source("module.exports = 3").failures[0].by_check
    assert suite.with_source("module.exports = }").status == "unbuilt"
    assert suite.with_source("JSON.parse('{')").failures


def test_a_command_may_name_the_checkouts_virtualenv(repo):
    virtualenv(repo.root / "env", repo.root / "src", with_pytest=False)
    suite = Suite(repo, {**UNITTEST, ".gitignore": "env"}, "src/shop.py", "env/bin/python -m unittest")
    assert suite.with_source("total = 4").failures[0].by_check


def test_the_fingerprint_follows_the_command(repo):
    prints = [
        Suite(repo, {"a.sh": ""}, "a.sh", command).runner.fingerprint() for command in ("true", "true", sys.executable)
    ]
    assert prints[0] == prints[1] != prints[2]


def test_the_xml_tells_what_stopped_each_test(repo):
    tests = """
        import pytest, shop
        @pytest.fixture
        def database(): raise KeyError("URL")
        def test_green(): pass
        def test_check(): assert 1 == 2
        def test_production(): shop.total()
        def test_own_error(): raise OSError(__file__)
        def test_set_up(database): pass
        def test_skip(): pytest.skip("no driver")
        def test_xfail(): pytest.xfail("known")
        """
    files = {"shop.py": "def total(): raise KeyError(1)", "test_a.py": tests, "test_broken.py": "import gone"}
    command = "python -m pytest --continue-on-collection-errors --junitxml=a.xml"
    survey = Suite(repo, files, "shop.py", command, junit_xml="a.xml").survey()
    assert [(test.stop, test.error) for test in survey.tests] == [
        ("collection", "ModuleNotFoundError: No module named 'gone'"),
        (None, ""),
        ("check", "assert 1 == 2"),
        ("production", "KeyError: 1"),
        ("elsewhere", "OSError: test_a.py"),
        ("set-up", "failed on setup with \"KeyError: 'URL'\""),
        ("skip", "no driver"),
        ("expected failure", "known"),
    ]


def test_a_script_is_loaded_if_the_command_misses_it(repo):
    files = {"used.sh": "true", "unused.sh": "true", "unused.c": "int a;"}
    repo.commit(files)
    setup = setup_for(repo, changed=tuple(files), tentative=tuple(files), test_command="sh used.sh")
    survey = open_runner(setup).start([]).survey
    assert (survey.loaded, survey.sees_edits) == ({"used.sh"}, True)


def test_a_red_test_with_a_drawn_id_is_known_by_its_place(repo):
    drawn = "t[<parameters 1>]"
    red, green = (REPORT.format(GREEN("a") + case("t['$$']")) for case in (RED, GREEN))
    suite = Suite(repo, {"a.sh": red}, "a.sh", "sh a.sh", junit_xml="out.xml")
    assert [test.id for test in suite.survey().tests] == ["a", drawn]
    assert suite.with_source(red, set_aside={drawn}).green
    assert suite.with_source(green).passed == {"a", drawn}
