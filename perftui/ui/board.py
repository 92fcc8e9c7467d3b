"""The panes of one job: which are shown and where, and what each is given. A pane is made when first needed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, cast

from textual.geometry import Region
from textual.screen import Screen
from textual.widget import Widget

from perftui.model.placement import Placement
from perftui.model.run import Run
from perftui.settings import PANES
from perftui.ui.arrangement import SMALLEST, Need, arrange
from perftui.ui.panes.findings import FindingsPane
from perftui.ui.panes.log import LogPane
from perftui.ui.panes.progress import ProgressPane, progress_rows
from perftui.ui.panes.runs import RunsPane, worth_a_table
from perftui.ui.panes.text import TextPane, text_rows
from perftui.ui.tab import Tab, has_bindings, now_of

if TYPE_CHECKING:
    from perftui.ui.panes.grid import GridPane
    from perftui.ui.panes.results import ResultsPane
    from perftui.ui.panes.threads import ThreadsPane

_FRAME_ROWS, _FRAME_COLUMNS = 2, 4
# The log pane would only repeat the text pane if that has this share of the log, or this many of its last lines.
_MOSTLY, _LINES_IN_SIGHT = 0.75, 12
# Leaves 24 spaced CPUs a row to the grid at 80 columns.
_WIDTH_FOR_PHASES = 23


class Placer:
    """Puts widgets at fixed regions, and asks for a layout only when one has moved."""

    def __init__(self) -> None:
        self.regions: dict[Widget, Region | None] = {}

    def put(self, widget: Widget, region: Region | None) -> None:
        region = region or None
        if widget in self.regions and self.regions[widget] == region:
            return
        self.regions[widget] = region
        widget.display = region is not None
        if region:
            styles = widget.styles
            styles.position, styles.offset, styles.width, styles.height = "absolute", region.offset, *region.size


class Board:
    def __init__(self, screen: Screen[None], tab: Tab, hidden: set[str], say: Callable[[str], None]) -> None:
        self._screen, self._tab, self._say = screen, tab, say
        self.hidden = hidden
        # The pane that has the whole board to itself.
        self.zoomed: str | None = None
        self.shown: dict[str, Region] = {}
        # The panes stay where they are between one run's start and its first bindings.
        self._planned_for: tuple[Region, set[str]] | None = None
        self._panes: dict[str, Widget] = {}
        self._placer = Placer()

    @property
    def grid(self) -> "GridPane":
        return cast("GridPane", self.pane("cores"))

    @property
    def log(self) -> LogPane:
        return cast(LogPane, self.pane("log"))

    @property
    def findings(self) -> FindingsPane:
        return cast(FindingsPane, self.pane("findings"))

    @property
    def focused(self) -> str | None:
        return next((name for name in self.shown if self._panes[name].has_focus_within), None)

    @property
    def pager(self) -> LogPane | TextPane | None:
        """The zoomed log or text, while it is scrolled back and time is now."""
        pane = self._panes.get(self.zoomed or "")
        reading = isinstance(pane, LogPane | TextPane) and pane.scrolled_back and not self._tab.view.playhead
        return cast(LogPane | TextPane, pane) if reading else None

    @property
    def has_grid(self) -> bool:
        if not (has_bindings(self._tab.run) or self._tab.view.samples):
            return False
        self._fill("cores")
        return self.grid.has_content

    @property
    def settled(self) -> bool:
        return ("log" not in self._panes or self.log.settled) and ("cores" not in self._panes or self.grid.settled)

    def stop_search(self) -> bool:
        return "log" in self._panes and self.log.stop_search()

    def pane(self, name: str) -> Widget:
        if name not in self._panes:
            pane = self._panes[name] = self._make(name)
            pane.add_class("pane")
            self._placer.put(pane, None)
            self._screen.mount(pane)
        return self._panes[name]

    def focus(self, name: str) -> None:
        pane = self.pane(name)
        if pane.can_focus:
            self._screen.set_focus(pane, scroll_visible=False)
        else:
            pane.call_later(pane.focus)

    def cycle(self, direction: int) -> str | None:
        """The next pane in reading order; while zoomed, the next of all."""
        names = [name for name in PANES if self.zoomed and (name != "cores" or self.has_grid)] or list(self.shown)
        current = self.zoomed or self.focused
        return names[(names.index(current) + direction) % len(names)] if current in names else next(iter(names), None)

    def update(self, area: Region) -> None:
        if self.zoomed == "cores" and not self.has_grid:
            self.zoomed = None
        if self.zoomed:
            self.shown = {self.zoomed: area}
        elif not (self._tab.expects_bindings and (area, self.hidden) == self._planned_for):
            grid = cache(self.grid.whole_size) if "cores" not in self.hidden and self.has_grid else None
            needs = self._needs(area)
            # Beside a preview of the end, the log would show lines from the middle.
            log = "log" not in self.hidden and not self._tab.view.is_preview
            log = log and not ("text" in needs and self._log_repeats_text())
            self.shown = arrange(area, needs, grid, log) or {"log": area}
        self._planned_for = None if self.zoomed else (area, self.hidden.copy())
        for name in self.shown:
            self._fill(name)
        for name, pane in self._panes.items():
            region = self.shown.get(name)
            self._placer.put(pane, region)
            pane.set_class(bool(region and region.height < SMALLEST), "-bare")

    def tick(self) -> None:
        """Only time has passed."""
        if "progress" in self.shown:
            self._fill("progress")

    def _texts(self) -> tuple[Run, ...]:
        return tuple(run for run in (self._tab.run, self._tab.trailing) if run)

    def _log_repeats_text(self) -> bool:
        view, run = self._tab.view, self._tab.run
        if run and has_bindings(run) and not run.progress and self._tab.picked is None:
            last_binding = max(items[-1].line for items in (run.placement.threads, run.placement.ranks) if items)
            if min(view.lines - last_binding, run.output.raw.count(b"\n")) > _LINES_IN_SIGHT:
                return True
        return sum(len(run.output.raw) + run.output.dropped for run in self._texts()) > _MOSTLY * view.offset

    def _is_streaming(self) -> bool:
        run = self._tab.run
        return bool(run and run.status == "running" and not self._tab.view.job.ended)

    def _needs(self, area: Region) -> dict[str, Need]:
        view, run, texts = self._tab.view, self._tab.run, self._texts()
        streaming, needs = self._is_streaming() or len(texts) > 1, {}

        def rows(number: int, least: int = SMALLEST) -> Need:
            return Need(lambda _: number + _FRAME_ROWS, min(least, number + _FRAME_ROWS))

        @cache
        def text_height(width: int) -> int:
            filled = text_rows(texts, max(1, width - _FRAME_COLUMNS), area.height)
            if not filled or not streaming:
                return filled and filled + _FRAME_ROWS
            # In large steps, so that text that is still coming seldom moves the other panes.
            return _FRAME_ROWS + (area.height if texts[0].generated else max(2, 1 << (filled - 1).bit_length()))

        if run and progress_rows(run):
            needs["progress"] = rows(progress_rows(run))
            if all(bar.percent is None and bar.began_at is None for bar in run.progress):
                needs["progress"] = replace(needs["progress"], narrowest=_WIDTH_FOR_PHASES)
        # The results of a lone run that is over say more than its last output, and all that its row would.
        profiled = bool(run and run.hotspots) and len(view.job.runs) == 1 and not self._is_streaming()
        profiled = profiled and "results" not in self.hidden
        if worth_a_table(view.job.runs) and not profiled:
            needs["runs"] = rows(len(view.job.runs) + 1, least=5)
        if texts and text_height(area.width):
            needs["text"] = Need(text_height, least=5 if profiled else SMALLEST)
        if view.samples:
            threads = sum(max(len(sample.threads) for sample in host[-3:]) for host in view.samples.values() if host)
            needs["threads"] = rows(threads + 4, least=8)
        if run and (run.hotspots or run.transfers):
            table = rows(min(len(run.hotspots), 16) + len(run.transfers) + 6, least=10)
            needs["results"] = replace(table, leads=profiled)
        # The verdict line says as much as one finding would.
        if len(view.findings) > 1 or len(view.notes) > 1:
            self._fill("findings")
            needs["findings"] = Need(
                cache(
                    lambda width: self.findings.wanted_height(width - _FRAME_COLUMNS, area.height // 2) + _FRAME_ROWS
                ),
                least=6,
            )
        return {name: need for name, need in needs.items() if name not in self.hidden}

    def _make(self, name: str) -> Widget:
        if name == "cores":
            from perftui.ui.panes.grid import GridPane

            return GridPane()
        if name == "results":
            from perftui.ui.panes.results import ResultsPane

            return ResultsPane()
        if name == "threads":
            from perftui.ui.panes.threads import ThreadsPane

            return ThreadsPane()
        if name == "log":
            return LogPane(self._tab, self._say)
        if name in ("runs", "findings"):
            return RunsPane(self._tab) if name == "runs" else FindingsPane(self._tab)
        return ProgressPane() if name == "progress" else TextPane()

    def _fill(self, name: str) -> None:
        pane, tab = self.pane(name), self._tab
        view, run = tab.view, tab.run
        if isinstance(pane, LogPane):
            rows = self.shown[name].height
            pane.update(rows - _FRAME_ROWS if rows >= SMALLEST else rows)
        elif isinstance(pane, RunsPane):
            pane.update(self.shown[name].width - _FRAME_COLUMNS)
        elif isinstance(pane, FindingsPane):
            pane.update()
        elif isinstance(pane, ProgressPane):
            pane.show(run, now_of(view))
        elif isinstance(pane, TextPane):
            pane.show(self._texts(), self._is_streaming())
        elif name == "results":
            cast("ResultsPane", pane).show(run, bool(run and tab.session.can_export(run)))
        elif name == "threads":
            cast("ThreadsPane", pane).show(view.samples)
        else:
            # Samples are of the present: not of an earlier run, and a job's last ones show only its launcher.
            past = tab.picked is not None or (view.job.ended and has_bindings(run))
            self.grid.show(run.placement if run else Placement(), {} if past else view.samples)
