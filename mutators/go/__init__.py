"""Go: sites, terms, operators, arid code, reading tests and snapshot repairs, all from syntax alone."""

from mutators.go.analysis import analyse
from mutators.go.tests.discovery import read_tests

__all__ = ["analyse", "read_tests"]
