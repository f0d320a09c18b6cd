"""4D-Var on Lorenz-96 in NumPy: a twin experiment, and its objective with an adjoint gradient."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]

DT, FORCING = 0.05, 8.0


def around(x: Vector) -> Vector:
    """With two more variables of the ring at each end, so that shifts are slices."""
    return np.concatenate((x[-2:], x, x[:2]))


def tendency(wide: Vector) -> Vector:
    return (wide[3:-1] - wide[:-4]) * wide[1:-3] - wide[2:-2] + FORCING


def tendency_adjoint(wide: Vector, weights: Vector) -> Vector:
    w = around(weights)
    return w[1:-3] * wide[:-4] + w[3:-1] * (wide[4:] - wide[1:-3]) - w[4:] * wide[3:-1] - weights


def step(x: Vector) -> tuple[Vector, list[Vector]]:
    """The next state, and the four stages, which the adjoint then need not compute again."""
    stages = [around(x)]
    slopes = [tendency(stages[0])]
    for span in (DT / 2, DT / 2, DT):
        stages.append(around(x + span * slopes[-1]))
        slopes.append(tendency(stages[-1]))
    return x + DT / 6 * (slopes[0] + 2 * (slopes[1] + slopes[2]) + slopes[3]), stages


def step_adjoint(stages: list[Vector], weights: Vector) -> Vector:
    sixth, third = DT / 6 * weights, DT / 3 * weights
    fourth = tendency_adjoint(stages[3], sixth)
    middle = tendency_adjoint(stages[2], third + DT * fourth)
    second = tendency_adjoint(stages[1], third + DT / 2 * middle)
    return weights + fourth + middle + second + tendency_adjoint(stages[0], sixth + DT / 2 * second)


@dataclass(frozen=True)
class Twin:
    variables: int
    steps: int
    background_sigma: float = 0.5
    observation_sigma: float = 0.3


class Experiment:
    """Every other variable of a true run is observed at every other step."""

    def __init__(self, twin: Twin, seed: int = 0) -> None:
        self.twin = twin
        random = np.random.default_rng(seed)
        x = FORCING + random.standard_normal(twin.variables)
        for _ in range(300):
            x = step(x)[0]
        self.truth = x
        self.background = x + twin.background_sigma * random.standard_normal(twin.variables)
        self.readings: dict[int, Vector] = {}
        for k in range(twin.steps + 1):
            if k % 2 == 0:
                noise = twin.observation_sigma * random.standard_normal(len(x[::2]))
                self.readings[k] = x[::2] + noise
            x = step(x)[0]

    def table(self) -> Vector:
        """Rows of step, index and value."""
        return np.vstack([
            np.column_stack((np.full(len(values), k), 2 * np.arange(len(values)), values))
            for k, values in self.readings.items()])

    def cost(self, control: Vector) -> tuple[float, Vector]:
        """The objective and its gradient, at the state background + background_sigma control."""
        twin = self.twin
        x = self.background + twin.background_sigma * control
        tape, misfits = [], {}
        for k in range(twin.steps + 1):
            if k > 0:
                x, stages = step(x)
                tape.append(stages)
            if k in self.readings:
                misfits[k] = (x[::2] - self.readings[k]) / twin.observation_sigma
        pull = np.zeros(twin.variables)
        for k in reversed(range(twin.steps + 1)):
            if k in misfits:
                pull[::2] += misfits[k] / twin.observation_sigma
            if k > 0:
                pull = step_adjoint(tape[k - 1], pull)
        value = (control @ control + sum(misfit @ misfit for misfit in misfits.values())) / 2
        return float(value), control + twin.background_sigma * pull
