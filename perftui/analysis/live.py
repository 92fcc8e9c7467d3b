"""Findings from live samples. Each must hold in several samples running, so a moment's noise raises none."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from perftui.model.cpus import CpuMask, cpus_in, format_cpus, mask_of, union
from perftui.model.findings import Finding
from perftui.model.placement import Thread, short_host
from perftui.model.run import Run
from perftui.model.samples import Sample, ThreadSample
from perftui.units import count

_ESCAPE_SAMPLES = 2
_LOAD_SAMPLES = 5
# Shares of the interval: below these a thread is asleep, is not busy, and is not held up.
_RUNNING, _BUSY, _HELD_UP = 0.05, 0.6, 0.2
# A set of CPUs is full above this mean load; others' load on it counts from this many CPUs' worth.
_FULL, _FOREIGN = 0.9, 0.25


def live_findings(run: Run, recent: Sequence[Sample]) -> list[Finding]:
    """`recent` is one host's last samples, oldest first."""
    found = (_escaped(run, recent), _contended(run, recent), _foreign_load(run, recent))
    return [finding for finding in found if finding]


def _lasting(recent: Sequence[Sample], needed: int, find: Callable[[Sample], Iterable[int]]) -> set[int]:
    """What `find` gives for every one of the last samples. A healthy job costs one call."""
    if len(recent) < needed:
        return set()
    common = set(find(recent[-1]))
    for back in range(2, needed + 1):
        if common:
            common.intersection_update(find(recent[-back]))
    return common


def _escaped(run: Run, recent: Sequence[Sample]) -> Finding | None:
    if len(recent) < _ESCAPE_SAMPLES:
        return None
    last = recent[-1]
    reported: dict[int | None, list[Thread]] = {thread.pid: [] for thread in last.threads}
    for line in run.placement.threads:
        if line.pid in reported and line.cpus and not (line.observed or line.replaced) and _on(line.host, last.host):
            reported[line.pid].append(line)
    strays = _lasting(recent, _ESCAPE_SAMPLES, lambda sample: _strays(reported, sample))
    if not strays:
        return None
    threads = [thread for thread in last.threads if thread.tid in strays]
    first = threads[0]
    line = _strays(reported, last)[first.tid]
    who = f"Thread {line.number} (tid {first.tid})" if line.number is not None else f"Thread {first.tid}"
    others = f"; so do {count(len(threads) - 1, 'other thread')}" if len(threads) > 2 else ""
    return Finding(
        "binding-escaped",
        "warning",
        run.number,
        f"{who} of {_owner([first])} runs on CPU {first.cpu} on {last.host}, "
        f"outside its reported binding ({_cpus(line.cpus or 0)})"
        f"{'; so does 1 other thread' if len(threads) == 2 else others}",
        "Something changed its affinity after the runtime set it: look for taskset, numactl or a library that pins",
        line=line.line,
        host=last.host,
        cpus=mask_of(thread.cpu for thread in threads),
    )


def _strays(reported: dict[int | None, list[Thread]], sample: Sample) -> dict[int, Thread]:
    """The log's line for each tid that runs outside it."""
    processes: dict[int, dict[int, ThreadSample]] = {}
    for thread in sample.threads:
        if reported.get(thread.pid):
            processes.setdefault(thread.pid, {})[thread.tid] = thread
    return {
        thread.tid: line
        for pid, threads in processes.items()
        for line, thread in _pairs(reported[pid], threads)
        if line.cpus and thread.load >= _RUNNING and thread.cpus & ~line.cpus and not line.cpus >> thread.cpu & 1
    }


def _pairs(lines: list[Thread], threads: dict[int, ThreadSample]) -> list[tuple[Thread, ThreadSample]]:
    """Match one process's lines to its threads. libgomp prints no tid, so there it goes by elimination."""
    pairs = [(line, threads.pop(line.tid)) for line in lines if line.tid in threads]
    nameless = [line for line in lines if line.tid is None]
    if not nameless:
        return pairs
    unmet = Counter(line.cpus or 0 for line in nameless)
    unmet.subtract(thread.cpus for thread in threads.values())
    left = [line for line in nameless if unmet[line.cpus or 0] > 0]
    spare = [thread for thread in threads.values() if thread.load >= _RUNNING and unmet[thread.cpus] < 0]
    if len(left) == 1:  # the main thread is thread 0, and the others cannot be told apart
        spare = [thread for thread in spare if (thread.tid == thread.pid) == (left[0].number == 0)]
    if len(left) == 1 and len(spare) == 1:
        pairs.append((left[0], spare[0]))
    return pairs


