"""Go code that joins the reviewed module as one more package, for instrumented files to import."""

import posixpath
from importlib import resources
from typing import Literal

from mutators.go.instrument import quoted
from mutators.model import Edit

FOLDER = "reviewbotguest"


def guest_file(project: str, name: Literal["probes", "switches"], **constants: int | str) -> Edit:
    text = resources.files(__name__).joinpath(f"{name}.go").read_bytes()
    lines = [
        f"const {key} = {quoted(value) if isinstance(value, str) else value}\n" for key, value in constants.items()
    ]
    return Edit(posixpath.join(project, FOLDER, f"{name}.go"), 0, 0, text + "".join(lines).encode())
