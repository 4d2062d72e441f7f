"""Finds the interpreter for a project's tests, and the variables under which it imports a private copy."""

from reviewbot.runners.pytest.environment.find import Environment, find_environment, with_missing_modules

__all__ = ["Environment", "find_environment", "with_missing_modules"]
