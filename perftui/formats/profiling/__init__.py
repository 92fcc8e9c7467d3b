"""What profilers, timers, progress bars, llama.cpp and dying jobs print."""

from collections.abc import Sequence

from perftui.formats.base import Format
from perftui.formats.profiling.maqao import Maqao
from perftui.formats.profiling.nsys import Nsys
from perftui.formats.profiling.timers import Timers


def profiling_formats(progress: Sequence[str] = ()) -> list[Format]:
    return [Maqao(), Nsys(), Timers()]
