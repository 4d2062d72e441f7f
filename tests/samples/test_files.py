import json
import tomllib

import msgspec
import pytest

from mutators.edits import apply
from reviewbot.change.patches import edits_of
from reviewbot.cli.outputs import FORMATS
from reviewbot.config import load_config
from reviewbot.report.storage import load_report
from tests.in_process import reviewbot
from tests.samples import RELEASE_0_1_0

REPORT = RELEASE_0_1_0 / "report.json"


def leaves(value, path=()):
    """Map the path of each plain or empty value in a document to that value. Later releases may add paths."""
    if not isinstance(value, dict | list) or not value:
        return {path: value}
    found = {}
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        found |= leaves(child, (*path, key))
    return found


def test_a_stored_report_is_written_again_with_nothing_lost(tmp_path):
    done = reviewbot("report", REPORT, *(f"--{name}={name}" for name in FORMATS), cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    stored, rewritten = json.loads(REPORT.read_bytes()), json.loads((tmp_path / "json").read_bytes())
    assert leaves(stored).items() <= leaves(rewritten).items()


def test_a_stored_report_shows_every_finding():
    shown = reviewbot("report", REPORT).stdout

    assert shown.startswith("Not LGTM")
    for finding in json.loads(REPORT.read_bytes())["findings"]:
        assert finding["message"] in shown
        assert f"reviewbot rerun {finding['id']}" in shown


def test_a_stored_fix_applies_to_the_stored_source():
    report = load_report(REPORT)
    sources = {file.path: file.source.encode() for file in report.files}

    fixed = apply(sources["test_store.py"], edits_of(report.findings[0].fix, sources.get))

    assert fixed.endswith(b"    expected = copy.deepcopy(want)\n    got = create(want)\n    assert got == expected\n")


@pytest.mark.parametrize("file", ["reviewbot.toml", "pyproject.toml"])
def test_every_key_of_a_stored_configuration_is_read(file):
    stored = text = (RELEASE_0_1_0 / "reviewbot.toml").read_text()
    if file == "pyproject.toml":
        text = "[tool.reviewbot]\n" + stored.replace("[severity]", "[tool.reviewbot.severity]")

    loaded = json.loads(msgspec.json.encode(load_config({file: text.encode()}.get)))

    assert leaves(tomllib.loads(stored)).items() <= leaves(loaded).items()
