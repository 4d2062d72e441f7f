"""The optional settings of `reviewbot.toml` or `[tool.reviewbot]`."""

import json
import math
import re
import tomllib
from collections.abc import Callable, Collection
from difflib import get_close_matches
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any, get_args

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
    fail_on: FailOn = "major"
    build_environment: bool = True
    required_trailers: tuple[str, ...] = ()


_FIELDS = {field.encode_name: field.type for field in msgspec.structs.fields(Config)}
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
    "fail-on": ("a severity in quotes", '"minor"'),
    "build-environment": ("`true` or `false`, without quotes", "false"),
    "required-trailers": ("a list of trailers' names", '["Signed-off-by"]'),
}
_SENSIBLE: dict[str, Callable[[Any], object]] = {
    "budget": lambda seconds: 0 < seconds < math.inf,
    "test-command": str.strip,
    "junit-xml": lambda path: PurePosixPath(path.strip()).name and _stays_inside(path) and not path.startswith("/"),
    "arid-calls": lambda names: all(re.fullmatch(r"[^\s()]+", name) for name in names),
    "required-trailers": lambda names: all(re.fullmatch(r"[\w-]+", name) for name in names),
}


def load_config(read: Callable[[str], bytes | None], project: str = "") -> Config:
    """The root's settings, overridden by each folder's down to the project's. `read` takes a path from the root."""
    merged: Settings = {"exclude": [], "severity": {}}
    for folder in (*reversed(PurePosixPath(project).parents), PurePosixPath(project)):
        file, own = settings_in(read, folder)
        for key, value in own.items():
            _check(file, key, value)
        own |= {key: [_from_root(folder, each) for each in own[key]] for key in ("include", "exclude") if key in own}
        own["exclude"] = merged["exclude"] + own.get("exclude", [])
        own["severity"] = merged["severity"] | own.get("severity", {})
        merged |= own
        if "junit-xml" in merged and "test-command" not in merged:
            cause = f"{code(file)} sets `junit-xml`, which only `test-command` writes."
            raise UsageError("bad-config", cause, "Set `test-command` too, or take `junit-xml` out.")
    return msgspec.convert(merged, Config)


def settings_in(read: Callable[[str], bytes | None], folder: PurePosixPath) -> tuple[str, Settings]:
    """One folder's settings, unchecked, and the file that holds them."""
    own, shared = str(folder / "reviewbot.toml"), str(folder / "pyproject.toml")
    in_shared = _tool_table(shared, read(shared) or b"")
    if (content := read(own)) is None:
        return shared, in_shared
    if in_shared:
        cause = f"Both {code(own)} and `[tool.reviewbot]` in {code(shared)} hold settings."
        raise UsageError("bad-config", cause, "Keep them in one of the two.")
    settings = _parse(own, content)
    if settings.keys() & {"tool", "reviewbot"}:
        cause = f"{code(own)} has a table for reviewbot, as `pyproject.toml` would."
        raise UsageError("bad-config", cause, "Take its header out: the keys stand at the top of this file.")
    return own, settings


def _tool_table(file: str, content: bytes) -> Settings:
    # A pyproject.toml that does not speak of reviewbot is not ours to judge.
    if not re.search(rb"review[-_]?bot", content.replace(b"\0", b""), re.IGNORECASE):
        return {}
    tools = _parse(file, content).get("tool")
    for name, settings in tools.items() if isinstance(tools, dict) else ():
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
    _check_among(file, "key", key, _FIELDS)
    if key == "fail-on" and isinstance(value, str):
        _check_among(file, "value of `fail-on`", value, get_args(FailOn))
    for kind, level in value.items() if key == "severity" and isinstance(value, dict) else ():
        if kind in _FIELDS:
            cause = f"In {code(file)}, {code(kind)} stands inside the table `severity`."
            raise UsageError("bad-config", cause, "Move it above that table's header.")
        _check_among(file, "kind of finding under `severity`", kind, get_args(FindingKind))
        _check_among(file, f"severity for {code(kind)}", str(level), get_args(Level))
    if key in ("test-command", "pytest-args", "go-flags") and r"\xa0" in ascii(value):
        cause = f"In {code(file)}, {code(key)} holds a no-break space, which does not separate arguments."
        raise UsageError("bad-config", cause, "Type its spaces anew.")
    if not _fits(key, value):
        meaning, example = _EXAMPLES[key]
        written = json.dumps(value, default=str, ensure_ascii=False)
        cause = f"In {code(file)}, {code(key)} must be {meaning}, and is {code(written)}."
        raise UsageError("bad-config", cause, f"For example: {code(f'{key} = {example}')}.")
    for pattern in value if key in ("include", "exclude") else ():
        if not pattern.strip("!/. ") or not _stays_inside(pattern.removeprefix("!")):
            cause = f"In {code(file)}, the pattern {code(pattern)} of {code(key)} can match nothing."
            raise UsageError(
                "bad-config", cause, "Write it as in a `.gitignore` in that folder, with `/` between names."
            )


def _check_among(file: str, what: str, word: str, known: Collection[str]) -> None:
    if word not in known:
        close = get_close_matches(word.lower().replace("_", "-"), list(known), n=1)
        cure = f"Did you mean {code(close[0])}?" if close else f"The choices are {listing(list(known), len(known))}."
        raise UsageError("bad-config", f"{code(file)} has an unknown {what}: {code(word)}.", cure)


def _fits(key: str, value: object) -> bool:
    try:
        converted = msgspec.convert(value, _FIELDS[key])
    except msgspec.ValidationError:
        return False
    has_nul = any("\0" in each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str))
    return not has_nul and bool(key not in _SENSIBLE or _SENSIBLE[key](converted))


def _stays_inside(path: str) -> bool:
    return ".." not in path.split("/") and not PureWindowsPath(path).drive and not re.search(r"\\(\w|$)", path)


def _from_root(folder: PurePosixPath, pattern: str) -> str:
    """The pattern that matches from the repository's root what this one matches from its folder."""
    negation = "!" if pattern.startswith("!") else ""
    body = re.sub(r"^\./", "/", pattern.removeprefix("!").strip())
    if not folder.name:
        return negation + body
    literal = re.sub(r"([*?\[\\])", r"\\\1", str(folder))
    anchored = "/" in body.rstrip("/")
    return f"{negation}/{literal}/{body.lstrip('/') if anchored else f'**/{body}'}"
