"""Making the mutants of added and changed code."""
