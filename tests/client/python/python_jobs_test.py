"""A server of the user's: jobs, datasets, restarts, limits, tokens and TLS."""

import contextlib
import io
import json
import os
import signal
import socket
import threading
import zlib
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import nadir
from nadir._wire import v1
from python_fixture import ENDLESS, FolderTest, eventually, nearly_equal_columns, regression

ANN, BOB = "ann-0123456789abcdef", "bob-0123456789abcdef"


class Jobs(FolderTest):
    def connect(self, *flags):
        self.address = self.serve(*flags)
        return self.enterContext(nadir.Client(self.address))

    def test_a_job_is_reattached_watched_cancelled_and_deleted(self):
        submitted = self.connect().submit("least-squares", *nearly_equal_columns(), **ENDLESS)
        client = self.enterContext(nadir.Client(self.address))
        job = client.job(submitted.id)
        seen = next(event for event in job.watch() if event.objective is not None)
        self.assertRaises(nadir.Timeout, job.result, timeout=0.01)
        self.assertRaises(nadir.FailedPrecondition, job.delete)
        job.cancel()
        events = list(job.watch(after=seen.sequence))
        self.assertGreater(events[0].sequence, seen.sequence)
        self.assertEqual((events[-1].state, job.state()), ("cancelled", "cancelled"))
        with self.assertWarnsRegex(nadir.StoppedEarly, "cancelled"):
            self.assertEqual(job.result().summary, job.summary())
        self.assertEqual([each.id for each in client.jobs()], [job.id])
        job.delete()
        self.assertRaises(nadir.NotFound, client.job, job.id)

    def test_ctrl_c_cancels_a_solve_and_keeps_its_model(self):
        client = self.connect()

        def interrupt():
            eventually(client.jobs)
            next(event for event in client.jobs()[0].watch() if event.seconds > 0.6)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        for progress in (False, True):
            threading.Thread(target=interrupt).start()
            with (self.assertRaises(KeyboardInterrupt) as caught,
                  contextlib.redirect_stderr(io.StringIO()) as shown):
                client.solve("least-squares", *nearly_equal_columns(), progress=progress, **ENDLESS)
            self.assertEqual(caught.exception.model.status, "cancelled")
            self.assertEqual("objective" in shown.getvalue(), progress)
            self.assertEqual((client.jobs(), client.datasets()), ([], []))

    def test_a_dataset_serves_many_jobs_and_a_key_one(self):
        client, (x, y) = self.connect(), regression()
        dataset = client.upload(x, y, name="d", columns={"w": np.arange(60)})
        again = client.dataset(dataset.id)
        model = client.solve("ridge", again, lambda_=1, weights="w")
        assert_allclose(model.coef, client.solve("ridge", x, y, lambda_=1, weights=range(60)).coef)
        assert_array_equal(model.predict(dataset), model.predict(x))
        self.assertRaisesRegex(nadir.InvalidArgument, "upload", client.solve, "ridge", dataset, y)
        job = client.submit("lasso", dataset, key="k")
        self.assertEqual(client.submit("lasso", dataset, key="k").id, job.id)
        self.assertRaises(nadir.AlreadyExists, client.submit, "ridge", dataset, key="k")
        job.result()
        dataset.delete()
        client.close()
        assert_allclose(model.predict(x), x @ model.coef + model.intercept)

    def test_a_watch_outlasts_a_restart(self):
        job = self.connect().submit("least-squares", *nearly_equal_columns(), **ENDLESS)
        sequences = []
        for event in job.watch():
            sequences.append(event.sequence)
            if len(sequences) == 2:
                self.server.kill()
                self.server.wait()
                self.serve(address=self.address)
                job.cancel()
        self.assertEqual((event.state, sequences), ("cancelled", sorted(set(sequences))))

    def test_a_server_that_stays_away_is_given_up(self):
        client = self.enterContext(nadir.Client(self.serve(), reconnect_timeout=0.3))
        self.server.kill()
        self.server.wait()
        self.assertRaises(nadir.Unavailable, client.jobs)

    def test_a_sent_model_is_checked_limited_and_not_kept(self):
        client = self.connect("--max-upload", "1M", "--memory", "200M")
        with nadir.Client() as private:
            private.solve("ridge", *regression(300, 600), path=300).save(self.folder / "large")
            wide = sparse.csr_matrix(([1, 2, 4], [0, 0, 0], range(4)), (3, 300_000))
            private.solve("lasso", wide, [1, 2, 3]).save(self.folder / "wide")
        self.assertRaisesRegex(nadir.InvalidArgument, "model takes.*--max-upload", client.load,
                               self.folder / "large")
        model = client.load(self.folder / "wide")
        self.assertRaisesRegex(nadir.InvalidArgument, "--memory", lambda: model["coef"])
        self.assertEqual(model["features"][-1], "299999")
        whole = (self.folder / "wide").read_bytes()
        for damaged in (b"", b"a,b\n1,2\n", whole[:-1], whole[:99] + b"?" + whole[100:]):
            (self.folder / "bad").write_bytes(damaged)
            self.assertRaisesRegex(nadir.InvalidArgument, "bad: ", client.load, self.folder / "bad")
        for words, fields in [("ends after 1 of 9", {"model": {"data": b"N", "total_bytes": 9}}),
                              ("more than", {"model": {"data": b"NA", "total_bytes": 1}}),
                              ("total_bytes", {"model": {"total_bytes": -4}}),
                              ("job: leave", {"job": "1", "model": {"total_bytes": 1}})]:
            request = v1.ExportModelRequest(**fields).SerializeToString()
            with self.assertRaisesRegex(nadir.InvalidArgument, words):
                list(client._connection.stream("ExportModel", [request]))
        eventually(lambda: not list((self.folder / "store").glob("*.stored-*")))

    def test_a_sent_models_broken_text_leaves_the_log_json(self):
        with open(self.folder / "log", "w") as log:
            client = self.enterContext(nadir.Client(self.serve(log=log)))
        body = client.solve("ridge", *regression())._file[:-4].replace(b"ridge", b"ri\xffge")
        (self.folder / "bad").write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
        self.assertRaises(nadir.InvalidArgument, client.load, self.folder / "bad")
        lines = (self.folder / "log").read_text().splitlines()
        self.assertIn("job_started", [json.loads(line)["event"] for line in lines])


