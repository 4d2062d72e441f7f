"""Reads from the error of a test or a build what this machine lacks. It words a cure, and decides nothing."""

import re
from collections import Counter
from collections.abc import Iterable

from mutators.prose import code

MISSING_MODULE = r"No module named '([\w.]+)'"
MISSING_PLUGIN = r"unknown hook '(pytest_[a-z\d]+)_"  # a plugin's hooks start with its module's name
NOT_COPIED = "Files that git ignores, such as `.env`, are not in reviewbot's copy."
# The first that fits is taken. A cure names what its pattern's group holds.
_CURES = {
    "Install the system library {}.": (
        r"([\w.+-]+\.so[\d.]*): cannot open shared object",
        r"Library not loaded: (\S+)",
        r"Could not find the (\w+) library",
        r"cannot load library '([^']+)'",
        r"failed to find (lib\w+)",
    ),
    "Install the system's development package that provides {}.": (
        r"fatal error: '?([\w./+-]+\.h)\b",
        r"Package (\S+) was not found in the pkg-config",
        r"pkg-config --exists ([\w.+-]+)' returned non-zero",
    ),
    "Install the program {}.": (
        r"([\w-]+) executable not found",
        r"\bsh: (?:\d+: |line \d+: )?([\w+-]+): (?:command )?not found",
        r"command '([^']+)' failed: No such file",
    ),
    "Declare the package that provides {} among the test requirements, or name an interpreter that has it with "
    "`--python`.": (MISSING_MODULE, MISSING_PLUGIN),
    "Declare the pytest plugin that provides the fixture {} among the test requirements.": (
        r"fixture '(\w+)' not found",
        r"FixtureLookupError: \('(\w+)'",
    ),
    "Check the spelling of {}, or declare the pytest plugin that provides it.": (r"unrecognized arguments: (\S+)",),
    "Start the PostgreSQL that the tests expect at {}.": (r"connection to server (?:at|on socket) (.+?) failed",),
    "Start the MySQL that the tests expect at {}.": (r"Can't connect to (?:\w+ )*server (?:on|through) (\S+)",),
    "Start the service that the tests expect at {}.": (r"connecting to (\S+:\d+)", r"Connect call failed \((.+?)\)"),
    "Start the service that the tests connect to.": (r"Connection refused",),
    "The tests need a host that this machine cannot reach.": (
        r"failure in name resolution|Name or service not known|Network is unreachable",
    ),
    "Name Django's settings for tests in `DJANGO_SETTINGS_MODULE`, or with `-- --settings=MODULE`.": (
        r"but settings are not configured",
    ),
    f"Set the variable {{}}. {NOT_COPIED}": (r"KeyError: '([A-Z][A-Z\d_]+)'", r"Set the (\w+) environment variable"),
    f"Provide the file or program {{}}. {NOT_COPIED}": (r"FileNotFoundError.*: '([^']+)'",),
}


def explained(errors: Iterable[str]) -> tuple[str, str | None]:
    """Return a sentence that quotes the most frequent of the tests' errors, or "", and the likely cure for it."""
    for error, times in Counter(filter(None, errors)).most_common(1):
        return f" {'One stops' if times == 1 else f'{times} stop'} with {code(error, 200)}.", likely_cure(error)
    return "", None


def likely_cure(error: str) -> str | None:
    for cure, patterns in _CURES.items():
        for pattern in patterns:
            if found := re.search(pattern, error):
                return cure.format(*map(code, found.groups()))
    return None
