"""Fetching the next bytes while the last ones are being parsed."""

import queue
import threading
from collections.abc import Callable

from perftui.sources.base import Emit, Message

_MESSAGES_AHEAD = 8


class _AbandonedError(Exception):
    """Nobody takes the messages any more."""


def read_ahead(read: Callable[[Emit, threading.Event], None], emit: Emit, stop: threading.Event) -> None:
    """Like `read(emit, stop)`, but `read` may be a few messages ahead of `emit`."""
    waiting: queue.Queue[Message | Exception | None] = queue.Queue(_MESSAGES_AHEAD)
    abandoned = threading.Event()

    def put(message: Message) -> None:
        if abandoned.is_set():
            raise _AbandonedError
        waiting.put(message)

    def fetch() -> None:
        try:
            read(put, stop)
        except Exception as error:  # noqa: BLE001 - raised again below
            waiting.put(error)
        else:
            waiting.put(None)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while (message := waiting.get()) is not None and not stop.is_set():
            if isinstance(message, Exception):
                raise message
            emit(message)
    finally:
        abandoned.set()
        while not waiting.empty():
            waiting.get()
