"""The optional settings of `reviewbot.toml` or `[tool.reviewbot]`."""

from collections.abc import Callable
from typing import Literal

import msgspec

from reviewbot.report.model import FailOn, FindingKind


class Config(msgspec.Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    pytest_args: tuple[str, ...] = ()
    go_flags: tuple[str, ...] = ()
    test_command: str | None = None
    junit_xml: str | None = None
    arid_calls: tuple[str, ...] = ()
    severity: dict[FindingKind, Literal["major", "minor", "note", "off"]] = {}
    budget: float = 600
    fail_on: FailOn = "major"
    build_environment: bool = True
    required_trailers: tuple[str, ...] = ()


def load_config(read: Callable[[str], bytes | None], project: str = "") -> Config:
    """The root's settings, overridden by those in the project's folder. `read` takes a path from the root."""
    return Config()
