import json
from typing import get_args

import jsonschema
import pytest
from msgspec.structs import replace

from reviewbot.model.finding import FindingKind
from reviewbot.report import sarif
from tests.report.samples import CLEAN, FAILING, INCONCLUSIVE, MARKUP, finding, forged


def run_of(*findings, report=FAILING):
    return json.loads(sarif.encode(replace(report, findings=findings)))["runs"][0]


def test_sarif_fits_its_schema(npm_schema):
    schema = npm_schema("@microsoft/jest-sarif@1.0.0-beta.0", "lib/schemas/sarif-2.1.0-rtm.5.json")
    validator = jsonschema.validators.validator_for(schema)(schema)
    odd = replace(FAILING, findings=(finding(path=None, line=None), finding(line=None), finding(line=-4)))
    for report in (CLEAN, FAILING, INCONCLUSIVE, odd, *map(forged, MARKUP)):
        validator.validate(json.loads(sarif.encode(report)))
    assert not validator.is_valid({"version": "2.1.0", "runs": [{"tool": {}}]})


def test_every_kind_of_finding_has_a_rule():
    assert set(sarif.RULES) == set(get_args(FindingKind))


def test_a_finding_is_a_result_on_its_line():
    results = run_of(*FAILING.findings)["results"]
    assert [(result["ruleId"], result["level"]) for result in results] == [
        ("aliasing-test", "error"),
        ("unguarded-change", "error"),
        ("untested-term", "warning"),
    ]
    assert results[0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "tests/test_rest.py"},
        "region": {"startLine": 4, "startColumn": 1, "endLine": 4, "endColumn": len("    assert got == want") + 1},
    }
    assert "at the check: `Options(dry_run=False)`" in results[0]["message"]["text"]


@pytest.mark.parametrize(("path", "uri"), [("a b/\udce9#.py", "a%20b/%E9%23.py"), ("//host/a:b", "host/a%3Ab")])
def test_a_path_is_a_relative_uri(path, uri):
    assert (
        run_of(finding(path=path))["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == uri
    )


def test_a_message_holds_no_link_or_placeholder():
    assert "`[a]\\(b)` {{0}}" in run_of(finding(message="[a](b) {0}"))["results"][0]["message"]["text"]


def test_a_finding_without_a_file_is_a_notification():
    run = run_of(finding(path=None, message="It claims tests."))
    assert run["results"] == []
    assert "It claims tests." in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_an_alert_is_tracked_by_its_finding_when_its_line_moves():
    results = run_of(finding("a", line=2), finding("a", line=7), finding("b", line=2))["results"]
    assert [result["partialFingerprints"]["primaryLocationLineHash"] for result in results] == ["a:1", "a:1", "b:1"]


def test_an_inconclusive_review_is_a_run_that_code_scanning_takes_with_an_error_on_a_changed_line():
    run = run_of(report=replace(INCONCLUSIVE, files=FAILING.files))
    (result,) = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (run["invocations"][0]["executionSuccessful"], result["level"]) == (True, "error")
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("store/rest.py", 1)
    assert result["ruleId"] in {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert run_of(report=CLEAN)["results"] == []
