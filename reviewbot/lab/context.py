"""What every stage on one project works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mutators.model import Site
from reviewbot.lab.merge_base import MergeBase
from reviewbot.lab.options import Listener
from reviewbot.lab.order import TestOrder
from reviewbot.lab.plan import Plan
from reviewbot.lab.pool import Pool
from reviewbot.lab.trust import Controls
from reviewbot.model.experiment import Run

# A slow suite leaves no time to confirm and observe every surviving mutant, so the caller names those that it needs.
# They come in groups. The first of a group gets that work, and the next takes its place if it is killed after all.
Shortlist = Callable[[Sequence[Run], Sequence[Site]], list[list[Run]]]


@dataclass(frozen=True)
class Lab:
    """A lab holds no results. `controls` and `order` only remember what spares a run or makes one end sooner."""

    plan: Plan
    pool: Pool
    merge_base: MergeBase
    shortlist: Shortlist
    listener: Listener
    scratch: Path
    controls: Controls = field(default_factory=Controls)
    order: TestOrder = field(default_factory=TestOrder)
