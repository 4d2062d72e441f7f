import json
import os
import shutil
import subprocess
import tarfile

import pytest


def unavailable(variable, reason):
    """CI sets the variable, so that there a missing tool is a failure and not a skip."""
    (pytest.fail if os.environ.get(variable) else pytest.skip)(reason)


@pytest.fixture(scope="session")
def npm_schema(tmp_path_factory):
    """Reads a JSON Schema out of an npm package. Nothing of the package is installed or run."""

    def read(package, member):
        if not shutil.which("npm"):
            unavailable("REVIEWBOT_REQUIRE_SCHEMAS", "npm is not installed")
        folder = tmp_path_factory.mktemp("npm")
        command = ["npm", "pack", package, "--ignore-scripts", "--prefer-offline", "--fetch-retries=0"]
        if subprocess.run([*command, "--fetch-timeout=30000"], cwd=folder, capture_output=True).returncode:
            unavailable("REVIEWBOT_REQUIRE_SCHEMAS", f"npm could not fetch {package}")
        with tarfile.open(next(folder.glob("*.tgz"))) as archive:
            return json.load(archive.extractfile(f"package/{member}"))

    return read


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not path:
        unavailable("REVIEWBOT_REQUIRE_BROWSER", "Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=path, args=quiet)
