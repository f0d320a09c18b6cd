"""The private server: who can reach it, and that it always goes away."""

import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from numpy.testing import assert_allclose

import nadir
from python_fixture import FolderTest, eventually, regression

START = f"""
import os, sys, time
sys.path.insert(0, {str(Path(__file__).parent)!r})
import nadir
from python_fixture import *
client = nadir.Client()
"""


def processes_in(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[3]) == session and fields[0] != "Z":
            found.append(path.parent.name)
    return found


class PrivateServer(FolderTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "a b%41?#é"
        self.temporary.mkdir()
        self.enterContext(mock.patch.dict(os.environ, TMPDIR=str(self.temporary)))

    def test_it_has_no_port_and_ends_with_its_client(self):
        x, y = regression(3000)
        with mock.patch.dict(os.environ, NADIR_TOKEN="for another"), nadir.Client() as client:
            with ThreadPoolExecutor(4) as pool:
                models = list(pool.map(lambda k: client.solve("ridge", x, k * y, lambda_=1),
                                       range(1, 9)))
            (folder,) = self.temporary.iterdir()
            self.assertEqual(stat.S_IMODE(folder.stat().st_mode), 0o700)
            self.assertTrue((folder / "socket").is_socket())
            eventually(lambda: not list(folder.glob("*.stored-*")))
            pid = client._connection._server._process.pid
            sockets = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
            ports = {f"socket:[{line.split()[9]}]" for table in Path("/proc/net").glob("tcp*")
                     for line in table.read_text().splitlines()[1:]}
            self.assertFalse(sockets & ports)
        self.assertEqual((list(self.temporary.iterdir()), processes_in(pid)), ([], []))
        assert_allclose(models[7].coef, 8 * models[0].coef)
        self.assertRaisesRegex(nadir.Error, "closed", client.jobs)

    def test_one_that_died_is_replaced(self):
        with nadir.Client() as client:
            process = client._connection._server._process
            process.kill()
            process.wait()
            self.assertEqual(client.solve("ridge", *regression()).status, "optimal")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_it_cleans_up_when_python_is_killed_though_a_fork_lives(self):
        script = START + """
next(e for e in client.submit("least-squares", *nearly_equal_columns(), **ENDLESS).watch()
     if e.objective)
if os.fork():
    print(client._connection._server._process.pid, flush=True)
sys.stdin.read()
os._exit(0)"""
        with subprocess.Popen([sys.executable, "-B", "-c", script], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as python:
            pid = int(python.stdout.readline())
            self.assertEqual(len(processes_in(pid)), 2)
            python.send_signal(signal.SIGKILL)
            eventually(lambda: not processes_in(pid))
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_forked_children_use_it_and_their_own(self):
        self.run_python(START + """
x, y = regression(40_000)
dataset = client.upload(x, y)
wanted = client.solve("ridge", dataset, lambda_=1)
if os.fork() == 0:
    assert np.allclose(client.solve("ridge", dataset, lambda_=1).coef, wanted.coef)
    assert np.allclose(wanted.predict(x), x @ wanted.coef + wanted.intercept)
    job = client.submit("least-squares", *nearly_equal_columns(), **ENDLESS)
    for event in job.watch():
        job.cancel()
    unittest.TestCase().assertRaises(nadir.NotFound, client.job, "none")
    client.close()
    assert nadir.Client().solve("ridge", x, y).status == "optimal"
    sys.exit(0)
assert os.wait()[1] == 0
assert [job.state() for job in client.jobs()] == ["cancelled"]""")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_one_that_cannot_start_says_why(self):
        long = self.temporary / ("x" * 100)
        long.mkdir()
        for words, variables in [("NADIR_SERVER_PROGRAM", {"PATH": str(self.folder)}),
                                 ("shorter", {"TMPDIR": str(long)})]:
            with mock.patch.dict(os.environ, variables):
                self.assertRaisesRegex(nadir.Unavailable, words, nadir.Client)
        self.assertEqual(list(long.iterdir()), [])
        done = subprocess.run(["nadir-server", "--private", "--listen", "127.0.0.1:0"],
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.assertEqual((done.returncode, "does not go with" in done.stderr), (2, True))
