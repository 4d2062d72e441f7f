"""The merge base's version of the tests that a change touches."""
