"""`reviewbot init` writes the workflows that are rendered here."""

import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import msgspec

from mutators.prose import code
from reviewbot.errors import UsageError
from reviewbot.github.names import REPOSITORY, parse_remote
from reviewbot.report.templating import render

FOLDER = Path(".github/workflows")
POST_WORKFLOW = "reviewbot-post.yml"
_ACTION = rf"{REPOSITORY}(/[\w./-]+)?@[\w./-]+|\./[\w./-]*"


class _Origin(msgspec.Struct):
    """This is `direct_url.json`, in which an installer records where a package came from."""

    url: str
    vcs_info: dict[str, str] = {}


def workflows(
    action: str, *, forks: bool, shards: int, go_module: str | None, go_is_too_old: bool = False
) -> dict[str, str]:
    """Render the workflows, by file name. `go_module` is the path of the `go.mod` that names the version of Go."""
    if not re.fullmatch(_ACTION, action, re.ASCII):
        cure = "Give it as `owner/repo@ref`, best with a commit as the ref, or as `./folder` of this repository."
        raise UsageError("bad-action", f"{code(action)} does not name an Action.", cure)
    names = ["reviewbot.yml", "reviewbot-comment.yml", "reviewbot-reply.yml"]
    if forks:
        names.append(POST_WORKFLOW)
    values = {
        "action": action,
        "forks": forks,
        "shards": shards,
        "go_module": go_module,
        "go_is_too_old": go_is_too_old,
    }
    return {name: render(f"workflows/{name}.j2", **values) for name in names}


def installed_action() -> str:
    """Name the repository and commit that this reviewbot was installed from, as `owner/repo@commit`."""
    try:
        origin = msgspec.json.decode(distribution("reviewbot").read_text("direct_url.json") or "", type=_Origin)
    except (PackageNotFoundError, msgspec.DecodeError):
        origin = _Origin("")
    remote, commit = parse_remote(origin.url), origin.vcs_info.get("commit_id")
    if remote and commit:
        host, repository = remote
        if "github" in host:
            return f"{repository}@{commit}"
    raise UsageError(
        "unknown-action",
        "This reviewbot was not installed from a GitHub URL, so it does not know where its Action lives.",
        "Push a clone of reviewbot to GitHub and name it: `reviewbot init --action owner/repo@COMMIT`.",
    )
