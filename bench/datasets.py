"""Builds the input files, each once and from a fixed seed."""

import gzip
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io
import scipy.signal
import scipy.sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer

import graph_data
import imaging
import ratings
from formats import BED_MAGIC, BED_SHIFTS, Array, decode_calls, response_file
from places import DATA

Data = tuple[Array, Array]
FOLDS = 10


def standardized(x: Array) -> Array:
    deviation = x.std(axis=0)
    return (x - x.mean(axis=0)) / np.where(deviation > 0, deviation, 1)


def fashion(part: str = "train") -> Data:
    def read(name: str, offset: int) -> Array:
        path = Path("/usr/share/datasets/fashion-mnist", f"{part}-{name}-ubyte.gz")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=offset)

    return read("images-idx3", 16).reshape(-1, 784) / 255, read("labels-idx1", 8)


def in_floats(data: Data) -> Data:
    return data[0].astype(np.float32), data[1]


def fashion_wide() -> Data:
    return fashion()[0].T, fashion("t10k")[0][0]


def fashion_shirts() -> Data:
    x, y = fashion()
    kept = (y == 0) | (y == 6)
    return x[kept], y[kept]


def fashion_pooled() -> Data:
    x, y = fashion()
    return x.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).reshape(-1, 196), y


def trousers(count: int) -> Array:
    """With 5% of the pixels replaced by random ones."""
    x, y = fashion()
    x = x[y == 1][:count]
    rng = np.random.default_rng(0)
    spoiled = rng.random(x.shape) < 0.05
    x[spoiled] = rng.random(spoiled.sum())
    return x


def patches(count: int) -> Array:
    """8 x 8 pixels of photographs, centred and of norm 1, as Mairal and others have them."""
    rng = np.random.default_rng(0)
    rows = []
    for name in ("camera", "coins", "moon", "grass", "brick"):
        windows = np.lib.stride_tricks.sliding_window_view(imaging.sample(name), (8, 8))
        places = rng.integers(windows.shape[:2], size=(count // 4, 2))
        rows.append(windows[places[:, 0], places[:, 1]].reshape(-1, 64))
    centred = rng.permutation(np.concatenate(rows))
    centred -= centred.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(centred, axis=1)
    result: Array = (centred[norms > 0.01] / norms[norms > 0.01, None])[:count]
    return result


def low_rank_and_sparse(rows: int, columns: int, rank: int) -> Array:
    """With outliers in a tenth of the entries, and 1% of noise."""
    rng, shape = np.random.default_rng(0), (rows, columns)
    x = rng.normal(size=(rows, rank)) @ rng.normal(size=(rank, columns)) / rank ** 0.5
    return x + (rng.random(shape) < 0.1) * rng.uniform(-5, 5, shape) + rng.normal(0, 0.01, shape)


def wordnet() -> Data:
    glosses, is_noun = [], []
    for part in ("noun", "verb", "adj", "adv"):
        for line in Path("/usr/share/wordnet", f"data.{part}").read_text().splitlines():
            if not line.startswith(" "):  # The licence is indented.
                glosses.append(line.partition("|")[2])
                is_noun.append(int(part == "noun"))
    x = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(glosses)
    return x.sorted_indices(), np.array(is_noun)


def noisy_response(x: Array, causes: int) -> Array:
    """A sparse linear signal that explains half of the variance."""
    rng = np.random.default_rng(1)
    signal = standardized(x[:, rng.choice(x.shape[1], causes, replace=False)])
    return standardized(signal @ rng.normal(size=causes)) + rng.normal(size=len(x))


def table(rows: int, columns: int) -> Data:
    """Gaussian columns; neighbours have correlation 0.6."""
    noise = np.random.default_rng(0).normal(size=(rows, columns))
    x = scipy.signal.lfilter([0.8], [1, -0.6], noise)
    return x, noisy_response(x, min(columns // 4, 50))


def two_classes(data: Data) -> Data:
    return data[0], (data[1] > 0).astype(int)


def sensing() -> Data:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 4000)) / np.sqrt(1000)
    return x, x[:, rng.choice(4000, 150, replace=False)] @ rng.normal(size=150)


def scattered(rows: int, columns: int, per_row: int) -> Data:
    """Gaussian entries in random places, and a response that they explain exactly."""
    rng = np.random.default_rng(0)
    count = rows * per_row
    places = np.arange(count) // per_row, rng.integers(columns, size=count)
    x = scipy.sparse.csr_array((rng.normal(size=count).round(2), places), (rows, columns))
    return x, x @ rng.normal(size=columns)


def jittered(data: Data) -> Data:
    return data[0] + np.random.default_rng(0).uniform(0, 1e-3, data[0].shape), data[1]


def curved(rows: int) -> Data:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 8))
    return two_classes((x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3] / 2
                        + 0.3 * rng.normal(size=rows)))


