"""Reads from a command's output why it failed, where no XML says so."""

import re

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_UNBUILT = re.compile(
    r"^\S+\.\w+(:\d+(:\d+)?:|\(\d+,\d+\):) (fatal )?error\b"  # GCC, Clang, javac, Swift, Zig, tsc, C#
    r"|^\S+:\d+:\d+ - error TS\d+"
    r"|^error(\[E\d+\]:|: could not compile)"  # Rust
    r"|\bundefined reference to [`']|^Undefined symbols for architecture"
    r"|^\[ERROR\] COMPILATION ERROR|^> Compilation (failed|error)|^e: \S+\.kt"  # Maven, Gradle, Kotlin
    r"|^== Compilation error in file|^Error compiling Cython file"
    r"|: line \d+: syntax error|: \d+: Syntax error: |^syntax error at \S+ line \d+|^(PHP )?Parse error: "
    r"|:\d+: syntax errors?\b|^\S*lua[\d.]*: \S+:\d+: .* expected .*near "
    # Python and Node point at the source with carets. A SyntaxError that running code raises has none of its own.
    r"|^[#E ]*\^+\n(?:[# ]*\n)?[#E ]*(Syntax|Indentation|Tab)Error: (?!.*JSON)",
    re.MULTILINE,
)
_SIGNATURE_ERROR = re.compile(
    r"NameError|ImportError|ModuleNotFoundError|UnboundLocalError|has no attribute|unexpected keyword argument"
    r"|required (positional|keyword-only) argument|positional arguments? but|multiple values for argument"
    r"|ReferenceError|is not (defined|a function|a constructor)|does not provide an export|Cannot find module"
    r"|NoMethodError|wrong number of arguments|[Uu]ndefined (subroutine|function|method)|attempt to call a nil"
    r"|: (command )?not found$",
    re.MULTILINE,
)
_ASSERTION = re.compile(r"Assert|assert|^not ok|\b[Ee]xpected\b", re.MULTILINE)
_NO_TESTS = re.compile(r"^(Ran 0 tests in |Found 0 test\(s\)|=* ?no tests ran in |(#|\u2139) tests 0$)", re.MULTILINE)
_SOME_TESTS = re.compile(r"^(Ran|(#|\u2139) tests) [1-9]|\b[1-9]\d* passed", re.MULTILINE)
_THRESHOLD = re.compile(
    r"Required test coverage of .* not reached|^Coverage failure: |coverage threshold .* not met", re.MULTILINE
)
_RED_TEST = re.compile(r"^(FAILED|FAIL:|ERROR:?|not ok) |\b[1-9]\d* (failed|failing|errors?)\b", re.MULTILINE)


def without_colours(output: str) -> str:
    return _COLOURS.sub("", output).replace("\r\n", "\n")


def does_not_build(output: str) -> bool:
    return bool(_UNBUILT.search(output))


def signature_error_line(output: str) -> str | None:
    """Return the last line that speaks of a missing name, or of a call that does not fit its signature."""
    return _last_line_with(_SIGNATURE_ERROR, output)


def failed_check_line(output: str) -> str | None:
    return _last_line_with(_ASSERTION, output)


def ran_no_tests(output: str) -> bool:
    return bool(_NO_TESTS.search(output)) and not _SOME_TESTS.search(output)


def only_misses_coverage(output: str) -> bool:
    return bool(_THRESHOLD.search(output)) and not _RED_TEST.search(output)


def _last_line_with(pattern: re.Pattern[str], output: str) -> str | None:
    return next((line.strip() for line in reversed(output.splitlines()) if pattern.search(line)), None)
