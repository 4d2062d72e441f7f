"""Both ways to trace a variation tell the same."""

import subprocess
from pathlib import Path

import pytest

import reviewbot.runners.pytest
from tests.python_support import other_python

PROGRAM = """\
def idle():
    pass
def edited(n):
    idle()
    if n:
        yield 1
    yield 2
from guest.varying.tracers import Tracer
tracer = Tracer(lambda code: code.co_name == "edited", lambda frame: True)
for n, is_counting in ((0, False), (1, True)):
    tracer.begin(is_counting)
    list(edited(1))
    tracer.turn(True)
    for _ in range(50):
        idle()
    list(edited(n))
    tracer.turn(False)
    print(sorted(line for _, line in tracer.lines), is_counting and 50 < tracer.calls < 60)
"""


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_lines_are_noted_only_while_it_is_on_and_muted_calls_can_be_counted_again(version):
    folder = Path(reviewbot.runners.pytest.__file__).parent
    output = subprocess.check_output([other_python(version), "-B", "-c", PROGRAM], cwd=folder, text=True)
    assert output.splitlines() == ["[4, 5, 7] False", "[4, 5, 6, 7] True"]
