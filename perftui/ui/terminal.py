"""An app that behaves as terminal programs do: it draws on stdout, and every way out restores the terminal."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from typing import IO, ClassVar, cast

from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from perftui.ui.themed import Result, ThemedApp

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


class _Stdout:
    """After a hang-up every write fails. Textual's writer thread would die of that, and the exit wait on it."""

    def __init__(self) -> None:
        self._pending: list[str] = []

    def write(self, text: str) -> None:
        self._pending.append(text)

    def flush(self) -> None:
        data, self._pending = "".join(self._pending).encode(errors="replace"), []
        with suppress(OSError):
            while data:
                data = data[os.write(1, data) :]


class _StdoutDriver(LinuxDriver):
    def start_application_mode(self) -> None:
        # Textual draws on stderr, which people redirect.
        self._file = cast(IO[str], _Stdout())  # type: ignore[assignment]
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set():
            try:
                super().run_input_thread()
            except UnicodeDecodeError:
                # A key from a terminal that does not speak UTF-8.
                continue
            except OSError:
                os.kill(os.getpid(), signal.SIGHUP)
            return


class TerminalApp(ThemedApp[Result]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "leave", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def get_driver_class(self) -> type[Driver]:
        return _StdoutDriver

    def action_leave(self) -> None:
        self.exit()

    def run_on_terminal(self) -> Result | None:
        """Raises SystemExit after a signal or a crash, so that the caller cleans up and ends."""
        before = {number: signal.getsignal(number) for number in (*_ENDING_SIGNALS, signal.SIGTSTP, signal.SIGCONT)}

        async def run() -> Result | None:
            loop = asyncio.get_running_loop()
            for number in _ENDING_SIGNALS:
                loop.add_signal_handler(number, self.exit, None, 128 + number)
            return await self.run_async(mouse=self.options.mouse)

        try:
            result = asyncio.run(run())
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if self.return_code:
            sys.exit(self.return_code)
        return result
