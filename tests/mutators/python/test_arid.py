import os
import re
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
        ("raise ValueError", "raise ValueError('bad')"),
        ("raise ValueError(a)", "raise ValueError(f'bad: {a}')"),
        ("raise ValueError('bad')", "raise ValueError(f'bad: {a + 1}')"),
        ("msg = 'bad'\nraise ValueError(msg)", "msg = 'worse'\nraise ValueError(msg)"),
        ("warnings.warn('old')", "warnings.warn('older', stacklevel=2)"),
        ("if sys.version_info < (3, 9): g()", "if sys.version_info < (3, 10): g(1)"),
        ("g()", "g()\naudit.record(a + 1)"),
        ("Rows = list[int]\ng(Rows)", "Rows = list[str]\ng(Rows)"),
        ("Rows = Generator[int]\ng(Rows)", "Rows = Generator[str]\ng(Rows)"),
        ("Rows = Awaitable[int]\ng(Rows)", "Rows = Awaitable[str]\ng(Rows)"),
        ("g()", "g()\nif sys.platform == 'plan9':\n    g(1)"),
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
        ("g()", "g()\nparser.error('too low')"),
        ("g()", "g()\nmessages.info(a, 'You are signed in.')"),
        ("g()", "g()\nlog = g()\nlog.error(a)"),
        ("g()", "g()\nif sys.platform != 'plan9':\n    g(1)"),
        ("if a: g()", "if a and sys.platform == 'plan9': g()"),
        ("if os.name == 'plan9': g()", "if os.name != 'plan9': g()"),
        ("raise KeyError('bad')", "raise ValueError('bad')"),
        ("log.error(a)", "raise ValueError(a)"),
        ("raise ValueError(a)", "log.error(a)"),
        ("g()", "try:\n    g()\nexcept OSError:\n    log.error(a)"),
        ("msg = 'bad'\nreturn msg", "msg = 'worse'\nreturn msg"),
        ("g()", "if a is None:\n    log.error(a)\n    return\ng()"),
        ("g()", f"g()\nif sys.platform == {sys.platform!r}:\n    g(1)"),
        ("g()", f"g()\nif os.name == {os.name!r}:\n    g(1)"),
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


def test_a_cast_that_binds_its_own_name_again_is_no_change():
    assert in_function("g(a)", "a = cast(int, a)\ng(a)").sites == ()


@pytest.mark.parametrize(
    "question",
    [
        "platform.python_implementation() == 'Jython'",
        "'plan9' in sys.platform or sys.platform.startswith(('aix', 'sunos'))",
        "hasattr(sys, 'pypy_version_info')",
        "sys.version_info[:2] < (3, 9)",
    ],
)
@pytest.mark.parametrize("name", ["ODD", "compat.ODD", "_HERE"])
@pytest.mark.parametrize("head", ["if not {} and a: g()", "if {}: return\n    if a: g()", "if a or {}: g()"])
def test_a_guard_for_another_platform_is_arid_through_a_named_constant(question, name, head):
    start = f"import platform, sys\nimport compat\nfrom compat import ODD\n_HERE = {question}\ndef f(a):\n    "
    base = {"compat.py": f"import platform, sys\nODD = {question}\n", "m.py": f"{start}if a: g()\n"}
    change = AnalysedChange(base, {"m.py": f"{start}{head.format(name)}\n"})
    assert ([bool(site.arid) for site in change.sites], change.mutants) == ([True], ())


def test_only_the_arm_for_another_platform_is_arid():
    text = "if sys.platform == 'plan9':\n    g({0})\nelse:\n    h({0})"
    sites = in_function(text.format(1), text.format(2)).sites
    assert [site.arid for site in sites] == ["code for another platform", None]


# A name in angle brackets is private or local. A line with a comment is arid, and no other is.
NAMED = """
import logging, sys
from prometheus_client import Counter
from time import sleep as <_sleep>
<_log> = logging.getLogger('m')
<_metrics> = Counter()
<_IS_WIN> = sys.platform == 'plan9'
<_MESSAGE> = 'Not now, NEW.'  #
class <_RuleError>(ValueError): pass
class Rule:
    <_msg> = 'No dogs, NEW.'  #
    <_help> = 'Read by callers, NEW.'
    def __init__(self, sign, <logger>: logging.Logger, <span>):
        self.<_sign> = sign or self.<_msg>
        self.<_logger>, self.<_tracer> = <logger>, <span>
    def admit(self, a, <log>):
        <_log>.error(a + NEW)  #
        self.<_logger>.error(a + NEW)  #
        <log>.info('a', NEW)  #
        <log>.error(a + NEW)
        self.<_tracer>.record(NEW)
        self.<_log_it>(NEW)
        <_metrics>.inc(NEW)  #
        <_sleep>(NEW)  #
        if <_IS_WIN>: g(NEW)  #
        <message> = 'Kept, NEW.'
        <error> = <_RuleError>('Too low, NEW.')  #
        g(<message>, <error>, self.<_help>)
        raise E(self.<_sign>, <_MESSAGE>)
"""


def test_private_and_local_names_decide_nothing():
    def verdicts(text):
        sites = AnalysedChange(text.replace("NEW", "1"), text.replace("NEW", "2")).sites
        mutants = AnalysedChange({}, text.replace("NEW", "2")).mutants
        return [(site.lines.first, site.arid) for site in sites], [(mutant.lines, mutant.form) for mutant in mutants]

    text = NAMED.lstrip()
    telling = verdicts(re.sub(r"<(\w+)>", r"\1", text))
    assert telling == verdicts(re.sub(r"<(_?)\w+>", lambda name: f"{name[1]}v{text.index(name[0])}", text))
    marked = [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("#")]
    assert [line for line, arid in telling[0] if arid] == marked
