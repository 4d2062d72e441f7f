"""Chooses the runner for a project, and imports only that one."""

from importlib import import_module
from typing import cast

from reviewbot.config import Config
from reviewbot.languages import Language
from reviewbot.runners.protocol import Runner, Setup


def runs_by_command(language: Language, config: Config) -> bool:
    return language.runner_module is None or bool(config.test_command and not language.own_runner_only)


def open_runner(language: Language, setup: Setup) -> Runner:
    module = "reviewbot.runners.command" if runs_by_command(language, setup.config) else language.runner_module
    assert module
    return cast(Runner, import_module(module).open_runner(setup))
