"""The packages' build against one that is tuned for this machine."""

import functools
import os
import subprocess
from pathlib import Path

import ours
from places import BENCH
from result import Result, seconds
from workloads import Workload

ROUNDS = 3
# The loader then passes over the core for x86-64-v4, as on a processor without AVX-512.
HIDE_AVX512 = ["env", "GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F"]


@functools.cache
def portable_nadir() -> Path:
    if given := os.environ.get("NADIR_BENCH_PORTABLE_BIN"):
        return Path(given, "nadir")
    subprocess.run([BENCH.parent / "tools" / "package"], check=True, stdout=subprocess.DEVNULL)
    return BENCH.parent / "build-portable" / "bin" / "nadir"


def measure(workload: Workload) -> Result:
    native = ours.command(workload.task)
    packaged = [str(portable_nadir()), *native[1:]]
    rounds = [[ours.solve_once(command).solve
               for command in (native, packaged, HIDE_AVX512 + packaged)] for _ in range(ROUNDS)]
    tuned, portable, narrow = (min(times[k] for times in rounds) for k in range(3))
    target = workload.target or 1
    return {"The portable build of the packages and the image": {
        "data": workload.title, "native": seconds(tuned), "portable": seconds(portable),
        "speed kept": f"{tuned / portable:.0%}", "by x86-64-v3 alone": f"{tuned / narrow:.0%}",
        "target": f"{target:.0%}", "result": "met" if tuned >= target * portable else "**missed**"}}
