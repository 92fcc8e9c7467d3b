"""Running blocking work side by side."""

import queue
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

_Result = TypeVar("_Result")


def run_together(tasks: Sequence[Callable[[threading.Event], object]], stop: threading.Event) -> None:
    """Run each `task(stop)` on its own thread until all return. The first error sets `stop` and is raised here."""
    outcomes: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()

    def run(task: Callable[[threading.Event], object]) -> None:
        try:
            task(stop)
        except Exception as error:  # noqa: BLE001 - raised again below
            outcomes.put(error)
        else:
            outcomes.put(None)

    for task in tasks:
        threading.Thread(target=run, args=(task,), daemon=True).start()
    for _ in tasks:
        if error := outcomes.get():
            stop.set()
            raise error


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Raises TimeoutError and leaves the work behind, since a call into a hung mount cannot be interrupted."""
    results: list[_Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:  # noqa: BLE001 - raised again below
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if errors:
        raise errors[0]
    if not results:
        raise TimeoutError(f"the file system has not answered for {seconds:g} s")
    return results[0]
