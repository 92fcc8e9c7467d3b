"""The lines under the header: what is wrong with the source, the verdict on the job, and the latest note."""

from typing import NamedTuple

from textual import events
from textual.message import Message

from perftui.analysis.placement import placement_findings, placement_summary
from perftui.model.findings import Finding
from perftui.model.placement import Placement
from perftui.model.run import Run
from perftui.ui.drawing.canvas import Canvas
from perftui.ui.drawing.lines import Line, fit, gap, span, spread, width_of, wrap
from perftui.ui.errand import Errand
from perftui.ui.tab import Tab, has_bindings, silence_of
from perftui.units import age, count

_LONG_SILENCE_SECONDS = 60
# Past this, it is far likelier an old log than a job with a full buffer.
_OLD_LOG_SECONDS = 86_400
_LONGEST_MESSAGE = 1000
_HOW_TO_LOG_IN = "Press a to log in again."
_HOW_TO_GET_BINDINGS = "OMP_DISPLAY_AFFINITY=true or perftui run --bindings prints them"


class _Summary(NamedTuple):
    run: int
    text: str | None
    # False while a fault is held back until it has stood for a while.
    is_sound: bool


def _summarise(run: Run) -> _Summary:
    is_sound = all(finding.severity == "info" for finding in placement_findings(run))
    return _Summary(run.number, placement_summary(run), is_sound)


def _rows(text: Line, width: int, height: int) -> list[Line]:
    """A break before the last part, such as the advice, reads better if it costs no line."""
    rows = wrap(text, width, indent=2)
    parted = wrap(text[:-1], width, indent=2) + wrap([gap(2), text[-1]], width, indent=2)
    return parted if len(parted) == len(rows) <= height else rows


def is_long_silent(tab: Tab) -> bool:
    view, run = tab.view, tab.run
    waiting = view.status.state == "following" and not view.job.ended and run is not None and run.status == "running"
    return waiting and _LONG_SILENCE_SECONDS <= (silence_of(view) or 0) < _OLD_LOG_SECONDS


