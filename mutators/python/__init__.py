"""Python source in, edits out."""

from mutators.python.analysis import analyse
from mutators.python.mutants.sampling import sample
from mutators.python.tests.new_tests import read_tests
from mutators.python.tests.old.touched import old_tests
from mutators.python.tests.reach.graph import may_reach
from mutators.python.tests.skips import switched_off
from mutators.python.tests.variations.calls import show_call
from mutators.python.tests.variations.inputs import nearby_inputs
from mutators.python.tests.variations.writing import write_test

__all__ = [
    "analyse",
    "may_reach",
    "nearby_inputs",
    "old_tests",
    "read_tests",
    "sample",
    "show_call",
    "switched_off",
    "write_test",
]
