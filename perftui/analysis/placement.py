"""The verdict on where a run's threads and ranks were put."""

from collections import Counter
from dataclasses import replace

from perftui.model.cpus import format_cpus
from perftui.model.findings import Finding
from perftui.model.run import Run
from perftui.model.topology import Topology
from perftui.units import count


def placement_findings(run: Run) -> list[Finding]:
    groups = Counter((t.host, t.pid, t.cpus) for t in run.placement.threads if t.pid and not t.replaced)
    for (host, pid, cpus), threads in groups.items():
        if cpus and threads > cpus.bit_count():
            message = f"{threads} threads of pid {pid} share CPU {format_cpus(cpus)}"
            advice = "Give each thread a CPU: OMP_PLACES=cores OMP_PROC_BIND=close"
            return [
                Finding("cpu-oversubscribed", "error", run.number, message, advice, host=host, cpus=cpus, transient=True)
            ]
    return []


def placement_summary(run: Run) -> str | None:
    threads = run.placement.threads
    return count(len(threads), "thread") if threads else None


def with_topology(run: Run, topology: Topology) -> tuple[Run, str | None]:
    return replace(run, placement=replace(run.placement, topologies=(topology,))), None