class Access(FolderTest):
    def test_tokens_over_tls(self):
        (self.folder / "tokens").write_text(f"ann {ANN}\nbob {BOB}\n")
        self.run_program("openssl", "req", "-x509", "-newkey", "rsa:2048",
                         "-nodes", "-subj", "/CN=nadir", "-addext", "subjectAltName=IP:127.0.0.1",
                         "-keyout", "key.pem", "-out", "cert.pem")
        address = "tls://" + self.serve("--tokens", "tokens", "--tls-cert", "cert.pem",
                                        "--tls-key", "key.pem")
        cert = self.folder / "cert.pem"
        with mock.patch.dict(os.environ, NADIR_SERVER=address, NADIR_TOKEN=ANN,
                             NADIR_TLS_CA=str(cert)), nadir.Client() as ann:
            job = ann.submit("ridge", *regression())
            self.assertEqual(job.result().status, "optimal")
        with nadir.Client(address, token=BOB, tls_ca=cert) as bob:
            self.assertRaises(nadir.NotFound, bob.job, job.id)
        self.assertRaises(nadir.Unauthenticated, nadir.Client, address, tls_ca=cert)
        self.assertRaisesRegex(nadir.Unavailable, "certificate", nadir.Client, address, token=ANN)

    def test_what_is_refused_before_connecting(self):
        self.enterContext(mock.patch("nadir._route.Route.open", side_effect=AssertionError))
        for words, address, options in [("clear text", "solver.invalid:1", {"token": ANN}),
                                        ("clear text", "127.0.0.1.invalid:1", {"token": ANN}),
                                        ("goes with TLS", "solver.invalid:1", {"tls_ca": "x"}),
                                        ("HOST:PORT", "http://solver.invalid:1", {}),
                                        ("^token: [^é]*$", "solver.invalid:1", {"token": "é"})]:
            self.assertRaisesRegex(nadir.InvalidArgument, words, nadir.Client, address, **options)

    def test_a_local_server_is_not_reached_through_a_proxy(self):
        proxy = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        proxy.setblocking(False)
        address = self.serve()
        with mock.patch.dict(os.environ, http_proxy=f"http://127.0.0.1:{proxy.getsockname()[1]}"):
            for each in (address, "private"):
                nadir.Client(each).close()
        self.assertRaises(BlockingIOError, proxy.accept)
