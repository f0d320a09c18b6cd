"""What surrounds a solve: memory, reading, starting up and the trip through a server."""

import time

import ours
import peers
from places import PYTHON, SCRATCH
from result import Comparison, Result, seconds
from service import running_server
from workloads import Workload

READERS = {".csv": "from pandas import read_csv as read",
           ".svm": "from sklearn.datasets import load_svmlight_file as read"}
TIME_READER = """
import sys, timeit
print(min(timeit.repeat(lambda: read(sys.argv[1]), number=1, repeat=3)))
"""
SCRIPT = """
import sys, numpy, sklearn.linear_model
table = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
print(sklearn.linear_model.Lasso(float(sys.argv[2])).fit(table[:, :-1], table[:, -1]).coef_)
"""


def memory(workload: Workload) -> Result:
    record, limit = SCRATCH / "kibibytes", workload.target or 1
    command = ours.command(workload.task, "--time-limit", str(ours.TIME_LIMIT - 10))
    run = ours.solve_once(["/usr/bin/time", "-f%M", f"-o{record}", *command])
    peak, size = 1024 * int(record.read_text()), workload.task.input.stat().st_size
    return {"Peak memory, with the solver's work space": {
        "data": workload.title, "time": seconds(run.whole), "file": f"{size / 1e6:.0f} MB",
        "peak": f"{peak / 1e6:.0f} MB", "ratio": f"{peak / size:.2f}x",
        "target": f"at most {limit:g}x", "result": "met" if peak <= limit * size else "**missed**"}}


def against_python(workload: Workload, our_seconds: float, their_seconds: float) -> Result:
    cells = Comparison(our_seconds, their_seconds).cells(workload.target or 1)
    return {"Reading and starting up": {"data": workload.title, **cells}}


def read(workload: Workload) -> Result:
    path = workload.task.input
    theirs = peers.output_of(PYTHON, "-c", READERS[path.suffix] + TIME_READER, path)
    return against_python(workload, ours.solve(workload.task).read, float(theirs))


def script(workload: Workload) -> Result:
    def run_script() -> float:
        start = time.perf_counter()
        peers.output_of(PYTHON, "-c", SCRIPT, workload.task.input, workload.task.lambda_value)
        return time.perf_counter() - start

    theirs = min(run_script() for _ in range(3))
    return against_python(workload, ours.solve(workload.task).whole, theirs)


def server(workload: Workload) -> Result:
    with running_server() as running:
        remote = ours.solve(workload.task, "--server", running.address).whole
    embedded = ours.solve(workload.task).whole
    return {"The whole command through a server on the same machine": {
        "data": workload.title, "embedded": seconds(embedded), "through a server": seconds(remote)}}
