"""Gives each process test databases of its own on Django's database servers, so that no two runs share one.

A process may be killed before it has dropped them. So it lists them in a file, and the host runs this module on that.
"""

from __future__ import annotations

import os
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from . import TEMPORARY_FOLDER

_SERVERS = ("postgresql", "mysql")
_LONGEST_STEM = 24  # PostgreSQL cuts a name off after 63 bytes


class Databases:
    def __init__(self, listing: str) -> None:
        self._listing = listing
        self._made: list[Any] = []  # a connection for each database that this process has made on a server
        self._process = os.getpid

    def make_private(self) -> None:
        """Have Django rename its test databases just before it makes them."""
        utils: Any = import_module("django.test.utils")
        find_unique = utils.get_unique_databases_and_mirrors

        def rename_and_find_unique(*aliases: Any) -> Any:
            connections = utils.connections
            for connection in connections.all():
                if connection.vendor in _SERVERS:
                    connection.settings_dict["TEST"]["NAME"] = self._private_name(connection)
            unique, mirrors = find_unique(*aliases)
            firsts = [connections[next(iter(own))] for _, own in unique.values()]
            self._made = [connection for connection in firsts if connection.vendor in _SERVERS]
            for connection in self._made:
                self._list(connection, connection.settings_dict["TEST"]["NAME"])
            return unique, mirrors

        utils.get_unique_databases_and_mirrors = rename_and_find_unique

    def disconnect(self) -> None:
        """Let go of the databases that can be cloned quickly. A connection to any other keeps a server from forking."""
        for connection in self._users_of_clones():
            _close(connection)

    def use_clones(self) -> None:
        """Leave the fork server's databases as they are, for the next fork. A fork has its own of those in memory."""
        users, suffix = self._users_of_clones(), str(self._process())
        for connection in self._clonable():
            self._list(connection, connection.creation.get_test_db_clone_settings(suffix)["NAME"])
            connection.creation.clone_test_db(suffix, verbosity=0)
        for connection in users:
            connection.settings_dict.update(connection.creation.get_test_db_clone_settings(suffix))
            _close(connection)

    def drop_clones(self) -> None:
        with suppress(Exception):  # the host tries again
            for connection in self._users_of_clones():
                _close(connection)
            for connection in self._clonable():
                _drop(connection, connection.settings_dict["NAME"])

    def _private_name(self, connection: Any) -> str:
        name: str = connection.creation._get_test_db_name()
        suffix = f"_reviewbot_{os.path.basename(TEMPORARY_FOLDER)[-8:]}_{self._process()}"
        if name.endswith(suffix):
            return name
        # Two long names may differ only at their ends.
        return (name if len(name) <= _LONGEST_STEM else name[:12] + name[-12:]) + suffix

    def _clonable(self) -> list[Any]:
        return [connection for connection in self._made if connection.vendor == "postgresql"]

    def _users_of_clones(self) -> list[Any]:
        """List the connections to the clonable databases, with those of their mirrors."""
        names = {connection.settings_dict["NAME"] for connection in self._clonable()}
        connections = import_module("django.db").connections.all() if names else []
        return [connection for connection in connections if connection.settings_dict["NAME"] in names]

    def _list(self, connection: Any, name: str) -> None:
        settings = connection.settings_dict
        options = {key: value for key, value in settings["OPTIONS"].items() if key != "pool"}
        with open(self._listing, "ab") as file:
            file.write(pickle.dumps(({**settings, "OPTIONS": options}, name)))


def _close(connection: Any) -> None:
    connection.close()
    if hasattr(connection, "close_pool"):
        connection.close_pool()


def _drop(connection: Any, name: str) -> None:
    with connection._nodb_cursor() as cursor:
        cursor.execute(f"DROP DATABASE IF EXISTS {connection.ops.quote_name(name)}")


def _drop_all(listing: str) -> None:
    import_module("django.conf").settings.configure()
    with open(listing, "rb") as file:
        while file.peek():
            settings, name = pickle.load(file)
            _drop(import_module("django.db.utils").load_backend(settings["ENGINE"]).DatabaseWrapper(settings), name)


if __name__ == "__main__":
    _drop_all(sys.argv[1])
