"""Parses Python, answers questions about the tree, and edits its text."""
