"""A mutation-testing reviewer for pull requests."""
