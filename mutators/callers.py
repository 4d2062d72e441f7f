"""Follows the names of additions back to the sites that lead to them."""

import re
from dataclasses import replace

from mutators.model import Addition, Analysis, Tree

_NAME = re.compile(r"\w+")


def with_their_sites(analysis: Analysis, head: Tree) -> tuple[Addition, ...]:
    """Return the additions, with `only_through` filled in for those that nothing but sites reach."""
    additions = analysis.additions
    paths = {addition.lines.path for addition in additions}
    files = {path: (head.read(path) or b"").decode(errors="replace").split("\n") for path in paths}
    sites_naming: dict[str, list[str]] = {}
    additions_naming: dict[str, list[Addition]] = {}
    for site in analysis.sites:
        for name in set(_NAME.findall(site.head_text)):
            sites_naming.setdefault(name, []).append(site.key)
    for addition in additions:
        lines = addition.lines
        for name in set(_NAME.findall("\n".join(files[lines.path][lines.first - 1 : lines.last]))):
            additions_naming.setdefault(name, []).append(addition)

    def only_through(start: Addition) -> tuple[str, ...]:
        keys: list[str] = []
        seen, waiting = {start}, [start]
        while waiting:
            addition = waiting.pop()
            name = addition.name.rpartition(".")[2]
            sites = sites_naming.get(name, [])
            callers = [caller for caller in additions_naming.get(name, []) if caller != addition]
            if addition.used_by_tests or addition.used_without_sites or not (sites or callers):
                return ()
            keys += sites
            waiting += [caller for caller in callers if caller not in seen]
            seen.update(callers)
        return tuple(dict.fromkeys(keys))

    return tuple(replace(addition, only_through=only_through(addition)) for addition in additions)
