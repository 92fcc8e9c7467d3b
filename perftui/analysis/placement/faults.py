"""What a placement rule reports for one host, and what it knows of the rest of the run."""

from typing import NamedTuple

from perftui.analysis.placement.words import Launcher
from perftui.model.cpus import CpuMask
from perftui.model.findings import Severity

SEVERITY: dict[str, Severity] = {
    "cpu-oversubscribed": "error",
    "cpu-overlap-possible": "warning",
    "binding-mismatch": "warning",
    "smt-shared": "warning",
    "numa-spanning": "warning",
    "unpinned": "info",
    "cores-idle": "info",
}


class Fault(NamedTuple):
    """Faults with one id and cause become one finding. `detail` goes in brackets after the message."""

    id: str
    cause: str
    message: str
    advice: str
    line: int
    cpus: CpuMask = 0
    detail: str = ""


class Setting(NamedTuple):
    launcher: Launcher | None
    # The most CPUs that the launcher gave a rank; None if it left one unbound.
    rank_width: int | None
    # Threads that name no host can be on any of this many.
    named_hosts: int
    # Some threads name no host, though the run has several: what looks idle or silent on one may not be.
    has_strays: bool
