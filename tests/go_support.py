"""What the tests that need a Go toolchain share."""

import os
import shutil

import pytest

needs_go = pytest.mark.skipif(
    not shutil.which("go") and not os.environ.get("REVIEWBOT_REQUIRE_GO"),
    reason="Go is not installed (set REVIEWBOT_REQUIRE_GO to make that a failure)",
)
