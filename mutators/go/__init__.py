"""Go: sites, terms, operators, arid code, reading tests and snapshot repairs, all from syntax alone."""

from mutators.go.analysis import analyse
from mutators.go.mutants.sampling import sample
from mutators.go.tests.discovery import read_tests
from mutators.go.tests.old.touched import old_tests
from mutators.go.tests.reach import may_reach
from mutators.go.tests.skips import switched_off

__all__ = ["analyse", "may_reach", "old_tests", "read_tests", "sample", "switched_off"]
