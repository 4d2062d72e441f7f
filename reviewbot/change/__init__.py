"""Targets, the merge base and private copies: the only place that knows git."""
