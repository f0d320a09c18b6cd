"""Autoencoders against PyTorch and principal components, and an SVM on a network's features."""

import json
from pathlib import Path

import numpy as np

import networks
import ours
from formats import response_file
from places import BIN, SCRATCH
from result import Comparison, Result, seconds
from workloads import Task, Workload

ENCODER = (1000, 500, 250, 30)  # The default for these images.
COSTS = ("0.01", "0.1")


def solve_and_test(task: Task, test: Path, measure: str) -> networks.Training:
    labels = ("--test-y", str(response_file(test))) if test.suffix == ".npy" else ()
    report = json.loads(ours.output_of(ours.command(task, "--test", str(test), *labels)))
    score = next(score["value"] for score in report["scores"]
                 if (score["source"], score["measure"]) == ("test", measure))
    return networks.Training(report["seconds"]["solve"], score, report["iterations"])


def equal_epochs(workload: Workload) -> Result:
    """Nadir's time includes the pass that measures its last gradient."""
    task = workload.task
    test = networks.test_file(task)
    mine = solve_and_test(task, test, "mse")
    widths = (*ENCODER, *ENCODER[-2::-1], np.load(test, mmap_mode="r").shape[1])
    layers = [(width, "relu" if (k + 1) % len(ENCODER) else "linear")
              for k, width in enumerate(widths)]
    (theirs,) = networks.run_peer([networks.peer_request(
        task, mine.epochs, targets="inputs", layers=layers, rate=networks.PEER_DEFAULT_RATE)])
    return {"The wide autoencoder against PyTorch, at equal epochs": {
        "data": workload.title, "test mse (Nadir, peer)": f"{mine.score:.4g}, {theirs.score:.4g}",
        **Comparison(mine.seconds, theirs.seconds).cells(workload.target or 1)}}


def principal_error(train: Path, test: Path) -> float:
    x = np.load(train)
    mean = x.mean(axis=0, dtype=float)
    axes = np.linalg.eigh(np.cov(x.T))[1][:, -ENCODER[-1]:]
    rows = np.load(test) - mean
    return float(np.mean((rows - rows @ axes @ axes.T) ** 2))


def reconstruction(workload: Workload) -> Result:
    test = networks.test_file(workload.task)
    mine = solve_and_test(workload.task, test, "mse")
    linear = principal_error(workload.task.input, test)
    return {"An autoencoder's mean squared error on test images, against PCA with 30 components": {
        "data": workload.title, "epochs": str(mine.epochs), "Nadir": seconds(mine.seconds),
        "autoencoder": f"{mine.score:.4f}", "PCA": f"{linear:.4f}",
        "result": "met" if mine.score < linear else "**missed**"}}


def features(workload: Workload) -> Result:
    """Each SVM has the better of two costs."""
    task = workload.task
    test = networks.test_file(task)
    ours.output_of(ours.command(task))
    learned = SCRATCH / "features.csv", SCRATCH / "features-test.csv"
    for source, target in zip((task.input, test), learned):
        ours.output_of([str(BIN / "nadir"), "transform", str(ours.MODEL), str(source),
                        "--y", str(response_file(source)), "-o", str(target)])
    on_features, on_pixels = (
        max(solve_and_test(Task("svm", str(train), options=("--C", cost)), held_out,
                           "accuracy").score for cost in COSTS)
        for train, held_out in (learned, (task.input, test)))
    return {"A linear SVM's test accuracy": {
        "data": workload.title, "on the features": f"{on_features:.2%}",
        "on the pixels": f"{on_pixels:.2%}",
        "result": "met" if on_features > on_pixels else "**missed**"}}
