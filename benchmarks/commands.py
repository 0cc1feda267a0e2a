"""Time a whole command in a new process, as a user meets it. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

SHELF = "Zr,Cu,Al,Ni,Ti,Co,Hf,Fe"


def timed(*arguments: object, cache: object = None, tree: Path | None = None) -> dict[str, float]:
    """Wall-clock `seconds` of a command, and the `cpu` seconds and peak `gb` of it and its children.

    It runs the code in `tree`, if one is given.
    """
    environment = os.environ | ({"GLASSLOOP_CACHE": str(cache)} if cache else {})
    command, peak, began = [sys.executable, "-m", "glassloop", *map(str, arguments)], 0, time.perf_counter()
    used = sum(os.times()[2:4])
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment, cwd=tree)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read()}")
    return {"seconds": seconds, "cpu": sum(os.times()[2:4]) - used, "gb": peak / 1e9}


def shown(cost: dict[str, float]) -> str:
    return f"{cost['seconds']:.1f} s, {cost['gb']:.2f} GB"
