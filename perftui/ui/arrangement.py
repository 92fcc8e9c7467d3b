"""Shares the screen among the panes that have something to show. The regions always tile it exactly.

cores (or runs)   | progress, runs, and what else fits
text, threads, results, findings; the log takes any room that is left
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from textual.geometry import Region

# A pane with a border and one line.
SMALLEST = 3
_COMFORTABLE = 8
_LEAST_LOG = 7
_SIDE_WIDTHS = 32, 84
_TWO_COLUMNS = 136
_SIDE, _BELOW = ("progress", "runs"), ("text", "threads", "results", "findings")
# These are shown only if the others can spare the room; a key opens each of them.
_EXTRAS = ("threads", "results", "findings")

GridSize = Callable[[int, int], tuple[int, int]]


@dataclass(frozen=True)
class Need:
    """Outer heights: `wanted` at a given outer width, and the `least` that is of use."""

    wanted: Callable[[int], int]
    least: int = SMALLEST


def arrange(area: Region, needs: Mapping[str, Need], grid: GridSize | None, log: bool) -> dict[str, Region]:
    side, below = ([name for name in names if name in needs] for names in (_SIDE, _BELOW))
    placed: dict[str, Region] = {}
    if grid:
        placed = _with_grid(area, needs, grid, side, below)
    elif len(side) == 2 and area.width >= _TWO_COLUMNS:
        height = min(max(needs[name].wanted(area.width // 2) for name in side), area.height - _reserve(area, needs))
        left, right = _top(area, height).split_vertical(area.width * 3 // 5)
        placed = {"runs": left, **_beside(right, needs, ["progress"], below)}
    bottom = max((region.bottom for region in placed.values()), default=area.y)
    rest = area.split_horizontal(bottom - area.y)[1]
    lower = _lower(rest, needs, [name for name in side + below if name not in placed], log)
    if not lower:
        return {name: r.grow((0, 0, rest.height, 0)) if r.bottom == bottom else r for name, r in placed.items()}
    return placed | lower


def _reserve(area: Region, needs: Mapping[str, Need]) -> int:
    """The rows that the top panes must leave."""
    wanted = max(
        (needs[name].wanted(area.width) for name in ("text", "threads", "results") if name in needs), default=0
    )
    return min(wanted, max(5, area.height // 4))


def _top(area: Region, height: int) -> Region:
    return area.split_horizontal(height)[0] if SMALLEST <= height <= area.height - SMALLEST else area


def _with_grid(
    area: Region, needs: Mapping[str, Need], grid: GridSize, side: list[str], below: list[str]
) -> dict[str, Region]:
    tallest = max(SMALLEST, area.height - _reserve(area, needs))
    narrowest, widest = _SIDE_WIDTHS
    # Beside the grid if it is whole there, and with the most room that leaves it so.
    for side_width in (min(widest, area.width * 2 // 5), narrowest) if side and area.width >= 2 * narrowest else ():
        side_width = max(narrowest, side_width)
        width, height = grid(area.width - side_width, tallest)
        if height < tallest or grid(area.width, tallest)[1] >= tallest:
            width = min(area.width - side_width, max(width, area.width - widest, area.width // 2))
            wanted = sum(needs[name].wanted(area.width - width) for name in side)
            height = max(height, min(wanted, tallest))
            left, right = _top(area, height).split_vertical(width)
            return {"cores": left, **_beside(right, needs, side, below)}
    tallest = max(SMALLEST, tallest - sum(needs[name].least for name in side[:1]))
    height = grid(area.width, tallest)[1]
    return {"cores": _top(area, height)}


def _beside(area: Region, needs: Mapping[str, Need], names: list[str], below: list[str]) -> dict[str, Region]:
    """A side column, which takes one of the lower panes rather than stand half empty."""
    spare = area.height - sum(needs[name].wanted(area.width) for name in names)
    fitting = [name for name in below if needs[name].wanted(area.width) <= spare]
    return _stack(area, needs, [*names, *fitting[-1:]], log=False)


def _lower(area: Region, needs: Mapping[str, Need], names: list[str], log: bool) -> dict[str, Region]:
    wanted = sum(needs[name].wanted(area.width) for name in names)
    if area.width < _TWO_COLUMNS or wanted + (_LEAST_LOG if log else 0) <= area.height or len(names) + log < 2:
        return _stack(area, needs, names, log)
    areas = area.split_vertical(area.width // 2)
    columns: tuple[list[str], list[str]] = [], []
    heights = [0, 0]
    for name in names:
        shorter = heights[1] < heights[0]
        columns[shorter].append(name)
        heights[shorter] += needs[name].wanted(areas[shorter].width)
    log_column = heights[1] < heights[0]
    left, right = (_stack(areas[n], needs, columns[n], log and n == log_column) for n in (0, 1))
    return left | right if left and right else _stack(area, needs, names, log)


def _stack(area: Region, needs: Mapping[str, Need], names: Sequence[str], log: bool) -> dict[str, Region]:
    wanted = {name: max(needs[name].least, needs[name].wanted(area.width)) for name in names}
    heights: dict[str, int] = {}
    for name in names:
        cramped = name in _EXTRAS and heights
        taken = sum(min(wanted[other], _COMFORTABLE) if cramped else heights[other] for other in heights)
        if taken + needs[name].least <= area.height:
            heights[name] = needs[name].least
    spare = area.height - sum(heights.values())
    while spare and (growing := [name for name in heights if heights[name] < wanted[name]]):
        heights[min(growing, key=heights.__getitem__)] += 1
        spare -= 1
    if log and spare >= (_LEAST_LOG if heights else 1) and (heights or not names):
        heights["log"] = spare
    elif heights:
        heights["text" if "text" in heights else next(reversed(heights))] += spare
    elif names and area.height:
        heights[names[0]] = area.height
    regions, y = {}, area.y
    for name, height in heights.items():
        regions[name] = Region(area.x, y, area.width, height)
        y += height
    return regions
