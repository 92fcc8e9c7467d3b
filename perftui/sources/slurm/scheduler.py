"""Questions to Slurm. Each function asks the controller once."""

import os
import posixpath
import re
from dataclasses import replace

from perftui.errors import PerftuiError
from perftui.files import Files
from perftui.framing.sanitise import one_line
from perftui.sources.slurm.cluster import NOT_FOUND, Cluster
from perftui.sources.slurm.jobs import JobEntry, SlurmJob, parse_sacct, parse_scontrol

_SEPARATOR = "\x1f"
_COLUMNS = ["JobID", "State", "ExitCode", "Elapsed", "Timelimit", "NodeList", "User", "WorkDir", "JobName"]
# sacct refuses a column that it does not know: the output paths came with Slurm 24.05.
_ACCOUNTING_QUERIES = (
    (["--allocations"], [*_COLUMNS, "JobIDRaw", "StdOut", "StdErr"]),
    (["--allocations"], [*_COLUMNS, "JobIDRaw"]),
    (["--completion"], _COLUMNS),
)
_LOG_SUFFIX = re.compile(r"\.(?:(out|o[0-9]*|stdout|log|txt)|err|e[0-9]*|stderr)\Z")


def find_jobs(cluster: Cluster, job_id: str) -> list[SlurmJob]:
    """The job, or an array's tasks; none if Slurm does not know it. Raises OSError if Slurm does not answer."""
    answer = cluster.run(["scontrol", "show", "job", job_id])
    if answer.status == NOT_FOUND:
        raise PerftuiError(f"scontrol was not found {cluster.where}; give a login node of the cluster, as HOST:JOBID")
    if jobs := parse_scontrol(answer.text):
        return jobs
    if not re.search("Invalid job id|not found", answer.text):
        raise OSError(one_line(answer.text.strip().rpartition("\n")[2]) or "scontrol printed nothing")
    # The controller forgets a job some minutes after its end.
    for flags, columns in _ACCOUNTING_QUERIES:
        layout = ["--noheader", "--parsable2", f"--delimiter={_SEPARATOR}", f"--format={','.join(columns)}"]
        answer = cluster.run(["sacct", f"--jobs={job_id}", *flags, *layout])
        if answer.status == 0:
            return parse_sacct(answer.text, columns, _SEPARATOR)
    return []


def most_interesting(jobs: list[SlurmJob]) -> SlurmJob:
    """Of an array's tasks: the first that is running, or else has run, or else is waiting."""
    return min(jobs, key=lambda job: (not job.has_started, job.has_ended, len(job.id), job.id))


def with_found_outputs(job: SlurmJob, files: Files) -> SlurmJob:
    """Where Slurm kept no path, take the logs in the job's folder that bear its id, if that leaves no doubt."""
    ids = "|".join(re.escape(name).replace("_", "[_.-]") for name in (job.id, job.number))
    bears_id = re.compile(rf"(?<![0-9])(?<![0-9]_)0*(?:{ids})(?![0-9]|_[0-9])")
    stdout: list[str] = []
    stderr: list[str] = []
    for folder in (job.folder, posixpath.join(job.folder, "logs"), posixpath.join(job.folder, "log")):
        for name in files.names(folder) if job.folder else []:
            if bears_id.search(name) and (suffix := _LOG_SUFFIX.search(name)):
                (stdout if suffix[1] else stderr).append(posixpath.join(folder, name))
    if len(stdout) != 1:
        return job
    return replace(job, stdout=stdout[0], stderr=stderr[0] if len(stderr) == 1 else "")


def list_jobs(cluster: Cluster) -> list[JobEntry]:
    columns = _SEPARATOR.join(("%i", "%j", "%T", "%M"))
    try:
        answer = cluster.run(["squeue", "--noheader", f"--user={os.getuid()}", f"--format={columns}"], seconds=5)
    except OSError:
        return []
    rows = (line.split(_SEPARATOR) for line in answer.text.split("\n"))
    jobs = [JobEntry(*map(one_line, row)) for row in rows if len(row) == 4]
    return sorted(jobs, key=lambda job: job.state != "RUNNING")
