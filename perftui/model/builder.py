"""Events to runs: decides where one run ends and the next begins."""

import copy

from perftui import limits
from perftui.model import events
from perftui.model.draft import RunDraft
from perftui.model.output import Wrapping
from perftui.model.placement_events import PlacementEvent
from perftui.model.run import Job, Note, Run, RunStatus

_MOST_NOTES = 20


class JobBuilder:
    def __init__(self) -> None:
        # When the bytes being read arrived, if that is known.
        self.now: float | None = None
        self.wrapping = Wrapping()
        self._closed: list[Run] = []
        self._draft = RunDraft(1, 1)
        self._notes: dict[str, Note] = {}
        self._ended: events.JobEnded | None = None

    @property
    def between_runs(self) -> bool:
        """Whether the next output could begin a run. If so it must come line by line, through `add_line`."""
        draft = self._draft
        return draft.closing or not (draft.has_output or draft.has_tool_line)

    def add_line(self, raw: bytes, line: int, rank: int | None) -> None:
        """One line of the program's output that is not blank."""
        if self._draft.closing and not self._is_straggler(rank):
            self._next_run(line)
        self._draft.has_output = True
        self.add_output(raw)

    def add_output(self, raw: bytes | memoryview) -> None:
        """Any stretch of the program's output within a run."""
        if not self._draft.muted:
            self._draft.output.add(raw)

    def yield_line(self) -> None:
        self._draft.output.yield_line()

    def apply(self, event: events.Event, line: int, rank: int | None = None) -> None:
        if isinstance(event, events.Noted):
            self.note(event.message, line)
            return
        if isinstance(event, events.JobEnded):
            self._ended = event
            if event.failure:
                self.apply(events.Noticed("job-failed", "job", event.failure), line)
            return
        if self._begins_run(event, rank):
            self._next_run(line)
        self._draft.has_tool_line = True
        if not isinstance(event, PlacementEvent):
            self._draft.apply(event, line, rank, self.now)
        elif rest := self._draft.placement.absorb(event):
            if self._next_run(line):
                self.apply(rest, line, rank)

    def note(self, message: str, line: int | None = None) -> None:
        if len(self._notes) < _MOST_NOTES:
            self._notes.setdefault(message, Note(message, line))

    def _begins_run(self, event: events.Event, rank: int | None) -> bool:
        draft = self._draft
        match event:
            case PlacementEvent() | events.Progress(own=True) | events.GenerationBegan():
                return draft.closing and not self._is_straggler(rank)
            case events.Timed(continues=False):
                return draft.timing is not None
            case events.RunBegan(marker):
                return draft.closing or marker in draft.markers
            case events.CollectionBegan(late=late):
                only_program_ended = not (draft.closed or draft.timing)
                return draft.closing and not (late and only_program_ended) and not self._is_straggler(rank)
        return False

    def _is_straggler(self, rank: int | None) -> bool:
        """A rank whose profiler has yet to speak, though those of other ranks have finished."""
        draft = self._draft
        return (
            bool(draft.collecting_ranks)
            and rank is not None
            and rank not in draft.collecting_ranks
            and not draft.timing
        )

    def _next_run(self, line: int) -> bool:
        if len(self._closed) + 1 >= limits.RUNS:
            self.note(f"more than {limits.RUNS:,} runs: the rest are read as one", line)
            return False
        self._closed.append(self._draft.freeze("unknown", self.wrapping, final=True))
        self._draft = RunDraft(len(self._closed) + 1, line)
        return True

    def copy(self) -> "JobBuilder":
        twin = copy.copy(self)
        twin._closed, twin._draft, twin._notes = self._closed.copy(), self._draft.copy(), self._notes.copy()
        return twin

    def job(self, *, following: bool) -> Job:
        """Closed runs are the same objects every time."""
        draft, ended = self._draft, self._ended
        unfinished: RunStatus = "running" if following and not ended else "incomplete"
        if ended and ended.exit_status == 0 and draft.open_collections <= 0:
            unfinished = "done"
        last = draft.freeze(unfinished, self.wrapping)
        counted = draft.has_tool_line or (draft.has_output and not self._closed)
        return Job(
            runs=(*self._closed, last) if counted else tuple(self._closed),
            trailing=last if draft.has_output and not counted else None,
            notes=tuple(self._notes.values()),
            recognised=draft.has_tool_line or bool(self._closed),
            ended=ended is not None,
            exit_status=ended.exit_status if ended else None,
        )
