"""Runs a peer in a process of its own, so that a slow fit can be stopped.

The driver (python_peers.py or r_peers.R) gets a request as JSON. It reads the input, prints
"ready", prints the seconds of each fit, and writes the intercepts and then the coefficients as
raw doubles.
"""

import json
import os
import select
import signal
import subprocess
import time
from dataclasses import asdict, dataclass

import numpy as np

from evaluator import Answer, Evaluator
from ours import SHORT_SECONDS, Failure
from places import BENCH, CORES, PYTHON, RSCRIPT, SCRATCH

R_PEERS = ("glmnet", "cv.glmnet", "rq.fit.fnb", "rq.fit.pfn")
# After a peer's name, this holds its BLAS to one thread, which can be faster for small products.
ONE_THREAD = ", one thread"
# These would hold the peers' OpenBLAS to kernels older than the processor.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


@dataclass(frozen=True)
class Run:
    fit: float
    whole: float  # From the start of the process to the end of its first fit.
    answer: Answer


def output_of(*words: object) -> str:
    return subprocess.check_output([str(word) for word in words], env=ENVIRONMENT, text=True)


def versions() -> str:
    return ", ".join(output_of(*driver).strip() for driver in (
        (PYTHON, BENCH / "python_peers.py"), (RSCRIPT, BENCH / "r_peers.R")))


def solve(peer: str, evaluator: Evaluator, tolerance: float | None, cap: float) -> Run | None:
    """None if the fit takes over `cap` seconds. Without a tolerance the peer uses its default."""
    task, output = evaluator.task, SCRATCH / "answer.bin"
    environment = ENVIRONMENT | ({"OPENBLAS_NUM_THREADS": "1"} if ONE_THREAD in peer else {})
    peer = peer.removesuffix(ONE_THREAD)
    request = SCRATCH / "request.json"
    request.write_text(json.dumps({
        "peer": peer, "task": asdict(task), "input": str(task.input), "l1_ratio": task.l1_ratio,
        "lambdas": evaluator.lambdas.tolist(), "tolerance": tolerance,
        "cores": CORES, "short_seconds": SHORT_SECONDS, "output": str(output)}))
    driver = [RSCRIPT, BENCH / "r_peers.R"] if peer in R_PEERS else [
        PYTHON, BENCH / "python_peers.py"]
    start = time.perf_counter()
    with subprocess.Popen([*driver, request], stdout=subprocess.PIPE, env=environment,
                          bufsize=0, start_new_session=True) as process:
        assert process.stdout
        try:
            process.stdout.readline()
            # A first fit may be slow for being the first, so a short cap leaves it room.
            if not select.select([process.stdout], [], [], max(cap, SHORT_SECONDS))[0]:
                return None
            first = process.stdout.readline()
            whole = time.perf_counter() - start
            seconds = [float(line) for line in (first + process.stdout.read()).split()]
            process.wait()
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)  # With any workers that it forked.
    if process.returncode != 0:
        raise Failure(f"{peer} ended with code {process.returncode}")
    intercept, coef = np.split(np.fromfile(output), [len(evaluator.lambdas) * evaluator.y.shape[1]])
    return Run(min(seconds), whole, evaluator.answer(intercept, coef))
