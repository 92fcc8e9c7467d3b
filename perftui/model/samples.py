"""What the kernel says about a running job."""

from dataclasses import dataclass
from typing import NamedTuple

from perftui.model.cpus import CpuMask


class ThreadSample(NamedTuple):
    """`load` is the share of one CPU since the last sample; counters run from the thread's start."""

    pid: int
    tid: int
    name: str
    cpus: CpuMask
    cpu: int
    load: float
    migrations: int | None = None
    involuntary_switches: int | None = None
    # The share of the interval spent waiting for a CPU.
    waiting: float | None = None
    rank: int | None = None


@dataclass(frozen=True)
class Sample:
    time: float
    host: str
    threads: tuple[ThreadSample, ...] = ()
    # Load from 0 to 1 by OS CPU, from every process on the host.
    cpu_loads: tuple[tuple[int, float], ...] = ()
    # The job's processes together: CPUs' worth of load, and resident bytes.
    load: float = 0.0
    memory: int = 0
    # CPUs' worth of load from perftui's own processes on the host.
    monitor_load: float = 0.0
