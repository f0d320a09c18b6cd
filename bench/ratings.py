"""Builds the tables of ratings."""

from pathlib import Path

import numpy as np
import pandas as pd

from formats import Array
from peers import output_of
from places import RSCRIPT


def movielens(path: Path) -> None:
    output_of(RSCRIPT, "-e", f"""with(dslabs::movielens, write.csv(data.frame(
        user = as.integer(factor(userId)), item = as.integer(factor(movieId)),
        rating = rating - mean(rating)), {str(path)!r}, row.names = FALSE))""")


def planted(users: int, items: int, count: int) -> tuple[Array, Array, Array]:
    """Distinct pairs in no order. Their values have rank 10 and variance 1, plus noise of 0.5."""
    rng, rank = np.random.default_rng(0), 10
    cells = np.sort(rng.integers(users * items, size=count + count // 2))
    user, item = np.divmod(rng.permutation(cells[np.diff(cells, prepend=-1) > 0])[:count], items)
    values = rng.normal(scale=0.5, size=count)
    for _ in range(rank):
        values += rng.normal(size=users)[user] * rng.normal(size=items)[item] / np.sqrt(rank)
    return user, item, values


def generated(path: Path, users: int, items: int, count: int) -> None:
    user, item, values = planted(users, items, count)
    pd.DataFrame({"user": user + 1, "item": item + 1, "rating": values}).to_csv(path, index=False)


def ten_million(path: Path) -> None:
    """Lines such as u00042,i0007,3.5, put together as bytes since pandas would take long."""
    user, item, values = planted(70_000, 10_000, 10_000_000)
    tenths = np.clip(np.rint(30 + 10 * values), 0, 60).astype(int)
    lines = np.tile(np.frombuffer(b"u00000,i0000,0.0\n", np.uint8), (len(user), 1))
    for numbers, places in ((user, range(1, 6)), (item, range(8, 12)), (tenths, (13, 15))):
        for place in reversed(places):
            numbers, digit = np.divmod(numbers, 10)
            lines[:, place] += digit.astype(np.uint8)
    path.write_bytes(b"user,item,rating\n" + lines.tobytes())
