"""Rewrites a check whose expected value the code under test can change."""
