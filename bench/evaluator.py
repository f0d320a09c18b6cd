"""Scores any solver's answer in double precision. It shares no code with any of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from formats import Array, load
from workloads import Task


@dataclass(frozen=True)
class Answer:
    intercept: Array  # Lambdas x outputs.
    coef: Array  # Lambdas x outputs x features.


@dataclass(frozen=True)
class Score:
    objective: Array  # One for each lambda.
    # What the objective cannot show: the relative violation of the constraints, or for a
    # nonconvex penalty the residual of stationarity over lambda.
    residual: float


class Evaluator:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.x, y = load(task.input)
        self.rows, self.features = self.x.shape
        self.y = y[:, None]  # Rows x outputs.
        if task.loss == "logistic":
            self.y = (self.y == y.max()).astype(float)
        elif task.loss == "multinomial":
            self.y = (self.y == np.unique(y)).astype(float)
        self.scale = np.ones(self.features)
        if task.standardize:
            self.scale = np.array([column.std() for column in self.x.T])
        self.lambdas = np.full(1, task.lambda_value or 0.0)
        if task.path:
            slopes = (self.y - self.y.mean(axis=0)).T @ self.x / (self.rows * self.scale)
            largest = np.abs(slopes).max() / max(task.l1_ratio, 1e-3)
            self.lambdas = largest * np.geomspace(1, task.path[1], task.path[0])

    def answer(self, intercept: Array, coef: Array) -> Answer:
        shape = (len(self.lambdas), self.y.shape[1])
        return Answer(intercept.reshape(shape), coef.reshape(*shape, self.features))

    def score(self, answer: Answer) -> Score:
        used = np.flatnonzero(answer.coef.any(axis=(0, 1)))
        if 2 * len(used) > self.features:
            used = slice(None)
        coef = answer.coef[:, :, used]
        z = self.x[:, used] @ coef.reshape(answer.intercept.size, -1).T
        z = z.reshape(self.rows, *answer.intercept.shape) + answer.intercept
        y = self.y[:, None, :]
        if self.task.loss == "basis-pursuit":
            violation = np.linalg.norm(z - y) / np.linalg.norm(y)
            return Score(np.abs(coef).sum(axis=(1, 2)), float(violation))
        size = np.abs(coef * self.scale[used]).reshape(len(coef), -1)
        objective = self.losses(z, y).sum(axis=2).mean(axis=0) + self.penalties(size).sum(axis=1)
        residual = self.stationarity(answer.coef[:, 0], (y - z)[:, :, 0]) if self.task.gamma else 0
        return Score(objective, residual)

    def losses(self, z: Array, y: Array) -> Array:
        if self.task.loss == "logistic":
            return np.logaddexp(0, z) - y * z
        if self.task.loss == "multinomial":
            return y * (logsumexp(z, axis=2, keepdims=True) - z)
        distance = np.abs(y - z)
        if self.task.loss == "lad":
            return distance
        inside = np.minimum(distance, self.task.delta or np.inf)  # Huber's, or with no delta r^2/2.
        return inside * (distance - inside / 2)

    def penalties(self, size: Array) -> Array:
        weight, gamma, share = self.lambdas[:, None], self.task.gamma, self.task.l1_ratio
        if gamma is None:
            return weight * (share * size + (1 - share) * size**2 / 2)
        size = np.minimum(size, gamma * weight)
        if self.task.penalty == "mcp":
            return weight * size - size**2 / (2 * gamma)
        return weight * size - np.maximum(size - weight, 0) ** 2 / (2 * (gamma - 1))

    def stationarity(self, coef: Array, residuals: Array) -> float:
        weight, gamma = self.lambdas[:, None], self.task.gamma or np.inf
        room = np.maximum(gamma * weight - np.abs(coef * self.scale), 0)
        slope = np.minimum(weight, room / (gamma if self.task.penalty == "mcp" else gamma - 1))
        pull = residuals.T @ self.x / (self.rows * self.scale)
        miss = np.where(coef != 0, np.abs(pull - np.sign(coef) * slope), np.abs(pull) - weight)
        return float((np.c_[miss, np.abs(residuals.mean(axis=0))] / weight).max())
