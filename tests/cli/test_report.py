import json
import os
import subprocess
import sys

import pytest

from reviewbot.cli.outputs import FORMATS, write_outputs
from reviewbot.errors import NoVerdictError
from reviewbot.report import storage
from tests.in_process import reviewbot
from tests.report.samples import FAILING
from tests.support import COMMAND


@pytest.fixture
def report(tmp_path):
    (tmp_path / "in.json").write_bytes(storage.encode(FAILING))

    def report(*args):
        return reviewbot("report", *args, cwd=tmp_path)

    return report


def test_a_saved_report_is_printed_and_its_verdict_is_not_the_exit_code(report):
    done = report("in.json")
    assert done.returncode == 0
    assert done.stdout.startswith("Not LGTM")


def test_every_format_is_written_and_nothing_else(report, tmp_path):
    done = report("in.json", *(f"--{name}={name}" for name in FORMATS))
    assert (done.returncode, done.stdout) == (0, "")
    assert {path.name for path in tmp_path.iterdir()} == {"in.json", *FORMATS}
    assert storage.load_report(tmp_path / "json") == FAILING
    assert (tmp_path / "markdown").read_text().startswith("## Not LGTM")
    assert (tmp_path / "html").read_text().startswith("<!doctype html>")
    assert json.loads((tmp_path / "sarif").read_text())["version"] == "2.1.0"
    assert json.loads((tmp_path / "stryker").read_text())["schemaVersion"] == "2"


def test_a_format_can_go_to_standard_output(report, tmp_path):
    command = [*COMMAND, "report", "in.json", "--markdown", "/dev/stdout"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith("## Not LGTM")


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["--html", "missing/a.html"], "its folder does not exist"),
        (["--html", "."], "it is a folder"),
        (["--html", "in.json/a"], "Not a directory"),
        (["--html", "-"], "/dev/stdout"),
        (["--html", "a", "--sarif", "./a"], "`--html` writes there too"),
    ],
)
def test_a_path_that_cannot_be_written_is_refused_before_any_work(args, says, report):
    done = report("missing.json", *args)
    assert done.returncode == 2
    assert says in done.stderr


def test_a_malformed_report_gets_a_message_and_exit_2(report, tmp_path):
    (tmp_path / "in.json").write_text("{")
    done = report("in.json")
    assert done.returncode == 2
    assert done.stderr.startswith("error[malformed-report]")


def test_one_file_that_fails_does_not_cost_the_others(tmp_path):
    with pytest.raises(NoVerdictError, match="gone"):
        write_outputs(FAILING, {"markdown": tmp_path / "gone/a.md", "json": tmp_path / "a.json"})
    assert storage.load_report(tmp_path / "a.json") == FAILING


def test_a_file_is_replaced_whole_through_its_link_and_keeps_its_mode(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o600)
    link.symlink_to(file)
    with file.open() as reader:
        write_outputs(FAILING, {"json": link})
        assert reader.read() == "old"
    assert storage.load_report(file) == FAILING
    assert (link.is_symlink(), os.stat(file).st_mode & 0o777) == (True, 0o600)


def test_the_options_import_no_heavy_library():
    program = "import sys, reviewbot.cli.report; print({'rich', 'jinja2', 'msgspec'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
