"""The log pane: a window on the raw log, which stays on disk. It follows the end until the user scrolls or searches."""

from collections.abc import Callable
from typing import ClassVar

from rich.segment import Segment
from textual.binding import Binding, BindingType

from perftui.model.findings import Finding
from perftui.ui.drawing.canvas import Scroller, set_titles
from perftui.ui.drawing.lines import Line, fit, span, under
from perftui.ui.errand import Errand
from perftui.ui.tab import Tab

_SIDEWAYS = 20


class LogPane(Scroller):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", f"shift(-{_SIDEWAYS})"),
        Binding("right", f"shift({_SIDEWAYS})"),
        Binding("F", "edge(1)"),
    ]

    def __init__(self, tab: Tab, say: Callable[[str], None]) -> None:
        super().__init__()
        self._tab, self._say = tab, say
        # The first line shown; None follows the end.
        self._top: int | None = None
        self._left = self._height = 0
        self._lit: int | None = None
        self._picked: int | None = None
        self._query = ""
        self._generation = tab.view.generation
        self._window: tuple[int, list[str]] = (1, [])
        self._asked: object = None
        self._reader = Errand(self, self._keep_window)
        self._searcher = Errand(self, self._go_to_match)
        self._search: object = None
        self._on_found: Callable[[], None] = lambda: None
        self._flagged: tuple[object, dict[int | None, Finding]] = (None, {})

    @property
    def settled(self) -> bool:
        return not (self._reader.busy or self._searcher.busy)

    @property
    def scrolled_back(self) -> bool:
        return self._first() < self._last_top()

    def update(self, height: int | None = None) -> None:
        """`height` is the one that the pane is about to get, so that its first paint is right."""
        view, height = self._tab.view, height or self._height
        self._height = height
        if view.generation != self._generation:
            self._generation, self._top, self._lit = view.generation, None, None
        if self._tab.picked != self._picked:
            self._picked, run = self._tab.picked, self._tab.numbered(self._tab.picked)
            self._top, self._lit = run.first_line if run and not view.is_preview else None, None
        set_titles(self, "Log", "" if self._top is None else "scrolled back: End follows")
        first = self._first()
        wanted = first, height, view.generation, view.offset if first + height > view.lines else None
        if height and wanted != self._asked:
            self._asked = wanted
            self._reader.run(lambda: (first, self._tab.session.log.lines(first, height)))
        else:
            self.repaint()

    def _keep_window(self, window: tuple[int, list[str]]) -> None:
        self._window = window
        self.repaint()

    def _last_top(self) -> int:
        return max(1, self._tab.view.lines - self._height + 1)

    def _first(self) -> int:
        if self._top is not None and self._lit is not None and self._top == self._lit:
            # A line that was jumped to gets some context above it.
            return max(1, min(self._lit - self._height // 3, self._last_top()))
        return min(self._top or self._last_top(), self._last_top())

    def action_move(self, lines: int) -> None:
        top = max(1, self._first() + lines)
        self._top = None if top >= self._last_top() and lines > 0 else top
        if self._top in (None, self._lit):
            self._lit = None
        self.update()

    def action_shift(self, cells: int) -> None:
        longest = max(map(len, self._window[1]), default=0)
        self._left = max(0, min(self._left + cells, longest - _SIDEWAYS))
        self.repaint()

    def go_to(self, line: int, column: int = 0) -> None:
        self._top = self._lit = line
        self._left = column
        self.update()

    def search(self, query: str, direction: int, found: Callable[[], None]) -> None:
        """Look from the lit line, or else from the window, and go round at the end."""
        log, lines, first = self._tab.session.log, self._tab.view.lines, self._first()
        if self._lit is not None and query == self._query and first <= self._lit < first + max(1, self._height):
            start = self._lit + direction
        elif direction < 0:
            start = min(lines, first + self._height)
        else:
            start = 1 if self._top is None else first
        self._query, self._on_found = query, found
        self._search = mine = object()

        def stale() -> bool:
            return self._search is not mine

        def look_for_it() -> tuple[object, int | None, str, bool]:
            line = log.search(query, start, direction < 0, stale) if 1 <= start <= lines else None
            went_round = line is None
            if went_round and not stale():
                line = log.search(query, 1 if direction > 0 else lines, direction < 0, stale)
            return mine, line, "".join(log.lines(line, 1)) if line else "", went_round

        self._say(f"Searching for {query}; Esc stops")
        self._searcher.run(look_for_it)

    def stop_search(self) -> bool:
        """Whether there was one to stop."""
        self._search = None
        return self._searcher.busy

    def on_unmount(self) -> None:
        self.stop_search()

    def _go_to_match(self, result: tuple[object, int | None, str, bool]) -> None:
        search, line, text, went_round = result
        if search is not self._search:
            return
        if line is None:
            self._say(f"Not found: {self._query}")
            return
        self._say("The search went round the end of the log" if went_round else "")
        self._on_found()
        column = self._folded(text.expandtabs()).find(self._query)
        seen = column + len(self._query) < (self.size.width or self.screen.size.width) - 16
        self.go_to(line, 0 if seen else max(0, column - _SIDEWAYS))

    def _folded(self, text: str) -> str:
        """Smart case: a query without capitals matches any."""
        folded = text.lower() if self._query == self._query.lower() else text
        return folded if len(folded) == len(text) else text

    def draw(self, width: int, height: int) -> list[Line]:
        look, view = self.look, self._tab.view
        first, texts = self._window
        if not texts:
            return [[span("" if view.lines else "The log is empty so far.", look.muted)]]
        if self._flagged[0] is not view.findings:
            self._flagged = view.findings, {finding.line: finding for finding in reversed(view.findings)}
        flagged = {} if view.is_preview else self._flagged[1]
        digits = len(str(first + len(texts)))
        lines = []
        for number, text in enumerate(texts[:height], first):
            glyph, style = look.severity(flagged[number].severity) if number in flagged else (" ", look.muted)
            line = [Segment(f"{number:>{digits}}{glyph} ", style), *self._text(text, width)]
            lines.append(under(fit(line, width - 1, look), look.selected) if number == self._lit else line)
        return self.with_scroll_bar(lines, first - 1, view.lines if len(lines) == height else 0, width)

    def _text(self, text: str, width: int) -> Line:
        look, end = self.look, self._left + 2 * width
        text = text[:end].expandtabs()[self._left : end]
        # Out of focus it only fills the room, and stands back from the other panes.
        style = look.text if self.has_focus else look.muted
        folded, line, start = self._folded(text), [], 0
        while self._query and (hit := folded.find(self._query, start)) >= 0:
            line += [span(text[start:hit], style), span(text[hit : hit + len(self._query)], look.match)]
            start = hit + len(self._query)
        return [*line, span(text[start:], style)]
