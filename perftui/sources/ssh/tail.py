"""One remote file, pulled by offset. Each read overlaps the last, which proves that it is still the same file."""

import errno
import os
import threading
import time

from perftui.errors import PerftuiError, describe
from perftui.sources.base import CHUNK_BYTES, Chunk, Emit, Opened, Preview, Source, Status
from perftui.sources.file import BecameFolderError
from perftui.sources.ssh import scripts
from perftui.sources.ssh.connection import Connection, DroppedError
from perftui.sources.ssh.read_ahead import read_ahead

_HEAD_BYTES, _TAIL_BYTES = 512, 4096
_PREVIEW_FROM, _PREVIEW_BYTES = 4 << 20, 256 << 10
_SMALLEST_READ, _LARGEST_READ = 128 << 10, 4 << 20
_PEEK_SECONDS, _LOOK_SECONDS, _WAITING_SECONDS = 0.1, 2.0, 0.5
_FOLLOWING = Status("following")


class RemoteTail(Source):
    def __init__(self, connection: Connection, path: str, *, follow: bool, stream: str = "", slot: int = 0) -> None:
        """Tails that share a connection each need their own `slot`, from 0 to 6."""
        self._connection = connection
        self._ask = connection.ask if follow else connection.insist
        self._path = path
        self._follow = follow
        self._stream = stream
        self._descriptor = 3 + slot
        self._offset = 0
        self._head = self._tail = b""
        self._facts: scripts.Facts | None = None
        self._status: Status | None = None
        self._old_bytes = 0
        self._read_bytes = _SMALLEST_READ
        self._looked_at = 0.0
        self._was_offline = False

    def run(self, emit: Emit, stop: threading.Event) -> None:
        read_ahead(self._pull, emit, stop)

    def _pull(self, emit: Emit, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._catch_up(emit, stop)
                status = _FOLLOWING
            except OSError as error:
                if not self._follow:
                    where = f"{self._connection.address.host}:{self._path}"
                    raise PerftuiError(f"cannot read {where}: {describe(error)}") from None
                status = self._status_after(error)
            if not self._follow or stop.is_set():
                return
            self._report(emit, status)
            stop.wait(_WAITING_SECONDS if status.state == "waiting" else _PEEK_SECONDS)

    def _status_after(self, error: OSError) -> Status:
        if isinstance(error, DroppedError):
            # On a link that drops often, only short reads get through.
            self._read_bytes, self._was_offline = _SMALLEST_READ, True
            return Status("reconnecting", str(error))
        if isinstance(error, FileNotFoundError):
            return Status("waiting", "the file was removed" if self._facts else "the file does not exist yet")
        return Status("waiting", f"cannot read the file: {describe(error)}")

    def _report(self, emit: Emit, status: Status) -> None:
        if status != self._status:
            self._status = status
            emit(status)

    def _catch_up(self, emit: Emit, stop: threading.Event) -> None:
        if self._status == _FOLLOWING and self._is_unchanged():
            return
        while self._read(emit) and not stop.is_set():
            if self._status not in (None, _FOLLOWING):
                self._report(emit, Status("reading"))
        self._was_offline = False

    def _is_unchanged(self) -> bool:
        peek = scripts.is_at_end(self._path, self._descriptor)
        if time.monotonic() - self._looked_at < _LOOK_SECONDS:
            return self._ask(peek)[0].status == 0
        self._looked_at = time.monotonic()
        at_end, look = self._ask(peek, scripts.look(self._path))
        facts = scripts.parse_look(look.output)
        return at_end.status == 0 and facts == self._facts and facts.modified is not None

    def _read(self, emit: Emit) -> bool:
        """Deliver what one round trip brings, and say whether there is more."""
        overlap_start, wanted = self._offset - len(self._tail), self._read_bytes
        dd, start = scripts.read_blocks(overlap_start, len(self._tail) + wanted)
        began = time.monotonic()
        # The head is read last, so that a truncation in the middle of the long read shows too.
        body, head, look = self._ask(
            scripts.from_held_file(dd, self._path, self._descriptor),
            scripts.from_file(f"dd bs={_HEAD_BYTES} count=1", self._path),
            scripts.look(self._path),
        )
        self._looked_at = time.monotonic()
        facts = scripts.parse_look(look.output)
        if facts.kind == "d" and self._facts is None:
            raise BecameFolderError(f"{self._path} is a folder")
        facts.require_file()
        if body.status or head.status:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        previous, self._facts = self._facts, facts
        overlap = body.output[overlap_start - start : self._offset - start]
        if previous is None:
            self._begin(emit, facts, None)
        elif overlap != self._tail or not head.output.startswith(self._head):
            self._begin(emit, facts, "truncated" if facts.inode == previous.inode else "replaced")
            return True
        fresh = memoryview(body.output)[self._offset - start :]
        self._deliver(emit, fresh, facts)
        if len(fresh) < wanted:
            return False
        # Long reads hide the round trip; short ones leave the connection free for others.
        scale = 2 if self._looked_at - began < 0.5 else 0.5
        self._read_bytes = max(_SMALLEST_READ, min(_LARGEST_READ, int(wanted * scale)))
        return self._follow or self._offset < self._old_bytes

    def _begin(self, emit: Emit, facts: scripts.Facts, reason: str | None) -> None:
        # What appears between two looks has only just been written; what a first look finds has no known time.
        watched_it_appear = self._status is not None and not self._was_offline
        modified = self._modified(facts)
        is_new = watched_it_appear and facts.size < CHUNK_BYTES and time.time() - (modified or 0) < 2 * _LOOK_SECONDS
        self._old_bytes = 0 if is_new else facts.size
        self._offset, self._head, self._tail, self._status = 0, b"", b"", None
        emit(Opened(facts.size, modified, None, reason, self._stream))
        if self._follow and facts.size > _PREVIEW_FROM:
            dd, _ = scripts.read_blocks(facts.size - _PREVIEW_BYTES, _PREVIEW_BYTES)
            emit(Preview(self._ask(scripts.from_file(dd, self._path))[0].output[-_PREVIEW_BYTES:]))

    def _deliver(self, emit: Emit, data: memoryview, facts: scripts.Facts) -> None:
        # What was written during an outage is no newer than the file.
        written = min(time.time(), (self._was_offline and self._modified(facts)) or time.time())
        position = 0
        while position < len(data):
            old = self._old_bytes - self._offset
            piece = bytes(data[position : position + (min(old, CHUNK_BYTES) if old > 0 else CHUNK_BYTES)])
            position += len(piece)
            self._offset += len(piece)
            self._head += piece[: _HEAD_BYTES - len(self._head)]
            self._tail = (self._tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            emit(Chunk(piece, written if self._follow and old <= 0 else None, self._stream))

    def _modified(self, facts: scripts.Facts) -> float | None:
        return None if facts.modified is None else self._connection.local_time(facts.modified)
