"""The run that is still being read."""

import copy
from collections import Counter

from perftui import limits
from perftui.model import events
from perftui.model.output import OutputTail, Wrapping
from perftui.model.placement_draft import PlacementDraft
from perftui.model.run import Artifact, Bar, Hotspot, Notice, ProcessCount, Run, RunStatus, Timing, Transfer

_FAILURES = ("import-failed", "profiler-failed", "job-failed")


class RunDraft:
    def __init__(self, number: int, first_line: int) -> None:
        self.number = number
        self.first_line = first_line
        self.has_tool_line = False
        self.has_output = False
        self.placement = PlacementDraft()
        self.output = OutputTail()
        self.generated = False
        self.muted = False
        self.markers: set[str] = set()
        self.begun: Counter[tuple[str, str]] = Counter()
        self.closed: Counter[str] = Counter()
        self.collecting_ranks: set[int] = set()
        self.program_ended = False
        self.timing: Timing | None = None
        self.report_name: str | None = None
        self.program_name: str | None = None
        self.bars: dict[tuple[str, int | None], Bar] = {}
        self.artifacts: list[Artifact] = []
        self.commands: dict[str, None] = {}
        self.metrics: dict[str, float] = {}
        self.hotspots: dict[tuple[str, str], Hotspot] = {}
        self.transfers: dict[str, Transfer] = {}
        self.notices: list[Notice] = []
        self.process_counts: list[ProcessCount] = []

    @property
    def open_collections(self) -> int:
        return max((count - self.closed[tool] for (tool, _), count in self.begun.items()), default=0)

    @property
    def closing(self) -> bool:
        """Closing lines have been seen, so the next output or start line belongs to another run."""
        return bool(self.timing or self.closed or self.program_ended) and self.open_collections <= 0

    def apply(self, event: events.Event, line: int, rank: int | None, now: float | None) -> None:
        match event:
            case events.Progress():
                self._advance(event, line, now)
            case events.RunBegan(marker):
                self.markers.add(marker)
            case events.Named(name):
                self.program_name = self.program_name or name
            case events.CollectionBegan(tool, step):
                self.begun[tool, step] += 1
                if rank is not None:
                    self.collecting_ranks.add(rank)
            case events.CollectionEnded(tool, every):
                begun = max((count for (name, _), count in self.begun.items() if name == tool), default=1)
                self.closed[tool] = begun if every else self.closed[tool] + 1
                if self.closing:
                    self._end_phases(now)
            case events.ProgramEnded():
                self.program_ended = True
            case events.ProcessesCounted(host, processes):
                self.process_counts.append(ProcessCount(host, processes, line))
            case events.ArtifactWritten(path, tool, name):
                self.artifacts.append(Artifact(path, line, tool))
                self.report_name = self.report_name or name
            case events.CommandOffered(command):
                self.commands[command] = None
            case events.Timed(timing):
                known = self.timing or Timing()
                self.timing = Timing(*(old if new is None else new for old, new in zip(known, timing, strict=True)))
            case events.GenerationBegan():
                self.output, self.generated, self.muted = OutputTail(), True, False
            case events.GenerationEnded():
                self.muted = self.generated
            case events.Measured(name, value):
                self.metrics[name] = value
            case events.HotspotFound(hotspot):
                self.hotspots[hotspot.kind, hotspot.name] = hotspot
            case events.TransferMeasured(transfer):
                old = self.transfers.get(transfer.direction, transfer)
                self.transfers[transfer.direction] = Transfer(
                    transfer.direction, transfer.bytes or old.bytes, transfer.seconds or old.seconds
                )
            case events.Noticed(kind, tool, message, continues):
                if continues and self.notices:
                    last = self.notices[-1]
                    self.notices[-1] = last._replace(message=f"{last.message}\n{message}")
                elif len(self.notices) < limits.ITEMS_PER_RUN:
                    self.notices.append(Notice(kind, tool, message, line))

    def _advance(self, frame: events.Progress, line: int, now: float | None) -> None:
        key = frame.name, frame.stage
        percent = None if frame.percent is None else int(frame.percent)
        bar = self.bars.get(key)
        if bar is None:
            if not frame.own:
                self._end_phases(now)
            bar = Bar(frame.name, line, percent, frame.stage, frame.stages, began_at=now, changed_at=now)
        elif bar.percent != percent:
            bar = bar._replace(percent=percent, changed_at=now)
        else:
            return
        self.bars[key] = bar._replace(finished=percent == 100, ended_at=now if percent == 100 else None)

    def _end_phases(self, now: float | None) -> None:
        for key, bar in self.bars.items():
            if bar.percent is None and not bar.finished:
                self.bars[key] = bar._replace(finished=True, ended_at=now)

    def copy(self) -> "RunDraft":
        twin = copy.copy(self)
        vars(twin).update({name: value.copy() for name, value in vars(self).items() if hasattr(value, "copy")})
        return twin

    def freeze(self, unfinished: RunStatus, wrapping: Wrapping, *, final: bool = False) -> Run:
        """`unfinished` is the status for a run with no closing lines and no failure."""
        status: RunStatus = "done" if self.closing else unfinished
        if any(notice.kind in _FAILURES for notice in self.notices):
            status = "failed"
        first_bar = next((bar.name.rpartition(".")[0] for bar in self.bars.values() if bar.stage), None)
        return Run(
            number=self.number,
            name=self.report_name or first_bar or self.program_name or f"run {self.number}",
            status=status,
            first_line=self.first_line,
            placement=self.placement.freeze(final=final),
            progress=tuple(self.bars.values()),
            timing=self.timing,
            artifacts=tuple(self.artifacts),
            commands=tuple(self.commands),
            output=self.output.freeze(wrapping),
            generated=self.generated,
            metrics=dict(self.metrics),
            hotspots=tuple(self.hotspots.values()),
            transfers=tuple(self.transfers.values()),
            notices=tuple(self.notices),
            process_counts=tuple(self.process_counts),
            open_collections=max(0, self.open_collections),
        )
