"""A path that does not exist yet: it may turn out to be a log, or a MAQAO experiment."""

import threading

from perftui.errors import PerftuiError
from perftui.sources.base import Emit, SourceOptions, Status
from perftui.sources.file import BecameFolderError, FileSource
from perftui.sources.wrapper import Wrapper


class AwaitedSource(Wrapper):
    def __init__(self, path: str, options: SourceOptions) -> None:
        super().__init__(FileSource(path))
        self._options = options

    def run(self, emit: Emit, stop: threading.Event) -> None:
        try:
            self.inner.run(emit, stop)
        except BecameFolderError:
            if self._await_experiment(emit, stop):
                self.inner.run(emit, stop)

    def _await_experiment(self, emit: Emit, stop: threading.Event) -> bool:
        from perftui.sources.experiment import open_experiment

        emit(Status("waiting", "the folder holds no MAQAO experiment yet"))
        while not stop.is_set():
            try:
                self.inner = open_experiment(self.path, self.files, self._options, self.label)
            except PerftuiError:
                stop.wait(0.5)
            else:
                return True
        return False
