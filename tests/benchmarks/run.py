"""Run the benchmarks and print a Markdown table: python -m tests.benchmarks.run [TOPIC ...]"""

import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

TOPICS = ("reading", "screen", "seeking", "hostile", "grid", "launch", "remote")


def main(topics):
    print(
        f"{os.cpu_count()} CPUs, {platform.machine()}, Python {platform.python_version()},",
        f"load {os.getloadavg()[0]:.1f}\n",
    )
    print("| Work | Measured | Target | |\n| --- | ---: | ---: | --- |")
    missed = 0
    with tempfile.TemporaryDirectory(prefix="perftui-bench-") as scratch:
        for topic in topics:
            for figure in importlib.import_module(f"tests.benchmarks.{topic}").measure(Path(scratch)):
                target = "" if figure.limit is None else f"{'≥' if figure.at_least else '≤'} {figure.limit:,g}"
                value = f"{figure.value:,.0f}" if figure.value >= 100 else f"{figure.value:.3g}"
                print(f"| {figure.name} | {value} {figure.unit} | {target} | {'missed' * figure.missed} |", flush=True)
                missed += figure.missed
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or TOPICS))
