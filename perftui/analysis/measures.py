"""The figures that say how fast a run was."""

from typing import NamedTuple

from perftui.model.run import Run
from perftui.units import duration

# The rate of a smaller transfer is that of its latency, which varies widely.
_LEAST_BYTES = 1_000_000
RATE_LABELS = {"tokens_per_s": "generation", "prompt_tokens_per_s": "prompt"}


class Measure(NamedTuple):
    """`name` is for programs and `label` for people. Only one that is `judged` can make a run slower."""

    name: str
    label: str
    unit: str
    judged: bool = True

    @property
    def is_time(self) -> bool:
        return self.unit == "s"

    def spell(self, value: float) -> str:
        return duration(value) if self.is_time else f"{value:,.{1 if value >= 10 else 2}f} {self.unit}"


def measures_of(run: Run) -> dict[Measure, float]:
    found: dict[Measure, float | None] = {}
    if run.timing:
        found[Measure("real", "real time", "s")] = run.timing.real
        found[Measure("user", "user time", "s", judged=False)] = run.timing.user
        found[Measure("sys", "system time", "s", judged=False)] = run.timing.sys
    found[Measure("wall_time", "wall time", "s")] = run.metrics.get("wall_time")
    found[Measure("application_time", "application time", "s")] = run.metrics.get("application_time")
    kernels = [spot.seconds for spot in run.hotspots if spot.kind == "kernel" and spot.seconds]
    found[Measure("kernel_time", "GPU kernel time", "s")] = sum(kernels) or None
    for name, value in run.metrics.items():
        if "tokens_per_s" in name:
            label = RATE_LABELS.get(name) or name.replace("tokens_per_s", "").replace("_", " ").strip()
            found[Measure(name, label, "tokens/s")] = value
    for transfer in run.transfers:
        if (transfer.bytes or 0) >= _LEAST_BYTES:
            name = f"{transfer.direction.replace(' ', '_')}_gb_per_s"
            found[Measure(name, f"{transfer.direction} bandwidth", "GB/s")] = transfer.gb_per_s
    return {measure: value for measure, value in found.items() if value is not None and 0 <= value < float("inf")}
