"""Go code that joins the reviewed module as one more package, for instrumented files to import."""

import posixpath
from importlib import resources
from typing import Literal

from mutators.go.instrument import GUEST_FOLDER, quoted
from mutators.model import Edit
from reviewbot.runners.go.packages import GoPackage


def guest_file(project: str, name: str, **constants: int | str) -> Edit:
    text = resources.files(__name__).joinpath(f"{name}.go").read_bytes()
    lines = [
        f"const {key} = {quoted(value) if isinstance(value, str) else value}\n" for key, value in constants.items()
    ]
    return Edit(posixpath.join(project, GUEST_FOLDER, f"{name}.go"), 0, 0, text + "".join(lines).encode())


def spec_hooks(package: GoPackage, name: Literal["spec_events", "spec_probes"], guest_import_path: str = "") -> Edit:
    """Make the edit that adds one of the files of Ginkgo hooks to a package's tests."""
    text = resources.files(__name__).joinpath(f"{name}.go").read_text(encoding="utf-8")
    text = text.replace(f"package {GUEST_FOLDER}_test", f"package {package.name}_test")
    text = text.replace(f'"{GUEST_FOLDER}"', quoted(guest_import_path))
    return Edit(posixpath.join(package.folder, f"reviewbot_{name}_test.go"), 0, 0, text.encode())
