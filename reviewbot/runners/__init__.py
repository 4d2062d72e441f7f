"""Runs a project's tests, behind the one protocol of `protocol.py`."""
