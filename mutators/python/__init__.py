"""Python source in, edits out."""

from mutators.python.analysis import analyse
from mutators.python.mutants.sampling import sample
from mutators.python.tests.new_tests import read_tests
from mutators.python.tests.old.touched import old_tests
from mutators.python.tests.reach.graph import may_reach
from mutators.python.tests.skips import switched_off
from mutators.python.tests.variations.writer import example_writer

__all__ = [
    "analyse",
    "example_writer",
    "may_reach",
    "old_tests",
    "read_tests",
    "sample",
    "switched_off",
]
