"""The survey's generators. Each takes a source of random numbers and a shape."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import scipy.sparse

from formats import Array
from lorenz import Experiment, Twin

Random: TypeAlias = np.random.Generator


@dataclass(frozen=True)
class Sample:
    x: Array  # An array, a sparse matrix, or a table's columns by name.
    y: Array = None
    attached: dict[str, Array] = field(default_factory=dict)  # By the option that names its file.


def factors(rng: Random, rows: int, columns: int) -> Array:
    """Columns of variance about 1, a third of which comes from eight common factors."""
    x = rng.normal(size=(rows, 8)) @ rng.normal(scale=24 ** -0.5, size=(8, columns))
    x += rng.uniform(-2 ** 0.5, 2 ** 0.5, x.shape)
    return x


def words(rng: Random, rows: int, columns: int) -> Array:
    """Rows of about 35 entries and unit length, with a few columns far commoner than the rest."""
    count = 35 * rows
    places = np.arange(count) // 35, (columns * rng.random(count) ** 3).astype(np.int32)
    x = scipy.sparse.csr_matrix((rng.gamma(2, 35 ** -0.5 / 2.5, count), places), (rows, columns))
    x.data = x.data.round(4)
    return x


def signal(rng: Random, x: Array, noise: float = 0.6) -> Array:
    """Of variance 1, from some of the first columns, plus noise."""
    causes = min(x.shape[1], 600 if scipy.sparse.issparse(x) else 45)
    z = x @ np.r_[rng.laplace(size=causes), np.zeros(x.shape[1] - causes)]
    return (z - z.mean()) / z.std() + rng.normal(scale=noise, size=len(z))


def named(x: Array) -> dict[str, Array]:
    return {f"x{j}": column.round(4) for j, column in enumerate(x.T)}


def regression(rng: Random, rows: int, columns: int) -> Sample:
    x = factors(rng, rows, columns)
    return Sample(x, signal(rng, x))


def outliers(rng: Random, rows: int, columns: int) -> Sample:
    x = factors(rng, rows, columns)
    return Sample(x, signal(rng, x, 0) + rng.standard_t(2, rows) / 2)


def outliers_table(rng: Random, rows: int, columns: int) -> Sample:
    sample = outliers(rng, rows, columns)
    return Sample(named(sample.x), sample.y.round(4))


def text_regression(rng: Random, rows: int, columns: int) -> Sample:
    x = words(rng, rows, columns)
    return Sample(x, signal(rng, x))


def text_classes(rng: Random, rows: int, columns: int) -> Sample:
    x = words(rng, rows, columns)
    return Sample(x, (signal(rng, x) > 0.4).astype(int))


def two_classes(rng: Random, rows: int, columns: int) -> Sample:
    x = factors(rng, rows, columns)
    return Sample(x, (signal(rng, x) > 0.4).astype(int))


def seven_classes(rng: Random, rows: int, columns: int) -> Sample:
    x = factors(rng, rows, columns)
    return Sample(x, np.argmax([signal(rng, x) for _ in range(7)], axis=0))


def rings(rng: Random, rows: int, columns: int) -> Sample:
    x = factors(rng, rows, columns)
    return Sample(x, (np.cos(2 * signal(rng, x, 0.15)) + x[:, 0] * x[:, 1] / 3 > 0).astype(int))


def claims(rng: Random, rows: int, columns: int) -> Sample:
    """Counts, with three of the columns as text."""
    x = factors(rng, rows, columns - 3)
    table, rate = named(x), signal(rng, x, 0) / 2
    for name, levels in (("region", 23), ("model", 140), ("cover", 4)):
        codes = (levels * rng.random(rows) ** 2).astype(int)
        table[name] = np.array([f"{name} {level}" for level in range(levels)])[codes]
        rate += rng.normal(scale=0.3, size=levels)[codes]
    return Sample(table, rng.poisson(np.exp(rate)))


def searches(rng: Random, rows: int, columns: int) -> Sample:
    x = factors(rng, rows, columns)
    queries = np.sort(rng.integers(rows // 70, size=rows))
    return Sample(named(x) | {"search": queries}, np.digitize(signal(rng, x), (0, 0.8, 1.4, 2)))


def sensing(rng: Random, rows: int, columns: int) -> Sample:
    x = rng.choice((-rows ** -0.5, rows ** -0.5), (rows, columns))
    used = rng.choice(columns, rows // 6, replace=False)
    return Sample(x, x[:, used] @ rng.laplace(size=len(used)))


def equations(rng: Random, rows: int, columns: int) -> Sample:
    x = words(rng, rows, columns)
    return Sample(x, x @ rng.normal(size=columns))


def tree(rng: Random, rows: int, columns: int) -> Sample:
    """Standardised columns, each of which depends on one of the twenty before it."""
    x = rng.normal(size=(columns, rows))
    for j in range(1, columns):
        x[j] = 0.55 * x[rng.integers(max(j - 20, 0), j)] + 0.83 * x[j]
    return Sample(np.ascontiguousarray((x.T - x.mean(axis=1)) / x.std(axis=1)))


def ratings(rng: Random, rows: int, _: int) -> Sample:
    """Stars from about 60 items a user, with some items far more popular than others."""
    users, items = rows // 60, rows // 230
    cells = rng.integers(users, size=rows) * items + (items * rng.random(rows) ** 2).astype(int)
    user, item = np.divmod(rng.permutation(np.unique(cells)), items)
    taste = np.sum(rng.normal(size=(users, 6))[user] * rng.normal(size=(items, 6))[item], axis=1)
    stars = np.clip(np.rint(3.4 + taste / 3 + rng.normal(scale=0.6, size=len(user))), 1, 5)
    return Sample({"user": user, "item": item, "stars": stars.astype(int)})


def measurements(rng: Random, rows: int, columns: int) -> Sample:
    """Of a matrix of rank 3 with 24 columns."""
    x = rng.normal(scale=rows ** -0.5, size=(rows, columns))
    matrix = rng.normal(size=(columns // 24, 3)) @ rng.normal(size=(3, 24))
    return Sample(x, x @ matrix.ravel() + rng.normal(scale=0.05, size=rows))


def spoiled(rng: Random, rows: int, columns: int) -> Sample:
    x = rng.normal(size=(rows, 6)) @ rng.normal(size=(6, columns))
    return Sample(x + rng.normal(0, 0.03, x.shape)
                  + (rng.random(x.shape) < 0.07) * rng.laplace(0, 6, x.shape))


def picture(rng: Random, rows: int, columns: int) -> Sample:
    """Overlapping rectangles on a ramp, with noise."""
    x = np.tile(np.linspace(0.2, 0.8, columns, dtype=np.float32), (rows, 1))
    for _ in range(rows * columns // 2500):
        top, left, height, width = rng.integers((rows, columns, 90, 90))
        x[top:top + height, left:left + width] = rng.random()
    return Sample(x + 0.04 * rng.standard_normal(x.shape, np.float32))


def weather(rng: Random, variables: int, steps: int) -> Sample:
    experiment = Experiment(Twin(variables, steps), int(rng.integers(1 << 30)))
    step, index, value = experiment.table().T
    return Sample({"step": step.astype(int), "index": index.astype(int), "value": value.round(4)},
                  attached={"background": experiment.background})


def patterns(rng: Random, rows: int, columns: int) -> Sample:
    """Each row mixes about four of 50 patterns."""
    codes = rng.normal(size=(rows, 50)) * (rng.random((rows, 50)) < 0.08)
    return Sample(codes @ rng.normal(scale=columns ** -0.5, size=(50, columns))
                  + rng.normal(scale=0.02, size=(rows, columns)))
