"""Asking which lines a test may reach, in files where a comment such as `@name` marks each line of interest."""

import re

from mutators.model import Lines
from tests.support import sources


def reached(language, files, *tests):
    """For each test, the marks of the lines that it may reach."""
    given = sources(files, {})
    marks = {
        Lines(path, number, number): found[1]
        for path, data in given.head.files.items()
        for number, line in enumerate(data.decode().splitlines(), 1)
        if (found := re.search(r"(?:#|//) @(\w+)", line))
    }
    answers = language.may_reach(given, tests, marks)
    return [" ".join(sorted(marks[span] for span in answers[test])) for test in tests]
