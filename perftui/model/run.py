"""Runs and the job that holds them: immutable, so any thread may keep and read them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from perftui.model.output import Output
from perftui.model.placement import Placement

RunStatus = Literal["running", "done", "failed", "incomplete", "unknown"]
HotspotKind = Literal["function", "loop", "kernel", "api", "range", "syscall"]
NoticeKind = Literal["warning", "remark", "diverted", "import-failed", "profiler-failed", "job-failed"]


class Bar(NamedTuple):
    """A bar's last frame, or a phase if it has no `percent`. Times are None unless arrival times are known."""

    name: str
    line: int
    percent: int | None = None
    stage: int | None = None
    stages: int | None = None
    finished: bool = False
    began_at: float | None = None
    changed_at: float | None = None
    ended_at: float | None = None
    # When the program's own bar will be full at its pace so far.
    eta: float | None = None


class Timing(NamedTuple):
    real: float | None = None
    user: float | None = None
    sys: float | None = None


class Artifact(NamedTuple):
    path: str
    line: int
    tool: str


class Hotspot(NamedTuple):
    kind: HotspotKind
    name: str
    percent: float | None
    seconds: float | None
    calls: int | None = None
    source: str | None = None


class Transfer(NamedTuple):
    direction: str
    bytes: int | None
    seconds: float | None

    @property
    def gb_per_s(self) -> float | None:
        return self.bytes / self.seconds / 1e9 if self.bytes and self.seconds else None


class Notice(NamedTuple):
    """A tool's own warning or failure message, whole."""

    kind: NoticeKind
    tool: str
    message: str
    line: int | None
    exit_status: int | None = None


class Assessment(NamedTuple):
    """A profiler's own figure or verdict, as it reads. `grade` is the profiler's opinion, not perftui's."""

    label: str
    value: str
    grade: Literal["good", "warning", "bad"] | None = None
    detail: str = ""


class ProcessCount(NamedTuple):
    host: str
    processes: int
    line: int


@dataclass(frozen=True)
class Run:
    """One execution of the program, with all its ranks. `number` counts from 1."""

    number: int
    name: str
    status: RunStatus = "unknown"
    first_line: int = 1
    placement: Placement = field(default_factory=Placement)
    progress: tuple[Bar, ...] = ()
    timing: Timing | None = None
    artifacts: tuple[Artifact, ...] = ()
    commands: tuple[str, ...] = ()
    output: Output = field(default_factory=Output)
    # The output is a language model's, as its own markers show.
    generated: bool = False
    metrics: Mapping[str, float] = field(default_factory=dict)
    hotspots: tuple[Hotspot, ...] = ()
    transfers: tuple[Transfer, ...] = ()
    notices: tuple[Notice, ...] = ()
    process_counts: tuple[ProcessCount, ...] = ()
    open_collections: int = 0
    # The tool whose collections are open, if the run is over and so they will never be written.
    abandoned_by: str | None = None
    # Why a result file could not be read, for the results view.
    result_notes: tuple[str, ...] = ()
    figures: tuple[Assessment, ...] = ()
    verdicts: tuple[Assessment, ...] = ()


class Note(NamedTuple):
    """Something perftui has to say about its own reading of the log."""

    message: str
    line: int | None = None


@dataclass(frozen=True)
class Job:
    runs: tuple[Run, ...] = ()
    # Output after the last run with no tool line in it: shown, but not counted as a run.
    trailing: Run | None = None
    notes: tuple[Note, ...] = ()
    recognised: bool = False
    ended: bool = False
    exit_status: int | None = None
