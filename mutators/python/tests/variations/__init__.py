"""Varies the existing tests, and writes the check, row or test that tells an edit from the head.

This package reads code with the standard library's `ast`, since it handles thousands of snippets in one review. A test
file whose syntax is newer than the running interpreter's is not varied.
"""
