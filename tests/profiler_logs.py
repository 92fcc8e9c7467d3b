"""Saved and made-up output of profilers, for the tests of formats, runs and findings."""

from perftui.analysis.outcome import outcome_findings, series_findings
from tests.support import LOGS, parse

GENERATING = "Generating '/tmp/nsys-report-637d.qdstrm'\n"
TIME_LIMIT = "slurmstepd: error: *** JOB 8 ON n01 CANCELLED AT 2025-07-17T16:28:03 DUE TO TIME LIMIT ***\n"


def saved(name):
    return parse((LOGS / "profilers" / f"{name}.log").read_bytes())


def only_run(log, **options):
    (run,) = parse(log, **options).runs
    return run


def findings(job):
    return [finding for run in job.runs for finding in outcome_findings(run)] + series_findings(job.runs)


def bars(run):
    return {bar.name: bar.percent for bar in run.progress if bar.percent is not None}


def frame(name, percent, stage="1/1"):
    return f"\r[{stage}] [{f'{percent}%'.rjust(percent * 28 // 100, '='):<28}] {name}"


def export(name):
    report = f"{name}.nsys-rep"
    return f"{frame(report, 0)}{frame(report, 40)}{frame(report, 100)}\nGenerated:\n\t/scratch/{report}\n"


def profiled(name):
    return "Collecting data...\n" + GENERATING + export(name)


def timed(seconds):
    return f"\nreal\t0m{seconds:.3f}s\nuser\t0m0.020s\nsys\t0m0.180s\n"


def bound(pid):
    return f"OMP: pid {pid} tid {pid} thread 0 bound to OS proc set {{{pid % 8}}}\n"
