"""`reviewbot init` writes GitHub workflows."""

import os
import re
from pathlib import Path

import click

from mutators.prose import code, listing
from reviewbot.errors import UsageError


@click.command("init")
@click.option("--action", metavar="OWNER/REPO@REF", help="Where the Action lives. [default: where this came from]")
@click.option("--forks", is_flag=True, help="Post from a second workflow, so that forks' pull requests get comments.")
@click.option("--shards", type=click.IntRange(1, 256), default=1, metavar="N", help="Spread a review over N machines.")
@click.option("--force", is_flag=True, help="Replace reviewbot's workflows if they are there and differ.")
def command(action: str | None, forks: bool, shards: int, force: bool) -> None:
    """Write the GitHub workflows that review each pull request."""
    from reviewbot.change.listing import tracked
    from reviewbot.change.targets import enclosing_checkout
    from reviewbot.github.workflows import FOLDER, POST_WORKFLOW, installed_action, workflows
    from reviewbot.report.terminal import print_prose

    if not (root := enclosing_checkout(Path.cwd())):
        raise UsageError("init-outside-checkout", "This folder is not in a git checkout.", "Run it in the project.")
    go_module = min(tracked(root, ":(glob)**/go.mod"), key=lambda path: path.count("/"), default=None)
    is_too_old = bool(go_module and _names_an_old_go(root / go_module))
    texts = workflows(
        action or installed_action(), forks=forks, shards=shards, go_module=go_module, go_is_too_old=is_too_old
    )
    try:
        _write(root / FOLDER, texts, force)
    except OSError as error:
        cause = f"The workflows cannot be written to {code(str(FOLDER))}: {error.strerror}."
        raise UsageError("unwritable-workflows", cause, "Make it a folder that you may write to.") from error
    print_prose(f"Wrote {listing(list(texts))} in {code(str(FOLDER))}.")
    if not forks and (root / FOLDER / POST_WORKFLOW).exists():
        print_prose(f"Delete {code(POST_WORKFLOW)}: without `--forks`, `reviewbot.yml` does the posting.")
    print_prose("Merge them into the default branch. To gate merges, make the check `review` a required one.")


def _names_an_old_go(go_module: Path) -> bool:
    """Tell whether setup-go, which installs the very version in a go.mod, would give one that reviewbot refuses."""
    from reviewbot.runners.go.toolchain import OLDEST

    text = go_module.read_text(errors="replace") if go_module.is_file() else ""
    version = re.search(r"^go (\d+)\.(\d+)", text, re.MULTILINE)
    return not version or (int(version[1]), int(version[2])) < OLDEST


def _write(folder: Path, texts: dict[str, str], force: bool) -> None:
    """Write all the workflows or, if one would be overwritten without `force`, none."""
    existing = [name for name in texts if os.path.lexists(folder / name)]
    differing = [] if force else [name for name in existing if (folder / name).read_bytes() != texts[name].encode()]
    if differing:
        raise UsageError(
            "workflow-exists",
            f"{listing(differing)} would be overwritten.",
            "Nothing was written. Pass `--force` to replace what is there.",
        )
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode())
