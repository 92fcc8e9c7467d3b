"""Sets of CPUs as integers: bit n stands for CPU n, so `&`, `|` and `bit_count()` are the set operations."""

import re
from collections.abc import Iterable
from functools import lru_cache

from perftui import limits

CpuMask = int

_ITEM = re.compile(r"(\d{1,20})(?:-(\d{1,20})(?::([1-9]\d{0,4}))?)?", re.ASCII)
_ONES = re.compile("1+")


@lru_cache(maxsize=4096)
def parse_cpus(text: str) -> CpuMask:
    """Read "0-3,8", "0 1 2" or "0-62:2". Raises ValueError with the reason if it is no list of CPUs."""
    mask = 0
    for item in text.replace(",", " ").split():
        found = _ITEM.fullmatch(item)
        if not found:
            raise ValueError("it is not a list of CPUs")
        first, last, stride = int(found[1]), int(found[2] or found[1]), int(found[3] or 1)
        if last < first:
            raise ValueError(f"the range {item} is reversed")
        if last >= limits.CPUS:
            raise ValueError(f"CPU {last} is past the limit of {limits.CPUS - 1:,}")
        members = (last - first) // stride + 1
        mask |= int(("0" * (stride - 1) + "1") * members if stride > 1 else "0", 2) << first
        if stride == 1:
            mask |= ((1 << members) - 1) << first
    if not mask:
        raise ValueError("it is empty")
    return mask


def mask_of(cpus: Iterable[int]) -> CpuMask:
    mask = 0
    for cpu in cpus:
        mask |= 1 << cpu
    return mask


@lru_cache(maxsize=4096)
def cpus_in(mask: CpuMask) -> tuple[int, ...]:
    return tuple(cpu for first, last in _ranges(mask) for cpu in range(first, last + 1))


@lru_cache(maxsize=4096)
def format_cpus(mask: CpuMask) -> str:
    """The kernel's form: "4-5,10-12"."""
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in _ranges(mask))


def _ranges(mask: CpuMask) -> list[tuple[int, int]]:
    return [(ones.start(), ones.end() - 1) for ones in _ONES.finditer(f"{mask:b}"[::-1])]
