"""Which of a host's CPUs are overloaded, and whether the log proves it."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from perftui.model.cpus import CpuMask
from perftui.report.grid.hosts import Host


class Sharing(NamedTuple):
    """Each maps a set of CPUs to how many occupants have to make do with it."""

    proven: dict[CpuMask, int]
    possible: dict[CpuMask, int]


def sharing_on(host: Host) -> Sharing:
    logged = [o for o in host.occupants if o.cpus and o.role in ("thread", "rank")]
    together: dict[object, list[CpuMask]] = defaultdict(list)
    for occupant in logged:
        if host.name is not None and occupant.rank is not None:
            together["launch"].append(occupant.cpus)
        elif occupant.pid is not None:
            together[occupant.pid].append(occupant.cpus)
    proven = {mask: n for masks in together.values() for mask, n in _overloaded(masks).items()}
    return Sharing(proven, _overloaded(o.cpus for o in logged))


def _overloaded(masks: Iterable[CpuMask]) -> dict[CpuMask, int]:
    return {mask: n for mask, n in Counter(masks).items() if n > mask.bit_count()}
