"""Varies the suite's own inputs, and writes a test for one that tells a mutant apart."""
