"""LLVM's and Intel's OpenMP runtime: OMP_DISPLAY_AFFINITY."""

import re

from perftui.formats.base import Format, Reading, rule
from perftui.framing.prefixes import Line
from perftui.model.cpus import parse_cpus
from perftui.model.events import KeptAsText, Noted
from perftui.model.placement import Thread
from perftui.model.placement_events import ThreadsBound


class Libomp(Format):
    samples = ("OMP: pid 13403 tid 13563 thread 77 bound to OS proc set {77}",)

    @rule(
        "bound to OS proc set",
        r"OMP: (?:host (\S{1,255}) )?pid (\d{1,10}) tid (\d{1,10}) thread (\d{1,9}) bound to OS proc set \{([^{}]*)\}",
    )
    def bound(self, match: re.Match[str], line: Line) -> Reading:
        host, pid, tid, number, mask = match.groups()
        try:
            cpus = None if mask == "disabled" else parse_cpus(mask)
        except ValueError as error:
            return [Noted(f"a CPU mask was left as text: {error}"), KeptAsText()]
        return [ThreadsBound([Thread(line.number, cpus, int(pid), int(tid), int(number), host, line.rank)])]
