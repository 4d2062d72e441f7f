"""Makes the mutants of added and changed code."""
