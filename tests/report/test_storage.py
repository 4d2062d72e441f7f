import codecs
import json
from pathlib import Path

import jsonschema
import pytest

from reviewbot.errors import UsageError
from reviewbot.report import storage
from tests.report.samples import CLEAN, FAILING, INCONCLUSIVE, MARKUP, forged

PUBLISHED = json.loads((Path(__file__).parents[2] / "docs/report.schema.json").read_bytes())
DOCUMENT = json.loads(storage.encode(FAILING))


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "r.json").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return storage.load_report(tmp_path / "r.json")

    return load


def test_the_published_schema_is_current():
    current = json.loads(json.dumps(storage.json_schema()))
    assert current == PUBLISHED, "run: python -m reviewbot.report.storage > docs/report.schema.json"


@pytest.mark.parametrize("report", [CLEAN, FAILING, INCONCLUSIVE, forged(MARKUP[4])])
def test_a_report_fits_the_schema_and_loads_as_it_was(report, load):
    jsonschema.validate(json.loads(storage.encode(report)), PUBLISHED)
    assert load(storage.encode(report)) == report


def test_the_schema_refuses_an_unknown_verdict():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**DOCUMENT, "verdict": "fine"}, PUBLISHED)


def test_bytes_that_are_not_utf8_are_escapes_and_other_text_is_itself():
    assert '\n  "head": "é\\udce9",\n' in storage.encode(forged("é\udce9")).decode()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_report_loads_as_any_shell_saved_it(encoding, load):
    assert load(codecs.encode(storage.encode(FAILING).decode().replace("\n", "\r\n"), encoding)) == FAILING


def test_unknown_fields_are_tolerated(load):
    assert (
        load({**DOCUMENT, "new": 1, "findings": [{**finding, "new": 1} for finding in DOCUMENT["findings"]]}) == FAILING
    )


@pytest.mark.parametrize(
    ("data", "name", "says"),
    [
        (b"", "malformed-report", "it is empty"),
        (b'{"schema": 1,', "malformed-report", "line 1 column"),
        (b"\x89PNG\xff", "malformed-report", "decode"),
        (b"[" * 200_000, "malformed-report", "not a reviewbot report"),
        (b"9" * 5000, "malformed-report", "digits"),
        ([], "malformed-report", "Expected object"),
        ({"schema": 1}, "malformed-report", "missing required field verdict"),
        ({**DOCUMENT, "verdict": "\udce9"}, "malformed-report", "not a reviewbot report"),
        ({**DOCUMENT, "head": 7}, "malformed-report", "$.head"),
        ({"schema": 2}, "newer-report", "Upgrade"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused_with_its_fault(data, name, says, load):
    with pytest.raises(UsageError) as raised:
        load(data)
    assert raised.value.name == name
    assert says in str(raised.value)


def test_a_huge_file_is_refused(load, monkeypatch):
    monkeypatch.setattr(storage, "MOST_BYTES", len(storage.encode(CLEAN)))
    assert load(storage.encode(CLEAN)) == CLEAN
    with pytest.raises(UsageError, match="larger than"):
        load(storage.encode(CLEAN) + b" ")


@pytest.mark.parametrize("name", ["missing.json", "."])
def test_what_cannot_be_read_is_refused(name, tmp_path):
    with pytest.raises(UsageError, match="cannot be read"):
        storage.load_report(tmp_path / name)
