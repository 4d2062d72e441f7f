"""Changes a process's surroundings for good, to show up a value that a test must not pin as it will not last."""

from __future__ import annotations

import datetime
import os
import sys
import time
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from .. import TEMPORARY_FOLDER
from ..messages import Settings, VaryTests
from ..observing.redaction import is_secret_name
from ..observing.roles import PRODUCTION, TEST, FileRoles
from .fence import the_fence

_SHIFT = datetime.timedelta(days=4200, hours=13, minutes=31)


def change_environment(job: VaryTests, settings: Settings) -> None:
    """Give the project another value for each variable that has one, before it is imported.

    A variable that is not set and has no default is a switch, and stays off. What a test sets itself stays too.
    """
    os.environ.update(USER="another", LOGNAME="another", HOME=os.path.join(TEMPORARY_FOLDER, "another"), TZ="XYZ-9:30")
    time.tzset()
    roles, only_secrets = FileRoles(settings.root, job.test_files), job.elsewhere == "secrets"
    if not only_secrets:  # an import may act on a changed path or address, so the fence goes up for good
        the_fence(settings).__enter__()
    kind, at_start = type(os.environ), dict(os.environ)
    read = kind.__getitem__

    def changed(name: str, value: Any) -> Any:
        caller = sys._getframe(2)
        while caller.f_back and caller.f_globals.get("__name__") in ("os", "collections.abc", __name__):
            caller = caller.f_back
        is_asked_by_project = roles[caller.f_code.co_filename] in (PRODUCTION, TEST)
        if is_secret_name(name):
            return f"{value or 'secret'}7" if is_asked_by_project or value else value
        return f"{value}7" if is_asked_by_project and isinstance(value, str) and value and not only_secrets else value

    def get_item(environment: Any, name: str) -> Any:
        value = read(environment, name)
        return changed(name, value) if environment is os.environ and value == at_start.get(name) else value

    def get(environment: Any, key: str, default: Any = None) -> Any:
        try:
            return get_item(environment, key)
        except KeyError:
            return changed(key, default) if environment is os.environ and key not in at_start else default

    kind.__getitem__, kind.get = get_item, get  # type: ignore[method-assign, assignment]


def change_clock_and_secrets(roles: FileRoles) -> None:
    """Move the clock on by years, and change the secrets among the project's constants and Django's settings."""
    loaded = list(sys.modules.values())
    own = [module for module in loaded if roles[str(getattr(module, "__file__", ""))] in (PRODUCTION, TEST)]
    _move_the_clock(own)
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    for holder in (*own, *([settings, settings._wrapped] if settings and settings.configured else [])):
        for name, value in list(vars(holder).items()):
            if type(value) in (str, bytes) and name.isupper() and is_secret_name(name):
                vars(holder)[name] = value + (b"7" if type(value) is bytes else "7")


def _move_the_clock(own: Sequence[ModuleType]) -> None:
    real, now, now_ns = datetime.datetime, time.time, time.time_ns
    seconds = _SHIFT.total_seconds()

    class LikeReal(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

        def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
            return real(*arguments, **keywords)

    moved = {
        "now": staticmethod(lambda tz=None: real.now(tz) + _SHIFT),
        "utcnow": staticmethod(lambda: real.now(datetime.timezone.utc).replace(tzinfo=None) + _SHIFT),
    }
    stand_ins: dict[int, object] = {
        id(real): LikeReal("datetime", (real,), moved),
        id(now): lambda: now() + seconds,  # `date.today` asks this one
        id(now_ns): lambda: now_ns() + int(seconds * 1e9),
    }
    for convert in (time.gmtime, time.localtime, time.ctime):
        stand_ins[id(convert)] = lambda at=None, convert=convert: convert(now() + seconds if at is None else at)
    strftime = time.strftime
    stand_ins[id(strftime)] = lambda form, at=None: strftime(form, at or time.localtime())
    for module in (datetime, time, *own):
        for name, value in list(vars(module).items()):
            if id(value) in stand_ins:
                setattr(module, name, stand_ins[id(value)])
