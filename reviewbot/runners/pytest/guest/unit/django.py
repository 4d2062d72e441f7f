"""Adds to the unittest driver what Django's test runner needs."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from ..databases import Databases
from ..launch import GuestState
from ..naming import RUNNER_HOOKS
from .cases import Case
from .unittest import UnittestDriver


def run(state: GuestState) -> None:
    DjangoDriver(state).run_command()


class DjangoDriver(UnittestDriver):
    may_go_backwards = False  # the tests that empty the tables come last

    def __init__(self, state: GuestState) -> None:
        super().__init__(state)
        self.runner: Any = None
        self.databases = Databases(state.settings.databases)

    def install(self) -> None:
        super().install()
        self.databases.make_private()
        runners = import_module("django.test.runner").DiscoverRunner
        build_suite = runners.build_suite

        def build_one_suite(runner: Any, *labels: Any, **keywords: Any) -> Any:
            # Every test gets its verdict, in this process, in one order, and nobody is there to answer a question.
            vars(runner).update(parallel=0, shuffle=False, pdb=False, interactive=False)
            self.runner = runner
            return build_suite(runner, *labels, **keywords)

        runners.build_suite = build_one_suite

    def exit_hook(self) -> str | None:
        for name in RUNNER_HOOKS:
            code = getattr(getattr(self.runner, name, None), "__code__", None)
            if code and (path := self.state.places.path_of(code.co_filename)):
                return f"{path}::{name}"
        return None

    def rank(self, case: Case) -> int:
        """A `TransactionTestCase` empties the tables, so it must follow the tests that need what migrations wrote."""
        kinds = (*getattr(self.runner, "reorder_by", ()), object)
        return next(index for index, kind in enumerate(kinds) if issubclass(case.kind, kind))

    def serve_collected(self) -> None:
        self.databases.disconnect()
        super().serve_collected()
        self.databases.use_clones()

    def leave_fork(self) -> None:
        self.databases.drop_clones()
        super().leave_fork()
