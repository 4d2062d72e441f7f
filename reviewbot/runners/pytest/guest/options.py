"""Turns off the project's pytest options that would mislead a review or write to its files."""

from __future__ import annotations

from argparse import Namespace

_OVERRIDES: dict[str, object] = {
    # Every test gets its verdict, in this process, in one order.
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "looponfail": False,
    "forked": False,
    "usepdb": False,
    "lf": False,
    "failedfirst": False,
    "newfirst": False,
    "stepwise": False,
    "testmon": False,
    "randomly_reorganize": False,
    "randomly_seed": 1,
    "random_order_enabled": False,
    # A coverage threshold is no kill.
    "no_cov": True,
    # A snapshot that rewrites itself holds nothing.
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
    "update_goldens": False,
    "inline_snapshot": "disable",
    "accept": False,
    # Workers must not share a folder.
    "basetemp": None,
}


def override(options: Namespace) -> None:
    for name, value in _OVERRIDES.items():
        if hasattr(options, name):
            setattr(options, name, value)
