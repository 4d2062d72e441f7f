"""Comparing the base with the head, to find the sites of a change and to revert them."""
