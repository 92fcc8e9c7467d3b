"""A Slurm job: wait for it to start, follow what it writes, and say how it ended."""

import itertools
import posixpath
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from perftui import units
from perftui.errors import PerftuiError, describe
from perftui.sources.base import Emit, Opened, Remark, Source, Status
from perftui.sources.slurm.cluster import Cluster
from perftui.sources.slurm.jobs import SlurmJob
from perftui.sources.slurm.outputs import Output
from perftui.sources.slurm.paths import find_outputs
from perftui.sources.slurm.sampling import SamplingStep
from perftui.sources.slurm.scheduler import ForgottenError, find_jobs, most_interesting
from perftui.sources.statuses import StatusBoard
from perftui.sources.threads import run_together

# The controller serves everybody on the cluster.
ASK_SECONDS = 10.0
_TICK_SECONDS = 0.1


class JobSource(Source):
    def __init__(self, cluster: Cluster, job_id: str, label: str, *, sample: bool) -> None:
        self.label = label
        self.files = cluster.files
        self._cluster = cluster
        self._job = SlurmJob(job_id, job_id, "PENDING")
        self._asked_at = 0.0
        self._array_remark = ""
        self._paths: list[str] = []
        self._outputs: list[Output] = []
        self._step = SamplingStep(cluster, lambda: self._job) if sample else None

    def prepare(self) -> None:
        try:
            self._cluster.log_in()
            self._find()
        except BaseException:
            self.close()
            raise

    def run(self, emit: Emit, stop: threading.Event) -> None:
        emit(Remark("job", self._job.summary))
        if self._array_remark:
            emit(Remark("array", self._array_remark))
        self._follow_job(emit, stop)
        if self._job.has_ended and not stop.is_set():
            emit(self._job.ending)
            emit(Status("ended"))

    def log_in(self) -> None:
        self._cluster.log_in()

    def close(self) -> None:
        for output in self._outputs:
            output.wake()
        if self._step:
            self._step.close()
        self._cluster.close()

    def _find(self) -> None:
        asked_for = self._job.id
        try:
            if not (jobs := self._ask()):
                raise PerftuiError(f"Slurm {self._cluster.where} knows no job {asked_for}")
            job = most_interesting(jobs)
            paths = find_outputs(self._cluster, job)
        except OSError as error:
            raise PerftuiError(f"cannot ask Slurm about {self.label}: {describe(error)}") from None
        if "_" in job.id and "_" not in asked_for and job.id.startswith(f"{asked_for}_"):
            self._array_remark = f"Job {asked_for} is an array. This is {job.id}; name another as {asked_for}_TASK"
        self._job, self._paths, self.path, self.multiplexed = job, paths, next(iter(paths), None), len(paths) > 1
        if job.has_ended and job.has_started:
            self._require_output()
        elif not (paths or job.has_ended or self._step):
            raise PerftuiError(f"{self.label} writes to no file; add --sample to see where its threads run")

    def _require_output(self) -> None:
        job = self._job
        if not self._paths:
            raise PerftuiError(f"{job.summary}, and Slurm has no record of an output file; give perftui its path")
        try:
            self.files.read(self._paths[0], 1)
        except OSError as error:
            raise PerftuiError(f"{job.summary}; cannot read {self._paths[0]}: {describe(error)}") from None

    def _ask(self) -> list[SlurmJob]:
        try:
            return find_jobs(self._cluster, self._job.id)
        finally:
            self._asked_at = time.monotonic()

    def _follow_job(self, emit: Emit, stop: threading.Event) -> None:
        # `done` stops the helpers: when the user quits, when one fails, or when the last bytes are in.
        board, done = StatusBoard(emit), threading.Event()

        def finish(done: threading.Event) -> None:
            while not (stop.wait(_TICK_SECONDS) or done.is_set() or self._is_drained()):
                pass
            done.set()

        tasks: list[Callable[[threading.Event], object]] = [
            finish,
            self._cluster.stay_connected,
            lambda done: self._keep_asking(emit, done),
            lambda done: self._follow_outputs(board, done),
            lambda done: board.overrule(self._trouble, done),
        ]
        if step := self._step:
            tasks.append(lambda done: step.run(emit, done))
        run_together(tasks, done)

    def _trouble(self) -> Status | None:
        job = self._job
        waiting = None if job.has_started or job.has_ended else Status("waiting", job.why_waiting)
        return self._cluster.trouble() or waiting

    def _keep_asking(self, emit: Emit, done: threading.Event) -> None:
        answered_at = self._asked_at
        while not self._job.has_ended and not done.wait(self._asked_at + ASK_SECONDS - time.monotonic()):
            try:
                job, paths = self._ask_again()
            except OSError as error:
                silence = units.age(time.monotonic() - answered_at)
                emit(Remark("job", f"{self._job.summary} ({silence} ago)"))
                emit(Remark("slurm", "" if self._cluster.trouble() else f"Slurm does not answer: {describe(error)}"))
                continue
            answered_at = self._asked_at
            emit(Remark("job", job.summary))
            emit(Remark("slurm", ""))
            self._paths = paths
            self._job = job

    def _ask_again(self) -> tuple[SlurmJob, list[str]]:
        before = self._job
        try:
            jobs = self._ask()
        except ForgottenError:
            jobs = []
        job = most_interesting(jobs) if jobs else replace(before, state="ENDED", elapsed="")
        # Accounting may lack the paths that the controller gave.
        job = job if job.stdout else replace(job, stdout=before.stdout, stderr=before.stderr)
        # A file's name may hold the node's, which a requeue can change.
        is_new_attempt = job.has_started and (not before.has_started or job.batch_host != before.batch_host)
        return job, find_outputs(self._cluster, job) if is_new_attempt else self._paths

    def _follow_outputs(self, board: StatusBoard, done: threading.Event) -> None:
        while not done.is_set():
            if self._job.has_started:
                self._follow_paths(self._paths, board, done)
            else:
                done.wait(_TICK_SECONDS)

    def _follow_paths(self, paths: list[str], board: StatusBoard, done: threading.Event) -> None:
        """Until `done`, or until the job writes elsewhere."""
        self._open_outputs(paths)
        if not paths:
            board.part("")(Opened())  # an empty log, for a recording to lie beside
            board.set("", Status("following", "the job writes to no file"))

        def follow(slot: int, output: Output) -> Callable[[threading.Event], None]:
            board.set(str(slot), Status("reading"))
            return lambda over: output.run(board.part(str(slot)), over)

        def watch(over: threading.Event) -> None:
            while not (done.wait(_TICK_SECONDS) or over.is_set() or self._paths != paths):
                pass
            over.set()
            for output in self._outputs:
                output.wake()

        run_together([watch, *itertools.starmap(follow, enumerate(self._outputs))], threading.Event())

    def _open_outputs(self, paths: list[str]) -> None:
        names = [posixpath.basename(path) for path in paths]
        streams = [""] * len(paths) if not self.multiplexed else names if len(set(names)) == len(names) else paths
        self.path = paths[0] if paths else None
        self._outputs = [
            Output(path, self._cluster.tail(path, stream=stream, slot=slot), self.files)
            for slot, (path, stream) in enumerate(zip(paths, streams, strict=True))
        ]

    def _is_drained(self) -> bool:
        job = self._job
        if not job.has_ended or (job.has_started and self._paths != [output.path for output in self._outputs]):
            return False
        return all(output.is_drained() for output in self._outputs) and not self._cluster.trouble()
