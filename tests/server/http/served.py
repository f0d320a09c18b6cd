"""A real nadir-server with --http and two owners, for a test to use as its users would."""

import http.client
import json
import os
import random
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BIN = Path(os.environ["NADIR_BIN"])
# The programs get no other variables of ours, such as a proxy or a server.
ENV = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
ANN, BOB = "ann-0123456789abcdef", "bob-0123456789abcdef"
MARKUP = "<img src=x onerror=alert(1)>\"'&amp;{}"
# Steepest descent on nearly equal columns, which does not finish.
ENDLESS = ["least-squares", "--algorithm", "gradient", "--tol", "1e-14",
           "--max-iterations", "2000000000"]


def eventually(probe):
    end = time.monotonic() + 120
    while not (found := probe()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.05)
    return found


class ServedTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tokens").write_text(f"ann {ANN}\nbob {BOB}\n")
        draw = random.Random(1).gauss
        rows = [(x, x + draw(0, 1e-5), draw(0, 1), x + draw(0, 1))
                for x in (draw(0, 1) for _ in range(200))]
        self.data = self.folder / f"{MARKUP}.csv"
        self.data.write_text("a,b,c,y\n" + "".join("%r,%r,%r,%r\n" % row for row in rows))

    def server_command(self, *flags, store="store"):
        return [BIN / "nadir-server", "--listen", "127.0.0.1:0", "--store", self.folder / store,
                "--http", "127.0.0.1:0", "--cores", "2", *flags]

    def start(self, *flags, tokens=True):
        flags += ("--tokens", self.folder / "tokens") if tokens else ()
        with open(self.folder / "log", "w") as log:
            self.server = self.enterContext(subprocess.Popen(
                self.server_command(*flags), stdout=subprocess.PIPE, stderr=log, text=True,
                env=ENV))
        self.addCleanup(self.server.kill)
        self.address = self.server.stdout.readline().split()[-1]
        self.url = self.server.stdout.readline().split()[-1]
        self.port = int(self.url.rpartition(":")[2].rstrip("/"))

    def nadir(self, *words, token=ANN):
        done = subprocess.run([BIN / "nadir", *words], cwd=self.folder, capture_output=True,
                              text=True,
                              env={**ENV, "NADIR_SERVER": self.address, "NADIR_TOKEN": token})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def submit(self, problem, *options, token=ANN):
        return self.nadir("submit", problem, self.data, "--target", "y", *options, token=token)

    def solve(self, *options, token=ANN):
        job = self.submit("lasso", "--lambda", "0.1", *options, token=token)
        self.nadir("wait", job, token=token)
        return job

    def get(self, path, token=ANN, method="GET", context=None, **headers):
        connection = (http.client.HTTPSConnection("127.0.0.1", self.port, context=context)
                      if context else http.client.HTTPConnection("127.0.0.1", self.port))
        self.addCleanup(connection.close)
        if token:
            headers["Authorization"] = f"Bearer {token}"
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response

    def metrics(self):
        lines = [line.rpartition(" ") for line in self.get("/metrics").text.splitlines()]
        return {name: float(value) for name, _, value in lines if not name.startswith("#")}

    def log(self):
        return [json.loads(line) for line in (self.folder / "log").read_text().splitlines()]
