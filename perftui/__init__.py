"""perftui: a terminal monitor for profiled HPC jobs."""
