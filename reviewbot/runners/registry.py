"""Chooses the runner for a project, and imports only that one."""

from importlib import import_module
from typing import cast

from reviewbot.languages import Language
from reviewbot.runners.protocol import Runner, Setup


def open_runner(language: Language, setup: Setup) -> Runner:
    module = language.runner_module
    if module is None or (setup.config.test_command and not language.own_runner_only):
        module = "reviewbot.runners.command"
    return cast(Runner, import_module(module).open_runner(setup))
