"""This is the only package that knows GitHub."""