class Verdict(Canvas):
    class Clicked(Message):
        pass

    class Changed(Message):
        """Its text arrived late, and may need another height."""

    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._tab = tab
        self._asked: tuple[int, Placement] | None = None
        self._summary = _Summary(0, None, False)
        self._errand = Errand(self, self._keep_summary)
        self._asking = False

    def update(self) -> None:
        run, asked = self._tab.run, self._asked
        if run and not self._tab.headline and not (asked and asked[0] == run.number and asked[1] is run.placement):
            self._asked, self._asking = (run.number, run.placement), True
            self._errand.run(lambda: _summarise(run))
            self._asking = False

    @property
    def settled(self) -> bool:
        return not self._errand.busy

    def _keep_summary(self, summary: _Summary) -> None:
        self._summary = summary
        if not self._asking:
            self.post_message(self.Changed())

    def draw(self, width: int, height: int) -> list[Line]:
        """As few lines as it needs, up to `height`."""
        trouble = self._trouble()
        lines = self._paragraph(trouble, [], width, max(1, height - 1)) if trouble else []
        if len(lines) < height and (self._tab.run or not trouble):
            lines += self._paragraph(*self._verdict(), width, height - len(lines))
        if len(lines) < height:
            lines += self._aside(width)
        return lines

    def _paragraph(self, text: Line, corner: Line, width: int, height: int) -> list[Line]:
        look = self.look
        corner = [gap(2), *corner, gap()] if corner and width >= 60 else []
        room = width - width_of(corner) - 2
        rows, narrowed = _rows(text, width - 2, height), _rows(text, room, height)
        if len(rows) > height or (width_of(rows[-1]) > room and len(narrowed) <= height):
            rows = narrowed
        elif width_of(rows[-1]) > room:
            # The end of the advice is worth more.
            corner = []
        if len(rows) > height:
            rows[height - 1 :] = [fit([*rows[height - 1], gap(), *rows[height][1:], gap(room)], room, look)]
        # The corner goes after the last words, lest it read as part of the sentence.
        return [spread([gap(), *row], corner if row is rows[-1] else [], width, look) for row in rows]

    def _trouble(self) -> Line:
        look, status, error = self.look, self._tab.view.status, self._tab.session.error
        detail = status.detail[:_LONGEST_MESSAGE]
        cause = f": {detail.rstrip('.')}." if detail else "."
        if status.state == "failed":
            return [span(f"{look.glyphs.error} {error or detail}", look.error)]
        if status.state == "waiting":
            return [span(f"{look.glyphs.open} Waiting{cause}", look.warning)]
        if status.state == "reconnecting":
            return [span(f"{look.glyphs.warning} Not live, reconnecting{cause}", look.warning)]
        if status.state == "needs-login":
            return [span(f"{look.glyphs.warning} Not live{cause} ", look.warning), span(_HOW_TO_LOG_IN, look.key)]
        return []

    def _verdict(self) -> tuple[Line, Line]:
        look, view, run, finding = self.look, self._tab.view, self._tab.run, self._tab.headline
        if finding:
            others = len(view.findings) - 1
            return self._finding(finding), [span(f"+{others:,} more", look.muted)] if others else []
        faults = sum(finding.severity != "info" for finding in view.findings)
        corner = [span(f"{count(faults, 'finding')} in other runs", look.warning)] if faults else []
        summary = self._summary.text if run and self._summary.run == run.number else None
        if summary and self._summary.is_sound:
            return [span(f"{look.glyphs.ok} ", look.ok), *self._scope(), span(summary, look.ok)], corner
        if summary:
            text = f"No verdict yet, as lines may still be arriving: {summary}"
        elif run is None:
            text = "Reading the log" if view.status.state == "reading" else "No output yet"
        elif has_bindings(run):
            text = "The bindings give too little for a verdict" if self.settled else "Judging the placement"
        elif self._tab.expects_bindings or view.loading is not None:
            text = "No bindings seen yet"
        elif view.samples:
            text = "No fault in the live samples; the log has no bindings to compare them with"
        else:
            text = f"No bindings: {_HOW_TO_GET_BINDINGS}"
        return [span(f"{look.glyphs.open} ", look.muted), *self._scope(), span(text, look.muted)], corner

    def _finding(self, finding: Finding) -> Line:
        look, tab = self.look, self._tab
        glyph, style = look.severity(finding.severity)
        line = [span(f"{glyph} ", style), *self._scope()]
        if len(tab.view.job.runs) > 1 and not tab.view.is_preview:
            line.append(span(f"Run {finding.run:,}: ", style))
        # The lines after the first quote the tool, and would crowd out the advice. The findings pane has them.
        message = finding.message[:_LONGEST_MESSAGE].partition("\n")[0]
        if not finding.advice:
            return [*line, span(message, style)]
        return [*line, span(message.rstrip(".") + ". ", style), span(finding.advice[:_LONGEST_MESSAGE], look.text)]

    def _scope(self) -> Line:
        view = self._tab.view
        if view.is_preview:
            return [span("From the end of the log only: ", self.look.warning)]
        partial = view.loading is not None and self._tab.run
        return [span("From part of the log: ", self.look.warning)] if partial else []

    def _aside(self, width: int) -> list[Line]:
        look, view = self.look, self._tab.view
        if view.notes:
            text = view.notes[-1].message[:_LONGEST_MESSAGE]
        elif is_long_silent(self._tab):
            text = f"No output for {age(silence_of(view) or 0)}; it may be buffered"
        else:
            return []
        corner = [span(count(len(view.notes), "note"), look.muted)] if len(view.notes) > 1 else []
        return self._paragraph([span(f"{look.glyphs.info} {text}", look.muted)], corner, width, 1)

    def on_click(self, _event: events.Click) -> None:
        self.post_message(self.Clicked())
