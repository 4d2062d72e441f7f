"""The ids of tests, experiments and findings."""

import hashlib
from collections.abc import Iterator

# "path::name" or "path::Class::name", then "[parameters]" or "/subtest". The path counts from the repository's root.
# A bare path stands for a whole file or package whose tests could not be collected.
TestId = str

_SEPARATOR = "::"


def file_of(test: TestId) -> str:
    return test.partition(_SEPARATOR)[0]


def name_of(test: TestId) -> str:
    """Return what follows the path, which is "" for a whole file."""
    return test.partition(_SEPARATOR)[2]


def short_name(test: TestId) -> str:
    """Return what to call a test in a sentence: its name, or the path of a whole file."""
    return name_of(test) or test


def is_whole_file(test: TestId) -> bool:
    return _SEPARATOR not in test


def in_file(path: str, name: str) -> TestId:
    return f"{path}{_SEPARATOR}{name}" if name else path


def without_parameters(test: TestId) -> TestId:
    return test.partition("[")[0]


def is_within(inner: TestId, outer: TestId) -> bool:
    """Tell whether `inner` is `outer` itself, or one of its tests, parameters or subtests."""
    return inner == outer or inner.startswith((f"{outer}{_SEPARATOR}", f"{outer}[", f"{outer}/"))


def lineage(test: TestId) -> Iterator[TestId]:
    """Yield a test, then each test that it is a subtest or a parameter of, the nearest first."""
    yield test
    name = name_of(test)
    marks = "/" if file_of(test).endswith(".go") else "/["  # Go has no parameters, and a subtest's name may hold `[`
    while (cut := max(map(name.rfind, marks))) > 0:
        name = name[:cut]
        yield in_file(file_of(test), name)


def short_id(*parts: str) -> str:
    """Make the id of an experiment or a finding from names alone, so that it stays the same when lines move."""
    return hashlib.sha256("\0".join(parts).encode(errors="backslashreplace")).hexdigest()[:8]
