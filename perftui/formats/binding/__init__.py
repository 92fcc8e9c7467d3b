"""What OpenMP runtimes, launchers and probes print about placement."""

from perftui.formats.base import Format
from perftui.formats.binding.cce import Cce
from perftui.formats.binding.custom import CustomAffinity
from perftui.formats.binding.hydra import Hydra
from perftui.formats.binding.intelmpi import IntelMpi
from perftui.formats.binding.jobstep import HelloJobstep
from perftui.formats.binding.kmp import Kmp
from perftui.formats.binding.libgomp import Libgomp
from perftui.formats.binding.libomp import Libomp
from perftui.formats.binding.likwid import Likwid
from perftui.formats.binding.lscpu import Lscpu
from perftui.formats.binding.omp_check import OmpCheck
from perftui.formats.binding.openmpi import OpenMpi
from perftui.formats.binding.slurm import Slurm
from perftui.formats.binding.xthi import Xthi

_BUILT_IN = (Libomp, Kmp, Libgomp, Cce, OpenMpi, Slurm, IntelMpi, Hydra, Xthi, HelloJobstep, OmpCheck, Likwid, Lscpu)


def binding_formats(affinity_format: str | None = None) -> list[Format]:
    """The user's own format comes first, since it may extend one of the others."""
    own: list[Format] = [] if affinity_format is None else [CustomAffinity(affinity_format)]
    return [*own, *(kind() for kind in _BUILT_IN)]
