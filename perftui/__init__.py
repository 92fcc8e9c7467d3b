"""perftui: a terminal monitor for profiled HPC jobs.

The public names are those in `__all__` here and in `perftui.plugin`. Everything else may change.
"""

from perftui.api import read
from perftui.errors import PerftuiError
from perftui.report.schema import Report
from perftui.version import __version__

__all__ = ["PerftuiError", "Report", "__version__", "read"]
