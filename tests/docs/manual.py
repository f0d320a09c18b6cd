"""The pages of the manual, and a folder of samples in which to run what they show."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from samples import write_samples

BIN = Path(os.environ["NADIR_BIN"])
ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
ENV = {"PATH": f"{BIN}:{os.defpath}",
       **{name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}}


class SampledTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.samples = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_samples(cls.samples, BIN / "nadir")

    def fresh_folder(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        return shutil.copytree(self.samples, folder, dirs_exist_ok=True)

    def shell(self, script, folder):
        done = subprocess.run(["bash", "-euc", script], cwd=folder, env=ENV, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, 0, f"{script}\n{done.stdout}{done.stderr}")
        return done.stdout
