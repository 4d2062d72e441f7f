"""A candidate interpreter, which may be old, runs this script to describe itself. It imports none of the project."""

import sys

# A module of the project, or one beside this script, must not stand in for the standard library's.
SEARCH_PATH = sys.path[0 if getattr(sys.flags, "safe_path", False) else 1 :]
STANDARD = [entry for entry in SEARCH_PATH if entry.startswith((sys.base_prefix, sys.base_exec_prefix))]
sys.path[:] = STANDARD + SEARCH_PATH

import json  # noqa: E402
import os  # noqa: E402


def redirected() -> "dict[str, str]":
    """Return the modules that the import hooks of editable installs serve, and from where."""
    found: dict[str, str] = {}
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools
            found.update(getattr(module, "MAPPING", {}))
    for finder in sys.meta_path:  # the `editables` library, for Hatch and PDM
        found.update(getattr(finder, "_redirections", {}))
    return found


if __name__ == "__main__":
    library = os.path.dirname(os.__file__)
    facts = {
        "executable": sys.executable,
        "version": ".".join(map(str, sys.version_info[:3])),
        "build": sys.version,
        "implementation": sys.implementation.name,
        "prefix": sys.prefix,
        "virtual": sys.prefix != sys.base_prefix,
        "standard": [library] + [entry for entry in STANDARD if os.path.basename(entry) in ("lib-dynload", "DLLs")],
        "path": SEARCH_PATH,
        "redirected": redirected(),
    }
    print("\nreviewbot-probe " + json.dumps(facts))
