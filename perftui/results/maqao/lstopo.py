"""The machine in lstopo's own SVG, which draws each package, then its cores, each followed by its CPUs."""

import re

from perftui import limits
from perftui.model.topology import Cpu, Topology
from perftui.results.table import text_of

_BOX = re.compile(r"""<rect [^<>]*?\bclass=['"](Package|Core|PU)['"]""")
_CPU = re.compile(r"""<text [^<>]*?\bclass=['"]PU['"]""")
_OS_INDEX = re.compile(r"P#(\d{1,9})", re.ASCII)
_FOLDED = re.compile(r"\dx total")


def read_lstopo_svg(data: bytes) -> Topology | None:
    """None for a picture that leaves CPUs out, as lstopo's does for many like cores, or that has no labelled boxes."""
    text = text_of(data)
    if "</svg>" not in text:
        raise ValueError("it is not a whole picture, so it may be half-written")
    if _FOLDED.search(text):
        return None
    boxes = {"Package": 0, "Core": 0, "PU": 0}
    cpus: dict[int, Cpu] = {}
    for element in text.split("<"):
        if box := _BOX.match(f"<{element}"):
            boxes[box[1]] += 1
        elif _CPU.match(f"<{element}") and (index := _OS_INDEX.search(element)) and int(index[1]) < limits.CPUS:
            socket, core = (boxes[kind] - 1 if boxes[kind] else None for kind in ("Package", "Core"))
            cpus[int(index[1])] = Cpu(int(index[1]), socket, core)
    if not cpus or len(cpus) != boxes["PU"]:
        return None
    # lstopo draws only the CPUs that the job's cpuset allows.
    return Topology.of(list(cpus.values()), "hwloc", scope="allowed")
