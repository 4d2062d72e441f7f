"""Tells uv of the package indexes that only other tools know. A private package must not be sought on a public one."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from reviewbot.runners.pytest.environment.metadata import PythonProject, items, read_ini, read_toml, strings, table


@dataclass(frozen=True)
class Indexes:
    """uv takes a package from the first index that has it, and asks the default one last."""

    first: tuple[str, ...] = ()
    defaults: tuple[str, ...] = ()  # each is meant to replace the public index
    options: tuple[str, ...] = ()  # other lines of a requirements file, such as `--find-links`

    def __add__(self, other: "Indexes") -> "Indexes":
        return Indexes(self.first + other.first, self.defaults + other.defaults, self.options + other.options)

    def lines(self, fallback: "Indexes | None" = None) -> list[str]:
        """Write them as in a requirements file. The default of `fallback` serves if there is no other."""
        fallback = fallback or Indexes()
        # The defaults also go among the first, since any default in uv's own settings overrides `--index-url`.
        first = dict.fromkeys([*self.first, *fallback.first, *self.defaults])
        lines = [f"--extra-index-url {url}" for url in first]
        lines += [f"--index-url {url}" for url in (self.defaults + fallback.defaults)[:1]]
        return [*([] if "--no-index" in self.options else lines), *dict.fromkeys(self.options)]


def pips_indexes() -> Indexes:
    home = Path.home()
    files = [Path("/etc/pip.conf"), home / ".pip/pip.conf", home / "Library/Application Support/pip/pip.conf"]
    files += [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "pip/pip.conf")]
    named = os.environ.get("PIP_CONFIG_FILE", "")
    configs = [] if named == os.devnull else [read_ini(file) for file in (*files, Path(named))]
    sections = [table(config, section) for section in ("global", "install") for config in configs]
    settings = {key.replace("_", "-"): value for section in sections for key, value in section.items()}

    def urls(key: str) -> tuple[str, ...]:
        return tuple((os.environ.get(f"PIP_{key.upper().replace('-', '_')}") or settings.get(key, "")).split())

    return Indexes(urls("extra-index-url"), urls("index-url"))


def declared_indexes(project: PythonProject) -> Indexes:
    """Read the sources of Poetry and PDM that any package may come from."""
    found = Indexes()
    poetrys = items(project.poetry, "source")
    keeps_public = any(not strings(source, "url") for source in poetrys)
    for source in sorted(poetrys, key=lambda source: not _is_primary(source)):
        urls = tuple(strings(source, "url"))
        if strings(source, "priority") != ["explicit"]:
            found += Indexes(first=urls, defaults=urls if _is_primary(source) and not keeps_public else ())
    for source in items(project.pyproject, "tool", "pdm", "source"):
        urls = tuple(strings(source, "url"))
        found += Indexes(defaults=urls) if strings(source, "name") == ["pypi"] else Indexes(first=urls)
    return found


def _is_primary(source: object) -> bool:
    priority = "".join(strings(source, "priority")) or ("secondary" if table(source).get("secondary") else "primary")
    return priority in ("primary", "default")


def locked_indexes(project: PythonProject) -> Indexes:
    """Read where `uv.lock` has its packages from, as only a variable on its author's machine may have said so.

    A private index serves its own files, and the public one has them on another host. So that one is asked last.
    """
    known = [url for owner in (project, project.workspace) for url in _uv_indexes(owner)]
    counted, with_own_files = Counter[str](), set[str]()
    for package in items(read_toml(project.workspace.folder / "uv.lock"), "package"):
        files = [table(package, "sdist"), *items(package, "wheels")]
        hosts = {urlsplit(url).netloc for file in files for url in strings(file, "url")}
        for url in strings(package, "source", "registry"):
            if "://" in url and url.rstrip("/") not in known:
                counted[url] += 1
                with_own_files.update([url] if urlsplit(url).netloc in hosts else [])
    urls = sorted(counted, key=lambda url: (url not in with_own_files, counted[url]))
    return Indexes(
        first=tuple(url for url in urls if url in with_own_files or url != urls[-1]), defaults=tuple(urls[-1:])
    )


def _uv_indexes(project: PythonProject) -> Iterator[str]:
    for index in items(project.pyproject, "tool", "uv", "index"):
        yield from (url.rstrip("/") for url in strings(index, "url"))
