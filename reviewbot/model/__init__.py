"""The frozen values that the stages hand to each other. This package imports no other part of `reviewbot`.

Prose fields are plain text in which code, and all text that comes from the change, stands between backticks.
"""
