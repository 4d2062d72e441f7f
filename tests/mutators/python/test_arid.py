import os
import sys

import pytest

from tests.mutators.python.changes import AnalysedChange, in_function


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("g()", "g()\nself._logger.info('%s', a + 1)"),
        ("log.debug(a)\ng()", "g()"),
        ("log.debug(a)", "log.warning(a, b)"),
        ("g()", "g()\nif a > 1:\n    log.debug(a)"),
        ("g()", "g()\nmetrics.increment('calls')"),
        ("time.sleep(1)", "time.sleep(2)"),
        ("g(zip(a, b))", "g(zip(a, b, strict=False))"),
        ("raise ValueError", "raise ValueError('bad')"),
        ("raise ValueError(a)", "raise ValueError(f'bad: {a}')"),
        ("raise ValueError('bad')", "raise ValueError(f'bad: {a + 1}')"),
        ("msg = 'bad'\nraise ValueError(msg)", "msg = 'worse'\nraise ValueError(msg)"),
        ("warnings.warn('old')", "warnings.warn('older', stacklevel=2)"),
        ("if sys.version_info < (3, 9): g()", "if sys.version_info < (3, 10): g(1)"),
        ("g()", "g()\naudit.record(a + 1)"),
        ("g()", "assert a is not None\ng()"),
        ("Rows = list[int]\ng(Rows)", "Rows = list[str]\ng(Rows)"),
        ("Rows = Generator[int]\ng(Rows)", "Rows = Generator[str]\ng(Rows)"),
        ("Rows = Awaitable[int]\ng(Rows)", "Rows = Awaitable[str]\ng(Rows)"),
        ("g()", "assert isinstance(a, int)\ng()"),
        ("g()", "g()\nif sys.platform == 'plan9':\n    g(1)"),
        ("if IS_PYPY:\n    g(1)\nelse:\n    g()", "if IS_PYPY:\n    g(2)\nelse:\n    g()"),
        ("g()", "g()\nif a > 1:  # pragma: no cover\n    g(1)"),
        ("g()", "g()\ng(1)  # pragma: no cover"),
    ],
)
def test_arid_code_is_marked_and_has_no_mutants(base, head):
    change = in_function(base, head, arid_calls=("audit.*",))
    assert {bool(site.arid) for site in change.sites} == {True}
    assert change.mutants == ()


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ("g()", "g()\nlogin(a)"),
        ("g()", "g()\nlog_out(a)"),
        ("g()", "g()\nself.log.append(a)"),
        ("return a", "return math.log(a)"),
        ("raise KeyError('bad')", "raise ValueError('bad')"),
        ("log.error(a)", "raise ValueError(a)"),
        ("raise ValueError(a)", "log.error(a)"),
        ("g()", "try:\n    g()\nexcept OSError:\n    log.error(a)"),
        ("msg = 'bad'\nreturn msg", "msg = 'worse'\nreturn msg"),
        ("g()", "if a is None:\n    log.error(a)\n    return\ng()"),
        ("g()", "assert a > 0\ng()"),
        ("g()", "assert a is not b\ng()"),
        ("g()", "assert a is None\ng()"),
        ("g()", "assert valid(a)\ng()"),
        ("g()", "g()\ng(1)  # covers the rest"),
        ("g()", f"g()\nif sys.platform == {sys.platform!r}:\n    g(1)"),
        ("g()", f"g()\nif os.name == {os.name!r}:\n    g(1)"),
        ("g()", "g()\nif WINNER:\n    g(1)"),
        ("if IS_PYPY:\n    g()\nelse:\n    g(1)", "if IS_PYPY:\n    g()\nelse:\n    g(2)"),
        ("g()", "g()  # pragma: no cover\ng(1)"),
        ("g(zip(a, b))", "g(zip(a, b, strict=True))"),
        ("g(a)", "g(a, strict=False)"),
    ],
)
def test_look_alikes_are_not_arid(base, head):
    assert None in {site.arid for site in in_function(base, head).sites}


def test_a_log_line_does_not_hide_the_statement_beside_it():
    change = in_function("g()", "g()\nlog.info(a)\nh()")
    assert [site.arid for site in change.sites] == ["a logging call", None]


def test_repr_and_the_main_guard_are_arid():
    text = "class C:\n    def __repr__(self):\n        return g({0})\nif __name__ == '__main__':\n    g({0})\n"
    assert [site.arid for site in AnalysedChange(text.format(1), text.format(2)).sites] == [
        "a `__repr__`",
        "a `__main__` guard",
    ]


@pytest.mark.parametrize(
    ("added", "reason"),
    [("assert a is not None", "code for the type checker"), ("if IS_PYPY:\n    h()", "code for another platform")],
)
def test_untestable_code_is_skipped_with_its_own_reason(added, reason):
    assert [site.arid for site in in_function("g()", f"g()\n{added}").sites] == [reason]
