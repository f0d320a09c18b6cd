"""The status page in Chromium. NADIR_SCREENSHOTS may name a folder for pictures of it."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from served import ANN, BOB, ENDLESS, MARKUP, ServedTest, eventually


class BrowserTest(ServedTest):
    def open_browser(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = ["headless", "disable-gpu", "disable-quic", "disable-background-networking",
                 "disable-component-update", "no-proxy-server", "window-size=1200,1100"]
        for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(f"--{flag}")
        options.ignore_local_proxy_environment_variables()
        self.browser = self.enterContext(
            webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options))

    def read(self, selector, what="textContent"):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]]).join()",
            selector, what)

    def picture(self, name):
        if folder := os.environ.get("NADIR_SCREENSHOTS"):
            self.browser.save_screenshot(f"{folder}/{name}.png")

    def test_the_page_follows_a_job(self):
        self.start("--workers", "3")
        self.solve("--key", MARKUP)
        self.open_browser()
        self.browser.get(self.url.replace("://", f"://ann:{ANN}@"))
        self.assertEqual(self.read("#jobs bdi"), MARKUP)
        self.assertEqual(self.read("svg"), "")

        job, other = self.submit(*ENDLESS), self.submit(*ENDLESS, token=BOB)
        eventually(lambda: job in self.read("svg") and "another" in self.read("#workers"))
        self.picture("overview")
        self.nadir("cancel", other, token=BOB)

        self.browser.execute_script("document.querySelector('#jobs a').click()")
        eventually(lambda: job in self.read("h1"))
        drawn = self.read("svg", "innerHTML")
        eventually(lambda: self.read("svg", "innerHTML") != drawn)
        self.assertIn(f"{MARKUP}.csv (200 x 4)", self.read("dl"))
        self.picture("running")
        self.nadir("cancel", job)
        eventually(lambda: self.read("dd .cancelled"))
        self.assertIn("Time (seconds)", self.read("svg"))
        self.assertEqual(self.read("img", "tagName"), "")
        self.assertEqual(self.browser.get_log("browser"), [])
        self.picture("cancelled")

        self.browser.execute_script("document.querySelector('header a').click()")
        eventually(lambda: self.read("#jobs"))
        self.server.kill()
        eventually(lambda: "out of date" in self.read("#stale:not([hidden])"))
        self.browser.set_window_size(500, 800)
        self.picture("stale")
