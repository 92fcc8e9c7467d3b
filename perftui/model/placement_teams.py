"""The threads of one process, and which of them make up its latest OpenMP team."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import itemgetter

from perftui.model.placement import Thread


def _fields(*names: str) -> Callable[[Thread], Hashable]:
    return itemgetter(*map(Thread._fields.index, names))


_TID, _HANDLE, _NUMBER, _NUMBER_AND_CPUS = (
    _fields("tid"),
    _fields("handle"),
    _fields("number"),
    _fields("number", "cpus"),
)


def _identity(example: Thread) -> Callable[[Thread], Hashable]:
    """What tells threads like this one apart. Without a pid, a number alone could be any process's."""
    if example.tid is not None:
        return _TID
    if example.handle is not None:
        return _HANDLE
    return _NUMBER if example.pid is not None else _NUMBER_AND_CPUS


class Process:
    """A runtime prints a whole team again when it changes, so a thread that comes twice begins a new team."""

    __slots__ = ("current", "former")

    def __init__(self) -> None:
        self.current: dict[Hashable, Thread] = {}
        self.former: dict[Hashable, Thread] = {}

    def add(self, threads: Sequence[Thread], room: int) -> int:
        """Take lines of one shape, but at most `room` new threads. Returns how many were new, taken or not."""
        identify = _identity(threads[0])
        batch = dict(zip(map(identify, threads), threads, strict=True))
        if len(batch) == len(threads) <= room and not self.former and self.current.keys().isdisjoint(batch.keys()):
            self.current.update(batch)
            return len(batch)
        new = 0
        for thread in threads:
            key = identify(thread)
            if earlier := self.current.get(key):
                if identify is not _NUMBER_AND_CPUS and _begins_team(earlier, thread):
                    self._replace_team(key)
                self.current.pop(key, None)
            if not (self.former.pop(key, None) or earlier):
                new += 1
                if new > room:
                    continue
            self.current[key] = thread
        return new

    def _replace_team(self, repeated: Hashable) -> None:
        keys = list(self.current)
        size = max(_team_size(list(self.current.values())), keys.index(repeated) + 1)
        for key in keys[:size]:
            self.former[key] = self.current.pop(key)._replace(replaced=True)

    def threads(self) -> Iterable[Thread]:
        return (*self.former.values(), *self.current.values())

    def copy(self) -> "Process":
        twin = Process()
        twin.current, twin.former = self.current.copy(), self.former.copy()
        return twin


def _begins_team(earlier: Thread, later: Thread) -> bool:
    if earlier.dialect != later.dialect:
        return False
    if later.dialect == "kmp":
        # It reports each move and no teams. A mask that only narrows is the same binding, still being set up.
        return bool((later.cpus or 0) & ~(earlier.cpus or 0))
    # A thread that leads a nested team comes again under another number, and its outer team lives on.
    return earlier.number == later.number


def _team_size(threads: Sequence[Thread]) -> int:
    """How many of these were one team. Lines come in any order, so the last few may be the next team's first."""
    numbers = [thread.number for thread in threads if thread.number is not None and thread.dialect != "kmp"]
    if len(set(numbers)) < len(threads):
        return len(threads)
    size, highest = len(threads), -1
    for seen, number in enumerate(numbers, 1):
        highest = max(highest, number)
        if highest + 1 == seen:
            size = seen
    return size
