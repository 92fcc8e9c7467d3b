"""What result files add to runs. Files can be slow or remote, so they are read apart from the view."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import fields, replace
from typing import Any

from perftui.model.run import Run
from perftui.results.attach import with_results
from perftui.sources.base import Source

Additions = Mapping[str, Any]

_NOTHING: Additions = {}


class ResultShelf:
    """Keeps only the fields that the files changed, since the log may still add to the rest of a run."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._found: dict[int, tuple[Hashable, Additions]] = {}
        self._exported: set[int] = set()
        self.version = 0

    def additions(self, run: Run) -> Additions:
        stage, found = self._found.get(run.number, (None, _NOTHING))
        return found if found and stage == _stage(run) else _NOTHING

    def has_looked(self, run: Run) -> bool:
        return run.status == "running" or self._found.get(run.number, (None,))[0] == _stage(run)

    def look(self, run: Run) -> None:
        if run.status != "running" and not (run.number in self._exported and self.has_looked(run)):
            self._keep(run, lambda: with_results(run, self._source.files, self._source.path))

    def can_export(self, run: Run) -> bool:
        from perftui.results.nsys_export import exportable

        return run.number not in self._exported and exportable(run, self._source.files, self._source.path)

    def export(self, run: Run, stop: threading.Event) -> None:
        from perftui.results.nsys_export import with_export

        self._exported.add(run.number)
        self._keep(run, lambda: with_export(run, self._source.files, self._source.path, stop))

    def _keep(self, run: Run, read: Callable[[], Run]) -> None:
        try:
            fuller = read()
        except Exception as error:  # noqa: BLE001 - a bug in one reader is shown, and the rest carries on
            fuller = replace(run, result_notes=(f"a bug in a result reader ({error!r}) left its files unread",))
        names = () if fuller is run else (field.name for field in fields(run))
        found = {name: getattr(fuller, name) for name in names if getattr(fuller, name) is not getattr(run, name)}
        before = self.additions(run)
        self._found[run.number] = _stage(run), before if found == before else found
        self.version += found != before


def _stage(run: Run) -> Hashable:
    """Changes whenever the log adds something that the files' additions were built on."""
    return (
        run.status,
        len(run.artifacts),
        len(run.hotspots),
        len(run.notices),
        len(run.metrics),
        len(run.placement.threads),
    )
