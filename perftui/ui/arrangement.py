"""Shares the screen among the panes that have something to show. The regions tile it exactly.

At the top is the grid (or the runs), and beside it progress, runs and what else fits. The other panes lie below,
in two columns if the screen is wide. The log takes any room that would stand empty.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from textual.geometry import Region

# A pane with a border and one line.
SMALLEST = 3
_COMFORTABLE, _COMFORTABLE_LEADER = 8, 14
_LEAST_LOG = 6
_NARROWEST_SIDE, _SIDE_FOR_PROSE, _WIDEST_SIDE = 32, 44, 100
_TWO_COLUMNS = 136
# Below this width the grid has the first claim on the columns.
_NARROW_SCREEN = 100
# A side column with more blank cells than this is not worth narrowing the grid for.
_MOST_BLANK = 320
_SIDE, _BELOW = ("progress", "runs"), ("text", "threads", "results", "findings")
# These are shown only if the others can spare the room; a key opens each of them.
_EXTRAS = ("threads", "results", "findings")

# Given a width and heights to try in turn, the size at which the grid needs no scrolling, if there is one.
GridSize = Callable[[int, tuple[int, ...]], tuple[int, int] | None]
Plan = dict[str, Region]


@dataclass(frozen=True)
class Need:
    """Outer heights: `wanted` at a given outer width, and the `least` that is of use; and the `narrowest` width."""

    wanted: Callable[[int], int]
    least: int = SMALLEST
    narrowest: int = _NARROWEST_SIDE
    # It is what the user came for: it gets its room before the text does, and most of what is spare.
    leads: bool = False


def arrange(area: Region, needs: Mapping[str, Need], grid: GridSize | None, log: bool) -> Plan:
    return _Planner(area, needs, log).plan(grid)


class _Planner:
    def __init__(self, area: Region, needs: Mapping[str, Need], log: bool) -> None:
        self._area, self._needs, self._log = area, needs, log
        self._side, self._below = ([name for name in names if name in needs] for names in (_SIDE, _BELOW))
        wanted = max((needs[name].wanted(area.width) for name in self._below if name != "findings"), default=0)
        self._tallest = max(SMALLEST, area.height - min(wanted, max(5, area.height * 3 // 10)))

    def plan(self, grid: GridSize | None) -> Plan:
        area, top = self._area, self._with_grid(grid) if grid else self._without_grid()
        bottom = max((region.bottom for region in top.values()), default=area.y)
        rest = area.split_horizontal(bottom - area.y)[1]
        names = [name for name in self._side + self._below if name not in top]
        seam = max((region.x for region in top.values()), default=0) - area.x
        if lower := self._lower(rest, names, self._log and "log" not in top, seam):
            return top | lower
        return {name: r.grow((0, 0, rest.height, 0)) if r.bottom == bottom else r for name, r in top.items()}

    def _wanted(self, names: Sequence[str], width: int) -> int:
        return sum(self._needs[name].wanted(width) for name in names)

    def _top(self, height: int) -> Region:
        area = self._area
        return area.split_horizontal(height)[0] if SMALLEST <= height <= area.height - SMALLEST else area

    def _without_grid(self) -> Plan:
        width = self._area.width
        if len(self._side) < 2 or width < _TWO_COLUMNS:
            return {}
        height = min(max(self._wanted([name], width // 2) for name in self._side), self._tallest)
        left, right = self._top(height).split_vertical(width * 3 // 5)
        return {"runs": left, **self._beside(right, ["progress"])}

    def _with_grid(self, grid: GridSize) -> Plan:
        area, side = self._area, self._side
        above_side = self._tallest - sum(self._needs[name].least for name in side)
        narrowest = max((self._needs[name].narrowest for name in side), default=_NARROWEST_SIDE)
        for side_width in (area.width * 2 // 5, narrowest) if area.width >= _NARROW_SCREEN else (narrowest,):
            room = area.width - side_width
            if room >= _NARROWEST_SIDE and (size := self._whole(grid, room, self._tallest)):
                width = min(room, max(size[0], area.width - _WIDEST_SIDE))
                wanted = self._wanted(side, area.width - width)
                left, right = self._top(max(size[1], min(wanted, self._tallest))).split_vertical(width)
                beside = self._beside(right, side)
                half_empty = len(beside) == len(side) and (right.height - wanted) * right.width > _MOST_BLANK
                wide = self._whole(grid, area.width, above_side) if half_empty else None
                if beside and not (wide and wide[0] > room):
                    return {"cores": left, **beside}
                break
        alone = self._whole(grid, area.width, above_side)
        if alone is None and side:
            alone = self._whole(grid, area.width, self._tallest - SMALLEST)
        return {"cores": self._top(alone[1] if alone else max(SMALLEST, self._tallest - SMALLEST * bool(side)))}

    def _whole(self, grid: GridSize, width: int, tallest: int) -> tuple[int, int] | None:
        """The grid fills any room it gets, so a modest share is tried first."""
        return grid(width, (min(tallest, self._area.height // 2 + 3), tallest)) if tallest >= SMALLEST else None

    def _beside(self, area: Region, names: list[str]) -> Plan:
        """A side column, which takes lower panes or the log rather than stand half empty."""
        if area.width < _SIDE_FOR_PROSE:
            return self._stack(area, names, log=False)
        names, rows_below = names.copy(), self._area.height - area.height
        for name in self._below:
            spare = area.height - self._wanted(names, area.width)
            # Text moves up if it has as much room here, or if that gives a table of results the whole width.
            gains = "results" in self._below or spare * area.width >= rows_below * self._area.width
            roomier = name == "text" and gains and spare >= _LEAST_LOG
            if roomier or (name != "threads" and self._wanted([name], area.width) <= spare):
                names.append(name)
        # The log is better off below, where its lines are longer, if there is room for it.
        left_over = [name for name in self._below if name not in names]
        crowded = self._wanted(left_over, self._area.width) + _LEAST_LOG > rows_below
        return self._stack(area, names, self._log and crowded)

    def _lower(self, area: Region, names: list[str], log: bool, seam: int) -> Plan:
        """`seam` is where the top panes meet, which the columns keep to if it is near the middle."""
        roomy = self._wanted(names, area.width) + _LEAST_LOG <= area.height
        # With no log to fill it, a column of short panes would stand mostly empty.
        short = not log and self._wanted([name for name in names if name != "text"], area.width) <= area.height // 2
        if area.width < _TWO_COLUMNS or short or len(names) + (log and not roomy) < 2:
            return self._stack(area, names, log)
        seam = seam if area.width * 2 // 5 <= seam <= area.width * 3 // 5 else area.width // 2
        columns: tuple[list[str], list[str]] = [], []
        heights = [0, 0]
        for name in names:
            shorter = heights[1] < heights[0]
            columns[shorter].append(name)
            heights[shorter] += self._wanted([name], area.width - seam if shorter else seam)
        plan: Plan = {}
        log_column = int(heights[1] < heights[0]) if log else None
        if log and area.height - max(heights) >= _LEAST_LOG > abs(heights[0] - heights[1]):
            area, plan["log"] = area.split_horizontal(max(heights))
            log_column = None
        elif log and roomy:
            return self._stack(area, names, log)
        left, right = (
            self._stack(half, columns[n], n == log_column) for n, half in enumerate(area.split_vertical(seam))
        )
        return left | right | plan if left and right else self._stack(area, names, log and not plan) | plan

    def _stack(self, area: Region, names: Sequence[str], log: bool) -> Plan:
        needs = self._needs
        wanted = {name: needs[name].wanted(area.width) for name in names}
        heights: dict[str, int] = {}
        leaders = {name for name in names if needs[name].leads}
        extras = {*_EXTRAS, *(["text"] if leaders else [])} - leaders
        comfort = {name: min(wanted[name], _COMFORTABLE_LEADER if name in leaders else _COMFORTABLE) for name in names}
        for name in sorted(names, key=extras.__contains__):
            taken = sum(max(rows, comfort[other]) if name in extras else rows for other, rows in heights.items())
            if taken + (least := min(needs[name].least, wanted[name])) <= area.height:
                heights[name] = least
        heights = {name: heights[name] for name in names if name in heights}
        spare = area.height - sum(heights.values())
        while spare and (growing := [name for name in heights if heights[name] < wanted[name]]):
            heights[min(growing, key=lambda name: heights[name] / (4 if name in ("runs", *leaders) else 1))] += 1
            spare -= 1
        if heights and not (log and spare >= _LEAST_LOG):
            heights["text" if "text" in heights else next(reversed(heights))] += spare
        elif spare and (log or names):
            heights[names[0] if names and not heights else "log"] = spare
        plan, y = {}, area.y
        for name, height in heights.items():
            plan[name] = Region(area.x, y, area.width, height)
            y += height
        return plan
