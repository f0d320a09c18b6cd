"""Where things are. bench/run sets the variables."""

import os
from pathlib import Path

BENCH = Path(__file__).resolve().parent
WORK = Path(os.environ["NADIR_BENCH_WORK"]).resolve()
BIN = Path(os.environ["NADIR_BENCH_BIN"]).resolve()
PYTHON = Path(os.environ["NADIR_BENCH_PEERS"], "bin", "python")
RSCRIPT = Path(os.environ["NADIR_BENCH_PEERS"] + "-r", "bin", "Rscript")
DATA = WORK / "data"
SCRATCH = WORK / "scratch"
CORES = len(os.sched_getaffinity(0))
