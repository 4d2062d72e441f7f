import subprocess
import sys
from datetime import timedelta

import pytest

from reviewbot.runners.pytest.guest.varying.declared import DeclaredTypes

FENCED = """
import ctypes, multiprocessing, os, pwd, shutil, socket, sqlite3, subprocess, sys, threading
from types import SimpleNamespace
from reviewbot.runners.pytest.guest.varying.fence import Fence

home = sys.argv[1]
fence = Fence(SimpleNamespace(tree=(f"{home}/tree/",), temporary=(f"{home}/tmp/",)))
for line in sys.stdin:
    fence.reset()
    try:
        with fence:
            fence.start_timing(0.4)
            exec(line)
    except BaseException as error:
        fence.stopped = fence.stopped or type(error).__name__
    fence.stop_timing()
    print(fence.stopped)
threading.Timer(0, os.remove, [f"{home}/kept"]).start()
"""
WROTE, STARTED = "It wrote outside its copy.", "It started a program."
ACTS = {
    "open(f'{home}/tree/own', 'w').close(); os.mkdir(f'{home}/tmp/own'); shutil.rmtree(f'{home}/tmp/own')": "",
    "open(f'{home}/kept').close(); open(os.devnull, 'w').close(); socket.socketpair()": "",
    "pwd.getpwuid(os.getuid())": "",
    "open(f'{home}/tree/../new', 'w')": WROTE,
    "open(f'{home}/tree/link', 'a')": WROTE,
    "os.remove(f'{home}/kept')": WROTE,
    "os.rename(f'{home}/tree/own', f'{home}/new')": WROTE,
    "sqlite3.connect(f'{home}/new')": WROTE,
    "subprocess.run([sys.executable, '-V'])": STARTED,
    "multiprocessing.get_context('spawn').Process().start()": STARTED,
    "socket.socket(socket.AF_UNIX).bind(f'{home}/new')": "It used the network.",
    "while True: pass": "It took too long.",
}
if sys.platform == "linux":
    ACTS["bytearray(2 << 30)"] = "MemoryError"
    ACTS["ctypes.CDLL(None).connect(-1, None, 0); os.getpid()"] = "It used the network."


def test_the_fence_stops_what_would_reach_outside_or_take_too_much(tmp_path):
    home = tmp_path.resolve()
    for folder in ("tree", "tmp"):
        (home / folder).mkdir()
    (home / "kept").touch()
    (home / "tree/link").symlink_to(home / "kept")
    done = subprocess.run([sys.executable, "-c", FENCED, home], input="\n".join(ACTS), capture_output=True, text=True)
    assert dict(zip(ACTS, done.stdout.splitlines(), strict=True)) == ACTS
    assert sorted(path.name for path in home.iterdir()) == ["kept", "tmp", "tree"]


@pytest.mark.parametrize(
    ("annotation", "allowed", "refused"),
    [
        ("int", 1, 1.5),
        ("float", 1, "1"),
        ("Optional[str]", None, b""),
        ("'dt.timedelta | float'", timedelta(1), None),
        ("Literal['a', 'b']", "b", "c"),
        ("'Iterable[str]'", ["a"], [None]),
        ("Number", 1.5, "a"),
        ("'OnlyForCheckers'", "a", None),
    ],
)
def test_an_argument_is_held_against_its_annotation(annotation, allowed, refused):
    names = {"types": DeclaredTypes(), "sys": sys}
    source = f"def f(value: {annotation}):\n    return types.are_broken_by(sys._getframe())"
    exec(f"from typing import Literal, Optional, Union\nNumber = Union[int, float]\n{source}", names)
    assert (names["f"](allowed), names["f"](refused)) == (False, True)
