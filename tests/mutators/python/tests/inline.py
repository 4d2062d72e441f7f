"""Reading tests that are written inline."""

from textwrap import dedent, indent

from mutators.python import read_tests
from tests.support import sources

PATH = "tests/test_it.py"
IMPORTS = """\
import contextlib, copy, logging, sys, unittest
from unittest import mock
import pytest
import app
from app import run
"""
APP = {"app.py": "def run(*args): ...\n"}


def new_tests(text, base=None, **files):
    """The tests of a file that the change adds or rewrites; `files` are there before and after."""
    before = {**APP, **files, **({PATH: IMPORTS + dedent(base)} if base else {})}
    return read_tests(sources(before, {PATH: IMPORTS + dedent(text)}))


def only_test(text, base=None, **files):
    (test,) = new_tests(text, base, **files)
    return test


def with_body(body, name="test_it"):
    """A method of a `TestCase`, in which every kind of assertion is at home."""
    return only_test(f"class Case(unittest.TestCase):\n  def {name}(self):\n" + indent(dedent(body), "    ") + "\n")
