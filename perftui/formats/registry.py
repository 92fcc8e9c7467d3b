"""Which formats read a log."""

from dataclasses import dataclass

from perftui.formats.base import Format
from perftui.formats.binding import binding_formats
from perftui.formats.plugins import installed
from perftui.formats.profiling import profiling_formats


@dataclass(frozen=True)
class FormatOptions:
    affinity_format: str | None = None
    progress: tuple[str, ...] = ()


def load_formats(options: FormatOptions) -> list[Format]:
    """Fresh instances. Where two rules match at the same place, the earlier format wins."""
    plugins = [plugin() for plugin in installed().formats]
    return [*binding_formats(options.affinity_format), *profiling_formats(options.progress), *plugins]
