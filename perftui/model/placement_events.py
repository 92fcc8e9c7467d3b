"""What binding lines mean."""

from collections.abc import Sequence
from dataclasses import dataclass

from perftui.model.events import Event
from perftui.model.placement import Rank, Thread
from perftui.model.topology import Topology


class PlacementEvent(Event):
    """Goes to the run's `PlacementDraft`."""


@dataclass(frozen=True)
class ThreadsBound(PlacementEvent):
    """With `once`, the tool prints a thread once per execution, so a repeat starts a new run."""

    threads: Sequence[Thread]
    once: bool = False


@dataclass(frozen=True)
class RankBound(PlacementEvent):
    rank: Rank


@dataclass(frozen=True)
class TopologyFound(PlacementEvent):
    topology: Topology
