"""Adds to a run what its profiler left on disk."""

from collections.abc import Container
from dataclasses import replace

from perftui.files import Files
from perftui.model.run import Run
from perftui.results.maqao.layout import locate
from perftui.results.nsys_reports import find_reports, with_reports
from perftui.results.reader import Reader


def with_results(run: Run, files: Files, log_path: str | None, rewritten: Container[str] = ()) -> Run:
    """The same object if there is nothing to add. `rewritten` holds the artifact paths of the log's later runs."""
    reader = Reader(files)
    if collection := locate(run, reader, log_path, rewritten):
        from perftui.results.maqao.collection import with_collection

        run = with_collection(run, collection, reader)
    run = with_reports(run, find_reports(run, reader, log_path, rewritten), reader, log_path)
    notes = tuple(dict.fromkeys((*run.result_notes, *reader.notes)))
    return run if notes == run.result_notes else replace(run, result_notes=notes)
