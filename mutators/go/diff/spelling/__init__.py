"""Telling when two pieces of code spell the same behaviour."""
