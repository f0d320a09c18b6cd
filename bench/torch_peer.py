"""Times PyTorch on a multilayer perceptron, in an environment of its own: see networks.py.

The argument is a list of requests as JSON, and each gets a line with its seconds and test score.
PyTorch has its quickest eager form: fused Adam, batches cut from a tensor in memory, subnormal
numbers flushed, and a warm-up that is not timed. It gets Nadir's schedule of steps, unless the
request has `until`.
"""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "linear": nn.Identity}


@dataclass(frozen=True)
class Request:
    train: str  # NAME.npy, with NAME.y.csv unless the targets are the inputs.
    test: str
    targets: str  # "classes", "numbers" or "inputs".
    layers: list[tuple[int, str]]  # Each one's width and activation, the last included.
    epochs: int
    batch: int
    rate: float
    threads: int
    until: float | None = None  # Keep the step constant, and stop at this test accuracy.


@cache
def load(path: str, targets: str) -> tuple[Tensor, Tensor]:
    x = torch.from_numpy(np.load(path).astype(np.float32, copy=False))
    if targets == "inputs":
        return x, x
    y = torch.from_numpy(np.loadtxt(Path(path).with_suffix(".y.csv"), skiprows=1))
    return x, y.long() if targets == "classes" else y.float()[:, None]


def build(inputs: int, layers: list[tuple[int, str]]) -> nn.Module:
    modules: list[nn.Module] = []
    for width, activation in layers:
        modules.append(nn.Linear(inputs, width))
        if activation != "linear":
            modules.append(nn.ReLU(inplace=True) if activation == "relu"
                           else ACTIVATIONS[activation]())
        inputs = width
    return nn.Sequential(*modules)


def train(request: Request, x: Tensor, y: Tensor, epochs: int) -> Iterator[nn.Module]:
    """Yields the network after each epoch."""
    torch.manual_seed(0)
    network = build(x.shape[1], request.layers)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    loss = nn.CrossEntropyLoss() if request.targets == "classes" else nn.MSELoss()
    total = epochs * -(-len(x) // request.batch)
    rise, step = min(max(total / 10, 1), 1000), 0
    for _ in range(epochs):
        for rows in torch.randperm(len(x)).split(request.batch):
            step += 1
            share = min(step / rise, (total + 1 - step) / (total + 1 - rise))
            optimizer.param_groups[0]["lr"] = request.rate * (1 if request.until else share)
            batch = x.index_select(0, rows)
            optimizer.zero_grad()
            loss(network(batch), batch if y is x else y.index_select(0, rows)).backward()
            optimizer.step()
        yield network


def run(request: Request) -> dict[str, float]:
    """The score is the accuracy, or the mean squared error. Scaling the data is not timed."""
    torch.set_num_threads(request.threads)
    torch.set_flush_denormal(True)
    (x, y), (test_x, test_y) = (load(path, request.targets)
                                for path in (request.train, request.test))
    unit = 1.0
    if request.targets != "inputs":
        center, scale = x.mean(0), x.var(0).mean().sqrt()
        x, test_x = (x - center) / scale, (test_x - center) / scale
    if request.targets == "numbers":
        center, unit = y.mean(), float(y.std())
        y, test_y = (y - center) / unit, (test_y - center) / unit
    few = x[:10 * request.batch]
    next(train(request, few, few if y is x else y[:len(few)], 1))
    seconds, start = 0.0, time.perf_counter()
    for epochs, network in enumerate(train(request, x, y, request.epochs), 1):
        if not request.until and epochs < request.epochs:
            continue
        seconds += time.perf_counter() - start
        with torch.no_grad():
            outputs = network(test_x)
        score = float((outputs.argmax(1) == test_y).double().mean() if request.targets == "classes"
                      else unit**2 * (outputs - test_y).square().mean())
        if request.until and score >= request.until:
            break
        start = time.perf_counter()
    return {"seconds": seconds, "score": score, "epochs": epochs}


if __name__ == "__main__":
    for fields in json.loads(sys.argv[1]):
        print(json.dumps(run(Request(**fields))), flush=True)
