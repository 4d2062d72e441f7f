"""Reads the tests that a change adds or edits, and writes better ones."""
