"""The optional settings are read from `reviewbot.toml` or `[tool.reviewbot]`, and checked."""

import json
import math
import re
import shlex
import tomllib
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple, get_args

import msgspec

from mutators.prose import code, listing
from reviewbot.errors import UsageError
from reviewbot.model.finding import FailOn, FindingKind, Level

Settings = dict[str, Any]


class Config(msgspec.Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    pytest_args: tuple[str, ...] = ()
    go_flags: tuple[str, ...] = ()
    test_command: str | None = None
    junit_xml: str | None = None
    arid_calls: tuple[str, ...] = ()
    severity: dict[FindingKind, Level] = {}
    budget: float = 600
    quick: bool = False
    fail_on: FailOn = "major"
    build_environment: bool = True
    required_trailers: tuple[str, ...] = ()
    runner_args: tuple[str, ...] = ()  # those of `pytest_args` that came after `--`; no file sets this

    def source_of(self, key: str) -> str:
        """Name where the runner's arguments come from: the words after `--`, unless this key has some too."""
        own = getattr(self, key.replace("-", "_"))
        return shlex.join(own) if own == self.runner_args else key


class Overrides(msgspec.Struct, frozen=True):
    """These are the settings that come from the command line."""

    file: Path | None = None
    runner_args: tuple[str, ...] = ()
    build_environment: bool = True


class Layer(NamedTuple):
    """A layer is the settings of one file, unchecked."""

    file: str
    folder: PurePosixPath  # from which its patterns count
    settings: Settings


KEYS = {field.encode_name: field.type for field in msgspec.structs.fields(Config) if field.name != "runner_args"}
# What each key takes, and an example of it.
_EXAMPLES = {
    "include": ("a list of patterns", '["src/"]'),
    "exclude": ("a list of patterns", '["migrations/"]'),
    "pytest-args": ("a list of arguments", '["-m", "not slow"]'),
    "go-flags": ("a list of arguments", '["-tags=integration"]'),
    "test-command": ("a command in one string", '"python manage.py test"'),
    "junit-xml": ("a path in the project's folder", '"results/*.xml"'),
    "arid-calls": ("a list of dotted names, in which `*` stands for anything", '["audit.*"]'),
    "severity": ("a table of kinds of finding", '{ untested-term = "note" }'),
    "budget": ("a number of seconds above zero", "600"),
    "quick": ("`true` or `false`, without quotes", "true"),
    "fail-on": ("a severity in quotes", '"minor"'),
    "build-environment": ("`true` or `false`, without quotes", "false"),
    "required-trailers": ("a list of trailers' names", '["Signed-off-by"]'),
}
_VALIDATORS: dict[str, Callable[[Any], object]] = {
    "budget": lambda seconds: 0 < seconds < math.inf,
    "test-command": str.strip,
    "junit-xml": lambda path: PurePosixPath(path.strip()).name and _stays_inside(path) and not path.startswith("/"),
    "arid-calls": lambda names: all(re.fullmatch(r"[^\s()]+", name) for name in names),
    "required-trailers": lambda names: all(re.fullmatch(r"[\w-]+", name) for name in names),
}


def load_config(read: Callable[[str], bytes | None], project: str = "") -> Config:
    return merge(layers(read, project))


def layers(read: Callable[[str], bytes | None], project: str) -> list[Layer]:
    """Read the settings of each folder from the root down to the project. `read` takes a path from the root."""
    return [_layer_in(read, folder) for folder in (*reversed(PurePosixPath(project).parents), PurePosixPath(project))]


def given_layer(file: str, folder: PurePosixPath, content: bytes) -> Layer:
    is_pyproject = PurePosixPath(file).name == "pyproject.toml"
    return Layer(file, folder, _tool_table(file, content) if is_pyproject else _top_level(file, content))


def merge(stack: Iterable[Layer]) -> Config:
    """Check each layer, and let it override those before it."""
    merged: Settings = {"exclude": [], "severity": {}}
    for file, folder, written in stack:
        settings = dict(written)
        for key, value in settings.items():
            _check(file, key, value)
        for key in ("include", "exclude"):
            if key in settings:
                settings[key] = [_from_root(folder, pattern) for pattern in settings[key]]
        settings["exclude"] = merged["exclude"] + settings.get("exclude", [])
        settings["severity"] = merged["severity"] | settings.get("severity", {})
        merged |= settings
        if "junit-xml" in merged and "test-command" not in merged:
            cause = f"{code(file)} sets `junit-xml`, which only `test-command` writes."
            raise UsageError("bad-config", cause, "Set `test-command` too, or take `junit-xml` out.")
    return msgspec.convert(merged, Config)


def _layer_in(read: Callable[[str], bytes | None], folder: PurePosixPath) -> Layer:
    own_file, pyproject = str(folder / "reviewbot.toml"), str(folder / "pyproject.toml")
    in_pyproject = _tool_table(pyproject, read(pyproject) or b"")
    if (content := read(own_file)) is None:
        return Layer(pyproject, folder, in_pyproject)
    if in_pyproject:
        cause = f"Both {code(own_file)} and `[tool.reviewbot]` in {code(pyproject)} hold settings."
        raise UsageError("bad-config", cause, "Keep them in one of the two.")
    return Layer(own_file, folder, _top_level(own_file, content))


def _top_level(file: str, content: bytes) -> Settings:
    settings = _parse(file, content)
    if settings.keys() & {"tool", "reviewbot"}:
        cause = f"{code(file)} has a table for reviewbot, as `pyproject.toml` would."
        raise UsageError("bad-config", cause, "Take its header out: the keys stand at the top of this file.")
    return settings


def _tool_table(file: str, content: bytes) -> Settings:
    # A pyproject.toml that does not speak of reviewbot is not ours to judge.
    if not re.search(rb"review[-_]?bot", content.replace(b"\0", b""), re.IGNORECASE):
        return {}
    tools = _parse(file, content).get("tool")
    if not isinstance(tools, dict):
        return {}
    for name, settings in tools.items():
        if re.fullmatch(r"review[-_]?bot", name, re.IGNORECASE):
            if name != "reviewbot" or not isinstance(settings, dict):
                cause = f"{code(file)} has a {code(f'tool.{name}')} that is not reviewbot's table."
                raise UsageError("bad-config", cause, "Write its header as `[tool.reviewbot]`.")
            return settings
    return {}


def _parse(file: str, content: bytes) -> Settings:
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        return tomllib.loads(re.sub(r"\r+\n?", "\n", text))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError("bad-config", f"Line {line} of {code(file)} is not UTF-8.", "Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = f"{code(file)} is not valid TOML: {code(str(error), 200)}."
        raise UsageError(
            "bad-config", cause, "Mend that line. Pasted text may hold curly quotes or no-break spaces."
        ) from error


def _check(file: str, key: str, value: Any) -> None:
    _check_choice(file, "key", key, KEYS)
    if key == "fail-on" and isinstance(value, str):
        _check_choice(file, "value of `fail-on`", value, get_args(FailOn))
    if key == "severity" and isinstance(value, dict):
        _check_severities(file, value)
    if key in ("test-command", "pytest-args", "go-flags") and r"\xa0" in ascii(value):
        cause = f"In {code(file)}, {code(key)} holds a no-break space, which does not separate arguments."
        raise UsageError("bad-config", cause, "Type its spaces anew.")
    if not _is_valid(key, value):
        meaning, example = _EXAMPLES[key]
        written = json.dumps(value, default=str, ensure_ascii=False)
        cause = f"In {code(file)}, {code(key)} must be {meaning}, and is {code(written)}."
        raise UsageError("bad-config", cause, f"For example: {code(f'{key} = {example}')}.")
    if key in ("include", "exclude"):
        for pattern in value:
            _check_pattern(file, key, pattern)


def _check_severities(file: str, severities: Settings) -> None:
    for kind, level in severities.items():
        if kind in KEYS:
            cause = f"In {code(file)}, {code(kind)} stands inside the table `severity`."
            raise UsageError("bad-config", cause, "Move it above that table's header.")
        _check_choice(file, "kind of finding under `severity`", kind, get_args(FindingKind))
        _check_choice(file, f"severity for {code(kind)}", str(level), get_args(Level))


def _check_pattern(file: str, key: str, pattern: str) -> None:
    if not pattern.strip("!/. ") or not _stays_inside(pattern.removeprefix("!")):
        cause = f"In {code(file)}, the pattern {code(pattern)} of {code(key)} can match nothing."
        raise UsageError("bad-config", cause, "Write it as in a `.gitignore` in that folder, with `/` between names.")


def _check_choice(file: str, what: str, word: str, known: Collection[str]) -> None:
    if word not in known:
        close = get_close_matches(word.lower().replace("_", "-"), list(known), n=1)
        cure = f"Did you mean {code(close[0])}?" if close else f"The choices are {listing(list(known), len(known))}."
        raise UsageError("bad-config", f"{code(file)} has an unknown {what}: {code(word)}.", cure)


def _is_valid(key: str, value: object) -> bool:
    try:
        converted = msgspec.convert(value, KEYS[key])
    except msgspec.ValidationError:
        return False
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, str) and "\0" in item for item in items):
        return False
    return key not in _VALIDATORS or bool(_VALIDATORS[key](converted))


def _stays_inside(path: str) -> bool:
    """Tell whether a path has no `..`, no drive, and no backslash that is meant as a separator."""
    return ".." not in path.split("/") and not PureWindowsPath(path).drive and not re.search(r"\\(\w|$)", path)


def _from_root(folder: PurePosixPath, pattern: str) -> str:
    """Rewrite a pattern so that it matches from the repository's root what it matched from its folder."""
    negation = "!" if pattern.startswith("!") else ""
    body = re.sub(r"^\./", "/", pattern.removeprefix("!").strip())
    if not folder.name:
        return negation + body
    escaped_folder = re.sub(r"([*?\[\\])", r"\\\1", str(folder))
    is_anchored = "/" in body.rstrip("/")
    below = body.lstrip("/") if is_anchored else f"**/{body}"
    return f"{negation}/{escaped_folder}/{below}"
