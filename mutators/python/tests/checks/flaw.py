"""What is wrong with a check."""

from typing import NamedTuple


class CheckFlaw(NamedTuple):
    """Why a check cannot fail or did not run, and how to mend it."""

    reason: str  # completes "The check ..."
    advice: str