def answers(rows: int) -> Data:
    """14 questions of 9 answers each, the earlier ones more often given."""
    rng = np.random.default_rng(0)
    columns = (9 * rng.random((rows, 14)) ** 3).astype(int) + 9 * np.arange(14)
    x = scipy.sparse.csr_array((np.ones(columns.size), columns.ravel(), 14 * np.arange(rows + 1)))
    return two_classes((x, standardized(x @ rng.normal(size=126)) + rng.normal(0, 0.6, rows)))


def graded(data: Data) -> Data:
    """Six classes of equal size, from the ranks of the response."""
    return data[0], data[1].argsort().argsort() * 6 // len(data[1])


def with_signal(x: Array) -> Data:
    rng = np.random.default_rng(1)
    return x, standardized(x @ rng.normal(size=x.shape[1])) + rng.normal(size=x.shape[0])


def levels(rows: int) -> Data:
    """The indicators of 8 text columns, whose earlier levels are the more common."""
    counts = np.array([3, 7, 12, 28, 50, 200, 500, 1500])
    chosen = (counts * np.random.default_rng(0).random((rows, 8)) ** 2).astype(int)
    columns = (chosen + counts.cumsum() - counts).ravel()
    return with_signal(
        scipy.sparse.csr_array((np.ones(columns.size), columns, 8 * np.arange(rows + 1))))


def words(rows: int, columns: int) -> Data:
    """Tf-idf of 60 words a row, drawn by Zipf's law."""
    ranks = 5 * (columns / 5 + 1) ** np.random.default_rng(0).random(60 * rows) - 5
    places = np.arange(len(ranks)) // 60, ranks.astype(int)
    counts = scipy.sparse.csr_array((np.ones(len(ranks)), places), (rows, columns))
    return with_signal(TfidfTransformer().fit_transform(counts))


