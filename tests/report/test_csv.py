import csv
import io

import pytest

from perftui.model.run import Job, Run
from perftui.report.csv import render_csv
from perftui.session.view import View
from tests.profiler_logs import TIME_LIMIT, bound, findings, profiled, timed
from tests.support import LOGS, parse


def rows(job):
    return list(csv.DictReader(io.StringIO(render_csv(View("job.log", job=job, findings=tuple(findings(job)))))))


def test_a_row_for_each_run_and_a_column_for_what_any_has():
    stats = (LOGS / "profilers" / "nsys-stats-column.log").read_text()
    rates = "[ Prompt: 53.6 t/s | Generation: 7.5 t/s ]\n"
    first, second = rows(parse(bound(1) + profiled("HtoD-pinned") + stats + timed(2) + "text\n" + rates + TIME_LIMIT))
    columns = ("name", "real_s", "threads", "HtoD_gb_per_s", "tokens_per_s", "errors", "findings")
    assert [first[column] for column in columns] == ["HtoD-pinned", "2.0", "1", "55.383", "", "0", ""]
    assert [second[column] for column in columns] == ["llama.cpp", "", "", "", "7.5", "1", "job-failed"]


def test_no_runs_leave_the_header():
    assert render_csv(View("job.log")).startswith("run,name,status,real_s,")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "a;=1", 'a;"=1', "\x1b[0m=1"])
def test_no_cell_starts_a_formula(name):
    (row,) = rows(Job(runs=(Run(1, name, metrics={name: float("inf")}),)))
    pieces = [piece.lstrip(' "') for cell in (*row, *row.values()) for piece in cell.split(";")]
    assert [piece for piece in pieces if piece.startswith(tuple("=+-@\t\r\x1b"))] == []
    assert "'" in row["name"]
