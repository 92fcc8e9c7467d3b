"""The placement of the run that is still being read."""

from perftui.model.placement import Placement, Rank, Thread
from perftui.model.placement_events import PlacementEvent, RankBound, ThreadsBound, TopologyFound
from perftui.model.topology import Topology


class PlacementDraft:
    def __init__(self) -> None:
        self._threads: dict[object, Thread] = {}
        self._ranks: dict[tuple[str, int], Rank] = {}
        self._topologies: dict[str | None, Topology] = {}
        self._frozen: Placement | None = None

    def absorb(self, event: PlacementEvent) -> PlacementEvent | None:
        """Take what belongs to this run. What is returned belongs to the next one."""
        self._frozen = None
        if isinstance(event, ThreadsBound):
            self._threads.update(((t.host, t.pid, t.tid or t.handle), t) for t in event.threads)
        elif isinstance(event, RankBound):
            key = event.rank.launcher, event.rank.rank
            if key in self._ranks:
                return event
            self._ranks[key] = event.rank
        elif isinstance(event, TopologyFound):
            self._topologies[event.topology.host] = event.topology
        return None

    def copy(self) -> "PlacementDraft":
        twin = PlacementDraft()
        twin._threads, twin._ranks = self._threads.copy(), self._ranks.copy()
        twin._topologies, twin._frozen = self._topologies.copy(), self._frozen
        return twin

    def freeze(self, *, final: bool = False) -> Placement:
        """The same object for as long as nothing changes. A `final` one is kept for good, so it is stored compactly."""
        if self._frozen is None:
            self._frozen = Placement(
                tuple(self._threads.values()), tuple(self._ranks.values()), tuple(self._topologies.values())
            )
        return self._frozen
