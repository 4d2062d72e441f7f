from pathlib import Path

import pytest

from reviewbot.errors import NoVerdictError
from reviewbot.runners.go.flags import Flags, sort_flags
from reviewbot.runners.go.testlog import opened_files
from reviewbot.runners.scenario import WholeSuite
from tests.go_support import needs_go

TEST = 'package m\nimport "testing"\nfunc TestA(t *testing.T) {}\n'
USES_LIBRARY = 'package m\nimport ("testing"; "example.com/lib")\nfunc TestA(t *testing.T) { lib.Do() }\n'
LIBRARY = "package lib\n\nfunc Do() {}\n"
REQUIRES_LIBRARY = "module example.com/m\n\ngo 1.21\n\nrequire example.com/lib v1.0.0\n"


def refusal(go_module, files):
    with pytest.raises(NoVerdictError) as raised:
        go_module(files).start()
    return raised.value


def test_flags_go_to_the_build_or_to_the_binary():
    configured = ["-race", "-tags", "a,b", "-short", "--timeout=1m", "-coverprofile", "c.out", "-update", "-db", "x"]

    assert sort_flags(["-mod=vendor", "-count=1", "-insecure"], configured) == Flags(
        ("-mod=vendor", "-race", "-tags=a,b"), ("-test.short", "-test.timeout=1m", "-update", "-db", "x")
    )


@pytest.mark.parametrize(
    ("flags", "narrow"),
    [("-short", True), ("-run TestA", True), ("-skip=Slow", True), ("-short -short=false -run=. -race", False)],
)
def test_some_flags_leave_out_tests(flags, narrow):
    assert sort_flags((), flags.split()).leave_out_tests == narrow


def test_without_go_there_is_no_verdict(go_module, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)

    assert refusal(go_module, {"m_test.go": TEST}).name == "go-not-found"


@needs_go
def test_a_module_that_needs_a_newer_go_gets_no_verdict(go_module, monkeypatch):
    monkeypatch.setenv("GOTOOLCHAIN", "local")

    error = refusal(go_module, {"go.mod": "module example.com/m\n\ngo 1.999\n", "m_test.go": TEST})

    assert error.name == "go-too-old"
    assert "1.999" in error.cause


@needs_go
def test_a_dependency_that_cannot_be_had_gives_no_verdict(go_module, monkeypatch):
    monkeypatch.setenv("GOPROXY", "off")

    error = refusal(go_module, {"go.mod": REQUIRES_LIBRARY, "m_test.go": USES_LIBRARY})

    assert error.name == "go-suite-does-not-start"
    assert "example.com/lib" in error.output


@needs_go
def test_a_vendored_module_is_probed_and_run(go_module):
    vendor = {
        "vendor/example.com/lib/lib.go": LIBRARY,
        "vendor/modules.txt": "# example.com/lib v1.0.0\n## explicit\nexample.com/lib\n",
    }
    driver = go_module({"go.mod": REQUIRES_LIBRARY, "m_test.go": USES_LIBRARY, **vendor}, changed=["m_test.go"])
    span = driver.line("m_test.go", "lib.Do")

    assert driver.start([span]).reached == {span: {"m_test.go::TestA"}}


@needs_go
def test_a_workspace_is_the_copys_own(go_module, repo, monkeypatch):
    monkeypatch.setenv("GOWORK", str(repo.root / "go.work"))
    files = {
        "go.work": "go 1.21\n\nuse (\n    ./svc\n    ./lib\n)\n",
        "lib/go.mod": "module example.com/lib\n\ngo 1.21\n",
        "lib/lib.go": LIBRARY,
        "svc/m_test.go": USES_LIBRARY,
    }
    driver = go_module(files, changed=["svc/m_test.go"], project="svc")
    span = driver.line("svc/m_test.go", "lib.Do")

    assert driver.start([span]).reached == {span: {"svc/m_test.go::TestA"}}


@needs_go
def test_a_later_review_builds_under_the_same_path_and_a_concurrent_one_does_not(go_module):
    files = {"m_test.go": 'package m\nimport ("os"; "testing")\nfunc TestA(t *testing.T) { t.Error(os.Getwd()) }\n'}

    def place(driver):
        return driver.run(WholeSuite(())).failures[0].message

    first, concurrent = go_module(files), go_module(files)
    taken = place(first)
    assert place(concurrent) != taken
    first.runner.close()
    assert place(go_module(files)) == taken


@needs_go
def test_a_compiler_that_is_killed_once_does_not_make_the_package_red(go_module, tmp_path):
    wrapper = tmp_path / "wrapper"
    wrapper.write_text(
        '#!/bin/sh\ncase "$*" in *-buildmode*) mkdir "$0.once" 2>/dev/null && kill -9 $$;; esac\nexec "$@"\n'
    )
    wrapper.chmod(0o755)

    result = go_module({"m_test.go": TEST}, go_flags=(f"-toolexec={wrapper}",)).run(WholeSuite(()))

    assert result.passed == {"m_test.go::TestA"}
    assert (tmp_path / "wrapper.once").exists()


def test_a_half_written_line_of_a_log_is_left_out(tmp_path):
    (tmp_path / "log").write_text("open a\nchdir /srv\nstat b\nopen /etc/pas")

    assert opened_files(tmp_path / "log") == {Path("a"), Path("/srv/b")}
