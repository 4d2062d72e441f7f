"""Python source in, edits out."""

from mutators.python.analysis import analyse
from mutators.python.checks import read_tests

__all__ = ["analyse", "read_tests"]
