"""The manual's commands, settings, names and links are those of the product."""

import ast
import re
import shlex
from itertools import takewhile
from pathlib import Path
from typing import get_args

import click
import pytest

from reviewbot.cli.commands import group
from reviewbot.config import KEYS, Config, load_config
from reviewbot.model.finding import FindingKind

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NAMED_ERRORS = ("UsageError", "NoVerdictError", "ApiError", "Problem")
on_every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    inline = re.findall(r"`(reviewbot [a-z][^`]*)`", page.read_text())
    return [shlex.split(line, comments=True) for line in (*lines, *inline) if line.startswith("reviewbot ")]


@on_every_page
def test_commands_and_their_options_exist(page):
    for _, name, *words in commands(page):
        command = group.get_command(click.Context(group), name)
        assert command, name
        known = {flag for option in command.get_params(click.Context(command)) for flag in option.opts}
        own = takewhile(lambda word: word != "--", words)
        assert {word.partition("=")[0] for word in own if re.match("--?[a-z]", word)} <= known


@on_every_page
def test_settings_load(page):
    for block in blocks(page, "toml"):
        file = "pyproject.toml" if "[tool.reviewbot" in block else "reviewbot.toml"
        assert load_config({file: block.encode()}.get) != Config()


@on_every_page
def test_links_and_paths_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    for path in re.findall(r"`((?:reviewbot|mutators)/[a-z_/]+(?:\.py)?)`", page.read_text()):
        assert (ROOT / path).exists(), path


def test_every_finding_and_setting_is_described():
    findings, settings = (ROOT / "docs/findings.md").read_text(), (ROOT / "docs/configuration.md").read_text()

    assert [kind for kind in get_args(FindingKind) if f"### {kind}\n" not in findings] == []
    assert [key for key in KEYS if f"| `{key}` |" not in settings] == []


def test_the_errors_page_has_exactly_the_errors_that_are_raised():
    trees = [ast.parse(file.read_text()) for file in (ROOT / "reviewbot").rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    raised = {
        first.value
        for call in nodes
        if isinstance(call, ast.Call) and getattr(call.func, "id", "") in NAMED_ERRORS
        for first in [*call.args, *(keyword.value for keyword in call.keywords)][:1]
        if isinstance(first, ast.Constant)
    }
    rows = re.findall(r"^\| (`[^|]*)\|", (ROOT / "docs/errors.md").read_text(), re.MULTILINE)
    described = {name for row in rows for name in re.findall(r"`(.*?)`", row)}

    assert raised <= described
    assert described <= {node.value for node in nodes if isinstance(node, ast.Constant)}
