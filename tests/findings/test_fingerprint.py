from dataclasses import replace

import pytest

from mutators.model import Lines
from reviewbot.findings.fingerprint import fingerprint
from tests.findings.evidence import new_test, project, revert
from tests.report.samples import finding

LIB = "LIMIT = 3\ndef f(n):\n    n += 1\n    return max(n, 0)\ndef g():\n    return 1\n"


def of_a_revert(source, line, body):
    evidence = project(revert(line, name="site"), bodies=(Lines("lib.py", *body),))
    return fingerprint(finding(path="lib.py", line=line, experiments=("site",)), [evidence], {"lib.py": source})


@pytest.mark.parametrize(
    ("source", "line", "body", "is_same"),
    [
        (f"import os\n\n{LIB}", 6, (5, 6), True),
        (LIB.replace("return 1", "return 2").replace("3", "4"), 4, (3, 4), True),
        (LIB.replace("+= 1\n", "+= 1\n\n").replace("\n", "\r\n"), 5, (3, 5), True),
        (LIB.replace("n, 0", "n, 1"), 4, (3, 4), False),
        (LIB.replace("+= 1", "+= 2"), 4, (3, 4), False),
    ],
    ids=["moved", "other code", "layout", "its line", "its function"],
)
def test_only_a_change_of_its_function_changes_it(source, line, body, is_same):
    assert (of_a_revert(source, line, body) == of_a_revert(LIB, 4, (3, 4))) is is_same


def test_that_of_a_minor_is_not_that_of_a_later_major_in_the_same_code():
    minor, major = (finding(severity=severity, path="lib.py", line=4) for severity in ("minor", "major"))
    assert fingerprint(minor, [], {"lib.py": LIB}) != fingerprint(major, [], {"lib.py": LIB})


def test_outside_a_function_it_is_of_the_lines_themselves():
    versions = LIB, LIB.replace("+= 1", "+= 2"), LIB.replace("3", "4")
    first, other_code, own_line = (of_a_revert(source, 1, (3, 4)) for source in versions)

    assert first == other_code != own_line


def test_that_of_a_finding_on_a_test_follows_the_test_and_not_its_evidence():
    record = new_test("test_f")
    record = replace(record, test=replace(record.test, lines=Lines("test_lib.py", 1, 2)))
    found = finding(kind="vacuous-test", path="test_lib.py", line=1, test=record.test.id, experiments=("revert-4",))

    def of(check, lib):
        sources = {"test_lib.py": f"def test_f():\n    assert {check}\n", "lib.py": lib}
        return fingerprint(found, [project(revert(4), tests=[record])], sources)

    assert of("f(1)", LIB) == of("f(1)", LIB.replace("n, 0", "n, 1")) != of("f(2)", LIB)
