"""What the tests that need a Go toolchain share."""

import os
import shutil
import subprocess

import pytest

needs_go = pytest.mark.skipif(
    not shutil.which("go") and not os.environ.get("REVIEWBOT_REQUIRE_GO"),
    reason="Go is not installed (set REVIEWBOT_REQUIRE_GO to make that a failure)",
)


def ginkgo_module(folder):
    """Return the go.mod and go.sum of a module that has Ginkgo and Gomega, after downloading both."""
    requirements = "require (\n\tgithub.com/onsi/ginkgo/v2 v2.22.0\n\tgithub.com/onsi/gomega v1.36.1\n)\n"
    (folder / "go.mod").write_text(f"module example.com/m\n\ngo 1.22.0\n\n{requirements}")
    (folder / "m.go").write_text('package m\nimport _ "github.com/onsi/ginkgo/v2"\nimport _ "github.com/onsi/gomega"\n')
    if subprocess.run(["go", "mod", "tidy"], cwd=folder, capture_output=True).returncode:
        (pytest.fail if os.environ.get("REVIEWBOT_REQUIRE_GO") else pytest.skip)("Go could not download Ginkgo")
    return {name: (folder / name).read_text() for name in ("go.mod", "go.sum")}
