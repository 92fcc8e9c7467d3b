"""Reports that a real nsys makes during the test. They hold the environment, so none is ever kept."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.results.made import attached, nsys_log
from tests.support import ROOT, need, parse, perftui

WORKLOADS = ROOT / "tests" / "workloads"


def profile(folder, *arguments):
    log = folder / "job.log"
    with log.open("wb") as output:
        command = [need("nsys"), "profile", "--sample=none", "--cpuctxsw=none", "-o", "made", *arguments]
        subprocess.run(command, cwd=folder, stdout=output, stderr=output, check=True, timeout=300)
    return log


@pytest.fixture(scope="module")
def ranges_log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nsys")
    headers = Path(need("nsys")).resolve().parent / "nvtx" / "include"
    subprocess.run(
        [need("gcc"), f"-I{headers}", WORKLOADS / "nvtx_ranges.c", "-o", folder / "work", "-ldl"], check=True
    )
    return profile(folder, "-t", "osrt,nvtx", "--stats=true", "./work", "3")


def test_the_database_gives_what_nsys_prints(ranges_log):
    printed = parse(ranges_log.read_bytes()).runs[0].hotspots
    plain = ranges_log.with_name("plain.log")
    plain.write_text(nsys_log(ranges_log.with_name("made.sqlite")))
    read = {(spot.kind, spot.name): spot for spot in attached(plain).hotspots}
    assert set(read) == {(spot.kind, spot.name) for spot in printed}
    assert (read["range", "solver:sweep"].calls, read["range", "whole"].calls, read["syscall", "usleep"].calls) == (
        3,
        1,
        6,
    )
    for spot in printed:
        own = read[spot.kind, spot.name]
        assert (own.calls, own.seconds) == (spot.calls, pytest.approx(spot.seconds))
        assert own.percent == pytest.approx(spot.percent, abs=0.051)


def test_stats_exports_a_lone_report_and_leaves_nothing_behind(ranges_log, tmp_path):
    shutil.copy(ranges_log.with_name("made.nsys-rep"), tmp_path)
    (tmp_path / "job.log").write_text(nsys_log("/cluster/made.nsys-rep"))
    (tmp_path / "tmp").mkdir()

    def hotspots(*flags):
        environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
        done = perftui("report", "job.log", "--format", "json", *flags, cwd=tmp_path, env=environment)
        return {spot["name"] for spot in json.loads(done.stdout)["runs"][0]["hotspots"]}

    assert hotspots() == set()
    assert hotspots("--stats") >= {"step", "usleep"}
    assert sorted(os.listdir(tmp_path)) == ["job.log", "made.nsys-rep", "tmp"]
    assert not list((tmp_path / "tmp").glob("perftui*"))


@pytest.fixture(scope="module")
def copybench(tmp_path_factory):
    """CI has no GPU, so this skips there too."""
    has_tools = shutil.which("nvcc") and shutil.which("nvidia-smi")
    if not has_tools or b"GPU" not in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout:
        pytest.skip("needs an NVIDIA GPU and nvcc")
    program = tmp_path_factory.mktemp("cuda") / "copybench"
    subprocess.run(["nvcc", "-O2", WORKLOADS / "copybench.cu", "-o", program, "-ldl"], check=True)
    return program


@pytest.mark.parametrize("memory", ["pinned", "pageable"])
@pytest.mark.parametrize("direction", ["HtoD", "DtoH"])
def test_bandwidth_is_within_two_percent_of_the_programs_own(copybench, tmp_path, direction, memory):
    log = profile(tmp_path, "-t", "cuda,nvtx", "--export=sqlite", copybench, direction, memory)
    printed = float(re.search(r"= ([\d.]+) GB/s", log.read_text())[1])
    (transfer,) = attached(log).transfers
    print(f"{direction} {memory}: perftui {transfer.gb_per_s:.2f} GB/s, copybench {printed:.2f} GB/s")
    assert (transfer.direction, transfer.bytes) == (direction, 10 * 256 << 20)
    assert transfer.gb_per_s == pytest.approx(printed, rel=0.02)
