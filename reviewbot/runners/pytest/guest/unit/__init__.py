"""Runs tests without pytest, inside the project's own command, such as `manage.py test` or `python -m unittest`.

That command starts as it always does. Where its runner would run the suite that it has built, a driver takes over.
"""
