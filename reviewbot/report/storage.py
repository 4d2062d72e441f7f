"""A report is stored as JSON. `python -m reviewbot.report.storage > docs/report.schema.json` publishes its schema."""

import json
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.errors import UsageError
from reviewbot.model.report import Report

SCHEMA = 1
MOST_BYTES = 64 * 2**20
_WRITE_ONE = "Give it a file written by `reviewbot run --json FILE`."


def encode(report: Report) -> bytes:
    return json_bytes(msgspec.to_builtins(report))


def json_bytes(document: object) -> bytes:
    """Encode JSON that may hold lone surrogates, which msgspec refuses. Python's escape for one is also JSON's."""
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def json_schema() -> dict[str, object]:
    # The prefix only tells these classes from the lab's, and is no part of the published names.
    published = json.loads(json.dumps(msgspec.json.schema(Report)).replace("Reported", ""))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **published}


def load_report(path: Path | str) -> Report:
    name = code(str(path), limit=300)
    data = _read(Path(path), name)
    try:
        document = json.loads(data)  # from bytes it tells UTF-8, with or without a BOM, from UTF-16
        _refuse_newer(document, name)
        return msgspec.convert(document, Report)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        why = code(str(error).replace("`", ""), limit=200) if data.strip() else "it is empty"
        raise UsageError("malformed-report", f"{name} is not a reviewbot report: {why}.", _WRITE_ONE) from error


def _read(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError("unreadable-report", f"{name} cannot be read: {error.strerror}.", _WRITE_ONE) from error
    if len(data) > MOST_BYTES:
        raise UsageError(
            "huge-report",
            f"{name} is larger than the {MOST_BYTES // 2**20} MiB that a report may be.",
            "Check that it is the right file. If it is, review the change in smaller parts.",
        )
    return data


def _refuse_newer(document: object, name: str) -> None:
    schema = document.get("schema") if isinstance(document, dict) else None
    if isinstance(schema, int) and schema > SCHEMA:
        raise UsageError(
            "newer-report",
            f"{name} has schema {code(str(schema))}, and this reviewbot reads schema {SCHEMA}.",
            "Upgrade reviewbot to the version that wrote the report.",
        )


if __name__ == "__main__":
    print(json_bytes(json_schema()).decode(), end="")
