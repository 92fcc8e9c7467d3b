"""The JSON report. Its keys are a promise to scripts: add, but never rename or remove. docs/json.md lists them."""

import json
import math
from collections.abc import Iterator
from typing import Any

from perftui.model.cpus import CpuMask, format_cpus
from perftui.model.findings import Finding
from perftui.model.run import Run
from perftui.session.view import View

SCHEMA = 1
_ALWAYS_MEASURED = {"prompt_tokens_per_s": None, "tokens_per_s": None}


def render_json(view: View) -> Iterator[str]:
    """In pieces, one run a line, so that a large report is never whole in memory."""
    yield f'{{"schema": {SCHEMA}, "runs": ['
    for index, run in enumerate(view.job.runs):
        yield ("," if index else "") + "\n" + json.dumps(run_json(run))
    yield "\n], " + json.dumps(summary_json(view), indent=1).removeprefix("{\n ") + "\n"


def summary_json(view: View) -> dict[str, Any]:
    """The report's keys after `runs`."""
    return {
        "findings": [finding_json(finding) for finding in view.findings],
        "source": view.label,
        "exit_status": view.job.exit_status,
        "trailing_text": view.job.trailing.output.text if view.job.trailing else "",
        "notes": [{"message": note.message, "line": note.line} for note in view.notes],
    }


def run_json(run: Run) -> dict[str, Any]:
    return {
        "name": run.name,
        "status": run.status,
        "threads": [
            {"host": t.host, "rank": t.rank, "pid": t.pid, "tid": t.tid, "thread": t.number, "cpus": _listed(t.cpus)}
            for t in run.placement.threads
        ],
        "ranks": [
            {"host": r.host, "rank": r.rank, "pid": r.pid, "cpus": _listed(r.cpus), "cores": _listed(r.cores)}
            for r in run.placement.ranks
        ],
        "topologies": [
            {
                key: getattr(topology, key)
                for key in ("host", "source", "scope", "sockets", "cores", "cpus", "numa_nodes")
            }
            for topology in run.placement.topologies
        ],
        "progress": [
            {"name": bar.name, "stage": bar.stage, "stages": bar.stages, "percent": bar.percent} for bar in run.progress
        ],
        "timing": _finite(run.timing._asdict()) if run.timing else None,
        "artifacts": list(dict.fromkeys(artifact.path for artifact in run.artifacts)),
        "commands": list(run.commands),
        "text": run.output.text,
        "text_truncated": run.output.truncated,
        "metrics": _finite({**_ALWAYS_MEASURED, **run.metrics}),
        "hotspots": [_finite(hotspot._asdict()) for hotspot in run.hotspots],
        "transfers": [
            _finite({"direction": t.direction, "bytes": t.bytes, "seconds": t.seconds}) for t in run.transfers
        ],
        "result_notes": list(run.result_notes),
    }


def finding_json(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "severity": finding.severity,
        "run": finding.run,
        "source": finding.source,
        "line": finding.source_line,
        "message": finding.message,
        "advice": finding.advice,
    }


def _listed(mask: CpuMask | None) -> str | None:
    return format_cpus(mask) if mask else None


def _finite(record: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity, and llama.cpp prints it for a rate that it could not measure."""
    return {
        key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in record.items()
    }