def packed_calls(people: int, markers: int) -> Array:
    """Markers in linkage: a haplotype keeps its latent value from one marker to the next with
    probability 0.9. One call in 200 is missing."""
    rng = np.random.default_rng(0)
    packed = np.empty((markers, people // 4), np.uint8)
    latent = rng.random(2 * people)
    for marker in packed:
        redrawn = rng.integers(len(latent), size=len(latent) // 10)
        latent[redrawn] = rng.random(len(redrawn))
        carries = latent < rng.uniform(0.05, 0.5)
        codes = np.array([3, 2, 0], np.uint8)[carries[:people].astype(int) + carries[people:]]
        codes[rng.integers(people, size=people // 200)] = 1
        marker[:] = codes.reshape(-1, 4) @ (1 << BED_SHIFTS)
    return packed


def genotype_like() -> Data:
    x = decode_calls(packed_calls(2000, 20_000))
    return x, noisy_response(x, 50)


def save(path: Path, x: Array, y: Array) -> None:
    np.savetxt(response_file(path), y, "%.17g", header="y", comments="")
    if path.suffix == ".npy":
        np.save(path, np.ascontiguousarray(x))
    else:
        scipy.io.mmwrite(path, x)


def regression(path: Path, data: Data) -> None:
    """A response of unit variance makes glmnet's ridge term the same as everyone else's."""
    save(path, standardized(data[0]), standardized(data[1]))


def classification(path: Path, data: Data) -> None:
    save(path, standardized(data[0]), data[1])


def with_folds(path: Path, data: Data) -> None:
    save(path, *data)
    folds = np.arange(len(data[1])) % FOLDS + 1
    np.savetxt(response_file(path), np.c_[data[1], folds], "%.17g", ",", header="y,fold",
               comments="")


def csv(path: Path, data: Data) -> None:
    names = [f"x{column}" for column in range(data[0].shape[1])] + ["y"]
    np.savetxt(path, np.column_stack(data), "%.7g", ",", header=",".join(names), comments="")


def plink(path: Path, blocks: int, case_control: bool) -> None:
    """5,000 people. Each block of 60,000 markers after the first has the people shuffled."""
    packed = packed_calls(5000, 60_000)
    y = noisy_response(decode_calls(packed[::300]), 200)
    phenotypes = 1 + (y > 0) if case_control else y
    path.with_suffix(".fam").write_text(
        "".join(f"f{i} p{i} 0 0 0 {value}\n" for i, value in enumerate(phenotypes)))
    path.with_suffix(".bim").write_text(
        "".join(f"1\trs{j}\t0\t{j + 1}\tA\tG\n" for j in range(blocks * len(packed))))
    rng = np.random.default_rng(2)
    with path.open("wb") as bed:
        bed.write(BED_MAGIC)
        for _ in range(blocks):
            bed.write(packed.tobytes())
            packed = packed.take(rng.permutation(packed.shape[1]), axis=1)


BUILDERS: dict[str, Callable[[Path], object]] = {
    "fashion.npy": lambda path: regression(path, fashion()),
    "fashion-wide.npy": lambda path: regression(path, fashion_wide()),
    "fashion-pooled.npy": lambda path: regression(path, fashion_pooled()),
    "fashion-shirts.npy": lambda path: classification(path, fashion_shirts()),
    "classes-tall.npy": lambda path: save(path, *two_classes(table(200_000, 50))),
    "classes-wide.npy": lambda path: save(path, *two_classes(table(2_000, 2_000))),
    "classes-few.npy": lambda path: save(path, *two_classes(table(800, 8000))),
    "grades.npy": lambda path: save(path, *graded(table(5000, 1000))),
    "grades-tall.npy": lambda path: save(path, *graded(table(100_000, 40))),
    "table-narrow.npy": lambda path: save(path, *table(1_000_000, 10)),
    "levels.mtx": lambda path: save(path, *two_classes(levels(100_000))),
    "words.mtx": lambda path: save(path, *words(20_000, 50_000)),
    "fashion-test.npy": lambda path: classification(path, fashion("t10k")),
    "pixels.npy": lambda path: save(path, *in_floats(fashion())),
    "pixels-few.npy": lambda path: save(path, *(part[:6400] for part in in_floats(fashion()))),
    "pixels-test.npy": lambda path: save(path, *in_floats(fashion("t10k"))),
    "shirt-pixels.npy": lambda path: save(path, *fashion_shirts()),
    "shirt-reals.npy": lambda path: save(path, *jittered(fashion_shirts())),
    "curved.npy": lambda path: save(path, *curved(30_000)),
    "answers.mtx": lambda path: save(path, *answers(25_000)),
    "wordnet.mtx": lambda path: save(path, *wordnet()),
    "wordnet.svm": lambda path: dump_svmlight_file(*wordnet(), str(path), zero_based=False),
    "genotype-like.npy": lambda path: regression(path, genotype_like()),
    "table-tall.npy": lambda path: regression(path, table(5000, 200)),
    "table-wide.npy": lambda path: regression(path, table(2000, 5000)),
    "folds.npy": lambda path: with_folds(path, table(10_000, 300)),
    "folds-classes.npy": lambda path: with_folds(path, two_classes(table(10_000, 300))),
    "trousers.npy": lambda path: np.save(path, trousers(2000)),
    "trousers-few.npy": lambda path: np.save(path, trousers(600)),
    "split-square.npy": lambda path: np.save(path, low_rank_and_sparse(700, 700, 20)),
    "split-tall.npy": lambda path: np.save(path, low_rank_and_sparse(20_000, 80, 3)),
    "patches.npy": lambda path: np.save(path, patches(51_000)),
    "fashion-half.npy": lambda path: np.save(path, fashion()[0][:31_000].astype(np.float32)),
    "sensing.npy": lambda path: save(path, *sensing()),
    "scattered-tall.mtx": lambda path: save(path, *scattered(1_000_000, 200_000, 10)),
    "scattered-wide.mtx": lambda path: save(path, *scattered(200_000, 1_000_000, 50)),
    "movielens.csv": ratings.movielens,
    "ratings-square.csv": lambda path: ratings.generated(path, 1500, 1500, 150_000),
    "ratings-tall.csv": lambda path: ratings.generated(path, 5000, 80, 180_000),
    "ratings-large.csv": ratings.ten_million,
    "stocks.npy": lambda path: np.save(path, np.corrcoef(graph_data.stocks().T)),
    "stocks-wide.npy": lambda path: np.save(path, np.corrcoef(graph_data.stocks()[:100].T)),
    "chain.npy": lambda path: np.save(path, np.corrcoef(graph_data.chain(500, 2000).T)),
    "long-chain.npy": lambda path: np.save(path, graph_data.chain(500, 5000)),
    "small.csv": lambda path: csv(path, table(500, 12)),
    "large.csv": lambda path: csv(path, table(200_000, 50)),
    "slice.bed": lambda path: plink(path, blocks=1, case_control=False),
    "slice-cases.bed": lambda path: plink(path, blocks=1, case_control=True),
    "genome.bed": lambda path: plink(path, blocks=10, case_control=False),
    "genome-cases.bed": lambda path: plink(path, blocks=10, case_control=True),
}


def build(name: str) -> None:
    finished = DATA / f".{name}.finished"
    if not finished.exists():
        print(f"Building {DATA / name}", flush=True)
        BUILDERS[name](DATA / name)
        finished.touch()
