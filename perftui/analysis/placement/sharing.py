"""Rules on sharing a CPU. It is an error only where the log proves the same host and the same time."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from perftui.analysis.placement.faults import Fault, Setting
from perftui.analysis.placement.hosts import Host, Process
from perftui.analysis.placement.matching import seat
from perftui.analysis.placement.words import LAUNCHERS, PIN_THREADS, SHOW_HOSTS, named, numbered, on, which, whose
from perftui.model.cpus import CpuMask, union
from perftui.model.placement import PROBES, Rank, Thread
from perftui.units import count

# No processor has more hardware threads in a core.
_MOST_SMT = 8
_SHOW_RANKS = "To tell, have the launcher report its bindings and label its ranks"


def sharing_faults(host: Host, setting: Setting) -> Iterator[Fault]:
    ranks_collide = False
    for processes in host.witnesses():
        # Each process's threads that fit by themselves, so that one fault is not reported as two.
        fitting: list[tuple[Process, list[Thread]]] = []
        for process in processes:
            seating = seat(_masks(process.bound)) if process.is_certain and len(process.bound) > 1 else None
            if seating and seating.crowded:
                yield from _within_process(host, process, seating.crowded, setting)
            left_out = seating.left_out if seating else ()
            fitting.append((process, [t for index, t in enumerate(process.bound) if index not in left_out]))
        for fault in _between_processes(host, fitting, setting):
            ranks_collide = ranks_collide or fault.id == "cpu-oversubscribed"
            yield fault
        yield from _seen_together(host, processes)
    if not ranks_collide:
        for ranks in host.launches():
            yield from _between_ranks(host, ranks)
    for process in host.processes:
        yield from _outside_rank(host, process)


def _within_process(host: Host, process: Process, crowded: CpuMask, setting: Setting) -> Iterator[Fault]:
    threads = _inside(process.bound, crowded)
    wanted, used = len(process.bound), union(_masks(process.bound))
    launched = process.launched
    launcher = LAUNCHERS[launched.launcher] if launched else setting.launcher
    given = rank_width(launched) if launched else setting.rank_width
    if launcher and given is not None and given < wanted:
        advice = f"Give each {launcher.unit} {wanted} CPUs: {launcher.widen.format(n=wanted)}"
        cpus = host.topology and host.topology.scope == "machine" and host.topology.cpus
        if cpus and wanted * len(host.ranks) > cpus:
            advice = f"Set OMP_NUM_THREADS={given}: the host has only {count(cpus, 'CPU')} for its {launcher.unit}s"
            advice += f". Or put fewer on it, with {launcher.widen.format(n=wanted)}"
    elif given is not None or used.bit_count() >= wanted:
        advice = f"Spread the threads: {PIN_THREADS}, and unset KMP_AFFINITY and GOMP_CPU_AFFINITY"
    elif used.bit_count() > 1:
        advice = f"Set OMP_NUM_THREADS={used.bit_count()}, or give the process {wanted} CPUs"
    else:
        advice = f"Set {PIN_THREADS}, and give the process {wanted} CPUs (in Slurm, srun --cpus-per-task={wanted})"
    message = f"{whose(threads)} share {named('CPU', crowded)}{on(host.name)}"
    yield Fault("cpu-oversubscribed", "threads", message, advice, threads[0].line, crowded, which(threads))
    if launched and launched.cpus and (idle := launched.cpus & ~used):
        message = f"{whose(threads)} crowd onto {named('CPU', crowded)}{on(host.name)} while its {named('CPU', idle)}"
        advice = f"Let the threads use the launcher's whole mask: {PIN_THREADS}"
        verb = " idle" if idle & idle - 1 else " idles"
        yield Fault("binding-mismatch", "crowded", message + verb, advice, threads[0].line, crowded | idle)


def _between_processes(host: Host, fitting: list[tuple[Process, list[Thread]]], setting: Setting) -> Iterator[Fault]:
    if len(fitting) == 1 and fitting[0][0].is_certain:
        return
    everyone = [thread for _, threads in fitting for thread in threads]
    crowded = seat(_masks(everyone), 1 if host.name else max(1, setting.named_hosts)).crowded
    if not crowded:
        return
    width = max((len(process.bound) for process, _ in fitting if process.is_certain), default=1)
    launcher = setting.launcher
    fix = launcher.separate.format(n=width) if launcher else "bind them with the launcher, or taskset -c"
    claims = Counter(process.rank for process, _ in fitting)
    # A rank with two processes shows a second launch, and then only the launcher's own lines date a process.
    is_one_launch = all(claimed == 1 for rank, claimed in claims.items() if rank is not None)
    together = [
        thread
        for process, threads in fitting
        if host.name and process.rank is not None and (is_one_launch or process.launched)
        # A rank's threads with no pid may be those of several programs in turn, but one of them was there.
        for thread in (threads if process.is_certain else threads[:1])
    ]
    if proven := seat(_masks(together)).crowded:
        threads = _inside(together, proven)
        message = f"{whose(threads)} share {named('CPU', proven)}{on(host.name)}"
        advice = f"Give each rank its own CPUs: {fix}"
        yield Fault("cpu-oversubscribed", "ranks", message, advice, threads[-1].line, proven)
        return
    threads = _inside(everyone, crowded)
    doubt = "if they ran at the same time" if host.name else "if they ran together on one host"
    if all(thread.dialect == "likwid" for thread in threads):
        advice = "Give likwid-pin -c a CPU for each thread, or skip helper threads with -s"
    elif all(thread.pid is None or len(fitting) == 1 for thread in threads):
        advice = f"To tell, set {SHOW_HOSTS}"
    else:
        advice = f"If they did, {'use ' if launcher else ''}{fix}. {_SHOW_RANKS}"
        advice += "" if host.name else f", and set {SHOW_HOSTS}"
    message = f"{whose(threads)} share {named('CPU', crowded)}{on(host.name)}, {doubt}"
    yield Fault("cpu-overlap-possible", "processes", message, advice, threads[-1].line, crowded)


def _seen_together(host: Host, processes: Sequence[Process]) -> Iterator[Fault]:
    seen = [t for process in processes if process.witness in PROBES for t in process.threads if t.observed]
    if crowded := seat(_masks(seen)).crowded:
        threads = _inside(seen, crowded)
        message = f"{whose(threads)} were seen together on {named('CPU', crowded)}{on(host.name)}"
        advice = f"This probe shows no masks. Pin with {PIN_THREADS}, and check with OMP_DISPLAY_AFFINITY=true"
        yield Fault("cpu-overlap-possible", "observed", message, advice, threads[-1].line, crowded)


def _between_ranks(host: Host, ranks: Sequence[Rank]) -> Iterator[Fault]:
    """From the launcher's masks alone, each rank needing one CPU."""
    launcher = LAUNCHERS[ranks[0].launcher]
    advice = f"Start fewer {launcher.unit}s a host, or give each its own CPUs: {launcher.separate.format(n=1)}"
    per_core = host.topology.cpus_per_core if host.topology else None

    def crowd(mask_of: Callable[[Rank], CpuMask | None], places: int = 1) -> tuple[list[Rank], CpuMask]:
        masks = [(rank, mask) for rank in ranks if (mask := mask_of(rank))]
        crowded = seat([mask for _, mask in masks], places).crowded
        return [rank for rank, mask in masks if not mask & ~crowded], crowded

    def only_cores(rank: Rank) -> CpuMask | None:
        return None if rank.hwthreads else rank.cores

    def fault(id_: str, sharers: Sequence[Rank], place: str, doubt: str = "", more: str = "") -> Fault:
        message = f"{numbered('rank', (rank.rank for rank in sharers))} share {place}{on(host.name)}{doubt}"
        cpus = union(rank.cpus or 0 for rank in sharers)
        return Fault(id_, "ranks", message, advice + more, sharers[-1].line, cpus)

    if host.name is None:
        sharers, crowded = crowd(lambda rank: rank.cpus)
        if crowded and not host.threads:
            doubt = ", if they are on one host"
            yield fault("cpu-overlap-possible", sharers, named("CPU", crowded), doubt, f". To tell, set {SHOW_HOSTS}")
    elif (found := crowd(lambda rank: rank.cpus))[1]:
        yield fault("cpu-oversubscribed", found[0], named("CPU", found[1]))
    elif (found := crowd(lambda rank: rank.hwthreads))[1]:
        cores = union(rank.cores or 0 for rank in found[0])
        place = named("logical core", cores) if cores else named("logical hwthread", found[1])
        yield fault("cpu-oversubscribed", found[0], place)
    elif (found := crowd(only_cores, per_core or _MOST_SMT))[1]:
        yield fault("cpu-oversubscribed", found[0], named("logical core", found[1]))
    elif per_core is None and (found := crowd(only_cores))[1]:
        doubt, more = ", and so a CPU unless it has SMT", ". To tell, pass --topology"
        yield fault("cpu-overlap-possible", found[0], named("logical core", found[1]), doubt, more)


def _outside_rank(host: Host, process: Process) -> Iterator[Fault]:
    allowed = process.launched.cpus if process.launched else None
    if allowed and (strays := [thread for thread in process.threads if (thread.cpus or 0) & ~allowed]):
        outside = union(_masks(strays)) & ~allowed
        verb = "ran" if strays[0].observed else "may run"
        message = f"{whose(strays)} {verb} on {named('CPU', outside)}{on(host.name)}, outside the launcher's mask"
        advice = f"Name places, not CPU numbers: {PIN_THREADS}, without norespect in KMP_AFFINITY"
        yield Fault("binding-mismatch", "outside", message, advice, strays[0].line, outside, named("CPU", allowed))


def rank_width(rank: Rank) -> int | None:
    """How many CPUs the launcher gave it, at least."""
    return (rank.cpus or rank.hwthreads or rank.cores or 0).bit_count() or None


def _masks(threads: Sequence[Thread]) -> list[CpuMask]:
    return [thread.cpus for thread in threads if thread.cpus]


def _inside(threads: Sequence[Thread], cpus: CpuMask) -> list[Thread]:
    return [thread for thread in threads if thread.cpus and not thread.cpus & ~cpus]
