"""What is measured, and the target of each measurement."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from formats import response_file
from places import DATA
from survey_cases import CASES


@dataclass(frozen=True)
class Task:
    """One optimisation problem, in terms that Nadir, the peers and the evaluator all read."""

    loss: str  # One of Nadir's problems.
    file: str  # One of datasets.BUILDERS.
    penalty: str = "none"
    path: tuple[int, float] | None = None  # The number of lambdas, and the last over the first.
    lambda_value: float | None = None
    standardize: bool = False
    cross_validate: bool = False
    delta: float | None = None
    options: tuple[str, ...] = ()  # Further words of the command.

    @property
    def input(self) -> Path:
        return DATA / self.file

    @property
    def l1_ratio(self) -> float:
        return {"l2": 0.0, "elastic-net": 0.5}.get(self.penalty, 1.0)

    @property
    def gamma(self) -> float | None:
        return {"scad": 3.7, "mcp": 3.0}.get(self.penalty)

    def arguments(self) -> list[str]:
        """What follows `nadir solve`."""
        words: list[object] = [self.loss, self.input]
        if self.input.suffix in (".npy", ".mtx") and self.loss not in (
                "robust-pca", "graphical-lasso", "dictionary"):
            words += ["--y", response_file(self.input)]
        if (self.input.suffix == ".csv" and self.loss != "complete") or self.cross_validate:
            words += ["--target", "y"]
        if self.cross_validate:
            words += ["--cv-folds", "fold"]
        if self.penalty != "none":
            words += ["--penalty", self.penalty] + ["--no-standardize"] * (not self.standardize)
        if self.path:
            words += ["--path", self.path[0], "--lambda-min-ratio", self.path[1]]
        if self.lambda_value:
            words += ["--lambda", self.lambda_value]
        if self.delta:
            words += ["--delta", self.delta]
        return [*map(str, words), *self.options]


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    task: Task
    target: float | None
    # "race" compares solvers at equal accuracy; the other kinds are in overheads.py.
    kind: str = "race"
    # Each peer, the likely fastest first, with the D of the tolerance 1e-D at which its sweep
    # starts. None stands for a method that is exact. Peers that are far behind are left out.
    peers: dict[str, int | None] = field(default_factory=dict)
    accuracy: float = 1e-6
    algorithm: str = "auto"


def robust_pca(suffix: str, title: str, file: str, lambda_value: float | None = None,
               target: float = 2) -> Workload:
    return Workload(f"robust-pca{suffix}", title,
                    Task("robust-pca", file, lambda_value=lambda_value), target, "robust-pca",
                    accuracy=1e-4)


def completion(name: str, title: str, file: str, value: float, target: float = 2) -> Workload:
    return Workload(f"complete-{name}", f"{title}, lambda {value}",
                    Task("complete", file, lambda_value=value), target, "completion", accuracy=1e-4)


SQUARES = "least-squares"
LASSO_TALL = Task(SQUARES, "fashion.npy", "l1", (100, 1e-4))
LASSO_TABLE = Task(SQUARES, "table-wide.npy", "l1", (100, 1e-2))
LASSO_SMALL = Task(SQUARES, "small.csv", "l1", lambda_value=0.05)
LASSO_PLINK = Task(SQUARES, "slice.bed", "l1", (50, 0.1), standardize=True)
LOGISTIC_PLINK = replace(LASSO_PLINK, loss="logistic", file="slice-cases.bed")
LASSO_FOLDS = Task(SQUARES, "folds.npy", "l1", (100, 1e-3), standardize=True, cross_validate=True)
SHIRTS_RIDGE = Task("logistic", "fashion-shirts.npy", "l2", lambda_value=1e-2)
WORDNET_RIDGE = Task("logistic", "wordnet.mtx", "l2", lambda_value=1e-5)
SGD_PEERS: dict[str, int | None] = dict.fromkeys(
    ("SGDClassifier", "SGDClassifier, averaged", "SGDClassifier, invscaling"))

WORKLOADS = [
    Workload("lasso-tall", "Fashion 60,000 x 784, on its label", LASSO_TALL, 1.6,
             peers={"lars_path": None, "enet_path": 3}),
    Workload("lasso-wide", "Fashion transposed, 784 x 60,000, on a test image",
             Task(SQUARES, "fashion-wide.npy", "l1", (100, 1e-2)), 4,
             peers={"lars_path": None, "glmnet": 7}),
    Workload("lasso-sparse", "WordNet 117,659 x 167,975, nouns against the rest",
             Task(SQUARES, "wordnet.mtx", "l1", (100, 1e-3)), 4, peers={"glmnet": 8}),
    Workload("lasso-correlated", "generated genotypes as numbers, 2,000 x 20,000",
             Task(SQUARES, "genotype-like.npy", "l1", (100, 1e-2)), 2, peers={"glmnet": 10}),
    Workload("lasso-table-tall", "generated table, 5,000 x 200",
             Task(SQUARES, "table-tall.npy", "l1", (100, 1e-4)), 2,
             peers={"enet_path": 4, "lars_path": None, "glmnet": 7}),
    Workload("lasso-table-wide", "generated table, 2,000 x 5,000", LASSO_TABLE, 2,
             peers={"glmnet": 10}),
    Workload("elastic-net", "the same table, half L1",
             replace(LASSO_TABLE, penalty="elastic-net"), 2, peers={"glmnet": 10}),
    Workload("logistic-dense", "Fashion classes 0 and 6, 12,000 x 784",
             Task("logistic", "fashion-shirts.npy", "l1", (50, 1e-2)), 3, peers={"glmnet": 9}),
    Workload("logistic-sparse", "WordNet, nouns against the rest",
             Task("logistic", "wordnet.mtx", "l1", (50, 1e-3)), 12, peers={"glmnet": 7}),
    Workload("multinomial", "Fashion's test set, 10,000 x 784, 10 classes",
             Task("multinomial", "fashion-test.npy", "l1", (20, 2e-2)), 5,
             peers={"glmnet": 7}, accuracy=1e-4),
    robust_pca("", "2,000 Fashion trousers, 5% of pixels spoiled", "trousers.npy", target=5),
    robust_pca("-small-lambda", "600 of them, lambda 0.012", "trousers-few.npy", 0.012),
    robust_pca("-large-lambda", "600 of them, lambda 0.1", "trousers-few.npy", 0.1),
    robust_pca("-square", "generated 700 x 700, rank 20, noisy", "split-square.npy"),
    robust_pca("-tall", "generated 20,000 x 80, rank 3, noisy", "split-tall.npy"),
    Workload("dictionary-patches", "50,000 patches of 8 x 8, 256 atoms, lambda 0.15",
             Task("dictionary", "patches.npy", lambda_value=0.15, options=("--atoms", "256")), 3,
             "dictionary"),
    Workload("dictionary-fashion", "Fashion 30,000 x 784, 100 atoms, lambda 1",
             Task("dictionary", "fashion-half.npy", lambda_value=1, options=("--atoms", "100")), 3,
             "dictionary"),
    Workload("lad", "Fashion pooled to 60,000 x 196, on its label",
             Task("lad", "fashion-pooled.npy"), 5,
             peers={"rq.fit.fnb, one thread": 1, "rq.fit.fnb": 1, "rq.fit.pfn, one thread": 1}),
    Workload("huber", "the same data, delta 0.5", Task("huber", "fashion-pooled.npy", delta=0.5), 2,
             peers={"IRLS baseline": 5, "L-BFGS-B": 7}),
    Workload("cv-lasso", "generated table, 10,000 x 300, 10 given folds", LASSO_FOLDS, 2,
             peers={"cv.glmnet": 7}),
    Workload("cv-logistic", "the same table and folds, two classes",
             replace(LASSO_FOLDS, loss="logistic", file="folds-classes.npy"), 2,
             peers={"cv.glmnet": 7}),
    Workload("ridge-tall", "Fashion 60,000 x 784, on its label",
             replace(LASSO_TALL, penalty="l2"), 2,
             peers={"ridge_regression": None}),
    Workload("ridge-wide", "Fashion transposed, 784 x 60,000, on a test image",
             Task(SQUARES, "fashion-wide.npy", "l2", (100, 1e-2)), 2,
             peers={"ridge_regression": None}),
    Workload("scad", "generated table, 2,000 x 5,000",
             Task(SQUARES, "table-wide.npy", "scad", (100, 5e-2)), 2,
             peers={"descent baseline": 5}, accuracy=1e-3),
    Workload("mcp", "the same table", Task(SQUARES, "table-wide.npy", "mcp", (100, 5e-2)), 2,
             peers={"descent baseline": 5}, accuracy=1e-3),
    Workload("basis-pursuit", "Gaussian 1,000 x 4,000, 150 non-zeros",
             Task("basis-pursuit", "sensing.npy"), 2, peers={"lars_path": None}),
    Workload("least-squares", "Fashion 60,000 x 784, on its label", Task(SQUARES, "fashion.npy"), 1,
             peers={"dgelsd": None}),
    Workload("plink-lasso", "generated PLINK 5,000 x 60,000", LASSO_PLINK, 3,
             peers={"glmnet": 7}),
    Workload("plink-logistic", "the same calls, cases and controls", LOGISTIC_PLINK, 3,
             peers={"glmnet": 7}),
    *(Workload(f"single-{name}", title, Task(loss, file, penalty, lambda_value=value), 2,
               "single-fit", {peer: digits})
      for name, title, loss, file, penalty, value, peer, digits in (
          ("logistic", "L2 logistic, generated table, 200,000 x 50", "logistic",
           "classes-tall.npy", "l2", 5e-6, "lbfgs", 4),
          ("logistic-plain", "the same with no penalty", "logistic",
           "classes-tall.npy", "none", None, "lbfgs", 4),
          ("logistic-wide", "L2 logistic, generated table, 800 x 8,000", "logistic",
           "classes-few.npy", "l2", 1e-2, "lbfgs", 6),
          ("logistic-levels", "L2 logistic, 100,000 rows with 2,300 levels", "logistic",
           "levels.mtx", "l2", 1e-5, "newton-cg", 5),
          ("multinomial", "L2 multinomial, generated table, 5,000 x 1,000, 6 classes",
           "multinomial", "grades.npy", "l2", 1e-2, "lbfgs", 5),
          ("multinomial-plain", "multinomial, generated table, 100,000 x 40, 6 classes",
           "multinomial", "grades-tall.npy", "none", None, "lbfgs", 4),
          ("ridge-levels", "ridge, 100,000 rows with 2,300 levels", SQUARES,
           "levels.mtx", "l2", 1e-5, "sparse_cg", 4),
          ("least-squares-levels", "the same with no penalty", SQUARES,
           "levels.mtx", "none", None, "lsqr", 5),
          ("ridge-text", "ridge, generated text, 20,000 x 50,000", SQUARES,
           "words.mtx", "l2", 5e-5, "sparse_cg", 3),
          ("ridge-narrow", "ridge, generated table, 1,000,000 x 10", SQUARES,
           "table-narrow.npy", "l2", 1e-3, "cholesky", None),
          ("lasso", "lasso, generated table, 2,000 x 5,000", SQUARES,
           "table-wide.npy", "l1", 4e-2, "descent", 3),
          ("lasso-full", "lasso that uses most columns, generated table, 5,000 x 1,000", SQUARES,
           "grades.npy", "l1", 4e-3, "descent", 3),
          ("lad-text", "L1 LAD, generated text, 20,000 x 50,000", "lad",
           "words.mtx", "l1", 1.2e-4, "highs", None))),
    *(Workload(f"svm-{name}", f"{title}, `{options}`",
               Task("svm", file, options=tuple(options.split())), target, "linear-svm",
               accuracy=1e-4)
      for name, title, file, options, target in (
          ("sparse", "WordNet", "wordnet.mtx", "--C 1", 4),
          ("sparse-l1", "WordNet", "wordnet.mtx", "--C 1 --squared --penalty l1", 2),
          ("dense", "Fashion classes 0 and 6", "shirt-pixels.npy", "--C 0.01", 2),
          ("dense-c1", "the same", "shirt-pixels.npy", "--C 1", 2),
          ("dense-c100", "the same", "shirt-pixels.npy", "--C 100", 2),
          ("dense-squared", "the same", "shirt-pixels.npy", "--C 1 --squared", 2),
          ("tall", "generated table, 200,000 x 50", "classes-tall.npy", "--C 1", 2),
          ("tall-squared", "the same", "classes-tall.npy", "--C 1 --squared", 2))),
    Workload("svm-sparse-l1-hinge", "WordNet, `--C 0.5 --penalty l1`",
             Task("svm", "wordnet.mtx", options=("--C", "0.5", "--penalty", "l1")), 2,
             "svm-program"),

    *(Workload(name, title, LASSO_SMALL, 2, "imaging", accuracy=1e-4) for name, title in (
        ("denoise", "`camera`, 512 x 512, noise 0.1, lambda 0.1"),
        ("denoise-large", "the same, mirrored to 4096 x 4096"),
        ("denoise-colour", "`astronaut`, 512 x 512 x 3, noise 0.1, lambda 0.15"),
        ("deblur", "`camera`, Gaussian of 2 pixels, noise 0.01, lambda 0.001"),
        ("deblur-motion", "`camera`, a diagonal of 9 pixels, noise 0.01, lambda 0.002"))),
    Workload("denoise-lambda", "18 of scikit-image's samples, up to 400 x 400, noise 0.05 and 0.1",
             LASSO_SMALL, 1, "image-lambda"),

    Workload("driver-dense", "Fashion classes 0 and 6, L2 logistic",
             Task("logistic", "fashion-shirts.npy", "l2", lambda_value=1e-3), 0.05, "driver",
             algorithm="lbfgs"),
    Workload("driver-sparse", "WordNet, ridge",
             Task(SQUARES, "wordnet.mtx", "l2", lambda_value=1e-3), 0.05, "driver",
             algorithm="nesterov"),
    Workload("driver-small", "generated table, 5,000 x 200, ridge",
             Task(SQUARES, "table-tall.npy", "l2", lambda_value=1e-3), 0.05, "driver",
             algorithm="gradient"),

    Workload("sgd-dense", "L2 logistic, Fashion classes 0 and 6", SHIRTS_RIDGE, 2, "epochs",
             SGD_PEERS, accuracy=1e-3, algorithm="sgd"),
    Workload("sgd-sparse", "L2 logistic, WordNet", WORDNET_RIDGE, 2, "epochs",
             SGD_PEERS, accuracy=1e-3, algorithm="sgd"),
    Workload("saga-dense", "L2 logistic, Fashion classes 0 and 6", SHIRTS_RIDGE, 2, "epochs",
             {"saga": None}, algorithm="saga"),
    Workload("saga-sparse", "L2 logistic, WordNet", WORDNET_RIDGE, 2, "epochs",
             {"saga": None}, algorithm="saga"),

    Workload("cores-hogwild", "ridge, generated 1,000,000 x 200,000 with 10 entries a row",
             Task(SQUARES, "scattered-tall.mtx", "l2", lambda_value=0.1, standardize=True), 1.6,
             "cores", algorithm="hogwild", accuracy=1e-3),
    Workload("cores-hogwild-text", "L2 logistic, WordNet, whose common words are in most rows",
             WORDNET_RIDGE, None, "cores", algorithm="hogwild", accuracy=1e-5),
    Workload("cores-coordinate", "ridge, generated 1,000,000 x 200,000 with 10 entries a row",
             Task(SQUARES, "scattered-tall.mtx", "l2", lambda_value=1e-3, standardize=True), 1.6,
             "cores", algorithm="async-coordinate", accuracy=1e-9),
    Workload("cores-coordinate-text", "L2 logistic, WordNet, whose common words are in most rows",
             WORDNET_RIDGE, None, "cores", algorithm="async-coordinate", accuracy=1e-9),
    Workload("cores-kaczmarz", "generated 200,000 x 1,000,000 with 50 entries a row",
             Task("linear-system", "scattered-wide.mtx"), 1.6, "cores",
             algorithm="async-kaczmarz", accuracy=1e-9),

    Workload("memory-npy", "`lasso-tall`", LASSO_TALL, 1.5, "memory"),
    Workload("memory-plink-lasso", "generated PLINK 5,000 x 600,000, the default path",
             replace(LASSO_PLINK, file="genome.bed", path=(100, 1e-2)), 1.5, "memory"),
    Workload("memory-plink-logistic", "the same calls, cases and controls",
             replace(LOGISTIC_PLINK, file="genome-cases.bed", path=(100, 1e-2)), 1.5, "memory"),
    *(Workload(f"rbf-{name}", f"{title}, C {cost}, gamma {gamma}",
               Task("svm", file, options=("--kernel", "rbf", "--C", cost, "--gamma", gamma)), 2,
               "kernel-svm", accuracy=1e-4)
      for name, file, cost, gamma, title in (
          ("fashion", "shirt-pixels.npy", "10", "0.01", "Fashion classes 0 and 6, 12,000 x 784"),
          ("real", "shirt-reals.npy", "10", "0.01", "the same, jittered off the pixels' grid"),
          ("wide", "classes-wide.npy", "1", "0.0005", "generated table, 2,000 x 2,000"),
          ("tall", "curved.npy", "1", "0.125", "generated, 30,000 x 8"),
          ("sparse", "answers.mtx", "1", "0.05", "generated indicators, 25,000 x 126"))),
    *(Workload(f"glasso-{name}", f"{title}, lambda {value}",
               Task("graphical-lasso", file, lambda_value=value, options=("--covariance",)),
               target, "graphical")
      for name, file, title, value, target in (
          ("stocks", "stocks.npy", "correlations of 452 stocks' log returns", 0.1, 3),
          ("stocks-small-lambda", "stocks.npy", "the same", 0.02, 2),
          ("stocks-large-lambda", "stocks.npy", "the same", 0.3, 2),
          ("stocks-wide", "stocks-wide.npy", "the same over 100 days", 0.1, 2),
          ("chain", "chain.npy", "correlations of a generated chain, 500 x 2,000", 0.2, 2))),
    Workload("glasso-scale", "a generated chain, 500 x 5,000, lambda 0.13",
             Task("graphical-lasso", "long-chain.npy", lambda_value=0.13), None, "graphical-scale"),
    Workload("glasso-stop", "the same chain, lambda 0.08, `--time-limit 1`",
             Task("graphical-lasso", "long-chain.npy", lambda_value=0.08), 1, "graphical-stop"),
    Workload("rank-length", "one query of 30 columns, with all relevances distinct", LASSO_SMALL,
             1.3, "ranking"),
    completion("movielens", "MovieLens less its mean", "movielens.csv", 15, target=10),
    completion("large-lambda", "MovieLens less its mean", "movielens.csv", 40),
    completion("small-lambda", "MovieLens less its mean", "movielens.csv", 5),
    replace(completion("tiny-lambda", "MovieLens less its mean", "movielens.csv", 1),
            target=None, kind="completion-alone"),
    completion("square", "150,000 generated ratings, 1,500 x 1,500", "ratings-square.csv", 12),
    completion("tall", "180,000 generated ratings, 5,000 x 80", "ratings-tall.csv", 30),
    Workload("complete-scale", "10 million generated ratings, 70,000 x 10,000, lambda chosen",
             Task("complete", "ratings-large.csv"), 5, "completion-scale"),
    Workload("assimilate-lorenz", "Lorenz-96, 10,000 variables, 10 steps", LASSO_SMALL, 5,
             "assimilation"),
    Workload("assimilate-lorenz-small", "Lorenz-96, 40 variables, 30 steps", LASSO_SMALL, 5,
             "assimilation"),
    *(Workload(f"adjoint-{name}", title, LASSO_SMALL, 4, "adjoint") for name, title in (
        ("lorenz", "Lorenz-96, 10,000 variables, 20 steps"),
        ("lorenz-long", "the same over 1,000 steps, with checkpoints"),
        ("advection", "advection-diffusion, 256 x 256, 200 steps"))),
    *(Workload(f"network-{name}", title, Task("network", file, options=tuple(options.split())),
               target, "network") for name, title, file, options, target in (
        ("epochs", "Fashion, 784-256-128-10, 5 epochs, batch 128", "pixels.npy",
         "--hidden 256,128 --epochs 5 --batch 128", 1.4),
        ("table", "generated classes, 30,000 rows, 8-64-64-2, 5 epochs, batch 128", "curved.npy",
         "--hidden 64,64 --epochs 5 --batch 128", 3),
        ("table-numbers", "generated numbers, 5,000 rows, 200-100-1, 10 epochs, batch 32",
         "table-tall.npy", "--hidden 100 --epochs 10 --batch 32 --loss squared", 3))),
    Workload("network-accuracy", "Fashion, 784-256-128-10, batch 128",
             Task("network", "pixels.npy", options=("--hidden", "256,128", "--batch", "128")), 2,
             "network-accuracy", accuracy=0.875),
    Workload("network-default", "Fashion", Task("network", "pixels.npy"), None, "network-default",
             accuracy=0.89),
    *(Workload(f"survey-{name}", "{:,} x {:,}, `{}`".format(*case.large, case.suffix), LASSO_SMALL,
               None, "survey") for name, case in CASES.items()),
    *(Workload(name, title, Task(problem, file, options=tuple(options.split())), None, kind)
      for name, kind, title, problem, file, options in (
        ("autoencoder-epochs", "autoencoder",
         "6,400 Fashion images, 784-1000-500-250-30 and back, 8 epochs, batch 128", "autoencoder",
         "pixels-few.npy", "--hidden 1000,500,250,30 --epochs 8 --batch 128 --validation 0"),
        ("autoencoder-default", "reconstruction", "Fashion, no option given", "autoencoder",
         "pixels.npy", ""),
        ("autoencoder-pretrained", "reconstruction", "Fashion, `--pretrain rbm --epochs 1`",
         "autoencoder", "pixels.npy", "--pretrain rbm --epochs 1"),
        ("features-svm", "features", "Fashion, the last layer of 784-256-128-10 after 5 epochs",
         "network", "pixels.npy", "--epochs 5"))),
    Workload("read-csv", "200,000 x 51, against `pandas.read_csv`",
             Task(SQUARES, "large.csv", "l1", lambda_value=100), 2, "read"),
    Workload("read-libsvm", "WordNet, against `load_svmlight_file`",
             Task(SQUARES, "wordnet.svm", "l1", lambda_value=100), 2, "read"),
    Workload("small-solve", "a lasso on a 500 x 13 CSV, against a scikit-learn script",
             LASSO_SMALL, 10, "script"),
    *(Workload(f"portable-{name}", f"`{name}`", task, 0.85, "portable")
      for name, task in (("lasso-tall", LASSO_TALL), ("lasso-table-wide", LASSO_TABLE),
                         ("cv-lasso", LASSO_FOLDS), ("plink-lasso", LASSO_PLINK))),
    Workload("server-small", "`small-solve`", LASSO_SMALL, None, "server"),
    Workload("server-large", "`lasso-tall`, with its upload", LASSO_TALL, None, "server"),
    Workload("python-lasso-tall", "`lasso-tall`, with a new client", LASSO_TALL, 1, "python-lasso"),
    Workload("python-logistic-sparse", "`LogisticRegression` on WordNet, L1, C = 1",
             Task("logistic", "wordnet.mtx", "l1"), 1, "python-logistic"),
    Workload("python-svm-rbf", "`SVC` on Fashion classes 0 and 6, 12,000 x 784",
             Task("svm", "shirt-pixels.npy",
                  options=("--kernel", "rbf", "--C", "10", "--gamma", "0.01")), 1, "python-svm",
             accuracy=1e-4),
    Workload("python-latency", "100 x 10", LASSO_SMALL, None, "python-latency"),
    Workload("service-tiny-jobs", "16 clients upload and await lassos of 20 x 3", LASSO_SMALL, 0.25,
             "tiny-jobs"),
    Workload("service-queued-jobs", "16 clients queue the same lasso on one stored dataset",
             LASSO_SMALL, 0.25, "queued-jobs"),
    Workload("service-history", "100 finished jobs, then 100,000", LASSO_SMALL, 1.25, "history"),
    Workload("server-upload", "512 MiB of numbers", LASSO_SMALL, 0.5, "upload"),
    Workload("server-watchers", "`lasso-correlated`",
             Task(SQUARES, "genotype-like.npy", "l1", (100, 1e-2)), 0.1, "watchers"),
    Workload("cluster-batch", "60 logistic paths on 8,000 x 200", LASSO_SMALL, 1.8, "batch"),
    Workload("cluster-folds", "one 10-fold logistic path on 24,000 x 200", LASSO_SMALL, None,
             "folds"),
    Workload("cluster-store", "lassos of 20 x 3", LASSO_SMALL, None, "store-cost"),
]
