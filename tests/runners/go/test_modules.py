"""Repositories with several modules, and workspaces."""

import pytest

from reviewbot.errors import NoVerdictError
from reviewbot.runners.scenario import AllTests, Build, PlainTests, WholeSuite
from tests.go_support import needs_go
from tests.runners.support import colours, red_tests

pytestmark = needs_go

PROJECT = {
    "m.go": "package m\n\nfunc Value() int {\n    return 1\n}\n",
    "m_test.go": 'package m\nimport "testing"\nfunc TestRuns(t *testing.T) { Value() }\n',
}
HOLDS = (
    'package s\nimport ("testing"; "example.com/m")\nfunc TestHolds(t *testing.T) { if m.Value() != 1 { t.Fail() } }'
)
ALONE = "module example.com/%s\n\ngo 1.21\n"
REPLACING = ALONE + "\nrequire example.com/m v0.0.0\n\nreplace example.com/m => ../\n"


def test_the_tests_of_other_modules_that_reach_the_change_count(go_module):
    files = {
        "go.work": "go 1.21\n\nuse (\n    .\n    ./member\n)\n",
        "member/go.mod": ALONE % "member",
        "member/s_test.go": HOLDS,
        "member/apart/a_test.go": 'package a\nimport "testing"\nfunc TestApart(t *testing.T) {}\n',
        "replacing/go.mod": REPLACING % "replacing",
        "replacing/s_test.go": HOLDS,
        "published/go.mod": ALONE % "published" + "\nrequire example.com/m v1.0.0\n",
        "published/s_test.go": HOLDS,
    }
    holders = ["member/s_test.go::TestHolds", "replacing/s_test.go::TestHolds"]
    driver = go_module(PROJECT | files, changed=["m.go"])
    span, edits = driver.line("m.go", "return"), driver.edit("m.go", "return 1", "return 2")

    assert driver.run(PlainTests((), tuple(holders))).passed == set(holders)
    survey = driver.start([span])
    driver.session.prepare([edits])
    switched = driver.run(AllTests(edits))

    assert survey.reached[span] == colours(survey).keys() == {"m_test.go::TestRuns", *holders}
    assert (red_tests(switched), switched.engine) == (holders[:1], "schemata 1")
    assert red_tests(driver.run(WholeSuite(edits, keep_going=True))) == holders


def test_a_sibling_that_does_not_build_here_is_only_set_aside(go_module, monkeypatch):
    monkeypatch.setenv("GOTOOLCHAIN", "local")
    monkeypatch.setenv("GOPROXY", "off")
    files = {
        "newer/go.mod": (REPLACING % "newer").replace("1.21", "1.999"),
        "newer/s_test.go": HOLDS,
        "needy/go.mod": REPLACING % "needy",
        "needy/s_test.go": HOLDS.replace('"testing";', '"testing"; _ "example.com/absent";'),
    }
    driver = go_module(PROJECT | files, changed=["m.go"])
    span = driver.line("m.go", "return")

    survey = driver.start([span])

    stops = {test.id: test.stop for test in survey.tests}
    assert stops == {"m_test.go::TestRuns": None, "needy/s_test.go": "collection", "newer/go.mod": "collection"}
    assert survey.reached == {span: {"m_test.go::TestRuns"}}
    assert driver.run(WholeSuite(driver.edit("m.go", "return 1", "return 2"), set_aside=frozenset(stops))).green
    assert driver.run(Build(driver.edit("m.go", "package m\n", "package m\n\nconst Added = 1\n"))).green
    assert "1.999" in driver.run(PlainTests((), ("newer/go.mod",))).failures[0].message


def test_a_workspace_above_the_copy_does_not_apply(go_module, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "go.work").write_text("go 1.21\n")
    test = """
        package m

        import ("os/exec"; "testing")

        func TestLists(t *testing.T) { if exec.Command("go", "list", ".").Run() != nil { t.Fail() } }
        """

    assert colours(go_module({"m_test.go": test}).start()) == {"m_test.go::TestLists": "green"}


def test_a_module_above_the_copy_does_not_apply(go_module, repo, tmp_path, monkeypatch):
    repo.commit({"go.mod": ""})
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "go.mod").write_text(ALONE % "outer")

    with pytest.raises(NoVerdictError) as raised:
        go_module({"go.mod": None, **PROJECT})

    assert raised.value.name == "no-go-module"
