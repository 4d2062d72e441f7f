"""What every stage on one project works with."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.options import Listener
from reviewbot.lab.order import TestOrder
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.trust import Controls
from reviewbot.model.ids import TestId


@dataclass(frozen=True)
class Lab:
    """A lab holds no results. `controls` and `order` only remember what spares a run or makes one end sooner."""

    plan: Plan
    pool: Pool
    merge_base: MergeBase
    listener: Listener
    scratch: Path
    quick: bool = False  # the rest of the suite runs only for the sake of a surviving revert
    controls: Controls = field(default_factory=Controls)
    order: TestOrder = field(default_factory=TestOrder)

    def among(self, tests: tuple[TestId, ...]) -> "Lab":
        """Return a lab in which these tests stand in for the whole suite."""
        return replace(self, pool=self.pool.among(tests), controls=Controls())
