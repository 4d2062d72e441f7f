"""Has a fork server migrate pytest-django's databases, which every fork would otherwise do for itself."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

_FIXTURE = "django_db_setup"


def set_up_databases(items: Sequence[Any]) -> None:
    """Do so only for databases in memory, of which each fork gets its own copy, and with the plugin's own fixture."""
    if not ("pytest_django" in sys.modules and "django.test" in sys.modules):
        return
    case = sys.modules["django.test"].TransactionTestCase
    users = (item for item in items if _needs_a_database(item, case))
    # If the fixture fails, pytest gives its error to each test that asks for it.
    with suppress(Exception):
        user, connections = next(users), sys.modules["django.db"].connections.all()
        is_the_plugins = sum(hasattr(plugin, _FIXTURE) for plugin in user.config.pluginmanager.get_plugins()) == 1
        if is_the_plugins and all(map(_is_in_memory, connections)):
            user.session._setupstate.setup(user.session)
            user._request.getfixturevalue(_FIXTURE)
            user._initrequest()


def _needs_a_database(item: Any, case: type) -> bool:
    is_case = issubclass(getattr(item, "cls", None) or object, case)
    return is_case or _FIXTURE in getattr(item, "fixturenames", ()) or bool(item.get_closest_marker("django_db"))


def _is_in_memory(connection: Any) -> bool:
    creation = connection.creation
    return bool(connection.vendor == "sqlite" and creation.is_in_memory_db(creation._get_test_db_name()))