def _contended(run: Run, recent: Sequence[Sample]) -> Finding | None:
    crowded = _lasting(recent, _LOAD_SAMPLES, _crowded)
    if not crowded:
        return None
    last, cpus = recent[-1], union(crowded)
    threads = [thread for thread in _held_up(last) if cpus >> thread.cpu & 1]
    confined = all(not thread.cpus & ~cpus for thread in threads)
    return Finding(
        "cpu-contended",
        "warning",
        run.number,
        f"{count(len(threads), 'busy thread')} of {_owner(threads)} contend for {_cpus(cpus)} on {last.host}, "
        f"each waiting {_mean_wait(threads):.0%} of the time",
        "Give the job more CPUs or fewer threads (OMP_NUM_THREADS), or spread them with OMP_PLACES=cores"
        if confined
        else "They may run elsewhere, but the kernel leaves them there: pin them with OMP_PROC_BIND=true",
        host=last.host,
        cpus=cpus,
    )


def _crowded(sample: Sample) -> list[CpuMask]:
    """Masks that confine more busy threads than they have CPUs, and single CPUs that several sit on."""
    threads = _held_up(sample)
    demand: dict[CpuMask, float] = {}
    on_cpu: dict[int, list[float]] = {}
    for thread in threads:
        demand[thread.cpus] = demand.get(thread.cpus, 0) + _demand(thread)
        on_cpu.setdefault(thread.cpu, []).append(thread.load)
    masks = [
        mask
        for mask in demand
        if sum(wanted for other, wanted in demand.items() if not other & ~mask) >= mask.bit_count() + 0.5
    ]
    # They must fill the CPU themselves: otherwise someone else's load may have pushed them together.
    return masks + [1 << cpu for cpu, loads in on_cpu.items() if len(loads) > 1 and sum(loads) >= _FULL]


def _foreign_load(run: Run, recent: Sequence[Sample]) -> Finding | None:
    invaded = _lasting(recent, _LOAD_SAMPLES, _invaded)
    if not invaded:
        return None
    last, cpus = recent[-1], union(invaded)
    threads = [thread for thread in _held_up(last) if thread.cpus in invaded]
    return Finding(
        "cpu-foreign-load",
        "warning",
        run.number,
        f"Another process loads {_cpus(cpus)} on {last.host}: "
        f"{count(len(threads), 'thread')} of the job {'waits' if len(threads) == 1 else 'wait'} "
        f"{_mean_wait(threads):.0%} of the time",
        "Find it with top, or ask for the whole node: sbatch --exclusive",
        host=last.host,
        cpus=cpus,
    )


def _invaded(sample: Sample) -> list[CpuMask]:
    """Masks of threads that are held up by load that neither the job nor perftui can account for."""
    masks = {thread.cpus for thread in _held_up(sample)}
    if not masks:
        return []
    loads = dict(sample.cpu_loads)
    own: dict[CpuMask, float] = {}
    for thread in sample.threads:
        own[thread.cpus] = own.get(thread.cpus, 0) + thread.load
    # Load that may have been anywhere is taken to have been here.
    anywhere = sample.monitor_load + max(0.0, sample.load - sum(own.values()))
    invaded = []
    for mask in masks:
        total = sum(loads.get(cpu, 0.0) for cpu in cpus_in(mask))
        foreign = total - anywhere - sum(load for other, load in own.items() if other & mask)
        # The kernel's figures are good to a percent or two for each CPU.
        if total >= _FULL * mask.bit_count() and foreign >= _FOREIGN + 0.02 * mask.bit_count():
            invaded.append(mask)
    return invaded


def _held_up(sample: Sample) -> list[ThreadSample]:
    return [thread for thread in sample.threads if (thread.waiting or 0) >= _HELD_UP and _demand(thread) >= _BUSY]


def _demand(thread: ThreadSample) -> float:
    return min(1.0, thread.load + (thread.waiting or 0))


def _mean_wait(threads: Sequence[ThreadSample]) -> float:
    return sum(thread.waiting or 0 for thread in threads) / len(threads)


def _cpus(mask: CpuMask) -> str:
    return f"{'CPU' if mask.bit_count() == 1 else 'CPUs'} {format_cpus(mask)}"


def _owner(threads: Sequence[ThreadSample]) -> str:
    pids = {thread.pid for thread in threads}
    if len(pids) > 1:
        return count(len(pids), "process", "processes")
    return f"pid {threads[0].pid}" if threads[0].rank is None else f"rank {threads[0].rank}"


def _on(reported: str | None, host: str) -> bool:
    return reported is None or short_host(reported) == short_host(host)
