"""The survey's table: each problem's input, options and peer."""

from collections.abc import Callable
from dataclasses import dataclass, field

import survey_data as data

Shape = tuple[int, int]
Options = dict[str, object]  # By their flags, with _ for -.


@dataclass(frozen=True)
class Peer:
    name: str  # Of a class in scikit-learn, or else in survey_peers.py.
    settings: Options = field(default_factory=dict)
    parameter: str = "alpha"  # What it calls the penalty.
    convert: Callable[[float, int], float] = lambda value, rows: value  # From Nadir's.
    tuner: str | None = None  # Its own cross-validation, in place of GridSearchCV.


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[data.Random, int, int], data.Sample]
    small: Shape
    large: Shape  # Ten times the numbers.
    suffix: str = ".npy"
    options: Options = field(default_factory=dict)
    # An option, and three values to cross-validate. A single fit takes the middle one.
    grid: tuple[str, tuple[float, float, float]] | None = None
    peer: Peer | None = None
    use: str | None = "predict"  # Or "transform".
    needs: float = 10  # The growth of the work, by the count of operations.
    options_of: Callable[[Shape], Options] = lambda shape: {}

    @property
    def problem(self) -> str:
        return self.name.removesuffix("-rbf")

    def fit_options(self, shape: Shape) -> Options:
        penalty = {self.grid[0]: self.grid[1][1]} if self.grid else {}
        return self.options | self.options_of(shape) | penalty


def lambdas(middle: float) -> tuple[str, tuple[float, float, float]]:
    return "lambda", (3 * middle, middle, middle / 2)


def costs(middle: float) -> tuple[str, tuple[float, float, float]]:
    return "C", (middle / 3, middle, 2 * middle)


RAW: Options = {"no_standardize": True}  # As scikit-learn has it.
RAW_L2 = RAW | {"penalty": "l2"}
LOGISTIC = Peer("linear_model.LogisticRegression", {}, "C", lambda value, rows: 1 / (rows * value),
                "linear_model.LogisticRegressionCV")
EPOCHS: Options = {"epochs": 6, "batch": 200, "validation": 0}
PEER_EPOCHS: Options = {"max_iter": 6, "batch_size": 200}

CASES = {case.name: case for case in (
    Case("least-squares", data.regression, (3_300, 410), (33_000, 410),
         peer=Peer("linear_model.LinearRegression")),
    Case("ridge", data.regression, (1_300, 1_100), (13_000, 1_100), ".npy", RAW, lambdas(0.05),
         Peer("linear_model.Ridge", convert=lambda value, rows: rows * value)),
    Case("lasso", data.regression, (900, 1_500), (900, 15_000), ".npy", RAW, lambdas(0.012),
         Peer("linear_model.Lasso", tuner="linear_model.LassoCV")),
    Case("elastic-net", data.text_regression, (8_000, 9_000), (80_000, 90_000), ".mtx", RAW,
         lambdas(2e-5), Peer("linear_model.ElasticNet", tuner="linear_model.ElasticNetCV")),
    Case("lad", data.outliers_table, (11_000, 17), (110_000, 17), ".csv",
         peer=Peer("linear_model.QuantileRegressor", {"alpha": 0})),
    Case("quantile", data.outliers, (7_000, 95), (70_000, 95), ".npy",
         RAW | {"tau": 0.85, "penalty": "l1"}, lambdas(2e-3),
         Peer("linear_model.QuantileRegressor", {"quantile": 0.85})),
    Case("huber", data.outliers, (9_000, 130), (90_000, 130),
         peer=Peer("linear_model.HuberRegressor")),
    Case("logistic", data.text_classes, (7_000, 12_000), (70_000, 120_000), ".svm", RAW_L2,
         lambdas(1e-5), LOGISTIC),
    Case("multinomial", data.seven_classes, (3_700, 85), (37_000, 85), ".npy", RAW_L2,
         lambdas(1e-3), LOGISTIC),
    Case("poisson", data.claims, (14_000, 12), (140_000, 12), ".csv", RAW_L2, lambdas(1e-3),
         Peer("linear_model.PoissonRegressor")),
    Case("l1-ball", data.regression, (650, 1_700), (650, 17_000), options={"radius": 7}),
    Case("basis-pursuit", data.sensing, (380, 1_300), (1_200, 4_100), needs=32),
    Case("linear-system", data.equations, (4_500, 26_000), (45_000, 260_000), ".mtx",
         peer=Peer("Lsqr")),
    Case("svm", data.two_classes, (13_000, 75), (130_000, 75), ".npy", {"squared": True},
         costs(0.3), Peer("svm.LinearSVC", parameter="C")),
    Case("svm-rbf", data.rings, (1_700, 14), (17_000, 14), ".npy",
         {"kernel": "rbf", "gamma": 0.07}, costs(2),
         Peer("svm.SVC", {"gamma": 0.07}, "C"), needs=100),
    Case("rank", data.searches, (9_000, 19), (90_000, 19), ".csv", {"query": "search"},
         costs(0.01)),
    Case("graphical-lasso", data.tree, (700, 130), (700, 1_300), ".npy",
         {"no_penalize_diagonal": True}, lambdas(0.16),
         Peer("covariance.GraphicalLasso", tuner="covariance.GraphicalLassoCV"), None, needs=100),
    Case("complete", data.ratings, (75_000, 3), (750_000, 3), ".csv",
         {"rows": "user", "columns": "item", "values": "stars", "lambda": 22}),
    Case("low-rank", data.measurements, (550, 24 * 31), (1_750, 24 * 98), options={"lambda": 0.3},
         options_of=lambda shape: {"shape": (shape[1] // 24, 24)}),
    Case("robust-pca", data.spoiled, (530, 110), (5_300, 110), use=None),
    Case("denoise", data.picture, (760, 950), (2_400, 3_000), options={"lambda": 0.06}, use=None),
    Case("deblur", data.picture, (270, 350), (850, 1_110),
         options={"lambda": 0.02, "blur": "gaussian:1.3"}, use=None),
    Case("assimilate", data.weather, (1_700, 12), (17_000, 12), ".csv",
         {"model": "lorenz96", "background_sigma": 0.5, "observation_sigma": 0.3}, use=None),
    Case("network", data.seven_classes, (4_300, 120), (43_000, 120), ".npy",
         EPOCHS | {"hidden": (96, 48), "loss": "cross-entropy"},
         peer=Peer("neural_network.MLPClassifier", PEER_EPOCHS | {"hidden_layer_sizes": (96, 48)})),
    Case("autoencoder", data.patterns, (2_900, 100), (29_000, 100), ".npy",
         EPOCHS | {"hidden": (80, 12)}, use="transform",
         peer=Peer("Autoencoder", PEER_EPOCHS | {"hidden_layer_sizes": (80, 12, 80)})),
    Case("dictionary", data.patterns, (1_900, 49), (19_000, 49), ".npy",
         {"atoms": 70, "lambda": 0.12}, use="transform",
         peer=Peer("decomposition.MiniBatchDictionaryLearning",
                   {"n_components": 70, "alpha": 0.12, "transform_algorithm": "lasso_cd"})),
)}
