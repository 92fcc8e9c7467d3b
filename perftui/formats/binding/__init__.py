"""What OpenMP runtimes, launchers and probes print about placement."""

from perftui.formats.base import Format
from perftui.formats.binding.libomp import Libomp


def binding_formats(affinity_format: str | None = None) -> list[Format]:
    return [Libomp()]
