"""What the Python client's tests share. They reach no server but their own."""

import os
import subprocess
import sys
import tempfile
import time
import unittest
import warnings
from pathlib import Path

import numpy as np

BIN = Path(os.environ["NADIR_BIN"]).resolve()
ROOT = Path(__file__).resolve().parents[3]
for name in list(os.environ):
    if (name.startswith("NADIR_") and name != "NADIR_BIN") or name.lower().endswith("_proxy"):
        del os.environ[name]
os.environ["PATH"] = f"{BIN}:{os.environ['PATH']}"

# Steepest descent on nearly equal columns, which does not finish.
ENDLESS = {"algorithm": "gradient", "tol": 1e-14, "max_iterations": 2e9}


def regression(rows=60, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    return x, x @ np.arange(columns) + 3 + rng.normal(size=rows)


def nearly_equal_columns():
    x, y = regression(200, 3)
    x[:, 1] = x[:, 0] + 1e-5 * x[:, 1]
    return x, y


def eventually(probe):
    end = time.monotonic() + 60
    while not probe():
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)


class FolderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", UserWarning)

    def run_program(self, *words, **variables):
        done = subprocess.run(list(map(str, words)), cwd=self.folder, capture_output=True,
                              text=True, env={**os.environ, **variables}, timeout=120)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.stderr = done.stderr
        return done.stdout

    def run_python(self, script, **variables):
        return self.run_program(sys.executable, "-B", "-c", script, **variables)

    def serve(self, *flags, address="127.0.0.1:0", log=subprocess.DEVNULL):
        self.server = self.enterContext(subprocess.Popen(
            ["nadir-server", "--listen", address, "--store", "store", "--drain", "0", *flags],
            cwd=self.folder, stdout=subprocess.PIPE, stderr=log, text=True))
        self.addCleanup(self.server.kill)
        return self.server.stdout.readline().split()[-1]
