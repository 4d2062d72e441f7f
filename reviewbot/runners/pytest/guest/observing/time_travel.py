"""Moves the clock on, to show up a result that a test must not pin because it will not last."""

from __future__ import annotations

import datetime
import sys
import time
from typing import Any

from .roles import PRODUCTION, FileRoles

_SHIFT = datetime.timedelta(days=4200, hours=13, minutes=31)


def move_the_clock(roles: FileRoles) -> None:
    """Move the clock for good, so this process must run no test afterwards."""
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
    loaded = list(sys.modules.values())
    own = [module for module in loaded if roles[str(getattr(module, "__file__", ""))] == PRODUCTION]
    for module in (datetime, time, *own):
        for name, value in list(vars(module).items()):
            if id(value) in stand_ins:
                setattr(module, name, stand_ins[id(value)])
