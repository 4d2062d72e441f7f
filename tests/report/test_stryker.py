import json
from typing import get_args

import jsonschema
import pytest
from msgspec.structs import replace

from reviewbot.model.experiment import OutcomeName
from reviewbot.report import stryker
from tests.report.samples import CLEAN, FAILING, INCONCLUSIVE, MARKUP, diff, forged


def mutants(report):
    return json.loads(stryker.encode(report))["files"]["store/rest.py"]["mutants"]


def edited(old, new, line=1):
    experiment = replace(CLEAN.experiments[0], line=line, patch=diff("store/rest.py", old, new))
    return replace(CLEAN, experiments=(experiment,), files=(replace(CLEAN.files[0], source=old),))


def test_the_export_fits_its_schema(npm_schema):
    schema = npm_schema("mutation-testing-report-schema@3.9.0", "src/mutation-testing-report-schema.json")
    validator = jsonschema.validators.validator_for(schema)(schema)
    every_outcome = tuple(
        replace(CLEAN.experiments[0], id=outcome, outcome=outcome, patch="") for outcome in get_args(OutcomeName)
    )
    for report in (CLEAN, FAILING, INCONCLUSIVE, replace(CLEAN, experiments=every_outcome), *map(forged, MARKUP)):
        validator.validate(json.loads(stryker.encode(report)))
    assert not validator.is_valid({**json.loads(stryker.encode(CLEAN)), "schemaVersion": "3"})


def test_each_experiment_on_a_file_is_a_mutant_whose_killers_are_listed():
    assert [mutant["status"] for mutant in mutants(FAILING)] == ["Survived", "Killed", "Killed", "Survived", "Killed"]
    tests = json.loads(stryker.encode(FAILING))["testFiles"]["tests/test_rest.py"]["tests"]
    assert mutants(FAILING)[1]["killedBy"] == [test["id"] for test in tests]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a = f(b, c)\n", "a = f(b)\n"),
        ("a\nb\nc\n", "a\nc\n"),
        ("a\nc\n", "a\nb\nc\n"),
        ("a\n", "b\na\n"),
        ("x = '😀' + y\n", "x = '😀' - y\n"),
        ("-- a\n++ b\n", "++ a\n-- b\n"),
    ],
)
def test_the_replacement_in_its_range_gives_the_patched_source(old, new):
    (mutant,) = mutants(edited(old, new))
    lines = [line.encode("utf-16-le") for line in old.splitlines(True)]
    start, end = (
        len(b"".join(lines[: place["line"] - 1])) + 2 * (place["column"] - 1) for place in mutant["location"].values()
    )
    source = b"".join(lines)
    assert start < end
    assert source[:start].decode("utf-16-le") + mutant["replacement"] + source[end:].decode("utf-16-le") == new


def test_a_revert_stands_on_its_site_and_not_on_the_import_that_it_brings():
    (mutant,) = mutants(edited("\n" * 20 + "x = new()\n", "import old\n" + "\n" * 20 + "x = old()\n", line=21))
    assert (mutant["location"]["start"], mutant["replacement"]) == ({"line": 21, "column": 5}, "old")
