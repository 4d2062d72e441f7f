"""Makes sure that the private copy, not the user's checkout or an installed release, is the code that runs."""

from __future__ import annotations

import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any


def install(checkout: str, root: str) -> None:
    """Redirect the import hooks that stand before the path finder. PYTHONPATH already beats everything else."""
    hooks = sys.meta_path[: sys.meta_path.index(PathFinder)] if PathFinder in sys.meta_path else []
    if ahead := [hook for hook in hooks if hook not in (BuiltinImporter, FrozenImporter)]:
        sys.meta_path.insert(0, _Redirect(ahead, checkout, root))


class _Redirect:
    def __init__(self, hooks: Sequence[Any], checkout: str, root: str) -> None:
        self.hooks, self.checkout, self.root = hooks, os.path.join(checkout, ""), root

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        for hook in self.hooks:
            spec: ModuleSpec | None = hook.find_spec(name, path, target) if hasattr(hook, "find_spec") else None
            if spec is None:
                continue
            if (spec.origin or "").startswith(self.checkout):
                in_copy = os.path.join(self.root, str(spec.origin)[len(self.checkout) :])
                if os.path.isfile(in_copy):
                    return spec_from_file_location(name, in_copy)
            return spec
        return None


def loaded_files() -> Iterator[tuple[str, str]]:
    for name, module in list(sys.modules.items()):
        try:
            file = object.__getattribute__(module, "__dict__").get("__file__")  # wakes no lazy module
        except AttributeError:
            continue
        if isinstance(file, str):
            yield name, file


def imported_elsewhere(root: str, paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each of `paths` whose module was loaded from outside the copy, with the file that stood in for it."""
    standard = sysconfig.get_path("stdlib")
    for name, file in loaded_files():
        tail = "/" + name.replace(".", "/") + ("/__init__.py" if file.endswith("__init__.py") else ".py")
        if file.startswith(standard) and "site-packages" not in file:
            continue
        for path in paths:
            if f"/{path}".endswith(tail) and not os.path.realpath(file).startswith(root):
                above = os.path.join(root, f"/{path}"[1 : -len(tail)], "__init__.py")
                if not os.path.exists(above):
                    yield path, file
