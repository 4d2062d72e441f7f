"""Finds the checks of a test, and those among them that cannot fail."""
