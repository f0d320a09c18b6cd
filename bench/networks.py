"""Multilayer perceptrons against PyTorch: at equal epochs, and to an equal test accuracy."""

import json
import os
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets
import ours
import peers
from formats import response_file
from places import BENCH, CORES, DATA
from result import Comparison, Result, seconds
from workloads import Task, Workload

PEER_PYTHON = Path(os.environ["NADIR_BENCH_PEERS"] + "-torch", "bin", "python")
# Other inputs are scored on their own rows.
TEST_FILES = {"pixels.npy": "pixels-test.npy", "pixels-few.npy": "pixels-test.npy"}
MOST_EPOCHS = 10
PEER_DEFAULT_RATE = 1e-3
PEER_RATE = 3e-3  # Under Nadir's schedule.


@dataclass(frozen=True)
class Training:
    seconds: float
    score: float  # The accuracy, or the mean squared error.
    epochs: int


def run_peer(requests: list[dict[str, Any]]) -> list[Training]:
    """The requests have the fields of torch_peer.Request."""
    lines = peers.output_of(PEER_PYTHON, BENCH / "torch_peer.py", json.dumps(requests))
    return [Training(**json.loads(line)) for line in lines.splitlines()]


def option(task: Task, flag: str) -> str:
    return task.options[task.options.index(flag) + 1]


def test_file(task: Task) -> Path:
    name = TEST_FILES.get(task.file, task.file)
    datasets.build(name)
    return DATA / name


def peer_request(task: Task, epochs: int, **fields: Any) -> dict[str, Any]:
    has_classes = "squared" not in task.options
    outputs = len(set(response_file(task.input).read_text().split()[1:])) if has_classes else 1
    hidden = [(int(width), "relu") for width in option(task, "--hidden").split(",")]
    return {"train": str(task.input), "test": str(test_file(task)),
            "targets": "classes" if has_classes else "numbers",
            "layers": [*hidden, (outputs, "linear")], "epochs": epochs,
            "batch": int(option(task, "--batch")), "rate": PEER_RATE, "threads": CORES} | fields


def train(task: Task, seeds: int, *options: str) -> Training:
    """The least time and the median score of several seeds. Scoring the test rows is not timed."""
    test = test_file(task)
    options = (*options, "--test", str(test), "--test-y", str(response_file(test)))
    reports = [json.loads(ours.output_of(ours.command(task, *options, "--seed", str(seed))))
               for seed in range(seeds)]
    scores = [score["value"] ** 2 if score["measure"] == "rmse" else score["value"]
              for report in reports for score in report["scores"]
              if score["source"] == "test" and score["measure"] in ("accuracy", "rmse")]
    return Training(min(report["seconds"]["solve"] for report in reports),
                    statistics.median(scores), reports[0]["iterations"])


def equal_epochs(workload: Workload) -> Result:
    """PyTorch runs twice too: a small network on one thread and on all, a large one on all."""
    task = workload.task
    mine = train(task, 2, "--validation", "0")
    threads = (CORES, CORES if task.file in TEST_FILES else 1)
    theirs = min(run_peer([peer_request(task, mine.epochs, threads=count) for count in threads]),
                 key=lambda training: training.seconds)
    return {"Networks against PyTorch, at equal epochs": {
        "data": workload.title, "scores (Nadir, peer)": f"{mine.score:.4g}, {theirs.score:.4g}",
        **Comparison(mine.seconds, theirs.seconds).cells(workload.target or 1)}}


def equal_accuracy(workload: Workload) -> Result:
    """Each takes the fewest epochs that reach the accuracy, Nadir with two seeds of three. PyTorch
    does so at its own constant step, stopped by an untimed look at the test rows, and again under
    Nadir's schedule."""
    task, accuracy = workload.task, workload.accuracy
    for count in range(1, MOST_EPOCHS + 1):
        mine = train(task, 3, "--validation", "0", "--epochs", str(count))
        if mine.score >= accuracy:
            break
    else:
        raise ours.Failure(f"no accuracy of {accuracy} in {MOST_EPOCHS} epochs")
    constant, *scheduled = run_peer([
        peer_request(task, MOST_EPOCHS, rate=PEER_DEFAULT_RATE, until=accuracy),
        *(peer_request(task, epochs) for epochs in range(1, mine.epochs + 2))])

    def row(theirs: Training) -> dict[str, str]:
        comparison = Comparison(mine.seconds, theirs.seconds, theirs.score >= accuracy)
        return {"data": workload.title, "accuracy": f"{accuracy:.1%}",
                "epochs (Nadir, peer)": f"{mine.epochs}, {theirs.epochs}",
                **comparison.cells(workload.target or 1)}

    return {"Networks to an equal test accuracy, against PyTorch's Adam at its default step":
            row(constant),
            "The same, with Nadir's schedule of steps given to PyTorch":
            row(next((run for run in scheduled if run.score >= accuracy), scheduled[-1]))}


def default_accuracy(workload: Workload) -> Result:
    mine = train(workload.task, 1)
    return {"A network with no option given": {
        "data": workload.title, "epochs": str(mine.epochs), "Nadir": seconds(mine.seconds),
        "test accuracy": f"{mine.score:.2%}", "target": f"{workload.accuracy:.0%}",
        "result": "met" if mine.score >= workload.accuracy else "**missed**"}}
