"""What every stage on one project works with."""

from dataclasses import dataclass, field
from pathlib import Path

from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.options import Listener
from reviewbot.lab.order import TestOrder
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.trust import Controls


@dataclass(frozen=True)
class Lab:
    """A lab holds no results. `controls` and `order` only remember what spares a run or makes one end sooner."""

    plan: Plan
    pool: Pool
    merge_base: MergeBase
    listener: Listener
    scratch: Path
    controls: Controls = field(default_factory=Controls)
    order: TestOrder = field(default_factory=TestOrder)
