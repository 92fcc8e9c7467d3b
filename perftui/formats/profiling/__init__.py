"""What profilers, timers, progress bars, llama.cpp and dying jobs print."""

from collections.abc import Sequence

from perftui.formats.base import Format
from perftui.formats.profiling.custom import CustomProgress
from perftui.formats.profiling.endings import Mpirun, Shell, Slurm
from perftui.formats.profiling.llama import Llama
from perftui.formats.profiling.llama_bench import LlamaBench
from perftui.formats.profiling.maqao import Maqao
from perftui.formats.profiling.nsys import Nsys
from perftui.formats.profiling.nsys_stats import NsysStats
from perftui.formats.profiling.oneview import OneView
from perftui.formats.profiling.timers import Timers
from perftui.formats.profiling.tqdm import Tqdm


def profiling_formats(progress: Sequence[str] = ()) -> list[Format]:
    """The earlier format is offered a line first. Nsys leads, since its fast path takes lines that `follow` would."""
    return [
        Nsys(),
        Timers(),
        NsysStats(),
        Maqao(),
        OneView(),
        LlamaBench(),
        Llama(),
        Tqdm(),
        Slurm(),
        Mpirun(),
        Shell(),
        *(CustomProgress(source, position) for position, source in enumerate(progress, 1)),
    ]
