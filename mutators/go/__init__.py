"""Go: sites, terms, operators, arid code, reading tests and snapshot repairs, all from syntax alone."""

from mutators.go.analysis import analyse
from mutators.go.mutants.sampling import sample
from mutators.go.tests.discovery import read_tests
from mutators.go.tests.old.touched import old_tests
from mutators.go.tests.reach import may_reach
from mutators.go.tests.skips import switched_off
from mutators.go.tests.variations.writer import example_writer

__all__ = ["analyse", "example_writer", "may_reach", "old_tests", "read_tests", "sample", "switched_off"]
