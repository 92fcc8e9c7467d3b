"""The shape of a machine, as far as some source has shown it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Cpu(NamedTuple):
    """Where one OS CPU lies. CPUs with the same `core` are SMT siblings; core and L3 ids are machine-wide."""

    number: int
    socket: int | None = None
    core: int | None = None
    numa: int | None = None
    l3: int | None = None


@dataclass(frozen=True)
class Topology:
    """`source` is "log", "lscpu", "hwloc" or "sysfs". `places` is empty when only the totals are known."""

    source: str
    host: str | None = None
    scope: Literal["machine", "allowed"] = "machine"
    sockets: int | None = None
    cores: int | None = None
    cpus: int | None = None
    numa_nodes: int | None = None
    places: tuple[Cpu, ...] = ()

    @classmethod
    def of(
        cls,
        places: list[Cpu],
        source: str,
        host: str | None = None,
        scope: Literal["machine", "allowed"] = "machine",
    ) -> "Topology":
        def distinct(ids: set[int | None]) -> int | None:
            return None if None in ids else len(ids)

        return cls(
            source,
            host,
            scope,
            sockets=distinct({cpu.socket for cpu in places}),
            cores=distinct({cpu.core for cpu in places}),
            cpus=len(places),
            numa_nodes=distinct({cpu.numa for cpu in places}),
            places=tuple(sorted(places, key=lambda cpu: cpu.number)),
        )
