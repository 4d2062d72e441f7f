"""Python source in, edits out."""

from mutators.python.analysis import analyse
from mutators.python.checks import read_tests
from mutators.python.examples import nearby_inputs, show_call, write_test

__all__ = ["analyse", "nearby_inputs", "read_tests", "show_call", "write_test"]
