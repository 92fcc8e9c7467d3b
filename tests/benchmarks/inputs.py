"""Large synthetic job logs, the same bytes every time.

ordinary MB   solver output; an nsys run closes about every 4 MB
dense MB      nothing but tool lines: 192 bindings and one nsys run, repeated
cluster N     N hosts, 128 ranks each, one binding line per rank
"""

import random
from collections.abc import Iterator
from pathlib import Path


def bindings(pid: int) -> str:
    return "".join(f"OMP: pid {pid} tid {pid + n} thread {n} bound to OS proc set {{{n}}}\n" for n in range(192))


def nsys_run(number: int) -> str:
    name = f"case-{number}.nsys-rep"
    frames = "".join(f"\r[1/1] [{f'{p}%'.rjust(p * 28 // 100, '='):<28}] {name}" for p in range(0, 101, 5))
    return (
        f"Generating '/tmp/nsys-report-{number % 65536:04x}.qdstrm'\n{frames}\n"
        f"Generated:\n\t/scratch/job/{name}\n\nreal\t0m{3 + number % 7}.250s\nuser\t0m0.020s\nsys\t0m0.180s\n"
    )


def solver_output(lines: int) -> str:
    rng = random.Random(1)
    shapes = (
        "step {0:7d}  t = {1:.6f}  residual = {2:.4e}  cfl = {3:.3f}\n",
        "  [solver] iteration {0}: converged in {1:.2f} ms, error {2:.3e}, load {3:.0%}\n",
        "INFO wrote checkpoint {0} to /scratch/job/out ({1:.1f} MB, {2:.1e}, {3:.2f})\n",
    )
    return "".join(
        rng.choice(shapes).format(n, rng.random() * 99, rng.random() / 1e4, rng.random()) for n in range(lines)
    )


def runs(body: str, megabytes: int) -> Iterator[str]:
    written = number = 0
    while written < megabytes * 1_000_000:
        number += 1
        block = bindings(1000 + number * 200) + body + nsys_run(number)
        written += len(block)
        yield block


def cluster(hosts: int) -> Iterator[str]:
    for rank in range(hosts * 128):
        host, core = divmod(rank, 128)
        yield f"Hello from rank {rank}, thread 0, on nid{host:06d}. (core affinity = {core},{core + 128})\n"


def made_log(scratch: Path, kind: str, size: int) -> Path:
    path = scratch / f"{kind}-{size}.log"
    if not path.exists():
        with open(path, "w", newline="") as log:
            if kind == "cluster":
                log.writelines(cluster(size))
            else:
                log.writelines(runs(solver_output(50_000) if kind == "ordinary" else "", size))
                log.write("end of job\n")
    return path
