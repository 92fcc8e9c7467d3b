"""Seeks in an indexed replay, from the key to a finished view."""

import random
import time

from perftui.session.options import SessionOptions
from perftui.session.session import Session
from perftui.sources.file import FileSource
from tests.benchmarks.harness import Figure
from tests.benchmarks.inputs import made_log


def measure(scratch):
    for kind, size in (("ordinary", 1000), ("dense", 100)):
        source = FileSource(str(made_log(scratch, kind, size)), follow=False)
        with Session(source, SessionOptions(replay=True)) as session:
            session.player.toggle_pause()
            session.read()
            rng, times = random.Random(1), []
            for _ in range(200):
                began = time.perf_counter()
                session.player.seek(rng.random())
                session.log.lines(session.refresh().lines - 50, 50)
                times.append(time.perf_counter() - began)
        yield Figure(f"Slowest of 200 seeks in `{kind} {size}`", max(times) * 1e3, "ms", 200)
