"""Measures Nadir against its peers and writes the tables of docs/speed.md."""

import argparse
import fnmatch
import os
import shlex
import sys
import time
import traceback
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from threadpoolctl import threadpool_limits

import assimilation
import cluster
import completion
import cores
import datasets
import dictionary
import driver_cost
import epochs
import front_door
import graphical
import imaging
import kernel_svm
import linear_svm
import networks
import ours
import overheads
import page
import portable
import python_client
import race
import ranking
import representations
import robust_pca
import service
import single_fits
import survey
from places import DATA, SCRATCH
from result import Result, seconds
from workloads import WORKLOADS, Workload

KINDS: dict[str, Callable[[Workload], Result]] = {
    "upload": front_door.upload, "watchers": front_door.watchers,
    "python-lasso": python_client.lasso_path, "python-logistic": python_client.sparse_logistic,
    "python-svm": python_client.rbf_svm, "python-latency": python_client.latency,
    "driver": driver_cost.measure,
    "linear-svm": linear_svm.measure, "svm-program": linear_svm.program,
    "single-fit": single_fits.measure,
    "completion": completion.race, "completion-scale": completion.scale,
    "completion-alone": completion.alone, "graphical-stop": graphical.stop,
    "assimilation": assimilation.race, "adjoint": assimilation.adjoint,
    "network": networks.equal_epochs, "network-accuracy": networks.equal_accuracy,
    "network-default": networks.default_accuracy,
    "autoencoder": representations.equal_epochs, "reconstruction": representations.reconstruction,
    "features": representations.features,
    "ranking": ranking.measure,
    "kernel-svm": kernel_svm.measure,
    "graphical": graphical.measure, "graphical-scale": graphical.scale,
    "dictionary": dictionary.measure,
    "robust-pca": robust_pca.measure,
    "cores": cores.measure, "epochs": epochs.measure,
    "batch": cluster.batch, "folds": cluster.folds, "store-cost": cluster.store_cost,
    "tiny-jobs": service.tiny_jobs, "queued-jobs": service.tiny_jobs, "history": service.history,
    "imaging": imaging.race, "image-lambda": imaging.automatic_lambda,
    "survey": survey.measure,
    "race": race.measure, "memory": overheads.memory, "read": overheads.read,
    "script": overheads.script, "server": overheads.server, "portable": portable.measure}


def time_nadir(workload: Workload) -> None:
    print(f"  {shlex.join(ours.command(workload.task))}", flush=True)
    run = ours.solve(workload.task)
    print(f"  read {seconds(run.read)}, solve {seconds(run.solve)}, whole {seconds(run.whole)}")


def compare(workload: Workload, setting: str) -> None:
    try:
        result = KINDS[workload.kind](workload)
    except Exception:
        row = {"data": workload.title, "result": "**missed**"}
        page.merge(workload, setting, {page.FAILED: row})
        raise
    page.merge(workload, setting, result)
    print("  " + ", ".join(f"{name}: {cell}" for name, cell in next(iter(result.values())).items()))


def matches(workload: Workload, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatch(workload.name, pattern) for pattern in patterns)


def run_all(workloads: list[Workload], run: Callable[[Workload], None]) -> list[str]:
    """Returns the names of those that failed. However it ends, it prints each kind's time."""
    failed = []
    spent: dict[str, float] = defaultdict(float)
    try:
        for workload in workloads:
            print(f"[{sum(spent.values()):.0f} s] {workload.name}", flush=True)
            start = time.perf_counter()
            try:
                datasets.build(workload.task.file)
                run(workload)
            except Exception as error:  # One broken peer must not cost the other workloads.
                known = isinstance(error, ours.Failure)
                print(f"  failed: {error if known else traceback.format_exc()}", flush=True)
                failed.append(workload.name)
            spent[workload.kind] += time.perf_counter() - start
    finally:
        for kind, wall in [*spent.items(), ("in all", sum(spent.values()))]:
            print(f"{wall:6.0f} s  {kind}")
    return failed


def main() -> int:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser("bench/run", description=__doc__,
                                     epilog=f"The workloads: {', '.join(names)}.")
    parser.add_argument("patterns", nargs="*", metavar="WORKLOAD", default=["*"],
                        help="a name, or a pattern such as 'lasso-*' (default: all)")
    parser.add_argument("--nadir-only", action="store_true",
                        help="print and time Nadir's commands, and leave the page alone")
    parser.add_argument("--skip", nargs="+", metavar="WORKLOAD", default=[],
                        help="names or patterns to leave out; they keep their last results")
    parser.add_argument("--start", choices=names, default=names[0], metavar="WORKLOAD",
                        help="go on with a stopped run, from this workload")
    arguments = parser.parse_args()
    for pattern in arguments.patterns + arguments.skip:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no workload matches '{pattern}'; --help lists them")

    for folder in (DATA, SCRATCH):
        folder.mkdir(parents=True, exist_ok=True)
    os.environ.pop("NADIR_SERVER", None)
    threadpool_limits(1)  # The evaluator's idle threads would spin while a solver is timed.
    chosen = [workload for workload in WORKLOADS[names.index(arguments.start):]
              if matches(workload, arguments.patterns) and not matches(workload, arguments.skip)]
    if arguments.nadir_only:
        failed = run_all(chosen, time_nadir)
    else:
        failed = run_all(chosen, partial(compare, setting=page.describe_setting()))
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
