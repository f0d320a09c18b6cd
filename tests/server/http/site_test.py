"""The log, the probes, the metrics, and who may see what."""

import base64
import re
import signal
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path

from served import ANN, BOB, ENDLESS, ENV, ServedTest, eventually

PRIVATE_POSTGRES = Path(__file__).resolve().parents[3] / "tools" / "private-postgres"


class SiteTest(ServedTest):
    def start_with_tls(self):
        certificate, key = self.folder / "cert", self.folder / "key"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=a",
                        "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate,
                        "-keyout", key], check=True, capture_output=True)
        self.start("--tls-cert", certificate, "--tls-key", key)
        return certificate

    def test_only_the_probes_need_no_token(self):
        self.start()
        for path in ("/healthz", "/readyz"):
            self.assertEqual(self.get(path, None, Host="balancer.example").text, "ok\n")
        for path in ("/", "/metrics", "/page.js", "/nothing", f"/?token={ANN}"):
            for token in (None, ANN[:-1], ANN + "0"):
                self.assertEqual(self.get(path, token).status, 401)
        password = base64.b64encode(f"anyone:{ANN}".encode()).decode()
        self.assertEqual(self.get("/", None, Authorization=f"Basic {password}").status, 200)
        (self.folder / "tokens").write_text(f"bob {BOB}\n")
        self.assertEqual([self.get("/", token).status for token in (ANN, BOB)], [401, 200])

    def test_it_is_alive_but_not_ready_while_the_database_is_down(self):
        database = tempfile.mkdtemp()
        self.enterContext(subprocess.Popen([PRIVATE_POSTGRES, database, "hold"],
                                           stdin=subprocess.PIPE))
        subprocess.run([PRIVATE_POSTGRES, database, "start"], check=True)
        self.start("--store", f"postgresql://nadir@/nadir?host={database}",
                   "--cache", self.folder / "cache")
        job = self.solve()
        for action, status, up in (("crash", 503, 0), ("start", 200, 1)):
            subprocess.run([PRIVATE_POSTGRES, database, action], check=True)
            for path in ("/readyz", "/", f"/?job={job}"):
                response = self.get(path)
                self.assertEqual(response.status, status, path)
                self.assertNotIn(database, response.text)
            self.assertEqual(self.get("/healthz").status, 200)
            metrics = self.metrics()
            self.assertEqual(metrics["nadir_store_up"], up)
            self.assertEqual(metrics.get('nadir_jobs{state="succeeded"}'), up or None)

    def test_a_foreign_host_is_refused_even_without_tokens(self):
        self.start("--http-host", "Nadir.example", tokens=False)
        for host in ("localhost", "127.0.0.1:1", "[::1]", "[::1]:80", "nadir.EXAMPLE:443"):
            self.assertEqual(self.get("/", None, Host=host).status, 200, host)
        for host in ("", "other.example", "127.0.0.1.example", "localhost.example:80",
                     "nadir.example.org", "[other.example]", "localhost:80@other.example"):
            for path in ("/", "/metrics"):
                self.assertEqual(self.get(path, None, Host=host).status, 403, host)

    def test_an_owner_sees_only_their_own_jobs(self):
        self.start()
        done, running = self.solve("--key", "private"), self.submit(*ENDLESS)
        eventually(lambda: "<svg" in self.get("/").text)
        page = self.get("/", BOB).text
        self.assertIn("another owner", page)
        for secret in (done, running, "private", "ann<", "least-squares", "<svg"):
            self.assertIn(secret, self.get("/").text)
            self.assertNotIn(secret, page + self.get("/metrics", BOB).text)
        unknown = self.get(f"/?job={'0' * 16}", BOB)
        for job in (done, running):
            self.assertIn("<svg", self.get(f"/?job={job}").text)
            other = self.get(f"/?job={job}", BOB)
            self.assertEqual((other.status, other.text), (404, unknown.text.replace("0" * 16, job)))

    def test_a_job_in_training_shows_its_score_and_learning_curves(self):
        self.start()
        job = self.submit("network", "--epochs", "1000000000")
        eventually(lambda: "<dd>validation rmse " in self.get(f"/?job={job}").text)
        self.assertIn(">Validation rmse<", self.get(f"/?job={job}").text)

    def test_pages_list_every_job_once(self):
        self.start("--workers", "1")
        jobs = [self.submit("lasso", "--lambda", "0.1") for _ in range(52)]
        first = self.get("/").text
        second = self.get("/" + re.search(r'href="(\?before=\d+)"', first)[1]).text
        listed = [job for page in (first, second)
                  for job in re.findall(r"\?job=(\w+)", page.partition('id="jobs"')[2])]
        self.assertEqual(listed, jobs[::-1])

    def test_metrics_and_log_follow_the_jobs(self):
        self.start("--workers", "1", "--memory", "1G")
        done = self.solve()
        self.submit(*ENDLESS, token=BOB)
        eventually(lambda: self.metrics()["nadir_job_wait_seconds_count"] == 2)
        self.nadir("cancel", self.submit("lasso"))
        self.submit("lasso")
        expected = {'nadir_jobs{state="queued"}': 1, 'nadir_jobs{state="running"}': 1,
                    'nadir_jobs{state="succeeded"}': 1, 'nadir_jobs{state="failed"}': 0,
                    'nadir_jobs_finished_total{state="succeeded"}': 1,
                    'nadir_jobs_finished_total{state="cancelled"}': 1,
                    'nadir_events_total{event="job_queued"}': 4,
                    'nadir_events_total{event="worker_crashed"}': 0,
                    "nadir_job_run_seconds_count": 1, "nadir_workers": 1, "nadir_workers_busy": 1,
                    "nadir_cores": 2, "nadir_memory_bytes": 2**30, "nadir_store_up": 1}
        metrics = self.metrics()
        self.assertEqual({name: metrics[name] for name in expected}, expected)

        self.server.send_signal(signal.SIGTERM)
        self.assertEqual(self.server.wait(), 0)
        events = [line for line in self.log() if line.get("job") == done]
        self.assertCountEqual([(line["event"], line["owner"]) for line in events],
                              [("job_queued", "ann"), ("job_started", "ann"),
                               ("job_finished", "ann")])
        self.assertNotIn("0123456789abcdef", str(self.log()))

    def test_a_stranger_cannot_flood_the_log(self):
        self.start_with_tls()
        for _ in range(20):
            with socket.create_connection(self.address.split(":")) as plain:
                plain.sendall(b"not TLS")
                plain.recv(100)
        faults = [line for line in self.log() if line["event"] == "grpc_fault"]
        self.assertIn(len(faults), range(1, 20))

    def test_a_quiet_log_is_still_counted(self):
        self.start("--log-level", "warning")
        self.solve()
        self.assertEqual(self.metrics()['nadir_events_total{event="job_queued"}'], 1)
        self.assertEqual(self.log(), [])

    def test_any_bytes_stay_in_their_field_of_the_log(self):
        self.start("--store", bytes(self.folder) + b'/a"\n\x1b[2J\xff')
        self.assertEqual(self.log()[0]["store"], f'{self.folder}/a"\n\x1b[2J\ufffd')

    def test_bad_and_stalled_requests_hold_up_no_one(self):
        self.start()
        for _ in range(32):
            self.enterContext(socket.create_connection(("127.0.0.1", self.port))).send(b"GET / HT")
        self.assertEqual(self.get("/", method="POST", **{"Content-Length": 2**40}).status, 405)
        for path, status in (("/?before=x", 400), ("/?job=%00", 404), ("/?job", 404),
                             ("/../tokens", 404), ("/?before=-1", 200), ("/healthz", 200)):
            self.assertEqual(self.get(path).status, status, path)

    def test_tls_covers_the_site(self):
        certificate = self.start_with_tls()
        self.assertTrue(self.url.startswith("https://"))
        trust = ssl.create_default_context(cafile=certificate)
        self.assertEqual(self.get("/", context=trust).status, 200)

    def test_a_bad_address_is_refused(self):
        self.start()
        for flags, code, words in ((["--http", f"127.0.0.1:{self.port}"], 1, "another --http"),
                                   (["--http", "0.0.0.0:0"], 2, "--http: anyone"),
                                   (["--http", "8080"], 2, "HOST:PORT"),
                                   (["--http-host", "http://a.example"], 2, "a name alone")):
            done = subprocess.run(self.server_command(*flags, store="other"), env=ENV,
                                  capture_output=True, text=True, timeout=120)
            self.assertEqual(done.returncode, code, done.stderr)
            self.assertIn(words, done.stderr)
