"""What OpenMP runtimes, launchers and probes print about placement."""

from perftui.formats.base import Format


def binding_formats(affinity_format: str | None = None) -> list[Format]:
    return []
