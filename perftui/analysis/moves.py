"""How two runs' placements differ. Pids, host names and the order of lines change from run to run, and don't count."""

from collections import Counter, defaultdict
from itertools import zip_longest
from typing import NamedTuple

from perftui.model.cpus import CpuMask, format_cpus
from perftui.model.placement import Placement, Rank, Thread


class Where(NamedTuple):
    """`host` is given only where a run has several."""

    cpus: CpuMask | None
    cores: CpuMask | None = None
    host: str | None = None

    def __str__(self) -> str:
        mask, noun = (self.cpus, "CPU") if self.cpus else (self.cores, "core")
        text = f"{noun}{'s' * (mask.bit_count() > 1)} {format_cpus(mask)}" if mask else "unbound"
        return f"{text} on {self.host}" if self.host else text


class Move(NamedTuple):
    """A thread, or a launcher's rank, that is elsewhere in B. A side without it has None."""

    is_thread: bool
    rank: int | None
    thread: int | None
    before: Where | None
    after: Where | None

    @property
    def who(self) -> str:
        rank = [] if self.rank is None else [f"rank {self.rank}"]
        thread = "a thread" if self.thread is None else f"thread {self.thread}"
        return ", ".join([*rank, thread] if self.is_thread else rank)


class _Who(NamedTuple):
    is_thread: bool
    rank: int | None
    thread: int | None
    node: int


# The masks, and which of the run's hosts.
_Spot = tuple[int, int, int]


def moves_between(a: Placement, b: Placement) -> list[Move] | None:
    """None unless both show threads, or both ranks."""
    kinds: list[tuple[list[Thread], list[Thread]] | tuple[list[Rank], list[Rank]]] = []
    if a.ranks and b.ranks:
        kinds.append((list(a.ranks), list(b.ranks)))
    if a.threads and b.threads:
        kinds.append((list(a.threads), list(b.threads)))
    return [move for before, after in kinds for move in _moves(before, after)] if kinds else None


def _moves(a: list[Thread] | list[Rank], b: list[Thread] | list[Rank]) -> list[Move]:
    # Only what both logs show can tell threads apart.
    ranked = all(any(item.rank is not None for item in side) for side in (a, b))
    numbered = all(any(isinstance(item, Thread) and item.number is not None for item in side) for side in (a, b))
    hosts = [sorted({item.host for item in side if item.host}, key=lambda host: (len(host), host)) for side in (a, b)]
    if not all(hosts):
        hosts = [[], []]
    counts: list[Counter[tuple[_Who, _Spot]]] = []
    for side, names in zip((a, b), hosts, strict=True):
        nodes: dict[str | None, int] = {name: index for index, name in enumerate(names)}
        counts.append(Counter(_key(item, nodes.get(item.host, 0), ranked, numbered) for item in side))
    unmatched: defaultdict[_Who, tuple[list[Where], list[Where]]] = defaultdict(lambda: ([], []))
    for side_index, surplus in enumerate((counts[0] - counts[1], counts[1] - counts[0])):
        names = hosts[side_index] if max(map(len, hosts)) > 1 else []
        for who, (cpus, cores, node) in sorted(surplus.elements(), key=lambda entry: entry[1]):
            unmatched[who][side_index].append(Where(cpus or None, cores or None, names[node] if names else None))
    return [
        Move(who.is_thread, who.rank, who.thread, before, after)
        for who in sorted(unmatched, key=lambda who: (who.rank or 0, who.node, who.thread or 0))
        for before, after in zip_longest(*unmatched[who])
    ]


def _key(item: Thread | Rank, node: int, ranked: bool, numbered: bool) -> tuple[_Who, _Spot]:
    if isinstance(item, Rank):
        return _Who(False, item.rank, None, 0), (item.cpus or 0, 0 if item.cpus else item.cores or 0, node)
    rank = item.rank if ranked else None
    return _Who(True, rank, item.number if numbered else None, node if rank is None else 0), (item.cpus or 0, 0, node)
