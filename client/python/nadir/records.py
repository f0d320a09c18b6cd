"""What the server reports, as plain values."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from numpy.typing import NDArray

from nadir._wire import Message, enum_name, optional

Array: TypeAlias = NDArray[Any]
Scores = dict[str, dict[str, float]]  # By source, such as "training", and then by measure.


def read_scores(messages: Iterable[Message]) -> Scores:
    scores: Scores = {}
    for score in messages:
        scores.setdefault(score.source, {})[score.measure] = score.value
    return scores


@dataclass(frozen=True)
class Summary:
    """The outcome of a solve, with its certificate."""

    status: str  # "optimal", "stationary", "finished", "limit", "cancelled", ...
    objective: float
    certificate: str  # What `gap` is: "duality-gap", "estimated-gap" or "stationarity".
    gap: float  # Relative, and the worst over a path.
    violation: float | None  # The relative residual of the constraints, if there are any.
    algorithm: str
    iterations: int
    solve_seconds: float
    rows: int
    notes: tuple[str, ...]

    @staticmethod
    def read(message: Message) -> Summary:
        return Summary(enum_name(message, "status"), message.objective,
                       enum_name(message, "certificate"), message.gap,
                       optional(message, "violation"), message.algorithm, message.iterations,
                       message.solve_seconds, message.rows, tuple(message.notes))


@dataclass(frozen=True)
class Progress:
    """An event of a job."""

    sequence: int
    state: str  # "queued", "running", "succeeded", "failed" or "cancelled".
    stage: str  # "preparing", "lambda 3/100", "fold 2/10".
    fraction: float
    iteration: int
    seconds: float
    objective: float | None
    gap: float | None
    scores: Scores  # On rows that are held out.

    @staticmethod
    def read(event: Message) -> Progress:
        progress = event.progress
        return Progress(event.sequence, enum_name(event, "state"), progress.stage,
                        progress.fraction, progress.iteration, progress.seconds,
                        optional(progress, "objective"), optional(progress, "gap"),
                        read_scores([progress.score] if progress.HasField("score") else []))


@dataclass(frozen=True)
class Problem:
    name: str
    summary: str
    objective: str
    options: dict[str, str]  # The help of each keyword.
    algorithms: dict[str, str]


class Table(dict[str, Array]):
    """Predictions, by column. `pandas.DataFrame(table)` takes it."""

    scores: dict[str, float]  # Against the response, if that was asked for.
    confusion: Array | None  # With the scores of classes: true classes x predicted classes.
    notes: tuple[str, ...]
