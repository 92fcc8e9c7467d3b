"""One of a job's output files, with a count of how much of it has been delivered."""

import threading
import time

from perftui.files import Files
from perftui.sources.base import Chunk, Emit, Message, Opened, Source, Status

# The last writes of another node take a moment to show on a network file system.
_SETTLE_SECONDS = 1.5


class Output:
    def __init__(self, path: str, reader: Source, files: Files) -> None:
        self.path = path
        self._reader = reader
        self._files = files
        self._delivered = 0
        self._state = "reading"
        self._settled_at: float | None = None

    def run(self, emit: Emit, stop: threading.Event) -> None:
        def count(message: Message) -> None:
            emit(message)
            if isinstance(message, Opened):
                self._delivered, self._state = 0, "reading"
            elif isinstance(message, Chunk):
                self._delivered += len(message.data)
            elif isinstance(message, Status):
                self._state = message.state

        self._reader.run(count, stop)

    def wake(self) -> None:
        self._reader.close()

    def is_drained(self) -> bool:
        """To be asked again and again once the job has ended."""
        if self._settled_at is None:
            self._settled_at = time.monotonic() + _SETTLE_SECONDS
        if self._state not in ("following", "waiting"):
            return False
        info = self._files.info(self.path)
        is_old = info is not None and time.time() - info.modified > 60
        if time.monotonic() < self._settled_at and not is_old:
            return False
        return self._state == "waiting" or (info is not None and self._delivered >= info.size)
