"""Includes point the way that docs/architecture.md says."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Besides itself. The command may include anything.
MAY_INCLUDE = {
    "core/": (),
    "plot/": ("core/types/",),
    "proto/": ("core/types/",),
    "client/io/": ("core/types/", "core/linalg/side_by_side.h"),
    "client/library/": ("core/types/", "core/api/predict.h", "proto/"),
    "server/": ("core/types/", "core/api/", "core/linalg/parallel.h", "plot/", "proto/",
                "client/library/"),
}

# The shared folders of the core. Each may include its own layer and those before it.
LAYERS = [
    {"types"},
    {"linalg"},
    {"encoding", "losses", "penalties", "spectral"},
    {"design"},
    {"forms", "quadratic", "piecewise"},
    {"gradient", "stochastic", "coordinate", "splitting"},
    {"algorithms", "direct", "driver", "api"},
    {"tuning", "prediction", "nuclear"},
]
# Every other folder is a family's, which may include the shared ones and these.
BORROWS = {
    "linear": {"recovery"},
    "recovery": {"linear"},
    "svm": {"margin", "kernel"},
    "margin": {"svm"},
    "kernel": {"svm"},
    "completion": {"linear"},
    "autoencoder": {"network"},
}
# What the toolbox implements, and so sees of the layer above.
INTERFACES = {"core/algorithms/algorithm.h", "core/algorithms/headway.h"}


def includes():
    """Pairs of paths, without the generated headers."""
    for top in ("core", "plot", "proto", "client", "server"):
        for path in sorted((ROOT / top).rglob("*")):
            if path.suffix in (".h", ".cc"):
                for header in re.findall(r'^#include "(.+?)"', path.read_text(), re.M):
                    if (ROOT / header).exists():
                        yield str(path.relative_to(ROOT)), header


def layer(folder):
    return next((k for k, folders in enumerate(LAYERS) if folder in folders), len(LAYERS))


def allowed_in_core(path, header):
    own, other = path.split("/")[1], header.split("/")[1]
    if own == other or (header in INTERFACES and layer(own) >= layer("gradient")):
        return True
    if layer(other) == len(LAYERS):
        is_table = path == "core/api/family.cc" and header.endswith("/family.h")
        return is_table or other in BORROWS.get(own, ())
    return layer(other) <= layer(own) or (own == "api" and path.endswith(".cc"))


class Includes(unittest.TestCase):
    def setUp(self):
        self.maxDiff = None
        self.pairs = list(includes())
        self.assertIn(("core/api/solve.cc", "core/api/solve.h"), self.pairs)

    def test_between_top_folders(self):
        wrong = [(path, header) for path, header in self.pairs
                 for folder, others in MAY_INCLUDE.items()
                 if path.startswith(folder) and not header.startswith((folder, *others))]
        self.assertEqual(wrong, [])

    def test_within_the_core(self):
        wrong = [(path, header) for path, header in self.pairs
                 if path.startswith("core/") and header.startswith("core/")
                 and not allowed_in_core(path, header)]
        self.assertEqual(wrong, [])
