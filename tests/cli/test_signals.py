import signal
import subprocess
import sys

import pytest

# Sends Ctrl-C while a module is being imported, and then starts reviewbot as its script does.
PROGRAM = """
import signal, sys, time

def plainly():
    signal.raise_signal(signal.SIGINT)

def as_another_error():
    try:
        plainly()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None

def in_a_finalizer():
    type("Lock", (), {"__del__": lambda self: plainly()})()
    for _ in range(3000):
        time.sleep(0.01)

class Finder:
    def find_spec(self, name, *rest):
        if name == module:
            globals()[how]()

module, how = sys.argv[1:]
sys.argv[1:] = ["run"]
sys.meta_path.insert(0, Finder())
from reviewbot.cli import main
main()
"""


@pytest.mark.parametrize("module", ["click", "reviewbot.cli.run"])
@pytest.mark.parametrize("how", ["plainly", "as_another_error", "in_a_finalizer"])
def test_ctrl_c_during_an_import_ends_quietly(tmp_path, module, how):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, module, how],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")
