"""Runs the `nadir` command."""

import json
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluator import Answer, Evaluator
from places import BIN, SCRATCH
from workloads import Task

MODEL = SCRATCH / "model.nadir"
TIME_LIMIT = 90
# A run shorter than this is made three times and the best is kept, for the peers too.
SHORT_SECONDS = 0.4


class Failure(Exception):
    """A solver gave no usable answer."""


@dataclass(frozen=True)
class Run:
    read: float
    solve: float
    whole: float


def command(task: Task, *options: str) -> list[str]:
    return [str(BIN / "nadir"), "solve", *task.arguments(), *options, "--quiet", "--json",
            "-o", str(MODEL)]


def output_of(words: Sequence[str]) -> str:
    try:
        done = subprocess.run(words, capture_output=True, text=True, timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired as error:
        raise Failure(str(error)) from error
    if done.returncode != 0:
        raise Failure(f"exit {done.returncode}: {(done.stderr + done.stdout)[:500].strip()}")
    return done.stdout


def solve_once(words: Sequence[str]) -> Run:
    start = time.perf_counter()
    report = json.loads(output_of(words))
    whole = time.perf_counter() - start
    return Run(report["seconds"]["read"], report["seconds"]["solve"], whole)


def solve(task: Task, *options: str) -> Run:
    runs = [solve_once(command(task, *options))]
    if runs[0].solve < SHORT_SECONDS:
        runs += [solve_once(command(task, *options)) for _ in range(2)]
    return Run(min(run.read for run in runs), min(run.solve for run in runs),
               min(run.whole for run in runs))


def export() -> Path:
    """The folder of the last model's arrays."""
    folder = SCRATCH / "export"
    shutil.rmtree(folder, ignore_errors=True)
    output_of([str(BIN / "nadir"), "export", str(MODEL), "--to", str(folder)])
    return folder


def last_answer(evaluator: Evaluator) -> Answer:
    folder = export()
    if evaluator.task.path:
        lambdas = np.load(folder / "lambda.npy")
        if lambdas.shape != evaluator.lambdas.shape or not np.allclose(
                lambdas, evaluator.lambdas, rtol=1e-8, atol=0):
            raise Failure("Nadir's lambdas differ from the evaluator's")
    has_intercept = evaluator.task.loss != "basis-pursuit"
    intercept = np.load(folder / "intercept.npy") if has_intercept else np.zeros(1)
    return evaluator.answer(intercept, np.load(folder / "coef.npy"))
