"""What profilers, timers, progress bars, llama.cpp and dying jobs print."""

from collections.abc import Sequence

from perftui.formats.base import Format


def profiling_formats(progress: Sequence[str] = ()) -> list[Format]:
    return []
