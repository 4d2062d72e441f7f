"""Go code that joins the reviewed module as one more package, for instrumented files to import."""

import posixpath
from importlib import resources
from typing import Literal

from mutators.model import Edit

FOLDER = "reviewbotguest"


def guest_file(project: str, name: Literal["probes", "switches"], count: int) -> Edit:
    text = resources.files(__name__).joinpath(f"{name}.go").read_bytes()
    return Edit(posixpath.join(project, FOLDER, f"{name}.go"), 0, 0, text + b"\nconst count = %d\n" % count)
