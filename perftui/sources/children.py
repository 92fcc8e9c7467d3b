"""Ending the helper processes that a source has started."""

import contextlib
import subprocess


def end_child(process: "subprocess.Popen[bytes]", patience: float) -> None:
    """Close its input, which asks it to finish. After `patience` seconds, insist."""
    if process.stdin:
        with contextlib.suppress(OSError):
            process.stdin.close()
    for seconds, insist in ((patience, process.terminate), (1, process.kill)):
        try:
            process.wait(seconds)
            return
        except subprocess.TimeoutExpired:
            insist()
    process.wait()
