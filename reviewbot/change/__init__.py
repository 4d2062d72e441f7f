"""This package finds targets and merge bases, and makes private copies. It is the only one that knows git."""
