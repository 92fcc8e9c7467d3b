"""Where a run's threads and ranks were put."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from perftui.model.cpus import CpuMask
from perftui.model.topology import Topology


class Thread(NamedTuple):
    """An OS thread's latest binding. With `observed`, `cpus` is where it was seen running, not its mask."""

    line: int
    cpus: CpuMask | None
    pid: int | None = None
    tid: int | None = None
    number: int | None = None
    host: str | None = None
    rank: int | None = None
    dialect: str = "libomp"
    handle: str | None = None
    observed: bool = False
    # Its process has since announced a new team without it, so it proves no error.
    replaced: bool = False


class Rank(NamedTuple):
    """What a launcher reported: OS `cpus`, or Open MPI's logical `cores`; neither if it left the rank unbound."""

    line: int
    launcher: str
    rank: int
    host: str | None = None
    pid: int | None = None
    cpus: CpuMask | None = None
    cores: CpuMask | None = None


@dataclass(frozen=True)
class Placement:
    """Threads carry the host and rank that the log allows them to be joined to."""

    threads: Sequence[Thread] = ()
    ranks: Sequence[Rank] = ()
    topologies: tuple[Topology, ...] = ()

    def topology_of(self, host: str | None) -> Topology | None:
        """The host's own topology, else one that names no host."""
        by_host = {topology.host: topology for topology in self.topologies}
        return by_host.get(host) or by_host.get(None)
