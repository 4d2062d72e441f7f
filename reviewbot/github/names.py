"""The names of pull requests and repositories are parsed here."""

import re
from dataclasses import dataclass

REPOSITORY = r"[A-Za-z0-9][A-Za-z0-9_.-]*/(?!\.\.?(?![A-Za-z0-9_.-]))[A-Za-z0-9_.-]+"
COMMIT = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
_NUMBER = r"(?P<number>[0-9]{1,10})"
_SPECS = (
    rf"#?{_NUMBER}",
    rf"(?P<repository>{REPOSITORY})#{_NUMBER}",
    rf"https?://(?:[^/@]*@)?(?:www\.)?(?P<host>[^/:]+)(?::\d+)?/(?P<repository>{REPOSITORY})/pull/{_NUMBER}([/?#].*)?",
)
_REMOTE = rf"(?:\w+://)?(?:[^/]*@)?(?P<host>[^/:]*)(?::\d+(?=/))?[:/](?:.*/)?(?P<repository>{REPOSITORY})"


@dataclass(frozen=True)
class PullSpec:
    """This is a pull request as the user typed it: `123`, `owner/repo#123` or its URL."""

    digits: str  # as typed, since they may be the start of a commit's name instead
    repository: str | None = None
    host: str | None = None

    @property
    def number(self) -> int:
        return int(self.digits)


def parse_spec(text: str) -> PullSpec | None:
    for pattern in _SPECS:
        if found := re.fullmatch(pattern, text):
            parts = found.groupdict()
            return PullSpec(parts["number"], parts.get("repository"), parts.get("host"))
    return None


def parse_remote(url: str) -> tuple[str, str] | None:
    """Return the host and the "owner/name" of a git URL."""
    found = re.fullmatch(_REMOTE, url.rstrip("/").removesuffix(".git"))
    return (found["host"], found["repository"]) if found else None
