"""Varying Go tests in search of an example, and writing a difference as a check, a row or a test."""
